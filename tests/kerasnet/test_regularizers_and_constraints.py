import json

import numpy as np
import pytest

import kerasnet
from kerasnet import constraints, regularizers
from tests.kerasnet.ops.cases import floats
from tests.oracle import assert_close

KERNEL = floats(4, 5) * np.float32([0.01, 0.3, 1, 2, 0])
CASES = [
    ("regularizers", "Regularizer", {}),
    ("regularizers", "L1", {}),
    ("regularizers", "L2", {"l2": 0.3}),
    ("regularizers", "L1L2", {"l1": 0.2, "l2": 0.3}),
    ("regularizers", "L1L2", {"l1": None, "l2": 0.3}),
    ("regularizers", "L1L2", {}),
    ("regularizers", "OrthogonalRegularizer", {}),
    ("regularizers", "OrthogonalRegularizer", {"factor": 2.0, "mode": "columns"}),
    ("constraints", "Constraint", {}),
    ("constraints", "NonNeg", {}),
    ("constraints", "MaxNorm", {}),
    ("constraints", "MaxNorm", {"max_value": 1.5, "axis": [0, 1]}),
    ("constraints", "UnitNorm", {"axis": 1}),
    ("constraints", "MinMaxNorm", {}),
    ("constraints", "MinMaxNorm", {"min_value": 0.5, "max_value": 2.0, "rate": 0.25}),
]


@pytest.mark.parametrize(("module", "name", "options"), CASES)
def test_value_agrees_with_keras(module, name, options, oracle):
    def value(keras, kernel):
        return keras.ops.array(getattr(getattr(keras, module), name)(**options)(keras.ops.array(kernel)))

    oracle.agree_with_keras(value, KERNEL)


@pytest.mark.parametrize(("module", "name", "options"), [row for row in CASES if row[1].lower() + "s" != row[0]])
def test_config_is_that_of_keras_and_restores_the_object(module, name, options, oracle):
    def config(keras):
        return getattr(keras, module).serialize(getattr(getattr(keras, module), name)(**options))

    def restored_value(keras, saved, kernel):
        return getattr(keras, module).deserialize(saved)(keras.ops.array(kernel))

    saved = json.loads(json.dumps(config(kerasnet)))
    assert_close(saved, oracle.keras(config), 1e-7)
    assert_close(restored_value(kerasnet, saved, KERNEL), oracle.keras(restored_value, saved, KERNEL))


@pytest.mark.parametrize("module", [regularizers, constraints])
def test_names_are_those_of_keras_and_every_class_has_a_row(module, oracle):
    def classes(keras, name):
        members = vars(getattr(keras, name)).items()
        return {key: each.__name__ for key, each in members if isinstance(each, type)}

    short_name = module.__name__.removeprefix("kerasnet.")
    theirs = oracle.keras(classes, short_name)
    assert {*theirs, "get", "serialize", "deserialize"} == set(module.__all__)
    assert {key: type(module.get(key)).__name__ for key in theirs} == theirs
    assert {name for place, name, _ in CASES if place == short_name} == set(theirs.values())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: regularizers.L1(-1), "l1 must be a finite number"),
        (lambda: regularizers.L2(float("nan")), "l2 must be a finite number"),
        (lambda: regularizers.OrthogonalRegularizer(mode="both"), "mode must be one of"),
        (lambda: regularizers.OrthogonalRegularizer()(np.ones(3)), "expects a matrix"),
        (lambda: constraints.get("max_nrom"), "Did you mean 'max_norm'"),
    ],
)
def test_a_mistake_is_explained(make, message):
    with pytest.raises(ValueError, match=message):
        make()
