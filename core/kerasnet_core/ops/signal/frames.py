"""Cutting a signal into frames, joining them again, and the windows that weight them."""

import math

from kerasnet_core import dtypes
from kerasnet_core.dispatch import apply, convert_to_tensor
from kerasnet_core.dtypes import DTypeLike
from kerasnet_core.ops import array
from kerasnet_core.ops.array import cast, where
from kerasnet_core.ops.array.reshaping import move_axis
from kerasnet_core.ops.array.sizes import (
    Size,
    as_size,
    at_least,
    axis_within,
    dimension,
)
from kerasnet_core.ops.math import (
    bessel_i0e,
    cos,
    exp,
    maximum,
    multiply,
    sqrt,
    unsorted_segment_sum,
)
from kerasnet_core.ops.signal.fourier import last_sizes
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = ["frame", "hamming_window", "hann_window", "kaiser_window", "overlap_and_add"]


def _places(count: Size, length: Size, step: Size) -> Tensor:
    """The index in the signal of each sample of each frame."""
    if any(isinstance(each, int) and each < 1 for each in (length, step)):
        raise ValueError(f"A frame's length and step must be positive, but got {length} and {step}.")
    starts: Tensor = array.range(count) * step
    return starts[:, None] + array.range(length)


def frame(
    signal: TensorLike,
    frame_length: TensorLike,
    frame_step: TensorLike,
    pad_end: bool = False,
    pad_value: TensorLike = 0,
    axis: int = -1,
    name: str | None = None,
) -> Tensor:
    """Replaces `axis` with two: frames that start every `frame_step`, and their samples.

    A frame that would pass the end is dropped, or with `pad_end` filled with `pad_value`.
    """
    signal, length, step = (
        convert_to_tensor(signal),
        as_size(frame_length, "frame_length"),
        as_size(frame_step, "frame_step"),
    )
    axis = axis_within(axis, len(signal.shape))
    size, stride = dimension(signal, axis), step if isinstance(step, Tensor) else max(step, 1)
    count = -(-size // stride) if pad_end else at_least((size - length) // stride + 1, 0)
    places = _places(count, length, step)
    if pad_end:
        paddings = [[0, length if each == axis else 0] for each in range(len(signal.shape))]
        signal = array.pad(signal, paddings, constant_values=pad_value)
    return array.gather(signal, places, axis=axis, name=name)


def overlap_and_add(signal: TensorLike, frame_step: TensorLike, name: str | None = None) -> Tensor:
    """Lays the frames along the last two axes `frame_step` apart, and adds them where they overlap."""
    frames, step = convert_to_tensor(signal), as_size(frame_step, "frame_step")
    count, length = last_sizes(frames, 2)
    leading = move_axis(move_axis(frames, -1, 0), -1, 0)
    sums = unsorted_segment_sum(leading, _places(count, length, step), at_least((count - 1) * step + length, 0))
    return array.identity(move_axis(sums, 0, -1), name)


def _raised_cosine(length: TensorLike, periodic: bool, dtype: DTypeLike, level: float, name: str | None) -> Tensor:
    length = as_size(length, "window_length")
    # As in TensorFlow, a window of odd length is symmetric whatever `periodic` says.
    period = length - (length % 2 if periodic else 1)
    angles = cast(array.range(length), dtype) * (2 * math.pi) / cast(maximum(period, 1), dtype)
    return where(length > 1, level - (1 - level) * cos(angles), 1, name)


def hann_window(
    window_length: TensorLike, periodic: bool = True, dtype: DTypeLike = dtypes.float32, name: str | None = None
) -> Tensor:
    """A raised cosine that starts at 0. A `periodic` one of even length leaves out the sample that would end it."""
    return _raised_cosine(window_length, periodic, dtype, 0.5, name)


def hamming_window(
    window_length: TensorLike, periodic: bool = True, dtype: DTypeLike = dtypes.float32, name: str | None = None
) -> Tensor:
    """Like `hann_window`, but starts at 0.08."""
    return _raised_cosine(window_length, periodic, dtype, 0.54, name)


def kaiser_window(
    window_length: TensorLike, beta: TensorLike = 12.0, dtype: DTypeLike = dtypes.float32, name: str | None = None
) -> Tensor:
    """A symmetric window that a larger `beta` makes narrower."""
    length, beta = as_size(window_length, "window_length"), cast(beta, dtype)
    half = cast(length - 1, dtype) / 2
    inner = beta * sqrt(maximum(1 - apply("DivNoNan", cast(array.range(length), dtype) - half, half) ** 2, 0))
    return multiply(exp(inner - beta), bessel_i0e(inner) / bessel_i0e(beta), name)
