"""Gradients where finite differences have no answer: at ties, kinks and steps."""

import numpy as np
import pytest

from kerasnet import tf


def test_gradients_at_ties_and_kinks_are_tensorflows(oracle):
    def program(tf):
        functions = [
            tf.abs,
            tf.sign,
            tf.floor,
            tf.round,
            tf.reduce_max,
            tf.stop_gradient,
            tf.zeros_like,
            lambda x: x // 2,
            lambda x: tf.maximum(x, 2.0) + 3 * tf.minimum(0.0, x),
            lambda x: tf.clip_by_value(x, 0.0, 2.0),
            lambda x: tf.cast(tf.cast(x, tf.int32), tf.float32),
            lambda x: tf.sqrt(x * x) * tf.constant([1.0, 0, 1, 1]),
            lambda x: tf.math.divide_no_nan(x + 1, x),
            lambda x: tf.math.xlogy(x, x * x),
            lambda x: tf.math.xlog1py(x, x + 3),
            lambda x: tf.constant(0.0) ** (x + 2),
            lambda x: tf.math.unsorted_segment_max(x, [0, 0, 1, 1], 3),
            lambda x: tf.clip_by_norm(x * 0, 1.0),
            lambda x: tf.linalg.cholesky(tf.reshape(x + tf.constant([3.0, 0, -1, 1]), [2, 2])),
        ]
        x = tf.constant([-1.0, 0, 2, 2])
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            results = [function(x) for function in functions]
        return [tape.gradient(result, x) for result in results]

    oracle.agree_with_tf(program)


def test_a_complex_gradient_is_the_same_when_compiled():
    def gradient(z):
        with tf.GradientTape() as tape:
            tape.watch(z)
            result = tf.sqrt(z) + tf.math.rsqrt(z) + tf.math.reciprocal(z) + tf.tanh(z) + tf.sigmoid(z)
        return tape.gradient(result, z)

    z = tf.constant([1 + 2j])
    np.testing.assert_allclose(tf.function(gradient, jit_compile=True)(z), gradient(z))


def test_the_mean_of_many_half_precision_numbers_has_a_gradient():
    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            loss = tf.reduce_mean(x) * 1024
        return tape.gradient(loss, x)

    for function in (gradient, tf.function(gradient, [tf.TensorSpec([None], tf.float16)])):
        np.testing.assert_allclose(function(tf.zeros(2**17, tf.float16)), 2**-7)


@pytest.mark.parametrize(
    ("function", "words"),
    [(lambda x: tf.linalg.lu(x).lu, "Lu has no gradient"), (lambda x: tf.linalg.svd(x[:1], True)[2], "full_matrices")],
)
def test_a_factor_without_a_gradient_says_so(function, words):
    x = tf.Variable([[2.0, 1], [1, 3]])
    with tf.GradientTape() as tape:
        result = function(x)
    with pytest.raises(LookupError, match=words):
        tape.gradient(result, x)


def test_scaling_and_clipping_keep_slices_sparse():
    slices = tf.IndexedSlices([[3.0, 4.0]], [1], [3, 2])
    results = [
        tf.scalar_mul(0.2, slices),
        tf.clip_by_norm(slices, 1.0),
        tf.clip_by_global_norm([slices], 1.0)[0][0],
        tf.cast(tf.clip_by_value(slices, 0.0, [0.6, 0.8]), "float64"),
    ]
    for result in results:
        assert isinstance(result, tf.IndexedSlices)
        np.testing.assert_allclose(result, [[0, 0], [0.6, 0.8], [0, 0]], 1e-6)
