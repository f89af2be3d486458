"""ResNet-50 and a small BERT with seeded weights, written once over a set of layers."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

Array = Any  # NumPy's, laid out as TensorFlow lays it out.
Value = Any  # A tensor of whatever implements the layers.


class Layers(Protocol):
    def input(self, example: Array) -> Value: ...
    def convolve(self, x: Value, kernel: Array, bias: Array, stride: int) -> Value:
        """Pads by half of the kernel on every side."""

    def batch_norm(
        self, x: Value, scale: Array, shift: Array, mean: Array, var: Array
    ) -> Value: ...
    def max_pool(self, x: Value) -> Value:
        """3x3 windows, a stride of 2, and one pixel of padding. No element is negative."""

    def image_mean(self, x: Value) -> Value: ...
    def dense(self, x: Value, kernel: Array, bias: Array) -> Value: ...
    def embed(self, ids: Value, table: Array) -> Value: ...
    def layer_norm(self, x: Value, scale: Array, shift: Array) -> Value: ...
    def attend(self, query: Value, key: Value, value: Value, mask: Value) -> Value:
        """The first three are [batch, TOKENS, WIDTH]; `mask` is 1 for each visible token."""

    def add(self, x: Value, y: Value) -> Value: ...
    def relu(self, x: Value) -> Value: ...
    def gelu(self, x: Value) -> Value: ...


EPSILON = 1e-3
TOKENS, WIDTH, HEADS, VOCABULARY = 128, 256, 4, 30_522


class Weights:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)

    def normal(self, *shape: int, deviation: float = 0.1) -> Array:
        return self.random.standard_normal(shape, np.float32) * np.float32(deviation)

    def kernel(self, *shape: int) -> Array:
        return self.normal(*shape, deviation=float(np.prod(shape[:-1])) ** -0.5)

    def near_one(self, size: int) -> Array:
        return self.random.uniform(0.8, 1.2, size).astype(np.float32)


def resnet50(layers: Layers, batch: int) -> Value:
    """Version 1, as in Keras: the stride is in each stage's first 1x1 convolution."""
    weights = Weights()

    def unit(x: Value, size: int, inputs: int, outputs: int, stride: int = 1) -> Value:
        kernel = weights.kernel(size, size, inputs, outputs)
        x = layers.convolve(x, kernel, weights.normal(outputs), stride)
        scale, variance = weights.near_one(outputs), weights.near_one(outputs)
        return layers.batch_norm(
            x, scale, weights.normal(outputs), weights.normal(outputs), variance
        )

    x = layers.input(weights.normal(batch, 224, 224, 3, deviation=1))
    x = layers.max_pool(layers.relu(unit(x, 7, 3, 64, 2)))
    channels = 64
    for width, blocks, first_stride in ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)):
        for block in range(blocks):
            stride = 1 if block else first_stride
            shortcut = x if block else unit(x, 1, channels, 4 * width, stride)
            x = layers.relu(unit(x, 1, channels, width, stride))
            x = layers.relu(unit(x, 3, width, width))
            x = layers.relu(layers.add(shortcut, unit(x, 1, width, 4 * width)))
            channels = 4 * width
    return layers.dense(layers.image_mean(x), weights.kernel(channels, 1000), weights.normal(1000))


def bert_mini(layers: Layers, batch: int) -> Value:
    weights = Weights()

    def dense(x: Value, inputs: int = WIDTH, outputs: int = WIDTH) -> Value:
        return layers.dense(x, weights.kernel(inputs, outputs), weights.normal(outputs))

    def add_and_norm(x: Value, y: Value) -> Value:
        return layers.layer_norm(layers.add(x, y), weights.near_one(WIDTH), weights.normal(WIDTH))

    order = np.tile(np.arange(TOKENS, dtype=np.int32), (batch, 1))
    lengths = weights.random.integers(TOKENS // 2, TOKENS, (batch, 1))
    ids = layers.input(weights.random.integers(0, VOCABULARY, order.shape, np.int32))
    positions = layers.input(order)
    mask = layers.input((order < lengths).astype(np.int32))
    words = layers.embed(ids, weights.normal(VOCABULARY, WIDTH))
    x = add_and_norm(words, layers.embed(positions, weights.normal(512, WIDTH)))
    for _ in range(4):
        x = add_and_norm(x, dense(layers.attend(dense(x), dense(x), dense(x), mask)))
        x = add_and_norm(x, dense(layers.gelu(dense(x, WIDTH, 4 * WIDTH)), 4 * WIDTH))
    return x


NETWORKS: dict[str, Callable[[Layers, int], Value]] = {"resnet50": resnet50, "bert_mini": bert_mini}
