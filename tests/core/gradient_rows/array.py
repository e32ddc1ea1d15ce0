import numpy as np

from kerasnet import tf
from kerasnet_core.dispatch import apply
from tests.core.gradient_table import normal, row

MASK = np.array([[True, False, True], [False, True, True]])
PLACES = np.array([[0, 1], [2, 0], [1, 1]])


def through_variable(read):
    """Differentiates `read(variable)` for the variable, and hands that on as the gradient of the value it holds."""

    @tf.custom_gradient
    def function(x):
        with tf.init_scope():
            variable = tf.Variable(np.zeros((4, 3)), trainable=False)
        variable.assign(x)
        with tf.GradientTape() as tape:
            tape.watch(variable)
            result = read(variable)
        return result, lambda upstream: tape.gradient(result, variable, upstream)

    return function


ROWS = [
    row("identity", tf.identity, (2, 3)),
    row("identity_n", lambda x, y: tf.identity_n([x, y, x])[1:], (2,), (3,)),
    row("ensure_shape", lambda x: tf.ensure_shape(x, [None, 3]), (2, 3)),
    row("check_numerics", lambda x: tf.debugging.check_numerics(x, "x"), (2,)),
    row("cast", lambda x: tf.cast(x, "float64"), (2, 3), dtype=np.float32),
    row("cast to complex", lambda x: tf.cast(x, "complex128"), (3,)),
    row("where", tf.where, MASK, (3,), (2, 1), order=2),
    row("fill", lambda x: tf.fill([2, 3], x), (), order=2),
    row("linspace", lambda a, b: tf.linspace(a, b, 4, axis=-1), (2,), ()),
    row("reshape", lambda x: tf.reshape(x, [-1, 2]), (2, 3, 2), order=2),
    row("reshape of a batch", lambda x: tf.reshape(x, [tf.shape(x)[0], -1]), (2, 3, 2), unknown="first"),
    row("reshape of any rank", lambda x: tf.reshape(x, [-1]), (2, 3), unknown="rank"),
    row("expand_dims and squeeze", lambda x: tf.squeeze(tf.expand_dims(x, -1), 0), (1, 3)),
    row("transpose", lambda x: tf.transpose(x, [1, -1, 0]), (2, 3, 4)),
    row("transpose by a tensor", tf.transpose, (2, 3, 4), np.array([1, 2, 0])),
    row("conjugate transpose", lambda x: tf.transpose(x, conjugate=True), (2, 3), dtype=complex, unknown="rank"),
    row("broadcast_to", lambda x: tf.broadcast_to(x, [2, 4, 3]), (4, 1), order=2),
    row("reverse", lambda x: tf.reverse(x, [1]), (2, 3)),
    row("reverse_sequence", lambda x: tf.reverse_sequence(x, [2, 3], 1), (2, 4)),
    row("roll", lambda x: tf.roll(x, [1, -2], [0, 1]), (3, 5)),
    row("concat", lambda x, y: tf.concat([x, y, x], -1), (2, 3), (2, 1), order=2),
    row("concat of batches", lambda x, y: tf.concat([x, y], 0), (2, 3), (1, 3), unknown="first"),
    row("concat along a tensor", lambda x, y, axis: tf.concat([x, y], axis), (2, 3), (2, 1), np.int64(1)),
    row("split", lambda x: tf.split(x, 3, axis=1)[::2], (2, 6)),
    row("split by sizes", lambda x: tf.split(x, [1, -1, 2])[1:], (5, 2)),
    row("stack", lambda x, y: tf.stack([x, y, x], -1), (2, 3), (2, 3), order=2),
    row("unstack", lambda x: tf.unstack(x, 3, axis=1)[1], (2, 3)),
    row("tile", lambda x: tf.tile(x, [2, 1, 3]), (2, 3, 2), order=2),
    row("tile by a tensor", tf.tile, (2, 3), np.array([3, 2])),
    row("repeat", lambda x: tf.repeat(x, 2, axis=1), (2, 3)),
    row("repeat by counts", lambda x, counts: tf.repeat(x, counts, axis=1), (2, 3), np.array([2, 0, 3])),
    row("pad", lambda x: tf.pad(x, [[1, 0], [2, 1]]), (2, 3), order=2),
    row("pad by a tensor", lambda x, by, value: tf.pad(x, by, constant_values=value), (2, 3), PLACES[:2], ()),
    row("pad reflect", lambda x: tf.pad(x, [[1, 0], [2, 1]], "REFLECT"), (2, 3), order=2),
    row("pad symmetric", lambda x: tf.pad(x, [[1, 2], [2, 1]], "SYMMETRIC"), (2, 3)),
    row("slice", lambda x: tf.slice(x, [1, 1], [-1, 2]), (3, 4), order=2),
    row("slice at a tensor", lambda x, at: tf.slice(x, at, [1, 2]), (3, 4), np.array([1, 2])),
    row("index by slices", lambda x: x[1, ..., None, ::-2], (2, 3, 4), order=2),
    row("index by an int64 tensor", lambda x, at: x[:, at:], (2, 4), np.int64(1)),
    row("index by arrays", lambda x: x[:, [0, -1, 0], [1, 2, 1]], (2, 3, 4)),
    row("index by a mask", lambda x, mask: x[mask], (2, 3, 2), MASK),
    row("gather", tf.gather, (4, 3), np.array([2, 0, 2]), order=2),
    row("gather by a matrix", tf.gather, (4, 3), PLACES),
    row("gather by a scalar", tf.gather, (4, 3), np.int32(2)),
    row("gather twice", lambda x: tf.gather(x, [1, 2]) * tf.gather(x, [2, 2]), (4, 3)),
    row("gather along an axis", lambda x, at: tf.gather(x, at, axis=-2), (2, 3, 4), PLACES, order=2),
    row("gather in a batch", lambda x, at: tf.gather(x, at, axis=2, batch_dims=1), (3, 2, 4, 2), PLACES),
    row("variable", through_variable(lambda variable: variable * variable), (4, 3)),
    row("gather from a variable", through_variable(lambda variable: tf.gather(variable, PLACES)), (4, 3)),
    row("ResourceGather", through_variable(lambda v: apply("ResourceGather", v.handle, 1, dtype=v.dtype)), (4, 3)),
    row("gather_nd", tf.gather_nd, (3, 2, 2), PLACES, order=2),
    row("gather_nd of one", lambda x: tf.gather_nd(x, [1, 0]), (3, 2, 2)),
    row("gather_nd in a batch", lambda x, at: tf.gather_nd(x, at, batch_dims=1), (3, 3, 2), PLACES),
    row("boolean_mask", lambda x, mask: tf.boolean_mask(x, mask, axis=1), (2, 2, 3, 2), MASK),
    row("scatter_nd", lambda at, x: tf.scatter_nd(at, x, [3, 2]), PLACES, (3,)),
    *(
        row(kind, getattr(tf, kind), (3, 2), PLACES, normal((3,), seed=5))
        for kind in (f"tensor_scatter_nd_{each}" for each in ("update", "add", "sub", "max", "min"))
    ),
    row("dynamic_partition", lambda x, to: tf.dynamic_partition(x, to, 3)[1:], (3, 2, 2), PLACES.astype(np.int32)),
    row("dynamic_stitch", lambda x, y: tf.dynamic_stitch([[2, 0], [1]], [x, y]), (2, 3), (1, 3)),
]
