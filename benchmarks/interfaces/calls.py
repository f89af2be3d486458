"""Times one library's calls on a graph, in a process of its own, and prints the seconds as JSON.

usage: calls.py LIBRARY GRAPH_DEF

The graph leads from the placeholder `x`, through `middle`, to `y`. Its weights are `w0`, `w1`...
"""

import ctypes as C
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.interfaces.timing import SHAPE, least_time
from benchmarks.ops.c_api import Handle, Library, Output, array

FLOAT = 1  # the TF_DataType
ONE_THREAD = bytes([0x10, 1, 0x28, 1])  # A ConfigProto with 1 for both numbers of threads.


class Calls:
    """Each public method gives the least time of one use of the interface that it is named for."""

    def __init__(self, tf: Library, graph_def: bytes) -> None:
        self._tf = tf
        self._graph_def = tf.TF_NewBufferFromString(graph_def, len(graph_def))
        size = 4 * SHAPE[0] * SHAPE[1]
        self._x = tf.TF_AllocateTensor(FLOAT, array(C.c_int64, list(SHAPE)), len(SHAPE), size)
        C.memset(tf.TF_TensorData(self._x), 0, size)

    @contextmanager
    def _graph(self) -> Iterator[Handle]:
        graph, options = self._tf.TF_NewGraph(), self._tf.TF_NewImportGraphDefOptions()
        self._tf.TF_GraphImportGraphDef(graph, self._graph_def, options)
        self._tf.TF_DeleteImportGraphDefOptions(options)
        yield graph
        self._tf.TF_DeleteGraph(graph)

    @contextmanager
    def _session(self, graph: Handle) -> Iterator[Handle]:
        options = self._tf.TF_NewSessionOptions()
        self._tf.TF_SetConfig(options, ONE_THREAD, len(ONE_THREAD))
        session = self._tf.TF_NewSession(graph, options)
        self._tf.TF_DeleteSessionOptions(options)
        yield session
        self._tf.TF_DeleteSession(session)

    def _outputs(self, graph: Handle, *names: str) -> "C.Array[Output]":
        outputs: C.Array[Output] = array(Output, [self._tf.output(graph, name) for name in names])
        return outputs

    def _fetch(self, run: Callable[["C.Array[C.c_void_p]"], None]) -> None:
        result = array(C.c_void_p, [None])
        run(result)
        self._tf.TF_DeleteTensor(result[0])

    def importing(self) -> float:
        def use() -> None:
            with self._graph():
                pass

        return least_time(use)

    def exporting(self) -> float:
        def use() -> None:
            buffer = self._tf.TF_NewBuffer()
            self._tf.TF_GraphToGraphDef(graph, buffer)
            self._tf.TF_DeleteBuffer(buffer)

        with self._graph() as graph:
            return least_time(use)

    def importing_and_differentiating(self) -> float:
        def use() -> None:
            with self._graph() as graph:
                names: list[str] = []
                while self._tf.TF_GraphOperationByName(graph, f"w{len(names)}".encode()):
                    names.append(f"w{len(names)}")
                y, weights = self._outputs(graph, "y"), self._outputs(graph, *names)
                gradients = (Output * len(names))()
                status = self._tf.status
                self._tf.TF_AddGradients(graph, y, 1, weights, len(names), None, status, gradients)
                self._tf.check("TF_AddGradients")

        return least_time(use)

    def first_run_of_a_session(self) -> float:
        def use() -> None:
            with self._session(graph) as session:
                feed = (x, array(C.c_void_p, [self._x]), 1)
                self._fetch(
                    lambda to: self._tf.TF_SessionRun(session, None, *feed, y, to, 1, None, 0, None)
                )

        with self._graph() as graph:
            x, y = self._outputs(graph, "x"), self._outputs(graph, "y")
            return least_time(use)

    def partial_run(self) -> float:
        def use() -> None:
            tf, handle = self._tf, C.c_void_p()
            tf.TF_SessionPRunSetup(session, x, 1, both, 2, None, 0, C.byref(handle))
            feed = (x, array(C.c_void_p, [self._x]), 1)
            self._fetch(lambda to: tf.TF_SessionPRun(session, handle, *feed, both, to, 1, None, 0))
            self._fetch(
                lambda to: tf.TF_SessionPRun(session, handle, None, None, 0, y, to, 1, None, 0)
            )
            tf.TF_DeletePRunHandle(handle)

        with self._graph() as graph, self._session(graph) as session:
            x, y = self._outputs(graph, "x"), self._outputs(graph, "y")
            both = self._outputs(graph, "middle", "y")
            return least_time(use)


def main() -> None:
    calls = Calls(Library(sys.argv[1]), Path(sys.argv[2]).read_bytes())
    names = [name for name in vars(Calls) if not name.startswith("_")]
    print(json.dumps({name.replace("_", " "): getattr(calls, name)() for name in names}))


if __name__ == "__main__":
    main()
