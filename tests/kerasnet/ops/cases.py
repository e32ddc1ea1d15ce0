"""Calls of ops as rows of a table, and the checks that every row gets."""

import functools
from dataclasses import dataclass

import numpy as np

import kerasnet.activations
from kerasnet.symbolic import KerasTensor
from kerasnet_core import nest
from kerasnet_core.autodiff import GradientTape
from kerasnet_core.dispatch import convert_to_tensor
from kerasnet_core.function import function
from kerasnet_core.shapes import TensorSpec
from kerasnet_core.tensor import Tensor
from tests.oracle import assert_close, plain

BATCH = 7
"""A first axis of this size is unknown in the symbolic and the traced call."""

_numbers = np.random.default_rng(0)


def floats(*shape, low=-2.0, high=2.0, dtype="float32"):
    return np.asarray(_numbers.uniform(low, high, shape), dtype)


def positive(*shape):
    return floats(*shape, low=0.1, high=0.9)


def integers(*shape, low=-5, high=6, dtype="int32"):
    return np.asarray(_numbers.integers(low, high, shape), dtype)


def bools(*shape):
    return _numbers.random(shape) < 0.5


def tensors(structure, convert):
    """`structure` with `convert(array)` for each array in it. Everything else is a fixed argument."""
    return nest.map_structure(lambda leaf: convert(leaf) if isinstance(leaf, np.ndarray) else leaf, structure)


def arrays_in(structure):
    return [leaf for leaf in nest.flatten(structure) if isinstance(leaf, np.ndarray)]


def unbatched(array):
    return (None, *array.shape[1:]) if array.shape[:1] == (BATCH,) else array.shape


@dataclass
class Case:
    """`then` maps the result to what is compared. `like` is a NumPy function to agree with in place of Keras."""

    name: str
    args: tuple
    kwargs: dict
    module: str = "ops"
    smooth: bool = True
    tolerance: float = 2e-5
    step: float = 1e-6
    then: object = None
    like: object = None

    def but(self, **changes):
        return Case(**vars(self) | changes)

    def __str__(self):
        return self.name

    def run(self, keras, convert):
        op = functools.reduce(getattr, [self.module, *self.name.split(".")], keras)
        args, kwargs = convert((self.args, self.kwargs))
        result = op(*args, **kwargs)
        return self.then(keras.ops, result) if self.then else result


def case(name, /, *args, **kwargs):
    return Case(name, args, kwargs)


def each(names, /, *args, **kwargs):
    return [case(name, *args, **kwargs) for name in names.split()]


def _program(row):
    """What Keras computes for a row, and the shapes that it infers where it can. It must pickle by value."""
    name, module, then = row.name, row.module, row.then

    def program(keras, arguments):
        op = functools.reduce(getattr, [module, *name.split(".")], keras)

        def run(convert):
            args, kwargs = keras.tree.map_structure(
                lambda leaf: convert(leaf) if isinstance(leaf, np.ndarray) else leaf, arguments
            )
            return then(keras.ops, op(*args, **kwargs)) if then else op(*args, **kwargs)

        def symbolic(array):
            shape = (None, *array.shape[1:]) if array.shape[:1] == (BATCH,) else array.shape
            return keras.KerasTensor(shape, array.dtype.name)

        values = run(keras.ops.convert_to_tensor)
        try:
            return values, [tuple(leaf.shape) for leaf in keras.tree.flatten(run(symbolic))]
        except Exception:
            return values, None

    return program


def check(row, oracle):
    """Values and types agree with Keras's, eagerly and traced; shapes are inferred; gradients are right."""
    arguments = row.args, row.kwargs
    if row.like:
        expected, their_shapes = row.like(*row.args, **row.kwargs), None
    else:
        expected, their_shapes = oracle.keras(_program(row), arguments)
    ours = row.run(kerasnet, lambda given: tensors(given, convert_to_tensor))
    assert_close(ours, expected, row.tolerance)
    assert_close(row.run(kerasnet, lambda given: given), expected, row.tolerance, "from arrays")
    arrays = arrays_in(arguments)
    if arrays and all(isinstance(leaf, Tensor) for leaf in nest.flatten(ours)):
        specs = [TensorSpec(unbatched(array), array.dtype) for array in arrays]
        traced = function(lambda given: _run_with(row, given), input_signature=[specs])
        assert_close(traced(arrays), expected, row.tolerance, "traced")
        _check_symbolic(row, nest.flatten(plain(ours)), their_shapes)
        if row.smooth:
            _check_gradient(row, arrays)


def _run_with(row, replacements):
    remaining = iter(replacements)
    return row.run(kerasnet, lambda given: tensors(given, lambda array: next(remaining)))


def _check_symbolic(row, values, their_shapes):
    def symbolic(array):
        return KerasTensor(unbatched(array), array.dtype)

    specs = nest.flatten(row.run(kerasnet, lambda given: tensors(given, symbolic)))
    for spec, value, theirs in zip(specs, values, their_shapes or [None] * len(values), strict=False):
        assert isinstance(spec, KerasTensor)
        assert spec.dtype == value.dtype.name
        assert _fits(spec.shape, value.shape), f"inferred {spec.shape} for {value.shape}"
        if theirs is not None and _fits(theirs, value.shape):
            # A size that only happens to equal the batch's cannot be known.
            known = [None if size == BATCH else size for size in theirs]
            assert _fits(known, spec.shape), f"inferred {spec.shape}, where Keras knows {theirs}"


def _fits(pattern, shape):
    return len(pattern) == len(shape) and all(size in (None, own) for size, own in zip(pattern, shape, strict=True))


def _check_gradient(row, arrays):
    """Compares the derivative in one random direction with a central difference, in float64."""
    numbers = np.random.default_rng(1)
    points = [array.astype("float64") if array.dtype == "float32" else array for array in arrays]
    directions = [numbers.uniform(-1, 1, x.shape) if x.dtype == "float64" else None for x in points]
    if all(direction is None for direction in directions):
        return

    def total(inputs):
        weights, ops = np.random.default_rng(2), kerasnet.ops
        outputs = [leaf for leaf in nest.flatten(_run_with(row, inputs)) if leaf.dtype.is_floating]
        return sum((ops.sum(y * ops.cast(weights.uniform(0.5, 1, y.shape), y.dtype)) for y in outputs), 0.0)

    def moved(step):
        shifted = [x if d is None else x + step * d for x, d in zip(points, directions, strict=True)]
        return float(total(map(convert_to_tensor, shifted)))

    inputs = [convert_to_tensor(x) for x in points]
    sources = [x for x, direction in zip(inputs, directions, strict=True) if direction is not None]
    with GradientTape() as tape:
        tape.watch(sources)
        target = convert_to_tensor(total(inputs))
    gradients = tape.gradient(target, sources, unconnected_gradients="zero")
    slopes = zip(gradients, (direction for direction in directions if direction is not None), strict=True)
    derivative = sum(np.sum(np.asarray(gradient) * direction) for gradient, direction in slopes)
    difference = (moved(row.step) - moved(-row.step)) / (2 * row.step)
    np.testing.assert_allclose(derivative, difference, max(row.step, 1e-4), max(row.step, 1e-4), equal_nan=False)
