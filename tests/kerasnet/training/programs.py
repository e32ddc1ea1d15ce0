"""Small models and data that run alike on kerasnet and on real Keras."""

import numpy as np


def rows(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("float32")


def labels(count, classes=3, seed=1):
    return np.random.default_rng(seed).integers(classes, size=count)


def with_fixed_weights(model):
    """The same weights on either side, with variances kept positive."""
    values = [0.3 * rows(*weight.shape, seed=seed) for seed, weight in enumerate(model.weights)]
    pairs = zip(model.weights, values, strict=True)
    model.set_weights([abs(value) + 0.5 if "variance" in weight.name else value for weight, value in pairs])
    return model


def mlp(keras, dropout=0.0):
    layers = keras.layers
    stack = [layers.Dense(8, activation="relu"), layers.Dropout(dropout), layers.Dense(3, activation="softmax")]
    return with_fixed_weights(keras.Sequential([keras.Input((4,)), *stack]))


def classifier(keras, dropout=0.0, optimizer="adam", **options):
    model = mlp(keras, dropout)
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"], **options)
    return model


def identity(keras, **options):
    """A model whose prediction is its input, so that losses can be worked out by hand."""
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, kernel_initializer="ones")])
    model.compile(keras.optimizers.SGD(0.0), "mse", **options)
    return model
