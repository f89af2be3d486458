"""The networks' layers as TensorFlow ops, spelled as Keras exports them."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ci.gpu.client import BFLOAT16, Output, Session
from ci.gpu.networks import EPSILON, HEADS, TOKENS, WIDTH, Array


class GraphLayers:
    """With `in_bfloat16`, all but the feeds and the output has that type."""

    def __init__(self, library: Path, in_bfloat16: bool = False) -> None:
        self.dtype: Any = BFLOAT16 if in_bfloat16 else np.dtype(np.float32)
        self.session = Session(library)
        self.feeds: list[Output] = []
        self.examples: list[Any] = []
        self.fetched: Any = None

    def run(self, output: Output) -> None:
        """From the inputs in host memory to the output in host memory."""
        self.session.library.TF_DeleteTensor(self.fetched)
        self.fetched = None
        self.fetched = self.session.run(self.feeds, self.examples, output)

    def result(self) -> Array:
        return np.frombuffer(self.session.bytes_of(self.fetched), np.float32)

    def close(self) -> None:
        for tensor in (*self.examples, self.fetched):
            self.session.library.TF_DeleteTensor(tensor)
        self.session.close()

    def op(self, name: str, *inputs: Any, **attrs: Any) -> Output:
        return self.session.add(name, *map(self.value_of, inputs), **attrs)

    def value_of(self, given: Any) -> Output:
        """Arrays, floats and lists of ints become constants."""
        if isinstance(given, Output):
            return given
        array = np.asarray(given, np.int32 if isinstance(given, list | int) else np.float32)
        return self.narrowed(self.session.add("Const", value=array, dtype=array.dtype), array)

    def narrowed(self, x: Output, example: Array) -> Output:
        is_narrowed = example.dtype == np.float32 and self.dtype is BFLOAT16
        return self.op("Cast", x, DstT=BFLOAT16) if is_narrowed else x

    def output(self, x: Output) -> Output:
        return self.op("Cast", x, DstT=np.dtype(np.float32))

    def input(self, example: Array) -> Output:
        self.feeds.append(self.op("Placeholder", dtype=example.dtype, shape=example.shape))
        self.examples.append(self.session.tensor(example))
        return self.narrowed(self.feeds[-1], example)

    def padded(self, x: Output, margin: int) -> Output:
        return self.op("Pad", x, [[0, 0], [margin] * 2, [margin] * 2, [0, 0]]) if margin else x

    def convolve(self, x: Output, kernel: Array, bias: Array, stride: int) -> Output:
        x = self.padded(x, len(kernel) // 2)
        x = self.op("Conv2D", x, kernel, strides=[1, stride, stride, 1], padding="VALID")
        return self.op("BiasAdd", x, bias)

    def normalize(self, x: Output, scale: Any, shift: Any, mean: Any, var: Any) -> Output:
        gain = self.op("Mul", self.op("Rsqrt", self.op("AddV2", var, EPSILON)), scale)
        offset = self.op("AddV2", self.op("Mul", self.op("Neg", mean), gain), shift)
        return self.op("AddV2", self.op("Mul", x, gain), offset)

    def batch_norm(self, x: Output, scale: Array, shift: Array, mean: Array, var: Array) -> Output:
        return self.normalize(x, scale, shift, mean, var)

    def layer_norm(self, x: Output, scale: Array, shift: Array) -> Output:
        mean = self.op("Mean", x, [2], keep_dims=True)
        var = self.op("Mean", self.op("SquaredDifference", x, mean), [2], keep_dims=True)
        return self.normalize(x, scale, shift, mean, var)

    def max_pool(self, x: Output) -> Output:
        x = self.padded(x, 1)
        return self.op("MaxPool", x, ksize=[1, 3, 3, 1], strides=[1, 2, 2, 1], padding="VALID")

    def image_mean(self, x: Output) -> Output:
        return self.op("Mean", x, [1, 2])

    def dense(self, x: Output, kernel: Array, bias: Array) -> Output:
        return self.op("BiasAdd", self.op("BatchMatMulV2", x, kernel), bias)

    def embed(self, ids: Output, table: Array) -> Output:
        return self.op("GatherV2", table, ids, 0)

    def attend(self, query: Output, key: Output, value: Output, mask: Output) -> Output:
        depth = WIDTH // HEADS
        query, key, value = (
            self.op("Reshape", x, [-1, TOKENS, HEADS, depth]) for x in (query, key, value)
        )
        query = self.op("Mul", query, depth**-0.5)
        scores = self.session.add("Einsum", [key, query], equation="aecd,abcd->acbe")
        visible = self.op("Cast", mask, DstT=self.dtype)
        hidden = self.op("Sub", 1.0, self.op("Reshape", visible, [-1, 1, 1, TOKENS]))
        shares = self.op("Softmax", self.op("AddV2", scores, self.op("Mul", hidden, -1e9)))
        mixed = self.session.add("Einsum", [shares, value], equation="acbe,aecd->abcd")
        return self.op("Reshape", mixed, [-1, TOKENS, WIDTH])

    def add(self, x: Output, y: Output) -> Output:
        return self.op("AddV2", x, y)

    def relu(self, x: Output) -> Output:
        return self.op("Relu", x)

    def gelu(self, x: Output) -> Output:
        cubic = self.op("AddV2", x, self.op("Mul", 0.044715, self.op("Pow", x, 3.0)))
        gate = self.op("Tanh", self.op("Mul", math.sqrt(2 / math.pi), cubic))
        return self.op("Mul", self.op("Mul", 0.5, x), self.op("AddV2", 1.0, gate))
