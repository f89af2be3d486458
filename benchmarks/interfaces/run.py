"""Times the interfaces around a run, each on a small and a large input."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf

from benchmarks.contenders import existing_file, libraries, output_of, parser_for
from benchmarks.folders import ROOT
from benchmarks.interfaces.timing import SHAPE, least_time

Row = tuple[str, float, float]  # What was timed, Runnel's seconds, and the peer's.


def write_layers(path: Path, layers: int) -> None:
    rng = np.random.default_rng(layers)
    with tf.Graph().as_default() as graph:
        value = tf.compat.v1.placeholder(tf.float32, SHAPE, "x")
        for i in range(layers):
            weights = tf.constant(rng.normal(size=(SHAPE[1], SHAPE[1])), tf.float32, name=f"w{i}")
            value = tf.tanh(value @ weights, "middle" if i == layers // 2 else None)
        tf.identity(value, "y")
    path.write_bytes(graph.as_graph_def().SerializeToString())


def in_process(module: str, *arguments: str | Path) -> str:
    return output_of(sys.executable, "-Pm", f"benchmarks.interfaces.{module}", *arguments)


def time_calls(candidate: Path, reference: Path, folder: Path, layers: int) -> Iterator[Row]:
    graph = folder / "layers.pb"
    write_layers(graph, layers)
    ours, theirs = (json.loads(in_process("calls", lib, graph)) for lib in (candidate, reference))
    for name in ours:
        yield f"{name}, {layers} layers", ours[name], theirs[name]


def time_tape(candidate: Path, layers: int) -> Row:
    """TensorFlow's C API has no tape, so the peer is its tape for Python."""
    weights = [tf.zeros((SHAPE[1], SHAPE[1])) for _ in range(layers)]

    def use() -> None:
        with tf.GradientTape() as tape:
            tape.watch(weights)
            value = tf.zeros(SHAPE)
            for weight in weights:
                value = tf.tanh(tf.matmul(value, weight))
        tape.gradient(value, weights)

    ours = float(in_process("tape", candidate, str(layers)))
    return f"tape, {layers} layers", ours, least_time(use)


def time_files(command: Path, folder: Path, count: int) -> Iterator[Row]:
    """The command negates a file. The peer does so with NumPy or `json`, in this process."""
    with tf.Graph().as_default() as graph:
        tf.negative(tf.compat.v1.placeholder(tf.float32, [None], "x"), "y")
    (folder / "negate.pb").write_bytes(graph.as_graph_def().SerializeToString())
    values = np.random.default_rng(count).normal(size=count).astype(np.float32)
    np.save(folder / "x.npy", values)
    (folder / "x.json").write_text(json.dumps(values.tolist()))

    def run(*options: str | Path) -> float:
        line = [command, "run", folder / "negate.pb", "--threads", "1", *options]
        return least_time(lambda: subprocess.run(line, check=True, stdout=subprocess.DEVNULL))

    def through_json() -> str:
        read = np.array(json.loads((folder / "x.json").read_text()), np.float32)
        return json.dumps((-read).tolist())

    ours = run("-i", folder / "x.npy", "--output-dir", folder)
    theirs = least_time(lambda: np.save(folder / "y.npy", -np.load(folder / "x.npy")))
    yield f"command, .npy of {count:,}", ours, theirs
    ours = run("-i", folder / "x.json", "--json")
    yield f"command, JSON of {count:,}", ours, least_time(through_json)


def main() -> None:
    parser = parser_for("interfaces", __doc__)
    parser.add_argument("--dist", type=Path, help="what `tools/dev build` made (default: build it)")
    parser.add_argument("--reference", type=existing_file, help="TensorFlow's library")
    args = parser.parse_args()
    if args.dist is None:
        output_of(ROOT / "tools/dev", "build")
        args.dist = ROOT / "dist"
    args.lib = args.dist.absolute() / "lib/libtensorflow.so"
    candidate, reference = libraries(args)
    tf.config.threading.set_intra_op_parallelism_threads(1)

    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as folder:
        for layers in (4, 1000):
            rows += time_calls(candidate, reference, Path(folder), layers)
            rows.append(time_tape(candidate, layers))
        for count in (100_000, 5_000_000):
            rows += time_files(args.dist / "bin/runnel", Path(folder), count)
    print("  Ratio  Runnel, ms    Peer, ms  Case")
    for name, ours, theirs in rows:
        print(f"{theirs / ours:7.2f} {ours * 1e3:11.3f} {theirs * 1e3:11.3f}  {name}")


if __name__ == "__main__":
    main()
