import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from kerasnet import tf

quick = settings(derandomize=True, database=None, deadline=None, max_examples=150)
CUBE = np.arange(24).reshape(2, 3, 4)


def numbered(shape):
    return np.arange(np.prod(shape, dtype=int)).reshape(shape)


@st.composite
def keys_with_arrays(draw, shape):
    entries, axis = [], 0
    while axis < len(shape) and len(entries) < 4:
        size = shape[axis]
        kind = draw(st.sampled_from(["array", "array", "integer", "slice", "mask", "new"]))
        used = 0 if kind == "new" else draw(st.integers(1, min(2, len(shape) - axis))) if kind == "mask" else 1
        if kind == "mask":
            # One true element, so that it broadcasts against any other array.
            covered = numbered(shape[axis : axis + used])
            entries.append(covered == draw(st.integers(0, covered.size - 1)))
        else:
            index = st.integers(-size, size - 1)
            array = arrays.arrays(np.int64, st.sampled_from([(2,), (1,), (3, 1)]), elements=index)
            entries.append(draw({"array": array, "integer": index, "slice": st.slices(size), "new": st.none()}[kind]))
        axis += used
    if axis == len(shape) and draw(st.booleans()):
        entries.insert(draw(st.integers(0, len(entries))), ...)
    return tuple(entries)


@quick
@given(st.data(), arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4))
def test_slices_agree_with_numpy(data, shape):
    key, values = data.draw(arrays.basic_indices(shape, allow_newaxis=True, max_dims=6)), numbered(shape)
    np.testing.assert_array_equal(tf.constant(values)[key].numpy(), values[key], strict=True)


@settings(quick, max_examples=300)
@given(st.data(), arrays.array_shapes(min_dims=1, max_dims=4, min_side=2, max_side=4))
def test_arrays_and_masks_agree_with_numpy(data, shape):
    key, values = data.draw(keys_with_arrays(shape)), numbered(shape)
    np.testing.assert_array_equal(tf.constant(values)[key].numpy(), values[key], strict=True)


@pytest.mark.parametrize(
    ("index", "fed", "static_shape"),
    [
        (lambda x, at: x[:, at], np.int32(-1), [None, 4]),
        (lambda x, at: x[:, at], np.uint8(2), [None, 4]),
        (lambda x, at: x[at, 1:, None, ::2], np.int64(1), [2, 1, 2]),
        (lambda x, at: x[..., :at], np.int32(3), [None, 3, None]),
        (lambda x, at: x[:, 1:, ::at], np.int32(-2), [None, 2, None]),
        (lambda x, at: x[:, at], np.array([-1, 0]), [None, 2, 4]),
        (lambda x, at: x[at, :, at], np.array([[-1], [0]], np.int32), [2, 1, 3]),
        (lambda x, at: x[at], CUBE[..., 0] > 5, [None, 4]),
    ],
)
def test_an_index_may_be_a_traced_tensor(index, fed, static_shape):
    specs = tf.TensorSpec([None, 3, 4], tf.int64), tf.TensorSpec(fed.shape, fed.dtype)
    concrete = tf.function(index).get_concrete_function(*specs)
    np.testing.assert_array_equal(concrete(CUBE, fed), index(CUBE, fed))
    assert concrete.structured_outputs.shape == static_shape


@pytest.mark.parametrize(
    "key", [[1, 0], [], range(2), [True, False], np.s_[1 : 2**70], np.s_[-(2**40) :, 1], ()], ids=str
)
def test_keys_of_plain_python(key):
    np.testing.assert_array_equal(tf.constant(CUBE)[key], CUBE[key])
    np.testing.assert_array_equal(tf.Variable(CUBE)[key], CUBE[key])


@pytest.mark.parametrize(
    ("key", "error", "words"),
    [
        (1.0, TypeError, "An index is an integer"),
        ("a", TypeError, "An index is an integer"),
        (True, TypeError, "An index is an integer"),
        (np.s_[:0.5], TypeError, "An index is an integer"),
        ([0.5], TypeError, "An index is an integer"),
        ((0, 0, 0, 0), IndexError, "along 4 axes"),
        ((..., 0, ...), IndexError, "one ellipsis"),
        ([True, False, True], IndexError, "mask of shape"),
        (2, tf.errors.InvalidArgumentError, "out of bounds"),
        (2**70, tf.errors.InvalidArgumentError, "out of bounds"),
        ([2], tf.errors.InvalidArgumentError, "is not in"),
        ([-3], tf.errors.InvalidArgumentError, "is not in"),
        (np.s_[::0], tf.errors.InvalidArgumentError, "non-zero"),
    ],
)
def test_a_bad_key_raises(key, error, words):
    with pytest.raises(error, match=words):
        tf.constant(CUBE)[key]


@pytest.mark.parametrize("mask", [[True], [True, False, False]])
@pytest.mark.parametrize("select", [tf.boolean_mask, lambda x, mask: x[mask]])
def test_a_mask_of_the_wrong_length_raises_when_only_a_run_shows_it(select, mask):
    traced = tf.function(select, [tf.TensorSpec([None]), tf.TensorSpec([None], tf.bool)])
    with pytest.raises(tf.errors.InvalidArgumentError, match="mask"):
        traced([1.0, 2.0], mask)
