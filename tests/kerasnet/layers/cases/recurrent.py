"""Recurrent layers, cells and wrappers. Keras's drop the mask that they were given; ours pass it on."""

import numpy as np

from tests.kerasnet.layers.table import Made, floats, layer_case, nested, padded

STEPS = (3, 4, 2)
# Padding at the end, padding at the start with a gap, and nothing but padding.
GAPS = np.array([[1, 1, 0, 0], [0, 1, 0, 1], [0, 0, 0, 0]], bool)
MASKED = {"masks": [GAPS], "ignore": ["masks"]}
EVERYTHING = {"return_sequences": True, "return_state": True}


def states(*sizes):
    return [floats(3, size, seed=index) for index, size in enumerate(sizes)]


def masked_from(*sizes):
    """Beside an initial state, Keras only heeds a mask that is an argument."""
    return {"keywords": {"initial_state": states(*sizes), "mask": GAPS}, "ignore": ["masks"]}


def cells():
    return [nested("LSTMCell", units=3), nested("GRUCell", units=2)]


def small_network(keras):
    return keras.Sequential([keras.layers.Flatten(), keras.layers.Dense(2, "tanh")])


CASES = [
    layer_case("SimpleRNN", STEPS, units=3),
    layer_case("SimpleRNN", STEPS, units=3, activation="relu", use_bias=False, go_backwards=True, **EVERYTHING),
    layer_case("LSTM", STEPS, units=3, recurrent_regularizer="l2", bias_constraint="non_neg"),
    layer_case("LSTM", STEPS, units=3, **EVERYTHING, **masked_from(3, 3)),
    layer_case("LSTM", STEPS, units=3, zero_output_for_mask=True, **masked_from(3, 3)),
    layer_case("LSTM", STEPS, units=2, recurrent_activation="hard_sigmoid", unit_forget_bias=False),
    layer_case("LSTM", STEPS, units=2, unroll=True, return_sequences=True, masks=[GAPS], ignore=["masks", "symbolic"]),
    layer_case("LSTM", (8, 4, 6), units=5, dropout=0.4, is_random=True),
    layer_case("GRU", STEPS, units=3, **masked_from(3)),
    layer_case("GRU", STEPS, units=3, use_bias=False, activity_regularizer="l1"),
    layer_case("GRU", STEPS, units=3, reset_after=False, go_backwards=True, **EVERYTHING, **MASKED),
    layer_case("GRU", (8, 4, 6), units=5, recurrent_dropout=0.4, is_random=True),
    layer_case("ConvLSTM1D", (3, 4, 6, 2), filters=2, kernel_size=2, dilation_rate=2, **EVERYTHING, **MASKED),
    layer_case("ConvLSTM2D", (2, 3, 5, 4, 2), filters=3, kernel_size=(3, 2), strides=2, padding="same"),
    layer_case("ConvLSTM3D", (2, 2, 3, 3, 3, 1), filters=2, kernel_size=2, use_bias=False, go_backwards=True),
    layer_case("SimpleRNNCell", (3, 2), states(4), units=4),
    layer_case("LSTMCell", (3, 2), states(4, 4), units=4),
    layer_case("GRUCell", (3, 2), states(4), units=4),
    layer_case("StackedRNNCells", (3, 2), [states(3, 3), states(2)], cells=cells()),
    layer_case(
        "RNN", STEPS, cell=nested("GRUCell", units=3), return_sequences=True, zero_output_for_mask=True, **MASKED
    ),
    layer_case("RNN", STEPS, cell=cells(), **EVERYTHING, **MASKED),
    layer_case("Bidirectional", STEPS, layer=nested("SimpleRNN", units=3), merge_mode="sum"),
    layer_case("Bidirectional", STEPS, layer=nested("SimpleRNN", units=3), merge_mode="mul"),
    layer_case("Bidirectional", STEPS, layer=nested("SimpleRNN", units=3), merge_mode="ave"),
    layer_case("Bidirectional", STEPS, layer=nested("LSTM", units=2, **EVERYTHING), **masked_from(2, 2, 2, 2)),
    layer_case(
        "Bidirectional",
        STEPS,
        layer=nested("GRU", units=2, return_sequences=True),
        backward_layer=nested("SimpleRNN", units=3, return_sequences=True, go_backwards=True),
        merge_mode=None,
    ),
    layer_case(
        "TimeDistributed", STEPS, layer=nested("Dense", units=3), masks=[padded(4, 2, 1, steps=4)], ignore=["masks"]
    ),
    layer_case("TimeDistributed", (2, 3, 4, 4, 2), layer=nested("Conv2D", filters=2, kernel_size=3)),
    layer_case("TimeDistributed", (2, 3, 4, 2), layer=nested("GRU", units=2)),
    layer_case("TimeDistributed", (5, 3, 2), layer=nested("BatchNormalization"), tolerance=1e-4),
    layer_case("TimeDistributed", (2, 3, 2, 2), layer=Made(small_network, "Sequential"), ignore=["config"]),
]
