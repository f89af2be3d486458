"""Runs Add, MatMul and Conv2D on the GPU of the library that it is given, and checks the results.

They need, in turn, our own kernels, cuBLASLt and cuDNN.
"""

import sys
from pathlib import Path

import numpy as np

from ci.gpu.graph_layers import GraphLayers


def main() -> int:
    layers = GraphLayers(Path(sys.argv[1]))
    if "GPU" not in layers.session.device_types():
        print("The library finds no GPU, so the checks would only test the CPU.")
        return 1
    random = np.random.default_rng(0)
    matrix = random.standard_normal((64, 64), np.float32)
    image = random.standard_normal((1, 8, 8, 16), np.float32)
    kernel = random.standard_normal((3, 3, 16, 8), np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), axis=(1, 2))
    x, pixels = layers.input(matrix), layers.input(image)
    cases = {
        "Add": (layers.op("AddV2", x, x), matrix + matrix),
        "MatMul": (layers.op("MatMul", x, x), matrix @ matrix),
        "Conv2D": (
            layers.op("Conv2D", pixels, kernel, strides=[1] * 4, padding="VALID"),
            np.einsum("nyxcij,ijco->nyxo", windows, kernel),
        ),
    }
    for name, (output, wanted) in cases.items():
        layers.run(output)
        if not np.allclose(layers.result(), wanted.ravel(), atol=1e-4):
            print(f"{name} is wrong")
            return 1
    print(", ".join(cases), "are right")
    return 0


if __name__ == "__main__":
    sys.exit(main())
