"""A layer and a training step of your own, on the bundled sample of Fashion-MNIST.

The step also trains on each picture nudged in the direction that raises the loss most, which makes the model
harder to fool. `fit` still does the batching, the metrics and the callbacks.
"""

import kerasnet as keras
from kerasnet import layers, ops, tf

keras.utils.set_random_seed(0)
NUDGE = 0.05


class Gated(layers.Layer):
    """`units` linear features, each let through as far as its own gate allows."""

    def __init__(self, units, **options):
        super().__init__(**options)
        self.units = units

    def build(self, input_shape):
        shape = (input_shape[-1], 2 * self.units)
        self.kernel = self.add_weight(shape=shape, initializer="glorot_uniform", name="kernel")
        self.bias = self.add_weight(shape=shape[1:], initializer="zeros", name="bias")

    def call(self, inputs):
        features, gates = ops.split(inputs @ self.kernel + self.bias, 2, axis=-1)
        return features * ops.sigmoid(gates)


def nudged(model, images, labels):
    with tf.GradientTape() as tape:
        tape.watch(images)
        loss = keras.losses.sparse_categorical_crossentropy(labels, model(images))
    return ops.clip(images + NUDGE * ops.sign(tape.gradient(loss, images)), 0, 1)


class Hardened(keras.Sequential):
    def train_step(self, data):
        images, labels = data
        images, labels = ops.concatenate([images, nudged(self, images, labels)]), ops.tile(labels, [2])
        with tf.GradientTape() as tape:
            predictions = self(images, training=True)
            loss = self.compute_loss(y=labels, y_pred=predictions)
        self.optimizer.apply(tape.gradient(loss, self.trainable_weights), self.trainable_weights)
        for metric in self.metrics:
            metric.update_state(*([loss] if metric.name == "loss" else [labels, predictions]))
        return self.get_metrics_result()


(x_train, y_train), (x_test, y_test) = keras.datasets.fashion_mnist.load_sample()
x_train, x_test = x_train.astype("float32") / 255, x_test.astype("float32") / 255

for kind in (keras.Sequential, Hardened):
    model = kind([keras.Input((28, 28)), layers.Flatten(), Gated(64), layers.Dense(10, activation="softmax")])
    model.compile(optimizer="adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(x_train, y_train, batch_size=50, epochs=5)
    for name, images in [("plain", x_test), ("nudged", nudged(model, tf.constant(x_test), y_test))]:
        loss, accuracy = model.evaluate(images, y_test, verbose=0)
        print(f"{kind.__name__}, accuracy on {name} pictures: {accuracy:.3f}")
