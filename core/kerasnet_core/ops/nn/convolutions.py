"""Convolutions over 1 to 3 spatial axes, and their transposes."""

import functools
from math import gcd, prod
from typing import Any, NamedTuple

from kerasnet_core.autodiff import Gradients, gradient, shape_input
from kerasnet_core.dispatch import Call, apply, convert_to_tensor, executing_eagerly
from kerasnet_core.ops import array, linalg
from kerasnet_core.ops.array.sizes import Size, as_sizes, dimensions, ensuring, known_integer, with_rank
from kerasnet_core.ops.nn.windows import Layout, Padding, PerAxis, Window, every, has_channels_first
from kerasnet_core.shapes import TensorShape
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = [
    "atrous_conv2d",
    "conv1d",
    "conv1d_transpose",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "conv3d_transpose",
    "conv_transpose",
    "convolution",
    "depthwise_conv2d",
    "separable_conv2d",
]


# The widest window, and the most elements in all windows, for which a 1D convolution is one matrix product.
_WIDEST_PRODUCT = 16
_LARGEST_PRODUCT = 1 << 20


class _Family(NamedTuple):
    """A convolution and its two gradients. Each is linear in both operands, so the other two differentiate it."""

    for_input: str
    for_filters: str
    forward: str


_2D = _Family("Conv2DBackpropInput", "Conv2DBackpropFilter", "Conv2D")
_3D = _Family("Conv3DBackpropInputV2", "Conv3DBackpropFilterV2", "Conv3D")
_DEPTHWISE = _Family(
    "DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter", "DepthwiseConv2dNative"
)
_FAMILY_OF = {op_type: family for family in (_2D, _3D, _DEPTHWISE) for op_type in family}


@gradient(*_FAMILY_OF)
def _convolution_gradient(call: Call, upstream: Tensor) -> Gradients:
    family = _FAMILY_OF[call.type]
    own = family.index(call.type)
    # Every op takes these three in this order, except for the one that it computes.
    x, filters, y = (upstream if index == own else call.inputs[index] for index in range(3))
    gradients = [
        lambda: apply(family.for_input, shape_input(x), filters, y, **call.attrs),
        lambda: apply(family.for_filters, x, shape_input(filters), y, **call.attrs),
        lambda: apply(family.forward, x, filters, **call.attrs),
    ]
    return [*gradients[:own], None, *gradients[own + 1 :]]


