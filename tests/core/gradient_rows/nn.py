import numpy as np

from kerasnet import tf
from kerasnet_core.dispatch import apply
from tests.core.gradient_table import row, uniform

nn = tf.nn
SINGLE = {"dtype": np.float32}
# Far enough apart that no step changes which is the largest.
DISTINCT = np.float32(np.random.default_rng(0).permutation(120).reshape(3, 4, 5, 2)) / 30
VARIANCES = np.float32([0.7, 1.6])


def convolution(name, x, filters, **options):
    def convolve(x, w):
        # Groups are read off the numbers of channels, so those must be known.
        return nn.convolution(tf.ensure_shape(x, [None, *shapes[0][1:]]), tf.ensure_shape(w, shapes[1]), **options)

    shapes = x, filters
    return row(name, convolve, x, filters, order=2)


def fused_batch_norm(x, scale, offset, mean=(), variance=(), data_format="NHWC"):
    attrs = {"is_training": isinstance(mean, tuple), "data_format": data_format, "epsilon": 0.01}
    return apply("FusedBatchNormV3", x, scale, offset, mean, variance, **attrs)


def mean_of_gamma(alpha):
    # A rejection sampler jumps as alpha moves, so only the mean of many draws has a slope to measure.
    return tf.reduce_mean(tf.random.stateless_gamma([50_000, 2], [1, 2], alpha, dtype=tf.float64), 0)


ROWS = [
    *(row(name, getattr(nn, name), (3, 4), order=2) for name in ("relu", "elu", "selu", "softplus", "softsign")),
    *(row(name, getattr(nn, name), (3, 4), order=2) for name in ("leaky_relu", "gelu", "silu", "l2_loss")),
    row("relu6", nn.relu6, uniform(-3, 9, (12,)), order=2),
    row("softmax", lambda x: nn.softmax(x, 1), (2, 3, 4), order=2),
    row("log_softmax", nn.log_softmax, (2, 3), order=2, unknown="rank"),
    row("bias_add", nn.bias_add, (2, 3, 4), (4,), order=2),
    row("bias_add, channels first", lambda x, b: nn.bias_add(x, b, "NCHW"), (2, 3, 4, 2), (3,), order=2),
    row("sigmoid cross-entropy", nn.sigmoid_cross_entropy_with_logits, (4,), np.array([0, -2.0, 3, 0]), order=2),
    row(
        "softmax cross-entropy",
        lambda z, x: nn.softmax_cross_entropy_with_logits(nn.softmax(z), x),
        (2, 2, 3),
        (2, 2, 3),
        order=2,
    ),
    row(
        "sparse cross-entropy",
        nn.sparse_softmax_cross_entropy_with_logits,
        np.array([[2, 0]]),
        (1, 2, 3),
        order=2,
        unknown="rank",
    ),
    row("moments", lambda x: nn.moments(x, [0]), (4, 3), order=2),
    row("fused batch norm", fused_batch_norm, (2, 2, 3, 2), (2,), (2,), order=2, **SINGLE),
    row(
        "fused batch norm, channels first",
        lambda *args: fused_batch_norm(*args, data_format="NCHW"),
        (2, 3, 2, 2),
        (3,),
        (3,),
        order=2,
        **SINGLE,
    ),
    row("fused batch norm, inference", fused_batch_norm, (2, 2, 3, 2), (2,), (2,), (2,), VARIANCES, order=2, **SINGLE),
    row("lrn", lambda x: nn.lrn(x, 1, 2.0, 0.5, 0.75), (1, 2, 2, 4), **SINGLE),
    row("embedding_lookup", lambda x, at: nn.embedding_lookup(x, at, 1.5), (4, 3), np.array([2, 0, 2, 3])),
    row("depth_to_space", lambda x: nn.depth_to_space(x, 2), (1, 2, 3, 4), order=2),
    row("gamma, as its mean", mean_of_gamma, np.array([0.7, 3.0]), step=0.2, tolerance=0.03),
    row("conv2d", lambda x, w: nn.conv2d(x, w, [2, 1], "SAME"), (2, 5, 4, 2), (3, 2, 2, 3), order=2),
    row(
        "conv2d in single precision",
        lambda x, w: nn.conv2d(x, w / 4, 2, "SAME"),
        (1, 4, 4, 2),
        (3, 2, 2, 2),
        order=2,
        **SINGLE,
    ),
    row("conv3d", lambda x, w: nn.conv3d(x, w, [2, 1, 2], "SAME"), (1, 3, 4, 3, 2), (2, 2, 2, 2, 2), order=2),
    convolution("dilated conv1d", (2, 9, 2), (3, 2, 3), padding="SAME", dilations=3),
    convolution("dilated conv3d", (1, 5, 4, 3, 2), (2, 2, 2, 2, 2), dilations=[3, 2, 1]),
    convolution("grouped conv2d", (2, 4, 5, 4), (2, 2, 2, 6), strides=2, data_format="NCHW"),
    convolution("conv1d, a group for each channel", (2, 7, 3), (3, 1, 6), strides=2, padding="SAME"),
    row(
        "depthwise_conv2d", lambda x, w: nn.depthwise_conv2d(x, w, [2, 3], "SAME"), (1, 5, 6, 2), (3, 2, 2, 2), order=2
    ),
    row(
        "conv2d_transpose", lambda x, w: nn.conv2d_transpose(x, w, [1, 5, 6, 3], 2), (1, 3, 3, 2), (3, 2, 3, 2), order=2
    ),
    row(
        "dilated conv1d_transpose",
        lambda x, w: nn.conv1d_transpose(x, w, [1, 7, 3], 2, dilations=2),
        (1, 4, 2),
        (3, 3, 2),
        order=2,
    ),
    row("max_pool1d", lambda x: nn.max_pool(x, 3, 2, "SAME", "NCW"), (2, 2, 7), order=2),
    row("max_pool2d", lambda x: nn.max_pool(x, 3, 2, "SAME"), (2, 5, 4, 2), order=3),
    row("max_pool2d in single precision", lambda x: nn.max_pool(x, 2, 1, "VALID"), DISTINCT, order=2),
    # Along the depth the output is as large as the input, which lets kernels reuse memory.
    row("max_pool3d", lambda x: nn.max_pool(x, 2, [1, 2, 2], "SAME"), (1, 3, 4, 3, 2), order=2),
    row("avg_pool2d", lambda x: nn.avg_pool(x, 3, 2, "SAME"), (2, 5, 4, 2), order=2),
    row("avg_pool3d", lambda x: nn.avg_pool(x, 2, 2, "SAME"), (1, 3, 4, 3, 2), order=2),
]


def pooled_after(activation):
    def function(x, bias):
        active = activation(tf.nn.bias_add(x, bias))
        return tf.nn.max_pool(active, 3, 2, "SAME")

    return function


ROWS += [
    row("max_pool of relu of bias", pooled_after(tf.nn.relu), (2, 5, 4, 3), (3,), order=2),
    row("max_pool of elu of bias", pooled_after(tf.nn.elu), (2, 5, 4, 3), (3,)),
    row("conv1d as a product", lambda x, f: tf.nn.conv1d(x, f, 2, "SAME"), (2, 7, 3), (4, 3, 2), unknown="none"),
    row("valid conv1d as a product", lambda x, f: tf.nn.conv1d(x, f, 3, "VALID"), (2, 9, 3), (2, 3, 2), unknown="none"),
]
