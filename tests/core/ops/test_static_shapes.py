"""What a trace knows of its shapes, and how few ops it takes."""

from collections import Counter

import numpy as np
import pytest

from kerasnet import tf


def batch(x):
    return tf.shape(x)[0]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: tf.reshape(x, [batch(x), -1]), [None, 24]),
        (lambda x: tf.reshape(x, (batch(x), -1, tf.shape(x)[-1] // 2)), [None, None, 3]),
        (lambda x: tf.reshape(x, [tf.unstack(tf.shape(x))[0], 2, -1]), [None, 2, 12]),
        (lambda x: tf.reshape(x, [batch(x) * 2, -1]), [None, None]),
        (lambda x: tf.reshape(x, [batch(x[1:]) + 1, -1]), [None, None]),
        (lambda x: tf.reshape(x, [-1, tf.shape(x)[1] * tf.shape(x)[2]]), [None, 24]),
        (lambda x: tf.zeros([batch(x), 5]), [None, 5]),
        (lambda x: tf.fill(tf.shape(x), 1), [None, 4, 6]),
        (lambda x: tf.ones_like(x, tf.int32), [None, 4, 6]),
        (lambda x: tf.range(tf.shape(x)[1]), [4]),
        (lambda x: tf.tile(x[0][None], [batch(x), 2, 1]), [None, 8, 6]),
        (lambda x: tf.broadcast_to(x[0], [batch(x), 4, 6]), [None, 4, 6]),
        (lambda x: tf.repeat(x, 2, axis=1), [None, 8, 6]),
        (lambda x: tf.repeat(x, batch(x), axis=1), [None, None, 6]),
        (lambda x: tf.repeat(x, [1, 0, 2, 2], axis=1), [None, 5, 6]),
        (lambda x: tf.pad(x, [[0, 0], [0, batch(x)], [1, 1]]), [None, None, 8]),
        (lambda x: tf.slice(x, [0, batch(x), 1], [-1, 1, -1]), [None, 1, 5]),
        (lambda x: tf.split(x, [1, batch(x), -1], axis=2)[0], [None, 4, 1]),
        (lambda x: tf.sequence_mask(tf.range(batch(x)), tf.shape(x)[1]), [None, 4]),
        (lambda x: tf.eye(3, batch_shape=[batch(x)]), [None, 3, 3]),
        (lambda x: tf.sort(x, axis=0), [None, 4, 6]),
        (lambda x: x @ tf.ones([6, 2]), [None, 4, 2]),
        (lambda x: tf.math.bincount(tf.range(batch(x)), minlength=3, maxlength=3), [3]),
        (lambda x: tf.signal.stft(x, 4, 2), [None, 4, 2, 3]),
    ],
)
def test_sizes_stay_known_beside_an_unknown_batch(function, expected):
    concrete = tf.function(function).get_concrete_function(tf.TensorSpec([None, 4, 6]))
    # Knowing more is welcome, so long as a run bears it out.
    known = concrete.structured_outputs.shape
    assert known.merge_with(expected) == known
    for size in (2, 3):
        assert known.is_compatible_with(function(tf.ones([size, 4, 6])).shape)


def ops_both_ways(function, *shapes):
    with tf.Graph().as_default() as graph:
        inputs = [tf.compat.v1.placeholder(tf.float32, shape) for shape in shapes]
        output = function(*inputs)
        tf.gradients(output, inputs, tf.compat.v1.placeholder(tf.float32, output.shape))
    return Counter(each.type for each in graph.operations.values() if each.type not in ("Const", "Placeholder"))


def test_a_batch_times_a_matrix_takes_one_product_for_each_result():
    assert ops_both_ways(tf.matmul, [None, 5, 3], [3, 4]) == {"MatMul": 3, "Reshape": 4}


def test_with_known_shapes_gradients_measure_nothing():
    def loss(x, w, b):
        hidden = tf.tanh(tf.concat([x, x[:, 1:]], 1) @ w + b)
        return tf.reduce_mean(tf.reduce_max(tf.tile(tf.pad(hidden, [[0, 0], [1, 1]]), [1, 2]), 1))

    assert not {"Shape", "Size", "Rank", "BroadcastGradientArgs"} & set(ops_both_ways(loss, [8, 3], [5, 4], [4]))


@pytest.mark.parametrize("wrap", [lambda function: function, tf.function], ids=["eager", "traced"])
def test_rows_of_a_variable_are_read_in_place_and_have_a_sparse_gradient(wrap):
    table = tf.Variable(np.arange(10.0).reshape(5, 2))

    def sparse_gradient(indices):
        with tf.GradientTape() as tape:
            rows = tf.gather(table, indices)
        assert rows.shape == (2, 2, 2)
        assert tf.executing_eagerly() or rows.op.type == "ResourceGather"
        return tape.gradient(rows, table)

    found = wrap(sparse_gradient)(tf.constant([[4, 0], [4, 1]]))
    assert (type(found), found.shape, found.values.shape) == (tf.IndexedSlices, (5, 2), (4, 2))
    np.testing.assert_array_equal(found.indices, [4, 0, 4, 1])
