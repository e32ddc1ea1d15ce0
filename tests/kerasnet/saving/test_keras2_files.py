"""Files that Keras 2 wrote."""

import numpy as np
import pytest

import kerasnet
from tests.kerasnet.saving import programs
from tests.kerasnet.saving.programs import load_and_go_on, save_and_go_on
from tests.kerasnet.training.programs import rows, with_fixed_weights
from tests.oracle import assert_close


def nested(keras):
    layers = keras.layers
    start = keras.Input((2,))
    inner = keras.Model(start, [layers.Dense(2, activation="hard_sigmoid")(start), layers.Dense(2)(start)])
    chain = keras.Sequential([layers.Dense(2, input_shape=(2,)), layers.BatchNormalization(), layers.Dense(2)])
    chain.layers[0].trainable = False
    x = keras.Input((2,))
    first, second = inner(inner(x)[1])
    return keras.Model(x, [chain(layers.Concatenate(axis=0)([first, second])), chain(first), inner(second)[0]]), rows(
        4, 2
    )


def with_tensorflow_functions(keras):
    import tensorflow as tf

    x = keras.Input((4,))
    y = keras.layers.Dense(4)(x)
    outputs = [
        1 - (y + x) * 2.0 / 3,
        tf.concat([y[:, :1], y[..., 2:], tf.reduce_mean(y, axis=1, keepdims=True)], axis=1),
        tf.transpose(tf.reshape(tf.nn.relu(y), (-1, 2, 2)), perm=(0, 2, 1)),
        tf.split(y, 2, axis=1)[1],
        tf.cast(tf.expand_dims(y, -1) > 0, tf.float32),
        y[:, 0],
    ]
    return keras.Model(x, outputs), rows(3, 4)


def save_and_predict(keras, path, make):
    model, x, *_ = make(keras)
    with_fixed_weights(model).save(path)
    model.save_weights(f"{path}.weights_only.h5")
    return model(x), x, model.to_json()


@pytest.mark.parametrize(
    "make",
    [programs.convolutional, programs.sequences, programs.masked, nested, with_tensorflow_functions],
    ids=lambda make: make.__name__,
)
def test_models_predict_the_same(make, oracle, tmp_path):
    path = str(tmp_path / "model.h5")
    expected, x, text = oracle.tf_keras(save_and_predict, path, make)
    model = kerasnet.models.load_model(path)
    assert_close(model(x), expected, 1e-4)
    model.save(tmp_path / "again.keras")
    assert_close(kerasnet.models.load_model(tmp_path / "again.keras")(x), expected, 1e-4)
    model = kerasnet.models.model_from_json(text)
    model.load_weights(f"{path}.weights_only.h5")
    assert_close(model(x), expected, 1e-4)


OPTIMIZERS = {
    **{
        name: lambda keras, name=name: getattr(keras.optimizers, name)(0.01)
        for name in ("Adadelta", "Adam", "Nadam", "RMSprop", "SGD")
    },
    **{
        f"legacy {name}": lambda keras, name=name: getattr(keras.optimizers.legacy, name)(0.01)
        for name in ("Adadelta", "Adagrad", "Adamax")
    },
    "legacy amsgrad": lambda keras: keras.optimizers.legacy.Adam(0.01, amsgrad=True),
    "legacy decay": lambda keras: keras.optimizers.legacy.SGD(0.1, momentum=0.9, decay=0.5),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_training_goes_on_from_the_saved_optimizer(name, oracle, tmp_path):
    path = str(tmp_path / "model.h5")
    expected = oracle.tf_keras(save_and_go_on, path, programs.dense, OPTIMIZERS[name])
    assert_close(load_and_go_on(kerasnet, path), expected, 1e-4)


def test_its_own_kind_of_keras_file(oracle, tmp_path):
    def attending(keras):
        x = keras.Input((3, 2))
        return keras.Model(x, keras.layers.MultiHeadAttention(1, 2, use_bias=False)(x, x)), rows(4, 3, 2), rows(4, 3, 2)

    path = str(tmp_path / "model.keras")
    expected = oracle.tf_keras(save_and_go_on, path, attending)
    assert_close(load_and_go_on(kerasnet, path, attending), expected, 1e-4)


def test_losses_and_metrics_come_along(oracle, tmp_path):
    def save(keras, path):
        model, x, _ = programs.dense(keras)
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        model.compile("sgd", loss, metrics=["accuracy", "sparse_top_k_categorical_accuracy"], run_eagerly=True)
        results = model.evaluate(x, np.array([0, 1, 1, 0]), verbose=0, return_dict=True)
        model.save(path)
        return results

    path = str(tmp_path / "model.h5")
    expected = oracle.tf_keras(save, path)
    model = kerasnet.models.load_model(path)
    assert_close(model.evaluate(rows(4, 2), np.array([0, 1, 1, 0]), verbose=0, return_dict=True), expected)


def test_a_lambda_needs_trust_and_a_strange_function_is_named(oracle, tmp_path):
    def save(keras, folder):
        import tensorflow as tf

        x = keras.Input((2,))
        keras.Model(x, keras.layers.Lambda(lambda value: value * 3)(x)).save(f"{folder}/lambda.h5")
        keras.Model(x, tf.math.cumsum(x)).save(f"{folder}/cumsum.h5")

    oracle.tf_keras(save, str(tmp_path))
    with pytest.raises(ValueError, match="safe_mode=False"):
        kerasnet.models.load_model(tmp_path / "lambda.h5")
    assert_close(kerasnet.models.load_model(tmp_path / "lambda.h5", safe_mode=False)(rows(1, 2)), 3 * rows(1, 2))
    with pytest.raises(NotImplementedError, match=r"cumsum.h5.*tf.math.cumsum"):
        kerasnet.models.load_model(tmp_path / "cumsum.h5")
