"""Convolution and pooling over 1 to 3 spatial axes.

Inputs have shape `(batch, *spatial, channels)`, or `(batch, channels, *spatial)` if `data_format` is
"channels_first". Sizes, strides and dilation rates are one number or one for each spatial axis. `padding` is
"valid" (none) or "same" (enough to leave `ceil(size / stride)` positions).
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from kerasnet import config
from kerasnet.ops.promotion import as_tensor, floating, promote
from kerasnet.symbolic import operation
from kerasnet_core.ops import array, math, nn
from kerasnet_core.ops.array.sizes import Size, dimensions
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = [
    "adaptive_average_pool",
    "adaptive_max_pool",
    "average_pool",
    "conv",
    "conv_transpose",
    "depth_to_space",
    "depthwise_conv",
    "max_pool",
    "separable_conv",
    "space_to_depth",
]

PerAxis: TypeAlias = int | Sequence[int]

_NATIVE_FORMATS = {"channels_last": "NHWC", "channels_first": "NCHW"}


def _padding(padding: str) -> str:
    return str(config.one_of(padding.lower(), ("valid", "same"), "padding")).upper()


def _per_axis(given: PerAxis, x: Tensor, argument: str) -> list[int]:
    rank, values = len(x.shape) - 2, np.ravel(given).tolist()
    if not 1 <= rank <= 3:
        raise ValueError(f"Expected a batch axis, a channel axis and 1 to 3 spatial axes, but got shape {x.shape}.")
    if len(values) not in (1, rank):
        raise ValueError(f"{argument} must be one integer or {rank} of them, but got {given}.")
    return list(values * rank if len(values) == 1 else values)


def _first_spatial_axis(data_format: str | None) -> int:
    return 2 if config.standardize_data_format(data_format) == "channels_first" else 1


@operation
def conv(
    inputs: TensorLike,
    kernel: TensorLike,
    strides: PerAxis = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: PerAxis = 1,
) -> Tensor:
    """Slides a `kernel` of shape `(*window, in_channels, out_channels)` over `inputs`.

    Inputs with a multiple of `in_channels` are convolved in that many groups.
    """
    x, kernel = promote(inputs, kernel, kind=floating)
    strides, rates = _per_axis(strides, x, "strides"), _per_axis(dilation_rate, x, "dilation_rate")
    return nn.convolution(x, kernel, strides, _padding(padding), config.standardize_data_format(data_format), rates)


@operation
def depthwise_conv(
    inputs: TensorLike,
    kernel: TensorLike,
    strides: PerAxis = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: PerAxis = 1,
) -> Tensor:
    """Convolves each channel on its own, in 1D or 2D. `kernel` has shape `(*window, channels, outputs for each)`."""
    x, kernel = promote(inputs, kernel, kind=floating)
    strides, rates = _per_axis(strides, x, "strides"), _per_axis(dilation_rate, x, "dilation_rate")
    if x.ndim == 3:
        axis = _first_spatial_axis(data_format)
        x, kernel = array.expand_dims(x, axis), array.expand_dims(kernel, 0)
        # The kernel wants equal strides, and along an axis of size 1 any stride will do.
        return array.squeeze(depthwise_conv(x, kernel, strides * 2, padding, data_format, [1, *rates]), [axis])
    data_format = config.standardize_data_format(data_format)
    return nn.depthwise_conv2d(x, kernel, strides, _padding(padding), data_format, rates)


@operation
def separable_conv(
    inputs: TensorLike,
    depthwise_kernel: TensorLike,
    pointwise_kernel: TensorLike,
    strides: PerAxis = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: PerAxis = 1,
) -> Tensor:
    """`depthwise_conv`, and then a `conv` with a window of size 1 that mixes the channels."""
    filtered = depthwise_conv(inputs, depthwise_kernel, strides, padding, data_format, dilation_rate)
    return conv(filtered, pointwise_kernel, data_format=data_format)


@operation
def conv_transpose(
    inputs: TensorLike,
    kernel: TensorLike,
    strides: PerAxis = 1,
    padding: str = "valid",
    output_padding: PerAxis | None = None,
    data_format: str | None = None,
    dilation_rate: PerAxis = 1,
) -> Tensor:
    """The transpose of `conv`, which enlarges by `strides`. `kernel` has shape `(*window, out_channels, in_channels)`.

    Several sizes convolve to the same one. `output_padding` says how much larger than the smallest to go.
    """
    x, kernel = promote(inputs, kernel, kind=floating)
    strides, rates = _per_axis(strides, x, "strides"), _per_axis(dilation_rate, x, "dilation_rate")
    extras = [None] * len(strides) if output_padding is None else _per_axis(output_padding, x, "output_padding")
    first, padding, sizes = _first_spatial_axis(data_format), _padding(padding), dimensions(x)
    if kernel.ndim != x.ndim:
        raise ValueError(f"Inputs of shape {x.shape} need a kernel of rank {x.ndim}, but got shape {kernel.shape}.")
    *window, channels, _ = dimensions(kernel)
    lengths = [
        _transposed_length(length, (width - 1) * rate + 1, stride, padding, extra)
        for length, width, rate, stride, extra in zip(sizes[first:], window, rates, strides, extras, strict=False)
    ]
    shape = [-1, *lengths, channels] if first == 1 else [-1, channels, *lengths]
    return nn.conv_transpose(x, kernel, shape, strides, padding, config.standardize_data_format(data_format), rates)


def _transposed_length(length: Size, span: int, stride: int, padding: str, extra: int | None) -> Size:
    if extra is None:
        return length * stride + (max(span - stride, 0) if padding == "VALID" else 0)
    return (length - 1) * stride + (span if padding == "VALID" else span % 2) + extra


def _pool(
    kind: str, x: Tensor, pool_size: PerAxis, strides: PerAxis | None, padding: str, data_format: str | None
) -> Tensor:
    sizes = _per_axis(pool_size, x, "pool_size")
    steps = sizes if strides is None else _per_axis(strides, x, "strides")
    return nn.pool(x, sizes, kind, steps, _padding(padding), config.standardize_data_format(data_format))


@operation
def max_pool(
    inputs: TensorLike,
    pool_size: PerAxis,
    strides: PerAxis | None = None,
    padding: str = "valid",
    data_format: str | None = None,
) -> Tensor:
    """The largest element of each window, channel by channel. `strides` default to `pool_size`."""
    return _pool("MAX", as_tensor(inputs), pool_size, strides, padding, data_format)


@operation
def average_pool(
    inputs: TensorLike,
    pool_size: PerAxis,
    strides: PerAxis | None = None,
    padding: str = "valid",
    data_format: str | None = None,
) -> Tensor:
    """The mean of each window, channel by channel. Padding does not count. `strides` default to `pool_size`."""
    return _pool("AVG", as_tensor(inputs, floating), pool_size, strides, padding, data_format)


def _adaptive_pool(reduce: Callable[..., Tensor], x: Tensor, output_size: PerAxis, data_format: str | None) -> Tensor:
    sizes = dimensions(x)
    for axis, count in enumerate(_per_axis(output_size, x, "output_size"), _first_spatial_axis(data_format)):
        spans = [slice(index * sizes[axis] // count, -(-(index + 1) * sizes[axis] // count)) for index in range(count)]
        x = array.stack([reduce(x[(*[slice(None)] * axis, span)], axis) for span in spans], axis)
    return x


@operation
def adaptive_max_pool(inputs: TensorLike, output_size: PerAxis, data_format: str | None = None) -> Tensor:
    """`max_pool` with windows that are sized and spread to leave `output_size` positions."""
    return _adaptive_pool(math.reduce_max, as_tensor(inputs), output_size, data_format)


@operation
def adaptive_average_pool(inputs: TensorLike, output_size: PerAxis, data_format: str | None = None) -> Tensor:
    """`average_pool` with windows that are sized and spread to leave `output_size` positions."""
    return _adaptive_pool(math.reduce_mean, as_tensor(inputs, floating), output_size, data_format)


@operation
def depth_to_space(x: TensorLike, block_size: int, data_format: str = "channels_last") -> Tensor:
    """Unfolds the channels of each pixel of a batch of images into a square of `block_size` by `block_size` pixels."""
    return nn.depth_to_space(x, block_size, _NATIVE_FORMATS[config.standardize_data_format(data_format)])


@operation
def space_to_depth(x: TensorLike, block_size: int, data_format: str = "channels_last") -> Tensor:
    """Folds each square of `block_size` by `block_size` pixels of a batch of images into the channels of one."""
    return nn.space_to_depth(x, block_size, _NATIVE_FORMATS[config.standardize_data_format(data_format)])
