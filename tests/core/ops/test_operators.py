import operator

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as arrays

from kerasnet import tf
from tests.core.ops.test_indexing import numbered, quick

ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod, operator.pow]
COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
BITWISE = [operator.and_, operator.or_, operator.xor]
SHAPE_PAIRS = arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=4, min_side=0, max_side=3)


@settings(quick, max_examples=60)
@given(
    arrays.arrays(
        arrays.boolean_dtypes()
        | arrays.integer_dtypes()
        | arrays.unsigned_integer_dtypes()
        | arrays.floating_dtypes(sizes=(16, 32, 64))
        | arrays.complex_number_dtypes(sizes=(64, 128)),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_an_array_comes_back_from_a_tensor_unchanged(array):
    for view in (array, array.T):
        found = tf.identity(view).numpy()
        assert (found.dtype.name, found.shape) == (view.dtype.name, view.shape)
        np.testing.assert_array_equal(found, view)


@settings(quick, max_examples=40)
@given(SHAPE_PAIRS)
def test_operators_broadcast_as_numpy_does(shapes):
    x, y = (numbered(shape) % 5 + 1 for shape in shapes.input_shapes)
    assert tf.broadcast_static_shape(x.shape, y.shape) == shapes.result_shape
    for op in ARITHMETIC + COMPARISONS + BITWISE:
        for found in (op(tf.constant(x), y), op(x, tf.constant(y))):
            np.testing.assert_array_equal(found.numpy(), op(x, y), strict=True)


@settings(quick, max_examples=60)
@given(SHAPE_PAIRS)
def test_a_gradient_sums_over_what_was_broadcast(shapes):
    x, y = (tf.ones(shape) for shape in shapes.input_shapes)
    with tf.GradientTape() as tape:
        tape.watch([x, y])
        total = x + y
    for operand, found in zip([x, y], tape.gradient(total, [x, y]), strict=True):
        uses = np.prod(shapes.result_shape) / max(operand.shape.num_elements(), 1)
        np.testing.assert_array_equal(found.numpy(), np.full(operand.shape, uses, np.float32), strict=True)


def test_python_values_take_the_type_of_the_tensor(oracle):
    def program(tf):
        results = []
        for dtype in ("float16", "float64", "int32", "int64"):
            x = tf.constant([[1, 2], [3, 4]], dtype)
            results += [[op(x, 2), op(3, x), op(x, [1, 2])] for op in ARITHMETIC + COMPARISONS]
            results += [-x, abs(-x), x @ [[1], [2]], tf.Variable(x) * x]
        flags, text = tf.constant([True, False]), tf.constant(["a", "b"])
        results += [[op(flags, True), op([False, False], flags)] for op in BITWISE]
        return [
            results,
            ~flags,
            "<" + text + ">",
            text == "a",
            tf.ones(2) * np.array([0.5, 2]),
            tf.ones(2) == [1.0] * 3,
        ]

    oracle.agree_with_tf(program, tolerance=1e-3)


def test_a_fraction_is_never_dropped_to_fit_an_integer_tensor():
    whole = tf.constant([1, 2])
    for fraction in (0.5, [0.5, 1.0], np.float32(0.5), np.array([0.5, 1])):
        with pytest.raises(TypeError, match="cast"):
            whole * fraction
    np.testing.assert_array_equal(whole / 0.5, [2, 4])


@pytest.mark.parametrize("other", [None, "auto", object(), {"a": 1}, len, tf.float32], ids=lambda x: type(x).__name__)
def test_a_tensor_is_plainly_unequal_to_a_foreign_object(other):
    assert (tf.ones(2) == other) is False
    assert (other != tf.ones(2)) is True


def test_equality_is_identity_in_a_sessions_graph_and_by_element_in_a_trace():
    with tf.Graph().as_default():
        x, y, variable = tf.constant(1), tf.constant(1), tf.Variable(1)
        assert [x == x, x == y, x != y, x == 1, variable == variable, variable == x] == [
            True,
            False,
            True,
            False,
            True,
            False,
        ]
        assert [y, x].index(x) == 1
    np.testing.assert_array_equal(tf.function(lambda x: x == 1)(tf.range(3)), [False, True, False])


def test_an_operand_of_higher_priority_handles_the_operator():
    class Symbolic:
        __array_priority__ = 101

        def __radd__(self, other):
            return "added"

        def __gt__(self, other):
            return "compared"

    assert (tf.ones(2) + Symbolic(), tf.ones(2) < Symbolic()) == ("added", "compared")
    assert isinstance(tf.ones(2) + pd.Series([1.0, 2.0]), tf.Tensor)


def test_numpys_spellings():
    found = tf.constant([[1, 2]]).T.astype("float32").numpy()
    np.testing.assert_array_equal(found, np.array([[1], [2]], np.float32), strict=True)
