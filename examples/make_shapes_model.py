"""Trains the classifier that classify.c loads and saves it in shapes_model/. Needs TensorFlow."""

import random
from pathlib import Path

import tensorflow as tf

SIDE = 8
LABELS = ["plus", "cross", "square"]
Picture = list[list[float]]


def draw(label: str) -> Picture:
    """The shape at a random place and size, with noise."""
    radius = random.randint(2, 3)
    top, left = (random.randint(radius, SIDE - 1 - radius) for _ in range(2))

    def pixel(row: int, column: int) -> float:
        near, far = sorted([abs(row - top), abs(column - left)])
        on_shape = {"plus": near == 0, "cross": near == far, "square": far == radius}[label]
        return float(on_shape and far <= radius) + random.gauss(0, 0.2)

    return [[pixel(row, column) for column in range(SIDE)] for row in range(SIDE)]


class Classifier(tf.Module):
    def __init__(self) -> None:
        super().__init__()
        self.filters = tf.Variable(tf.random.normal([3, 3, 1, 16], stddev=0.3))
        self.bias = tf.Variable(tf.zeros([16]))
        self.weights = tf.Variable(tf.random.normal([16, len(LABELS)], stddev=0.3))

    def logits(self, pictures: tf.Tensor) -> tf.Tensor:
        features = tf.nn.conv2d(tf.expand_dims(pictures, -1), self.filters, 1, "SAME")
        features = tf.nn.relu(tf.nn.bias_add(features, self.bias))
        return tf.reduce_max(features, axis=[1, 2]) @ self.weights

    @tf.function(input_signature=[tf.TensorSpec([None, SIDE, SIDE], name="pictures")])
    def classify(self, pictures: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"probabilities": tf.nn.softmax(self.logits(pictures))}


def main() -> None:
    random.seed(0)
    tf.random.set_seed(0)
    classes = [i % len(LABELS) for i in range(300)]
    pictures = tf.constant([draw(LABELS[i]) for i in classes])
    model = Classifier()
    for _ in range(300):
        with tf.GradientTape() as tape:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(classes, model.logits(pictures))
            loss = tf.reduce_mean(losses)
        for variable, slope in zip(
            model.variables, tape.gradient(loss, model.variables), strict=True
        ):
            variable.assign_sub(0.2 * slope)
    tf.saved_model.save(model, Path(__file__).with_name("shapes_model"), signatures=model.classify)


if __name__ == "__main__":
    main()
