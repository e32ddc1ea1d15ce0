"""From the same weights, training gives real Keras's numbers."""

import numpy as np
import pytest

import kerasnet
from tests.kerasnet.training.programs import classifier, labels, mlp, rows, with_fixed_weights
from tests.oracle import assert_close


def dense_net(keras):
    return mlp(keras), "adam", "sparse_categorical_crossentropy", rows(12, 4), labels(12)


def convnet(keras):
    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input((8, 8)),
            layers.Rescaling(0.5),
            layers.Reshape((8, 8, 1)),
            layers.Conv2D(4, 3, use_bias=False),
            layers.BatchNormalization(),
            layers.Activation("relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(3, activation="softmax"),
        ]
    )
    return model, "rmsprop", "categorical_crossentropy", rows(12, 8, 8), np.eye(3)[labels(12)]


def two_inputs(keras):
    left, right = keras.Input((4,), name="left"), keras.Input((4,), name="right")
    shared = keras.layers.Dense(5, activation="tanh", kernel_regularizer="l2")
    merged = keras.layers.Concatenate()([keras.layers.Add()([shared(left), shared(right)]), right])
    model = keras.Model({"left": left, "right": right}, keras.layers.Dense(1, activation="sigmoid")(merged))
    data = {"left": rows(12, 4), "right": rows(12, 4, seed=5)}
    return model, keras.optimizers.SGD(0.1, momentum=0.9), "binary_crossentropy", data, labels(12, 2)


def three_steps(keras, make, **options):
    model, optimizer, loss, x, y = make(keras)
    with_fixed_weights(model).compile(optimizer, loss, metrics=["accuracy"], **options)
    seen = []
    note = keras.callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: seen.append(float(logs["loss"])))
    history = model.fit(x, y, batch_size=4, shuffle=False, verbose=0, callbacks=[note]).history
    return seen, history, model.get_weights(), model.evaluate(x, y, verbose=0), model.predict(x, 5, verbose=0)


@pytest.mark.parametrize("make", [dense_net, convnet, two_inputs])
def test_three_steps_give_keras_losses_and_weights(make, oracle):
    expected = oracle.keras(three_steps, make)
    for options in ({}, {"run_eagerly": True}, {"jit_compile": True}):
        assert_close(three_steps(kerasnet, make, **options), expected, path=str(options))


def two_headed(keras, as_dict=False):
    inputs = keras.Input((4,))
    kind, size = keras.layers.Dense(3, activation="softmax", name="kind"), keras.layers.Dense(1, name="size")
    outputs = {"b": kind(inputs), "a": size(inputs)} if as_dict else [kind(inputs), size(inputs)]
    return with_fixed_weights(keras.Model(inputs, outputs))


SPARSE, KINDS, SIZES, WEIGHTS = "sparse_categorical_crossentropy", labels(10), rows(10, 1), abs(rows(10))


@pytest.mark.parametrize(
    ("as_dict", "compiling", "fitting"),
    [
        (
            False,
            {"loss": [SPARSE, "mse"], "loss_weights": [0.5, 2], "metrics": [["acc"], ["mae"]]},
            {"y": [KINDS, SIZES], "sample_weight": [WEIGHTS, 2 * WEIGHTS]},
        ),
        (
            False,
            {"loss": {"size": "mse", "kind": SPARSE}, "weighted_metrics": {"kind": "accuracy"}},
            {"y": {"size": SIZES, "kind": KINDS}},
        ),
        (
            True,
            {"loss": {"a": "mae", "b": SPARSE}, "loss_weights": {"a": 3, "b": 1}, "metrics": {"a": ["mse"]}},
            {"y": {"a": SIZES, "b": KINDS}},
        ),
    ],
    ids=["lists", "by name", "dict outputs"],
)
def test_several_losses_agree_with_keras(as_dict, compiling, fitting, oracle):
    def program(keras):
        model = two_headed(keras, as_dict)
        model.compile("sgd", run_eagerly=keras.__name__ == "keras", **compiling)
        history = model.fit(rows(10, 4), batch_size=4, shuffle=False, verbose=0, **fitting).history
        return history, model.get_weights(), model.evaluate(rows(10, 4), verbose=0, **fitting)

    oracle.agree_with_keras(program)


@pytest.mark.parametrize(
    "arguments",
    [
        {"sample_weight": WEIGHTS, "validation_split": 0.3},
        {"class_weight": {0: 3.0, 2: 0.5}},
        {"validation_data": (rows(7, 4), labels(7), abs(rows(7))), "validation_freq": 2, "validation_batch_size": 2},
        {"validation_data": (rows(7, 4), labels(7)), "validation_freq": [1, 3], "initial_epoch": 1},
        {"steps_per_epoch": 1, "batch_size": 5},
    ],
    ids=lambda arguments: "+".join(arguments),
)
def test_arguments_of_fit_agree_with_keras(arguments, oracle):
    def program(keras):
        model = classifier(keras, weighted_metrics=["accuracy"], run_eagerly=keras.__name__ == "keras")
        history = model.fit(rows(10, 4), KINDS, **{"batch_size": 4, **arguments}, epochs=3, shuffle=False, verbose=0)
        return history.history, history.epoch, model.get_weights()

    oracle.agree_with_keras(program)


def test_metrics_given_by_name_are_logged_under_that_name(oracle):
    def program(keras):
        model = with_fixed_weights(keras.Sequential([keras.Input((4,)), keras.layers.Dense(1, activation="sigmoid")]))
        model.compile("sgd", "bce", metrics=["AUC", "precision", "acc", "mae", keras.metrics.mean_squared_error])
        return model.evaluate(rows(10, 4), labels(10, 2), verbose=0, return_dict=True)

    oracle.agree_with_keras(program)


def test_single_batch_methods_agree_with_keras(oracle):
    def program(keras):
        model, x = classifier(keras), rows(10, 4)
        first = model.train_on_batch(x, KINDS, class_weight={0: 2.0, 1: 1.0, 2: 1.0})
        model.reset_metrics()
        tested = model.test_on_batch(x, KINDS, WEIGHTS, return_dict=True)
        return first, tested, model.predict_on_batch(x)

    oracle.agree_with_keras(program)


def test_hooks_come_in_keras_order(oracle):
    def program(keras):
        events = []

        def noting(hook):
            return lambda self, *args, **kwargs: events.append(
                [hook, *(each for each in args if isinstance(each, int))]
            )

        moments = [f"{stage}_{edge}" for stage in ("train", "test", "predict", "epoch") for edge in ("begin", "end")]
        moments += [f"{phase}_batch_{edge}" for phase in ("train", "test", "predict") for edge in ("begin", "end")]
        watcher = type("Watcher", (keras.callbacks.Callback,), {f"on_{each}": noting(each) for each in moments})()
        model, x, y = classifier(keras, steps_per_execution=2), rows(16, 4), labels(16)
        model.fit(x, y, 4, 2, 0, [watcher], validation_data=(x[:8], y[:8]))
        model.predict(x, 4, 0, callbacks=[watcher])
        return events

    oracle.agree_with_keras(program)
