"""Models of the usual families train to Keras's losses from the same weights."""

import functools

import numpy as np
import pytest

import kerasnet
from tests.kerasnet.layers.table import floats, integers, padded
from tests.oracle import assert_close

ROWS = 10  # Two batches of four and a short one.
WORDS = 7
IMAGES, LABELS = floats(ROWS, 6, 6, 2), integers(ROWS, below=3)
TEXTS = (integers(ROWS, 5, below=WORDS - 1) + 1) * padded(5, 3, 1, 4, 2, 5, 2, 3, 4, 1, steps=5)
REPLIES = integers(ROWS, 4, below=WORDS)


def residual_convnet(keras):
    layers, images = keras.layers, keras.Input((6, 6, 2))
    x = layers.Conv2D(4, 3, padding="same", activation="relu")(images)
    branch = layers.ReLU()(layers.BatchNormalization()(layers.SeparableConv2D(4, 3, padding="same", use_bias=False)(x)))
    x = layers.GlobalAveragePooling2D()(layers.MaxPooling2D()(layers.add([x, branch])))
    return keras.Model(images, layers.Dense(3, "softmax")(x)), "sparse_categorical_crossentropy", IMAGES, LABELS


def autoencoder(keras):
    layers = keras.layers
    encoder = keras.Sequential([layers.Conv2D(3, 3, 2, "same", activation="elu"), layers.Flatten(), layers.Dense(4)])
    decoder = keras.Sequential([layers.Dense(18, "tanh"), layers.Reshape((3, 3, 2)), layers.Conv2DTranspose(2, 2, 2)])
    return keras.Sequential([keras.Input((6, 6, 2)), encoder, decoder]), "mse", IMAGES, IMAGES


def masked_bidirectional_text_model(keras):
    layers = keras.layers
    stack = [
        layers.Embedding(WORDS, 4, mask_zero=True),
        layers.Bidirectional(layers.LSTM(3)),
        layers.Dense(1, "sigmoid"),
    ]
    return keras.Sequential([keras.Input((None,), dtype="int32"), *stack]), "binary_crossentropy", TEXTS, LABELS % 2


def encoder_decoder(keras):
    layers = keras.layers
    source, target = (keras.Input((None,), dtype="int32") for _ in range(2))
    embed = layers.Embedding(WORDS, 4)
    encoded, state = layers.GRU(3, return_sequences=True, return_state=True)(embed(source))
    decoded = layers.GRU(3, return_sequences=True)(embed(target), initial_state=state)
    joined = layers.concatenate([decoded, layers.AdditiveAttention()([decoded, encoded])])
    model = keras.Model([source, target], layers.TimeDistributed(layers.Dense(WORDS, "softmax"))(joined))
    return model, "sparse_categorical_crossentropy", [TEXTS, REPLIES[:, :-1]], REPLIES[:, 1:]


def transformer_block(keras, mask_zero=False):
    layers, tokens = keras.layers, keras.Input((5,), dtype="int32")
    x = layers.Embedding(WORDS, 6, mask_zero=mask_zero)(tokens)
    x = layers.LayerNormalization()(layers.add([x, layers.MultiHeadAttention(2, 3)(x, x, use_causal_mask=True)]))
    x = layers.LayerNormalization()(layers.add([x, layers.Dense(6)(layers.Dense(8, "gelu")(x))]))
    outputs = layers.Dense(3, "softmax")(layers.GlobalAveragePooling1D()(x))
    return keras.Model(tokens, outputs), "sparse_categorical_crossentropy", TEXTS, LABELS


def with_known_weights(model):
    for index, weight in enumerate(model.trainable_weights):
        weight.assign(floats(*weight.shape, seed=index) / 2)
    return model


def trained(keras, make):
    model, loss, x, y = make(keras)
    # Adam would blow up the rounding errors in a gradient that is really zero, such as that of the keys' bias.
    optimizer = keras.optimizers.SGD(0.05, momentum=0.9)
    with_known_weights(model).compile(optimizer, loss, run_eagerly=keras.__name__ != "kerasnet")
    history = model.fit(x, y, batch_size=4, epochs=2, shuffle=False, verbose=0).history
    return history["loss"], model.get_weights()


@pytest.mark.parametrize(
    "make", [residual_convnet, autoencoder, masked_bidirectional_text_model, encoder_decoder, transformer_block]
)
def test_model_trains_to_keras_s_losses(make, oracle):
    oracle.agree_with_keras(trained, make, tolerance=1e-4)


def test_a_masked_transformer_trains_to_tf_keras_s_losses(oracle):
    # Keras 3 takes the mask off the tensors that its attention was given, so the residual branch loses it.
    make = functools.partial(transformer_block, mask_zero=True)
    assert_close(trained(kerasnet, make), oracle.tf_keras(trained, make), 1e-4)


def one_step_of_tagging(tokens, tags):
    """The loss, the accuracy, and the weights after a step of plain descent, which show the gradients."""
    layers, inputs = kerasnet.layers, kerasnet.Input((None,), dtype="int32")
    x = layers.Embedding(WORDS, 4, mask_zero=True)(inputs)
    x = layers.Bidirectional(layers.GRU(2, return_sequences=True))(x)
    x = layers.LSTM(3, return_sequences=True)(layers.MultiHeadAttention(2, 2)(x, x))
    model = with_known_weights(kerasnet.Model(inputs, layers.TimeDistributed(layers.Dense(3, "softmax"))(x)))
    model.compile(kerasnet.optimizers.SGD(1.0), "sparse_categorical_crossentropy", metrics=["accuracy"])
    history = model.fit(np.array(tokens), np.array(tags), verbose=0).history
    return history["loss"], history["accuracy"], model.get_weights()


def test_padding_changes_neither_loss_nor_metric_nor_gradient():
    expected = one_step_of_tagging([[1, 2]], [[2, 1]])
    assert_close(one_step_of_tagging([[1, 2, 0, 0]], [[2, 1, 0, 2]]), expected)
    assert_close(one_step_of_tagging([[1, 2, 0, 0], [0, 0, 0, 0]], [[2, 1, 0, 0], [0, 1, 2, 0]]), expected)


def test_a_batch_of_nothing_but_padding_stays_finite():
    loss, accuracy, weights = one_step_of_tagging([[0, 0]], [[0, 1]])
    assert loss == accuracy == [0]
    assert all(np.isfinite(weight).all() for weight in weights)
