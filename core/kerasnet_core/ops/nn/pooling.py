"""Maximum and average pooling over 1 to 3 spatial axes."""

import functools
from typing import NamedTuple

from kerasnet_core.autodiff import Gradients, gradient, shape_input
from kerasnet_core.dispatch import Call, apply, convert_to_tensor, executing_eagerly
from kerasnet_core.ops import array
from kerasnet_core.ops.array.sizes import dimension, dimensions, with_rank
from kerasnet_core.ops.nn.windows import Layout, Padding, PerAxis, has_channels_first
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = [
    "avg_pool",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "max_pool",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
    "pool",
]

_OP_TYPES = {"MAX": "MaxPool", "AVG": "AvgPool"}


def _kernel(op_type: str, sizes: list[int], x: Tensor, strides: list[int], padding: str) -> Tensor:
    if len(sizes) == 1:
        return array.squeeze(_kernel(op_type, [1, *sizes], array.expand_dims(x, 1), [1, *strides], padding), [1])
    if len(sizes) == 3:
        # The 3D kernels lack types, and their gradient goes to every tied maximum. Pool each plane, then the depth.
        batch, depth, *plane = dimensions(x)
        planes = _kernel(op_type, sizes[1:], array.reshape(x, [batch * depth, *plane]), strides[1:], padding)
        _, height, width, channels = dimensions(planes)
        columns = array.reshape(planes, [batch, depth, height * width, channels])
        pooled = _kernel(op_type, [sizes[0], 1], columns, [strides[0], 1], padding)
        return array.reshape(pooled, [batch, dimension(pooled, 1), height, width, channels])
    return apply(op_type, x, ksize=[1, *sizes, 1], strides=[1, *strides, 1], padding=padding)


class Unpooling(NamedTuple):
    """The gradient of a max pooling, as that of its result.

    Spreading only moves numbers to where the maxima were. So the rules of an activation and a bias before the pooling
    can work on the small gradient, and a graph drops the large one that nothing then uses.
    """

    pooling: Call
    upstream: Tensor

    def spread(self) -> Tensor:
        x, y = self.pooling.inputs[0], self.pooling.output
        result = apply("MaxPoolGrad", x, y, self.upstream, **self.pooling.attrs)
        if not executing_eagerly():
            vars(result)["unpooling"] = self
        return result

    @staticmethod
    def behind(gradient: Tensor) -> "Unpooling | None":
        return getattr(gradient, "unpooling", None)


@gradient("MaxPool")
def _max_pool_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [Unpooling(call, upstream).spread()]


@gradient("MaxPoolGrad")
def _max_pool_second_gradient(call: Call, upstream: Tensor) -> Gradients:
    chosen = apply("MaxPoolGradGrad", *call.inputs[:2], upstream, **call.attrs)
    if not chosen.shape.is_compatible_with(upstream.shape):
        return [None, None, chosen]
    # Where the sizes are equal, the kernel clears `upstream` to use its memory, unless a later op still needs it.
    both = array.concat([array.reshape(each, [-1]) for each in (chosen, upstream)], 0)
    return [None, None, array.reshape(both[: array.size(chosen)], shape_input(chosen))]


@gradient("MaxPoolGradGrad")
def _max_pool_third_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [None, None, apply("MaxPoolGrad", *call.inputs[:2], upstream, **call.attrs)]


@gradient("AvgPool")
def _avg_pool_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [apply("AvgPoolGrad", shape_input(call.inputs[0]), upstream, **call.attrs)]


@gradient("AvgPoolGrad")
def _avg_pool_second_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [None, apply("AvgPool", upstream, **call.attrs)]


