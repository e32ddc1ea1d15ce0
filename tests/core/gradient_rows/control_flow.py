import numpy as np

from kerasnet import tf
from kerasnet_core.control_flow.loops import scan_rows
from tests.core.gradient_table import row


def branch(x, y):
    return tf.cond(tf.reduce_sum(x) > 0, lambda: (tf.tanh(x * y), x), lambda: (tf.sin(x), tf.exp(x) * 2))


def powers(x, weight):
    return tf.while_loop(lambda i, total: i < 3, lambda i, total: (i + 1, tf.tanh(total @ weight + x)), (0, x))[1]


def growing(x):
    return tf.while_loop(lambda rows: tf.shape(rows)[0] < 7, lambda rows: [tf.concat([rows, tf.sin(rows)], 0)], [x])


def recurrence(sequence, weight, state):
    return scan_rows(lambda h, x: (tf.tanh(h @ weight + x), h * x), state, sequence, reverse=True)


def nested(rows, scale):
    def signed(value):
        return tf.cond(value > 0, lambda: value * scale, lambda: tf.square(value))

    return tf.map_fn(lambda values: tf.foldl(lambda total, value: tf.sin(total) + signed(value), values), rows)


def through_arrays(x):
    source = tf.TensorArray(x.dtype, 3).unstack(x)

    def step(i, written):
        return i + 1, written.write(i, source.read(i) * source.read(2 - i))

    written = tf.while_loop(lambda i, _: i < 3, step, (0, tf.TensorArray(x.dtype, 3)))[1]
    return written.stack(), written.concat()


ROWS = [
    row("cond taken", branch, np.array([1.0, 2.0]), (2,)),
    row("cond not taken", branch, np.array([-1.0, -2.0]), (2,)),
    row("while_loop", powers, (2, 3), (3, 3)),
    row("while_loop that grows", growing, (2, 3), unknown="none"),
    row("scan_rows", recurrence, (4, 2, 3), (3, 3), (2, 3)),
    row("scan_rows of known length", recurrence, (4, 2, 3), (3, 3), (2, 3), unknown="none"),
    row("scan", lambda x: tf.scan(lambda total, value: total * tf.cos(value), x), (4, 2)),
    row("loops and a branch, nested", nested, (2, 3), ()),
    row("TensorArray", through_arrays, (3, 2)),
]
