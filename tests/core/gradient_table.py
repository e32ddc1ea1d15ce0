"""The table in which every gradient rule meets finite differences.

Its rows are the `ROWS` of each module in `gradient_rows`:

    ROWS = [
        row("tanh", tf.tanh, (2, 3), order=2),
        row("log", tf.math.log, uniform(0.5, 2, (3,))),
        row("gather", lambda x, at: tf.gather(x, at), (4, 3), np.array([2, 0, 2])),
    ]

An argument is a shape, which stands for seeded normal float64 values, or an array. The function returns a tensor
or a structure of them. Each row runs eagerly, and traced with sizes unknown, and its gradient for every float or
complex argument is compared with differences.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kerasnet import tf
from tests.core import gradient_rows


@dataclass(frozen=True, eq=False)
class Row:
    name: str
    function: Callable
    arguments: list
    order: int
    unknown: str
    step: float
    tolerance: float

    def __str__(self):
        return self.name


def row(name, function, *arguments, order=1, unknown="all", dtype=np.float64, step=None, tolerance=None):
    """`order=2` also checks the gradient of the gradient, which reaches the rules of the ops that rules use.

    `unknown` says which sizes the trace does not know: `"all"`, the `"first"` of each argument, `"none"`, or not
    even the `"rank"`. `dtype` is for arguments given as shapes; single precision gets a wider `step` and `tolerance`.
    """
    arrays = [normal(each, dtype, seed) if isinstance(each, tuple) else each for seed, each in enumerate(arguments)]
    arrays = list(map(np.asarray, arrays))
    is_coarse = any(array.dtype in (np.float32, np.complex64) for array in arrays)
    default_step, default_tolerance = (2e-3, 1e-2) if is_coarse else (1e-6, 1e-5)
    return Row(name, function, arrays, order, unknown, step or default_step, tolerance or default_tolerance)


def normal(shape, dtype=np.float64, seed=0):
    real, imaginary = np.random.default_rng(seed).normal(size=(2, *shape))
    return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)


def uniform(low, high, shape, seed=0):
    return np.random.default_rng(seed).uniform(low, high, shape)


def all_rows():
    modules = sorted(module.name for module in pkgutil.iter_modules(gradient_rows.__path__))
    return [each for name in modules for each in importlib.import_module(f"{gradient_rows.__name__}.{name}").ROWS]


def check(row):
    """Fails unless the row's gradients, up to its order, agree with finite differences."""
    function = row.function
    for order in range(1, row.order + 1):
        _check_first_order(row, function, f"{row} (order {order})")
        function = _derivative(function)


def _is_continuous(value):
    dtype = tf.as_dtype(value.dtype)
    return dtype.is_floating or dtype.is_complex


def _outputs(function, arguments):
    return [tf.convert_to_tensor(each) for each in tf.nest.flatten(function(*arguments)) if _is_continuous(each)]


def _gradients(function, arguments, upstream_for):
    sources = [each for each in arguments if _is_continuous(each)]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        outputs = _outputs(function, arguments)
    gradients = tape.gradient(outputs, sources, upstream_for(outputs), unconnected_gradients="zero")
    return [tf.convert_to_tensor(each) for each in gradients]


def _derivative(function):
    # What comes from upstream depends on the arguments too, so that both inputs of a backward op are tested.
    return lambda *arguments: _gradients(function, arguments, lambda outputs: [tf.sin(each) + 2 for each in outputs])


def _spec(array, unknown):
    shape = list(array.shape)
    choices = {"all": [None] * len(shape), "first": [None, *shape[1:]] if shape else [], "none": shape, "rank": None}
    return tf.TensorSpec(choices[unknown], array.dtype)


def _check_first_order(row, function, label):
    tensors = [tf.constant(array) for array in row.arguments]
    outputs = _outputs(function, tensors)
    weights = [normal(each.shape, each.dtype.dtype, 100 + seed) for seed, each in enumerate(outputs)]
    assert weights, f"{label} has no output to differentiate"

    def gradients(arguments):
        return _gradients(function, arguments, lambda outputs: weights)

    def weighted_sum(index, value):
        moved = [*tensors[:index], tf.constant(np.asarray(value, tensors[index].dtype)), *tensors[index + 1 :]]
        pairs = zip(weights, _outputs(function, moved), strict=True)
        return sum(np.vdot(weight.astype(complex), output.numpy()).real for weight, output in pairs)

    specs = [_spec(array, row.unknown) for array in row.arguments]
    results = {"eager": gradients(tensors), "traced": tf.function(gradients, [specs], autograph=False)(tensors)}
    continuous = [(index, array) for index, array in enumerate(row.arguments) if _is_continuous(array)]
    assert continuous, f"{label} has no argument to differentiate for"
    for place, (index, array) in enumerate(continuous):
        # A wrong gradient is almost never right along a random direction, let alone two.
        for direction in (normal(array.shape, array.dtype, seed) for seed in (200, 201)):
            ahead, behind = (weighted_sum(index, array + step * direction) for step in (row.step, -row.step))
            for mode, found in results.items():
                where = f"{label}, {mode}, argument {index}"
                assert (found[place].shape, found[place].dtype) == (array.shape, array.dtype), where
                slope, expected = np.vdot(found[place].numpy(), direction).real, (ahead - behind) / (2 * row.step)
                np.testing.assert_allclose(slope, expected, row.tolerance, row.tolerance, False, where)