def pool(
    input: TensorLike,
    window_shape: PerAxis,
    pooling_type: str,
    strides: PerAxis = None,
    padding: Padding = "VALID",
    data_format: str | None = None,
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """The maximum (`"MAX"`) or mean (`"AVG"`) of each window. Padding never counts."""
    if pooling_type not in _OP_TYPES:
        raise ValueError(f"pooling_type must be 'MAX' or 'AVG', but got {pooling_type!r}.")
    x = convert_to_tensor(input)
    rank = len(data_format) if x.shape.rank is None and data_format and data_format.isupper() else len(x.shape)
    layout = Layout(rank - 2, has_channels_first(data_format))
    x = layout.to_channels_last(x)
    sizes, steps = layout.per_axis(window_shape, "ksize"), layout.per_axis(strides, "strides")
    if max(sizes[-1], steps[-1]) > 1:  # The channels become one more spatial axis.
        rates = [*layout.spatial(dilations, "dilations"), 1]
        y = pool(array.expand_dims(x, -1), [*sizes, 1], pooling_type, [*steps, 1], padding, None, rates)
        return layout.restored(array.squeeze(y, [-1]), name)
    window = layout.window(layout.spatial(window_shape, "ksize"), strides, dilations, padding)
    if pooling_type == "AVG" and not window.is_plain and window.padding != "VALID":
        raise ValueError("Average pooling supports neither explicit padding nor 'SAME' padding with dilation.")
    kernel = functools.partial(_kernel, _OP_TYPES[pooling_type], window.sizes)
    return layout.restored(window.slide(kernel, x, x.dtype.min), name)


def max_pool(
    input: TensorLike,
    ksize: PerAxis,
    strides: PerAxis,
    padding: Padding,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The maximum of each window of size `ksize`, in a batch with 1 to 3 spatial axes."""
    return pool(input, ksize, "MAX", strides, padding, data_format, name=name)


def avg_pool(
    input: TensorLike,
    ksize: PerAxis,
    strides: PerAxis,
    padding: str,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The mean of each window of size `ksize`, in a batch with 1 to 3 spatial axes. Padding does not count."""
    return pool(input, ksize, "AVG", strides, padding, data_format, name=name)


def max_pool1d(
    input: TensorLike,
    ksize: PerAxis,
    strides: PerAxis,
    padding: Padding,
    data_format: str = "NWC",
    name: str | None = None,
) -> Tensor:
    """`max_pool` of `(batch, length, channels)`."""
    return max_pool(with_rank(input, 3, "max_pool1d"), ksize, strides, padding, data_format, name)


def max_pool2d(
    input: TensorLike,
    ksize: PerAxis,
    strides: PerAxis,
    padding: Padding,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    """`max_pool` of `(batch, height, width, channels)`."""
    return max_pool(with_rank(input, 4, "max_pool2d"), ksize, strides, padding, data_format, name)


def max_pool3d(
    input: TensorLike,
    ksize: PerAxis,
    strides: PerAxis,
    padding: Padding,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> Tensor:
    """`max_pool` of `(batch, depth, height, width, channels)`."""
    return max_pool(with_rank(input, 5, "max_pool3d"), ksize, strides, padding, data_format, name)


def avg_pool1d(
    input: TensorLike, ksize: PerAxis, strides: PerAxis, padding: str, data_format: str = "NWC", name: str | None = None
) -> Tensor:
    """`avg_pool` of `(batch, length, channels)`."""
    return avg_pool(with_rank(input, 3, "avg_pool1d"), ksize, strides, padding, data_format, name)


def avg_pool2d(
    input: TensorLike,
    ksize: PerAxis,
    strides: PerAxis,
    padding: str,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    """`avg_pool` of `(batch, height, width, channels)`."""
    return avg_pool(with_rank(input, 4, "avg_pool2d"), ksize, strides, padding, data_format, name)


def avg_pool3d(
    input: TensorLike,
    ksize: PerAxis,
    strides: PerAxis,
    padding: str,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> Tensor:
    """`avg_pool` of `(batch, depth, height, width, channels)`."""
    return avg_pool(with_rank(input, 5, "avg_pool3d"), ksize, strides, padding, data_format, name)
