"""What NumPy saves comes back unchanged through `runnel run`. usage: numpy_test.py RUNNEL"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

GRAPH = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: TYPE } } }
node { name: "y" op: "Identity" input: "x" attr { key: "T" value { type: TYPE } } }
"""
NUMBERS = np.arange(24).reshape(2, 3, 4)
TEXTS = np.array([["", "naïve 😀"], ['a"\\\n', "a\0b"]])
CASES = {
    "DT_BOOL": NUMBERS % 3 == 0,
    "DT_INT8": (NUMBERS - 12).astype("i1"),
    "DT_UINT16": NUMBERS.astype("u2") * 2000,
    "DT_INT64": NUMBERS + (1 - 2**63),
    "DT_UINT64": np.array(2**64 - 1, "u8"),
    "DT_HALF": (NUMBERS / 7).astype("f2"),
    "DT_FLOAT": np.array([np.nan, -np.inf, 1e-30, 1 / 3], "f4"),
    "DT_DOUBLE": np.zeros((0,)),
    "DT_COMPLEX64": (NUMBERS / 3 + 1j * NUMBERS).astype("c8"),
    "DT_STRING": TEXTS,
}


def check(runnel: str, folder: Path, dtype: str, array: np.ndarray) -> None:
    (folder / "graph.pbtxt").write_text(GRAPH.replace("TYPE", dtype))
    expected = np.char.encode(array) if array.dtype.kind == "U" else array

    def run(*options: str) -> bytes:
        return subprocess.check_output([runnel, "run", "graph.pbtxt", *options], cwd=folder)

    def expect_unchanged(file: str) -> None:
        run("--input", file, "--output-dir", ".")
        np.testing.assert_array_equal(np.load(folder / "y.npy"), expected, strict=True)

    big_endian = array.astype(array.dtype.newbyteorder(">"))
    for form in (array, big_endian, np.array(big_endian, order="F"), expected):
        np.save(folder / "x.npy", form)
        expect_unchanged("x.npy")
    (folder / "x.json").write_text(json.dumps(json.loads(run("-i", "x.npy", "--json"))["y"]))
    expect_unchanged("x.json")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for dtype, array in CASES.items():
            check(sys.argv[1], Path(folder), dtype, array)
    print("ok: NumPy's files")


if __name__ == "__main__":
    main()
