"""How the functions of a Lambda layer are saved."""

import numpy as np
import pytest

import kerasnet
from kerasnet import config, layers, tf
from tests.kerasnet.layers.table import floats, saved

X = floats(2, 3)


def shifted(keras, shift=3.0):
    return keras.layers.Lambda(lambda x, power=2: x**power + shift, output_shape=lambda shape: shape)


def halved(x):
    return x / 2


def test_a_saved_lambda_is_refused_unless_trusted(monkeypatch):
    entry = saved(kerasnet, shifted(kerasnet))
    for load in (lambda: layers.deserialize(entry), lambda: layers.Lambda.from_config(entry["config"])):
        with pytest.raises(ValueError, match="safe_mode=False"):
            load()
    np.testing.assert_allclose(layers.Lambda.from_config(entry["config"], safe_mode=False)(X), X**2 + 3, 1e-6)

    monkeypatch.setattr(config.settings, "loads_unsafely", True)
    np.testing.assert_allclose(layers.deserialize(entry)(X), X**2 + 3, 1e-6)
    with pytest.raises(ValueError, match="safe_mode=False"):
        layers.Lambda.from_config(entry["config"], safe_mode=True)


def test_saved_lambdas_cross_to_keras_and_back(oracle):
    def run(keras, entry):
        return keras.layers.Lambda.from_config(entry["config"], safe_mode=False)(X)

    theirs = oracle.keras(lambda keras: saved(keras, shifted(keras)))
    np.testing.assert_allclose(run(kerasnet, theirs), X**2 + 3, 1e-6)
    # Keras cannot read a lambda's default values back from JSON, not even its own.
    np.testing.assert_allclose(oracle.keras(run, layers.serialize(shifted(kerasnet))), X**2 + 3, 1e-6)


def test_custom_objects_supply_the_globals_of_a_lambda():
    entry = layers.Lambda(lambda x: tf.stack([halved(row) for row in x])).get_config()
    layer = layers.Lambda.from_config(entry, {"tf": tf, "halved": halved}, safe_mode=False)
    np.testing.assert_allclose(layer(X), X / 2)


def test_damaged_code_is_an_error():
    entry = shifted(kerasnet).get_config()
    entry["function"]["config"]["code"] = entry["function"]["config"]["code"][:12]
    with pytest.raises(ValueError, match="cannot be read"):
        layers.Lambda.from_config(entry, safe_mode=False)


def test_a_named_function_is_saved_by_name():
    entry = saved(kerasnet, layers.Lambda(halved))
    np.testing.assert_allclose(layers.deserialize(entry, {"halved": halved})(X), X / 2)
    with pytest.raises(TypeError, match=r"'halved' is unknown.*custom_objects"):
        layers.deserialize(entry)


@pytest.mark.parametrize("output_shape", [(2,), lambda shape: (shape[0], 2)])
def test_output_shape_supplies_what_tracing_cannot_find(output_shape):
    def positive_columns(x):
        return tf.boolean_mask(x, x[0] > 0, axis=1)

    assert layers.Lambda(positive_columns)(layers.Input((3,))).shape == (None, None)
    assert layers.Lambda(positive_columns, output_shape)(layers.Input((3,))).shape == (None, 2)
