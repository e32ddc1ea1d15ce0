import copy

import numpy as np
import pytest

from kerasnet import tf
from kerasnet_core.capi.binding import Buffer, _Buffer, api


@pytest.mark.parametrize(
    ("dtype", "shape", "nbytes"),
    [
        (tf.float32, (2, 3), 24),
        (tf.int64, (), 8),
        (tf.bool, (5,), 5),
        (tf.complex128, (4, 0), 0),
        (tf.string, (2,), 48),
    ],
)
def test_an_uninitialised_tensor_reports_its_type_and_sizes(dtype, shape, nbytes):
    tensor = tf.HostTensor(dtype, shape)
    assert (tensor.dtype, tensor.ndim, tensor.shape, tensor.nbytes) == (dtype, len(shape), shape, nbytes)
    assert tensor.numpy().shape == shape


def test_what_is_written_through_the_view_reaches_ops():
    with tf.HostTensor("float64", [3]) as tensor:
        tensor.view()[:] = [1, 2, 3]
        doubled = tf.constant(tensor) * 2
    assert doubled.dtype == tf.float64
    assert doubled.numpy().tolist() == [2, 4, 6]


@pytest.mark.parametrize(
    "use",
    [lambda t: t.dtype, lambda t: t.shape, lambda t: t.ndim, lambda t: t.nbytes, lambda t: t.view(), np.asarray],
)
def test_closing_twice_is_harmless_and_use_afterwards_raises(use):
    tensor = tf.HostTensor(tf.float32, [2])
    tensor.close()
    tensor.close()
    assert repr(tensor) == "<HostTensor closed>"
    with pytest.raises(RuntimeError, match="host tensor has been closed"):
        use(tensor)


def test_a_view_outlives_closing():
    with tf.HostTensor(tf.int32, [1000]) as tensor:
        view = tensor.view()
        view[:] = 7
    others = [tf.constant(np.zeros(1000, np.int32)) for _ in range(20)]
    assert (view.sum(), len(others)) == (7000, 20)


@pytest.mark.parametrize(
    ("dtype", "shape", "error"),
    [
        (tf.float32, [-1], ValueError),
        (tf.float32, [None], ValueError),
        (tf.float32, [1] * 300, ValueError),
        (tf.float32, [2**40, 2**40], ValueError),
        (tf.float32, [0, 2**40, 2**40], ValueError),
        (tf.resource, [], TypeError),
    ],
)
def test_an_impossible_tensor_raises(dtype, shape, error):
    with pytest.raises(error):
        tf.HostTensor(dtype, shape)


def test_a_failed_allocation_raises(monkeypatch):
    # A real one takes ten seconds, for which the allocator waits before it gives a null address.
    monkeypatch.setattr(api, "TF_TensorData", lambda pointer: None)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="no memory"):
        tf.HostTensor(tf.float32, [2])


def test_a_deep_copy_is_refused_since_both_would_free_the_memory():
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(tf.HostTensor(tf.float32, [2]))


def test_memory_that_an_eager_tensor_shares_cannot_be_written():
    view = tf.constant([1, 2]).to_host().view()
    with pytest.raises(ValueError, match="read-only"):
        view[0] = 3
    assert view.tolist() == [1, 2]


def test_a_length_past_32_bits_is_not_cut_short(monkeypatch):
    # No machine has this much, so the read fails at once. Cut to 32 bits, it would give b"abc".
    length, buffer = 2**60 + 3, Buffer(b"abcdef")
    _Buffer.from_address(buffer.pointer).length = length
    monkeypatch.setattr(api, "TF_StringGetSize", lambda element: length)
    for read in (buffer.read, tf.constant("abcdef").numpy):
        with pytest.raises(MemoryError):
            read()
