"""Kinds of model that `applications` lacks, in small sizes and with random weights.

Each public function builds the workload of the same name.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.random import Generator

from benchmarks.models.weights import randomise
from benchmarks.models.workload import Feed, Workload, images, inference, normal, training


def _untrained(kind: str, configuration: str, **sizes: Any) -> Any:
    """A Hugging Face model in its TensorFlow form."""
    import transformers

    model = getattr(transformers, kind)(getattr(transformers, configuration)(**sizes))
    model(model.dummy_inputs)
    return model


def _tokens(rng: Generator, *shape: int) -> Any:
    return rng.integers(0, 1000, shape, dtype=np.int32)


def t5(rng: Generator) -> Workload:
    """An encoder and a decoder, with relative position bias and RMS norms."""
    model = _untrained(
        "TFT5Model", "T5Config", vocab_size=1000, d_model=256, d_ff=1024, num_layers=2, num_heads=4
    )
    return Workload(
        lambda source, target: {
            "out": model(input_ids=source, decoder_input_ids=target).last_hidden_state
        },
        lambda: {"source": _tokens(rng, 2, 160), "target": _tokens(rng, 2, 48)},
        (model,),
        open_axes=(0, 1),
    )


def mistral(rng: Generator) -> Workload:
    """Rotary positions, grouped queries and gated units."""
    model = _untrained(
        "TFMistralModel",
        "MistralConfig",
        vocab_size=1000,
        hidden_size=256,
        intermediate_size=704,
        num_hidden_layers=3,
        num_attention_heads=8,
        num_key_value_heads=2,
    )
    return Workload(
        lambda ids: {"out": model(input_ids=ids).last_hidden_state},
        lambda: {"ids": _tokens(rng, 1, 320)},
        (model,),
        open_axes=(0, 1),
    )


def swin(rng: Generator) -> Workload:
    """Attention in windows, with a bias for each head. Every other block shifts them."""
    side, window, width, heads = 56, 7, 96, 3
    count, area = side // window, window * window
    regions = np.digitize(np.arange(side), [side - window, side - window // 2])
    regions = (3 * regions[:, None] + regions).reshape(count, window, count, window)
    regions = regions.transpose(0, 2, 1, 3).reshape(-1, area)
    mask = np.where(regions[:, None] == regions[..., None], 0, -100).astype(np.float32)
    ops = keras.ops

    def attend(x: Any, shift: int) -> Any:
        x = ops.roll(x, (-shift, -shift), (1, 2)) if shift else x
        x = ops.reshape(x, (-1, count, window, count, window, width))
        x = ops.reshape(ops.transpose(x, (0, 1, 3, 2, 4, 5)), (-1, area, width))
        x = ops.reshape(layers.Dense(3 * width)(x), (-1, area, 3, heads, width // heads))
        x = ops.transpose(x, (2, 0, 3, 1, 4))
        scores = ops.matmul(x[0] * (width // heads) ** -0.5, ops.transpose(x[1], (0, 1, 3, 2)))
        scores = scores + normal(rng, 1, heads, area, area)
        if shift:
            scores = ops.reshape(scores, (-1, count * count, heads, area, area)) + mask[:, None]
            scores = ops.reshape(scores, (-1, heads, area, area))
        x = ops.transpose(ops.matmul(ops.softmax(scores), x[2]), (0, 2, 1, 3))
        x = layers.Dense(width)(ops.reshape(x, (-1, area, width)))
        x = ops.reshape(x, (-1, count, count, window, window, width))
        x = ops.reshape(ops.transpose(x, (0, 1, 3, 2, 4, 5)), (-1, side, side, width))
        return ops.roll(x, (shift, shift), (1, 2)) if shift else x

    image = keras.Input((4 * side, 4 * side, 3))
    x = layers.Conv2D(width, 4, 4)(image)
    for shift in (0, window // 2):
        x = x + attend(layers.LayerNormalization()(x), shift)
        x = x + layers.Dense(width)(layers.Dense(4 * width, "gelu")(layers.LayerNormalization()(x)))
    model = keras.Model(image, layers.GlobalAveragePooling2D()(x))
    randomise(model, rng)
    return inference(model, lambda: {"image": images(rng, 1, 4 * side, 3)}, (0,))


def segformer(rng: Generator) -> Workload:
    """Attention and depthwise convolutions by turns, and bilinear upsampling."""
    model = _untrained("TFSegformerForSemanticSegmentation", "SegformerConfig", num_labels=19)
    return Workload(
        lambda pixels: {"out": model(pixel_values=pixels).logits},
        lambda: {"pixels": images(rng, 1, 256, 3).transpose(0, 3, 1, 2).copy()},
        (model,),
        open_axes=(0,),
    )


def denoiser(rng: Generator) -> Workload:
    """A diffusion model's U-Net: group norms, swish, and the time step added to each block."""
    latent, time = keras.Input((32, 32, 4)), keras.Input((64,))

    def convolve(x: Any, width: int) -> Any:
        normalized = layers.Activation("swish")(layers.GroupNormalization(32)(x))
        return layers.Conv2D(width, 3, padding="same")(normalized)

    def block(x: Any, width: int) -> Any:
        y = convolve(x, width) + layers.Dense(width)(time)[:, None, None]
        return layers.Conv2D(width, 1)(x) + convolve(y, width)

    fine = block(layers.Conv2D(64, 3, padding="same")(latent), 64)
    x = block(layers.Conv2D(64, 3, 2, padding="same")(fine), 128)
    places = layers.Reshape((256, 128))(layers.GroupNormalization(32)(x))
    x = x + layers.Reshape((16, 16, 128))(layers.MultiHeadAttention(4, 32)(places, places))
    x = block(layers.Concatenate()([layers.UpSampling2D()(x), fine]), 64)
    model = keras.Model([latent, time], convolve(x, 4))
    randomise(model, rng)
    return inference(
        model, lambda: {"latent": normal(rng, 2, 32, 32, 4), "time": normal(rng, 2, 64)}, (0,)
    )


