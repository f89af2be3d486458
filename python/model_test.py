"""Tests the installed wheel. ci/outside_test runs this."""

import copy
import gc
import tempfile
import threading
import time
import tracemalloc
import unittest
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from runnel_tensorflow import Code, Model, RunnelError, TensorSpec, load


def node(name: str, op: str, *inputs: str, **attrs: str) -> str:
    fields = [f'input: "{source}"' for source in inputs]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}\n'


def graph(*nodes: str, **options: Any) -> Model:
    with tempfile.TemporaryDirectory(suffix=" é") as folder:
        path = Path(folder, "graph.pbtxt")
        path.write_text("".join(nodes))
        return load(path, **options)


def unary(op: str, dtype: str, **options: Any) -> Model:
    kind = f"type: DT_{dtype}"
    return graph(node("x", "Placeholder", dtype=kind), node("y", op, "x", T=kind), **options)


class ModelTest(unittest.TestCase):
    def test_each_type_and_shape_comes_back(self) -> None:
        types = {"FLOAT": "f4", "DOUBLE": "f8", "HALF": "f2", "INT64": "i8", "UINT8": "u1"}
        for name, dtype in (types | {"BOOL": "?", "COMPLEX64": "c8"}).items():
            model = unary("Identity", name)
            table = np.arange(6).astype(dtype).reshape(2, 3)
            for x in (table, table.T, table[:0], table[1, 1], table.ravel()[1:]):
                np.testing.assert_array_equal(model(x=x)["y"], x, strict=True)

    def test_strings_keep_every_byte(self) -> None:
        model = unary("Identity", "STRING")
        self.assertEqual(model.inputs, {"x": TensorSpec("string", None)})
        texts: Any = [["é", b"\xff\0"], ["", "a\0"]]
        self.assertEqual(model(x=texts)["y"].tolist(), [[b"\xc3\xa9", b"\xff\0"], [b"", b"a\0"]])
        self.assertEqual(model(x="one")["y"].item(), b"one")
        self.assertRaisesRegex(TypeError, "str or bytes", model, x=[1])

    def test_a_conversion_changes_no_integer(self) -> None:
        model = unary("Neg", "INT32")
        self.assertEqual(model(x=[1, 2])["y"].tolist(), [-1, -2])
        self.assertEqual(model(x=np.array([3], ">i4"))["y"].tolist(), [-3])
        self.assertRaisesRegex(OverflowError, "does not fit int32", model, x=[2**40])
        self.assertRaisesRegex(TypeError, "needs int32, not float64", model, x=[1.5])

    def test_numbers_are_not_copied(self) -> None:
        model = unary("Neg", "FLOAT")
        x = np.ones(1_000_001, np.float32)[1:]
        tracemalloc.start()
        y = model(x=x)["y"]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        self.assertLess(peak, x.nbytes // 10)
        del model
        gc.collect()
        self.assertEqual((x.sum(), y.sum()), (1e6, -1e6))

    def test_a_call_keeps_nothing_of_the_one_before(self) -> None:
        model = unary("Neg", "INT32")
        x = np.arange(4, dtype=np.int32)
        first = model(x=x)["y"]
        self.assertRaises(TypeError, model, x=[1.5])
        frozen = np.frombuffer(x.tobytes(), np.int32).reshape(2, 2)
        self.assertEqual(model(x=frozen)["y"].tolist(), [[0, -1], [-2, -3]])
        self.assertEqual(model(x=x[:2])["y"].tolist(), [0, -1])
        self.assertEqual(first.tolist(), [0, -1, -2, -3])
        watched = weakref.ref(x)
        del x
        self.assertIsNone(watched())

    def test_threads_get_their_own_results(self) -> None:
        model = unary("Neg", "INT32")
        with ThreadPoolExecutor(4) as pool:
            sums = pool.map(lambda n: model(x=np.ones(n, np.int32))["y"].sum(), range(2000))
            self.assertEqual(list(sums), [-n for n in range(2000)])

    def test_errors_are_exceptions(self) -> None:
        with self.assertRaises(RunnelError) as caught:
            load("no such model")
        self.assertEqual(caught.exception.code, Code.NOT_FOUND)
        model = unary("Neg", "FLOAT")
        self.assertRaisesRegex(RunnelError, "INVALID_ARGUMENT", model)
        self.assertRaisesRegex(TypeError, "no input 'z'", model, x=1, z=2)
        self.assertRaisesRegex(RunnelError, "serving_default", model.signature, "other")
        self.assertRaisesRegex(RunnelError, "int7", unary, "Neg", "FLOAT", precision="int7")
        self.assertRaisesRegex(ValueError, "NUL", load, "a\0b")
        self.assertRaisesRegex(TypeError, "load it again", copy.deepcopy, model)

    def test_other_threads_run_while_a_call_waits(self) -> None:
        types = "list { type: DT_FLOAT }"
        model = graph(
            node("queue", "FIFOQueueV2", component_types=types),
            node("y", "QueueDequeueV2", "queue", component_types=types),
            timeout=0.5,
        )
        call = threading.Thread(target=self.assertRaisesRegex, args=(RunnelError, "DEAD", model))
        call.start()
        turns = 0
        while call.is_alive():
            time.sleep(0.001)
            turns += 1
        self.assertGreater(turns, 10)


if __name__ == "__main__":
    unittest.main()