def _correlate(filters: Tensor, x: Tensor, strides: list[int], padding: str) -> Tensor:
    if len(strides) == 1 and _is_small_and_static(filters, x):
        return _correlate_by_product(filters, x, strides[0], padding)
    if len(strides) == 1:
        return array.squeeze(
            _correlate(array.expand_dims(filters, 0), array.expand_dims(x, 1), strides * 2, padding), [1]
        )
    channels, (per_group, outputs) = x.shape[-1], filters.shape[-2:]
    if None in (channels, per_group) or channels == per_group:
        family = _2D if len(strides) == 2 else _3D
        return apply(family.forward, x, filters, strides=[1, *strides, 1], padding=padding)
    if not per_group or channels % per_group or (outputs or 0) % (channels // per_group):
        raise ValueError(
            f"Filters for {per_group} input and {outputs} output channels cannot take an input with {channels}. "
            "The input needs as many channels as the filters, or a multiple that makes groups of equal size."
        )
    if per_group == 1 and len(strides) == 2:
        by_channel = array.reshape(filters, [*dimensions(filters)[:2], channels, -1])
        return _correlate_each_channel(by_channel, x, strides, padding)
    # The kernels for the gradients know no groups.
    groups = zip(*(array.split(each, channels // per_group, axis=-1) for each in (filters, x)), strict=True)
    return array.concat([_correlate(own, part, strides, padding) for own, part in groups], -1)


def _is_small_and_static(filters: Tensor, x: Tensor) -> bool:
    if executing_eagerly() or not (x.shape.is_fully_defined() and filters.shape.is_fully_defined()):
        return False
    size, channels, _ = filters.shape
    return bool(channels == x.shape[-1] and size <= _WIDEST_PRODUCT and 0 < size * prod(x.shape) <= _LARGEST_PRODUCT)


def _correlate_by_product(filters: Tensor, x: Tensor, stride: int, padding: str) -> Tensor:
    """A 1D convolution as the windows side by side times a matrix. Unlike its convolutions, XLA's products are fast."""
    size, channels, outputs = filters.shape
    if padding == "SAME":
        x = array.pad(x, [[0, 0], *Window([size], [stride], [1], padding).margins([x.shape[1]]), [0, 0]])
    windows = array.concat([x[:, start : start + x.shape[1] - size + 1 : stride] for start in range(size)], -1)
    return linalg.matmul(windows, array.reshape(filters, [size * channels, outputs]))


def _correlate_each_channel(filters: Tensor, x: Tensor, strides: list[int], padding: str) -> Tensor:
    shared = gcd(*strides)  # The kernel takes one stride for both axes.
    if padding == "SAME" and strides[0] != strides[1]:
        margins = Window(dimensions(filters)[:2], strides, [1, 1], padding).margins(dimensions(x)[1:-1])
        return _correlate_each_channel(filters, array.pad(x, [[0, 0], *margins, [0, 0]]), strides, "VALID")
    y = apply(_DEPTHWISE.forward, x, filters, strides=[1, shared, shared, 1], padding=padding)
    return every(y, [stride // shared for stride in strides])


def _operands(input: TensorLike, filters: TensorLike, data_format: str | None) -> tuple[Tensor, Tensor, Layout]:
    hint = next((each.dtype for each in (input, filters) if isinstance(each, Tensor)), None)
    x = convert_to_tensor(input, dtype_hint=hint)
    weights = convert_to_tensor(filters, dtype_hint=x.dtype)
    if weights.shape.rank is None:
        weights = with_rank(weights, len(x.shape), "A convolution")
    return x, weights, Layout(len(weights.shape) - 2, has_channels_first(data_format))


def convolution(
    input: TensorLike,
    filters: TensorLike,
    strides: PerAxis = None,
    padding: Padding = "VALID",
    data_format: str | None = None,
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """Slides `filters`, of shape `(*window, in_channels, out_channels)`, over a batch with 1 to 3 spatial axes.

    An input with a multiple of `in_channels` is convolved in that many groups. The batch may have several axes.
    `strides` and `dilations` are one number, one for each spatial axis or one for each axis. `padding` is `"SAME"`,
    `"VALID"` or a pair of amounts for each axis. A `data_format` such as `"NCHW"` puts the channels second.
    """
    x, filters, layout = _operands(input, filters, data_format)
    if (x.shape.rank or 0) > layout.rank + 2:
        sizes = dimensions(x)
        batch, item = sizes[: -layout.rank - 1], sizes[-layout.rank - 1 :]
        y = convolution(array.reshape(x, [prod(batch), *item]), filters, strides, padding, data_format, dilations)
        return array.reshape(y, [*batch, *dimensions(y)[1:]], name=name)
    window = layout.window(dimensions(filters)[:-2], strides, dilations, padding)
    return layout.restored(window.slide(functools.partial(_correlate, filters), layout.to_channels_last(x)), name)


def conv_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: PerAxis,
    padding: Padding = "SAME",
    data_format: str | None = None,
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of the `convolution` that takes a tensor of `output_shape` to one like `input`.

    So `filters` has shape `(*window, out_channels, in_channels)`. The batch size in `output_shape` may be -1.
    """
    x, filters, layout = _operands(input, filters, data_format)
    x = layout.to_channels_last(x)
    window = layout.window(dimensions(filters)[:-2], strides, dilations, padding)
    batch, *lengths, channels = layout.reordered(as_sizes(output_shape, layout.rank + 2, "output_shape"))
    batch = None if known_integer(batch) == -1 else known_integer(batch)
    known = TensorShape([batch, *map(known_integer, lengths), known_integer(channels)])
    expected = TensorShape([batch, *window.counts(known[1:-1]), filters.shape[-1]])
    if not (expected.is_compatible_with(x.shape) and known[-1:].is_compatible_with(filters.shape[-2:-1])):
        raise ValueError(
            f"With filters of shape {filters.shape}, strides {window.strides} and padding {window.padding}, an "
            f"input of shape {x.shape} cannot give an output of shape {known} (channels last in both)."
        )
    shape = [dimensions(x)[0], *lengths, dimensions(filters)[-2]]
    # The kernel aborts on a negative size.
    with ensuring([length > 0 for length in lengths], "The sizes in output_shape must be positive, but got", *lengths):
        if window.is_plain:
            y = _spread(filters, x, shape, window.strides, window.padding)
        else:
            y = _spread_by_convolving(filters, x, shape, window)
    y.set_shape(map(known_integer, shape))
    return layout.restored(y, name)


def _spread(filters: Tensor, x: Tensor, shape: list[Size], strides: list[int], padding: Any) -> Tensor:
    if len(strides) == 1:
        flat = _spread(
            array.expand_dims(filters, 0), array.expand_dims(x, 1), [shape[0], 1, *shape[1:]], [1, *strides], padding
        )
        return array.squeeze(flat, [1])
    family = _2D if len(strides) == 2 else _3D
    return apply(family.for_input, shape, filters, x, strides=[1, *strides, 1], padding=padding)


def _spread_by_convolving(filters: Tensor, x: Tensor, shape: list[Size], window: Window) -> Tensor:
    """Sets the elements of `x` a stride apart among zeros, and convolves that with the mirrored filters."""
    (batch, *lengths, _), channels, rank = shape, dimensions(x)[-1], len(window.sizes)
    margins = window.margins(lengths)
    starts = [span - 1 for span in window.spans]
    stops = [length + sum(margin) for length, margin in zip(lengths, margins, strict=True)]
    room = [batch, *(start + stop for start, stop in zip(starts, stops, strict=True)), channels]
    spaced = apply("StridedSliceGrad", room, [0, *starts], [batch, *stops], [1, *window.strides], x)
    spaced.set_shape(map(known_integer, room))
    mirrored = array.transpose(array.reverse(filters, list(range(rank))), [*range(rank), rank + 1, rank])
    y = convolution(spaced, mirrored, dilations=window.dilations)
    return apply("Slice", y, [0, *(before for before, _ in margins), 0], shape)


def depthwise_conv2d(
    input: TensorLike,
    filter: TensorLike,
    strides: PerAxis,
    padding: Padding,
    data_format: str | None = None,
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """Convolves each channel on its own. `filter` has shape `(height, width, channels, outputs for each)`."""
    x, filters, layout = _operands(input, _for_rank(2, filter), data_format)
    x = layout.to_channels_last(x)
    if not x.shape[-1:].is_compatible_with(filters.shape[2:3]):
        raise ValueError(f"A depthwise filter of shape {filters.shape} cannot take {x.shape[-1]} channels.")
    window = layout.window(dimensions(filters)[:2], strides, dilations, padding)
    return layout.restored(window.slide(functools.partial(_correlate_each_channel, filters), x), name)


def separable_conv2d(
    input: TensorLike,
    depthwise_filter: TensorLike,
    pointwise_filter: TensorLike,
    strides: PerAxis,
    padding: Padding,
    data_format: str | None = None,
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """`depthwise_conv2d`, and then a convolution of size 1 that mixes the channels."""
    x = depthwise_conv2d(input, depthwise_filter, strides, padding, data_format, dilations)
    return convolution(x, pointwise_filter, data_format=data_format, name=name)


def _for_rank(rank: int, filters: TensorLike) -> TensorLike:
    is_right = not isinstance(filters, Tensor) and convert_to_tensor(filters).shape.rank == rank + 2
    # An array is left as it is, to take the input's type.
    return filters if is_right else with_rank(filters, rank + 2, f"The filter of a {rank}D convolution")


def conv1d(
    input: TensorLike,
    filters: TensorLike,
    stride: PerAxis,
    padding: Padding,
    data_format: str = "NWC",
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """`convolution` of `(batch, length, in)` with `filters` of `(width, in, out)`."""
    return convolution(input, _for_rank(1, filters), stride, padding, data_format, dilations, name)


def conv2d(
    input: TensorLike,
    filters: TensorLike,
    strides: PerAxis,
    padding: Padding,
    data_format: str = "NHWC",
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """`convolution` of `(batch, height, width, in)` with `filters` of `(rows, columns, in, out)`."""
    return convolution(input, _for_rank(2, filters), strides, padding, data_format, dilations, name)


def conv3d(
    input: TensorLike,
    filters: TensorLike,
    strides: PerAxis,
    padding: Padding,
    data_format: str = "NDHWC",
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """`convolution` of `(batch, depth, height, width, in)` with `filters` of `(planes, rows, columns, in, out)`."""
    return convolution(input, _for_rank(3, filters), strides, padding, data_format, dilations, name)


def conv1d_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: PerAxis,
    padding: Padding = "SAME",
    data_format: str = "NWC",
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """`conv_transpose` of `(batch, length, in)` with `filters` of `(width, out, in)`."""
    return conv_transpose(input, _for_rank(1, filters), output_shape, strides, padding, data_format, dilations, name)


def conv2d_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: PerAxis,
    padding: Padding = "SAME",
    data_format: str = "NHWC",
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """`conv_transpose` of `(batch, height, width, in)` with `filters` of `(rows, columns, out, in)`."""
    return conv_transpose(input, _for_rank(2, filters), output_shape, strides, padding, data_format, dilations, name)


def conv3d_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: PerAxis,
    padding: Padding = "SAME",
    data_format: str = "NDHWC",
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """`conv_transpose` of `(batch, depth, height, width, in)` with `filters` of `(planes, rows, columns, out, in)`."""
    return conv_transpose(input, _for_rank(3, filters), output_shape, strides, padding, data_format, dilations, name)


def atrous_conv2d(value: TensorLike, filters: TensorLike, rate: int, padding: str, name: str | None = None) -> Tensor:
    """`conv2d` with dilation `rate`."""
    return conv2d(value, filters, 1, padding, dilations=rate, name=name)
