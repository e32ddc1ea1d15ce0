import numpy as np
import pytest

from kerasnet import activations
from tests.kerasnet.ops.cases import BATCH, case, check, each, floats
from tests.kerasnet.ops.other_cases import ACTIVATIONS

X = floats(BATCH, 6, low=-5, high=8)
NAMES = sorted(set(activations.__all__) - {"get", "serialize", "deserialize"})
CASES = [
    *each(f"{ACTIVATIONS} exponential linear mish tanh", X),
    case("threshold", X, 1.0, -3.0),
    case("gelu", X, approximate=True),
    case("softmax", X, axis=0),
    *(
        case("relu", X, slope, top, threshold)
        for slope in (0.0, 0.3)
        for top in (None, 2.5, 6)
        for threshold in (0.0, 1.0)
    ),
    case("relu", X, 0.3, None, -1.0),
    # Given a maximum, Keras also cuts off what lies between a negative threshold and 0, against its documentation.
    case("relu", X, 0.0, 2.5, -1.0).but(like=lambda x, *options: np.where(x > -1, np.minimum(x, 2.5), 0)),
]


@pytest.mark.parametrize("row", CASES, ids=str)
def test_activation_agrees_with_keras(row, oracle):
    check(row.but(module="activations"), oracle)


def test_every_activation_has_a_row():
    assert {row.name for row in CASES} == set(NAMES)


def test_names_are_those_of_keras(oracle):
    def saved_names(keras, names):
        return [keras.activations.serialize(keras.activations.get(name)) for name in [None, *names]]

    oracle.agree_with_keras(saved_names, NAMES)
    assert oracle.keras(lambda keras: [name for name in dir(keras.activations) if name[0] != "_"]) == sorted(
        activations.__all__
    )


def test_a_function_of_ones_own_is_found_in_custom_objects():
    def double(x):
        return 2 * x

    assert activations.get(double) is double
    assert activations.deserialize(activations.serialize(double), {"double": double}) is double


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean 'sigmoid'"):
        activations.get("sigmod")