def stylizer(rng: Generator) -> Workload:
    """Instance norms, reflected padding and transposed convolutions."""

    def normalize(x: Any) -> Any:
        return layers.GroupNormalization(-1)(x)

    def convolve(x: Any, width: int, size: int, stride: int = 1) -> Any:
        margin = (size // 2, size // 2)
        padded = keras.ops.pad(x, ((0, 0), margin, margin, (0, 0)), "reflect")
        return layers.Conv2D(width, size, stride)(padded)

    x = image = keras.Input((160, 160, 3))
    for width, size, stride in ((16, 7, 1), (32, 3, 2), (64, 3, 2)):
        x = layers.ReLU()(normalize(convolve(x, width, size, stride)))
    for _ in range(3):
        x = x + normalize(convolve(layers.ReLU()(normalize(convolve(x, 64, 3))), 64, 3))
    for width in (32, 16):
        x = layers.ReLU()(normalize(layers.Conv2DTranspose(width, 3, 2, padding="same")(x)))
    model = keras.Model(image, keras.ops.tanh(convolve(x, 3, 7)))
    randomise(model, rng)
    return inference(model, lambda: {"image": images(rng, 1, 160, 3)}, (0,))


def volumes(rng: Generator) -> Workload:
    """A U-Net of 3-D convolutions."""

    def block(x: Any, width: int) -> Any:
        for _ in range(2):
            x = layers.BatchNormalization()(layers.Conv3D(width, 3, padding="same")(x))
            x = layers.LeakyReLU(0.1)(x)
        return x

    scan = keras.Input((32, 32, 32, 1))
    fine = block(scan, 16)
    coarse = layers.Conv3DTranspose(16, 2, 2)(block(layers.MaxPooling3D()(fine), 32))
    x = block(layers.Concatenate()([coarse, fine]), 16)
    model = keras.Model(scan, layers.Conv3D(3, 1, activation="softmax")(x))
    randomise(model, rng)
    return inference(model, lambda: {"scan": normal(rng, 1, 32, 32, 32, 1)}, (0,))


def surrogate(rng: Generator) -> Workload:
    """A field and its derivatives in double, as physics has them."""
    hidden = [layers.Dense(96, "tanh", dtype="float64") for _ in range(4)]
    model = keras.Sequential(
        [keras.Input((3,), dtype="float64"), *hidden, layers.Dense(1, dtype="float64")]
    )
    randomise(model, rng)

    def serve(points: tf.Tensor) -> dict[str, tf.Tensor]:
        points = tf.cast(points, tf.float64)
        with tf.GradientTape() as tape:
            tape.watch(points)
            field = model(points)
        return {"out": tf.cast(tf.concat([field, tape.gradient(field, points)], 1), tf.float32)}

    return Workload(serve, lambda: {"points": normal(rng, 1000, 3)}, (model,), open_axes=(0,))


def train_mobile(rng: Generator) -> Workload:
    """One step on inverted residual blocks, with batch norms."""

    def finish(x: Any) -> Any:
        return layers.Activation("swish")(layers.BatchNormalization()(x))

    image = keras.Input((64, 64, 3))
    x = finish(layers.Conv2D(16, 3, 2, padding="same", use_bias=False)(image))
    for width, stride in ((16, 1), (32, 2), (32, 1)):
        y = finish(layers.Conv2D(4 * x.shape[-1], 1, use_bias=False)(x))
        y = finish(layers.DepthwiseConv2D(3, stride, padding="same", use_bias=False)(y))
        y = layers.BatchNormalization()(layers.Conv2D(width, 1, use_bias=False)(y))
        x = x + y if stride == 1 else y
    model = keras.Model(image, layers.Dense(10)(layers.GlobalAveragePooling2D()(x)))
    randomise(model, rng)

    def sample() -> Feed:
        return {"image": images(rng, 16, 64, 3), "labels": rng.integers(0, 10, 16, dtype=np.int32)}

    return training(model, keras.optimizers.SGD(0.01, momentum=0.9), sample, open_axes=(0,))


def train_gru(rng: Generator) -> Workload:
    """One step through a recurrence, forward and backward."""
    ids = keras.Input((60,), dtype="int32")
    model = keras.Model(ids, layers.Dense(5)(layers.GRU(128)(layers.Embedding(1000, 64)(ids))))
    randomise(model, rng)

    def sample() -> Feed:
        return {"ids": _tokens(rng, 32, 60), "labels": rng.integers(0, 5, 32, dtype=np.int32)}

    return training(model, keras.optimizers.Adam(1e-4, epsilon=1e-4), sample, open_axes=(0,))
