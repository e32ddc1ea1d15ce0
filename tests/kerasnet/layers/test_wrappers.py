"""What the layer table does not show of Bidirectional, TimeDistributed and Wrapper."""

import numpy as np
import pytest

import kerasnet
from kerasnet import layers, tf
from tests.kerasnet.layers.table import floats
from tests.oracle import assert_close

X = floats(3, 4, 2)


def test_the_directions_start_from_different_weights_and_keep_the_users_functions():
    layer = layers.Bidirectional(
        layers.SimpleRNN(2, lambda x: x * 0 + 7, kernel_initializer=kerasnet.initializers.HeNormal(), name="rnn")
    )
    assert (layer(X).numpy() == 7).all()
    assert (layer.forward_layer.name, layer.backward_layer.name) == ("forward_rnn", "backward_rnn")
    assert (layer.forward_layer.get_weights()[0] != layer.backward_layer.get_weights()[0]).all()


@pytest.mark.parametrize("wrap", [layers.Bidirectional, layers.TimeDistributed])
def test_a_frozen_wrapper_has_no_trainable_weights(wrap):
    layer = wrap(layers.GRU(2), trainable=False)
    layer(X if wrap is layers.Bidirectional else X[None])
    assert layer.weights
    assert not layer.trainable_weights


def test_the_mask_of_a_distributed_embedding_reaches_the_words_and_then_the_sentences():
    documents = np.array([[[1, 2, 0], [3, 0, 0], [0, 0, 0]]])
    embed, read = layers.TimeDistributed(layers.Embedding(4, 2, mask_zero=True)), layers.TimeDistributed(layers.GRU(2))
    sentences = read(embed(documents))
    assert_close(sentences._keras_mask, np.array([[True, True, False]]))
    assert_close(sentences[:, 1], read.layer(embed.layer(np.array([[3]]))))


def test_statistics_are_per_step_for_an_unknown_number_of_steps():
    known, unknown = (layers.TimeDistributed(layers.BatchNormalization()) for _ in range(2))
    run = tf.function(lambda x: unknown(x, training=True), input_signature=[tf.TensorSpec((None, None, 2))])
    assert_close(run(X), known(X, training=True))
    assert_close(unknown.get_weights(), known.get_weights())


def test_a_subclass_of_wrapper_builds_and_saves_its_layer():
    class Residual(layers.Wrapper):
        def call(self, inputs):
            return inputs + self.layer(inputs)

    layer = Residual.from_config(Residual(layers.Dense(2, kernel_initializer="identity")).get_config())
    layer.build(X.shape)
    assert len(layer.weights) == 2
    assert_close(layer(X), 2 * X)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: layers.Bidirectional(layers.Dense(2)), "must be a recurrent layer"),
        (lambda: layers.Bidirectional(layers.GRU(2), "max"), "merge_mode"),
        (lambda: layers.Bidirectional(layers.GRU(2), backward_layer=layers.GRU(2)), "differ in go_backwards"),
        (
            lambda: layers.Bidirectional(
                layers.GRU(2, return_state=True), backward_layer=layers.GRU(2, go_backwards=1)
            ),
            "agree on return_state",
        ),
        (lambda: layers.Bidirectional(layers.LSTM(2))(X, initial_state=[X[:, 0]] * 2), "4 states.*got 2"),
        (lambda: layers.Bidirectional(layers.LSTM(2))(X[0]), r"\(batch, steps, features\)"),
        (lambda: layers.TimeDistributed(np.tanh), "wraps a layer"),
        (lambda: layers.TimeDistributed(layers.Dense(2))(X[0]), "at least 3 axes"),
        (lambda: layers.TimeDistributed(layers.Dense(2))(X, mask=np.ones((4, 3), bool)), r"starts with \(3, 4\)"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
