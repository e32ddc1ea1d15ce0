"""A functional model with two inputs, which says whether two pictures show the same kind of clothing.

It uses the bundled sample of Fashion-MNIST. One encoder reads both pictures, so its weights are shared.
"""

import numpy as np

import kerasnet as keras
from kerasnet import layers

keras.utils.set_random_seed(0)
generator = np.random.default_rng(0)


def pairs_of(images, labels, count):
    """Pairs of pictures, about half of them of one kind, and a 1 for each pair that is."""
    rows_by_kind = np.argsort(labels).reshape(10, -1)  # The sample has equally many of each kind.
    is_same = generator.integers(0, 2, count)
    left_kinds = generator.integers(0, 10, count)
    right_kinds = np.where(is_same, left_kinds, (left_kinds + generator.integers(1, 10, count)) % 10)
    left, right = rows_by_kind[[left_kinds, right_kinds], generator.integers(0, rows_by_kind.shape[1], (2, count))]
    return {"left": images[left], "right": images[right]}, is_same


train, test = keras.datasets.fashion_mnist.load_sample()
x_train, y_train = pairs_of(*train, count=12_000)
x_test, y_test = pairs_of(*test, count=2_000)

encoder = keras.Sequential(
    [layers.Rescaling(1 / 255), layers.Flatten(), layers.Dense(64, activation="relu"), layers.Dense(16)],
    name="encoder",
)
inputs = {side: keras.Input((28, 28), name=side) for side in ("left", "right")}
difference = keras.ops.abs(encoder(inputs["left"]) - encoder(inputs["right"]))
model = keras.Model(inputs, layers.Dense(1, activation="sigmoid", name="same")(difference))

model.summary()
model.compile(optimizer="adam", loss="binary_crossentropy", metrics=["accuracy"])
model.fit(x_train, y_train, batch_size=64, epochs=6)

loss, accuracy = model.evaluate(x_test, y_test, verbose=0)
print(f"Test accuracy: {accuracy:.3f}")
