"""Fourier transforms over the last axes, and the frames and windows that go with them."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from kerasnet_core import dtypes
from kerasnet_core.autodiff import Gradients, gradient
from kerasnet_core.dispatch import Call, apply, convert_to_tensor
from kerasnet_core.dtypes import DTypeLike
from kerasnet_core.ops import array
from kerasnet_core.ops.array import cast, where
from kerasnet_core.ops.array.reshaping import move_axis
from kerasnet_core.ops.array.sizes import Size, axis_within, dimension, known_integer, required_integer, with_shape
from kerasnet_core.ops.math import (
    bessel_i0e,
    cos,
    divide,
    exp,
    maximum,
    multiply,
    real,
    reduce_sum,
    sqrt,
    unsorted_segment_sum,
)
from kerasnet_core.ops.math.elementwise import described
from kerasnet_core.tensor import Tensor, TensorLike, static_value

__all__ = [
    "fft",
    "fft2d",
    "fft3d",
    "fftshift",
    "frame",
    "hamming_window",
    "hann_window",
    "ifft",
    "ifft2d",
    "ifft3d",
    "ifftshift",
    "inverse_stft",
    "inverse_stft_window_fn",
    "irfft",
    "irfft2d",
    "irfft3d",
    "kaiser_window",
    "linear_to_mel_weight_matrix",
    "overlap_and_add",
    "rfft",
    "rfft2d",
    "rfft3d",
    "stft",
]


class Transform(Protocol):
    def __call__(self, input: TensorLike, name: str | None = None) -> Tensor: ...


class RealTransform(Protocol):
    def __call__(self, input_tensor: TensorLike, fft_length: TensorLike = None, name: str | None = None) -> Tensor: ...


def _op_type(kind: str, rank: int) -> str:
    return kind if rank == 1 else f"{kind}{rank}D"


def _last_sizes(tensor: Tensor, rank: int) -> list[Size]:
    if tensor.shape.rank is not None and tensor.shape.rank < rank:
        raise ValueError(f"A transform over {rank} axes cannot take a tensor of shape {tensor.shape}.")
    return [dimension(tensor, axis) for axis in range(-rank, 0)]


def _size(value: TensorLike) -> Size:
    known = known_integer(value)
    return cast(value, dtypes.int32) if known is None else known


def _at_least_zero(size: Size) -> Size:
    return maximum(size, 0) if isinstance(size, Tensor) else max(size, 0)


def _fitted(tensor: Tensor, sizes: Sequence[Size]) -> Tensor:
    """`tensor` with its last axes cut, or padded with zeros, at their ends to `sizes`."""
    missing = [wanted - size for wanted, size in zip(sizes, _last_sizes(tensor, len(sizes)), strict=True)]
    if all(isinstance(each, int) and each == 0 for each in missing):
        return tensor
    paddings = [[0, 0]] * (len(tensor.shape) - len(sizes)) + [[0, _at_least_zero(each)] for each in missing]
    return array.pad(tensor, paddings)[(..., *map(slice, sizes))]


def _transform(kind: str, rank: int, meaning: str) -> Transform:
    op_type = _op_type(kind, rank)

    def function(input: TensorLike, name: str | None = None) -> Tensor:
        return apply(op_type, input, name=name)

    @gradient(op_type)
    def rule(call: Call, upstream: Tensor) -> Gradients:
        count = cast(math.prod(_last_sizes(upstream, rank)), upstream.dtype)
        opposite = apply(_op_type("IFFT" if kind == "FFT" else "FFT", rank), upstream)
        return [opposite * count if kind == "FFT" else opposite / count]

    described(function, op_type.lower(), meaning, __name__)
    return function


fft = _transform("FFT", 1, "The discrete Fourier transform of complex numbers along the last axis.")
fft2d = _transform("FFT", 2, "`fft` along the last two axes.")
fft3d = _transform("FFT", 3, "`fft` along the last three axes.")
ifft = _transform("IFFT", 1, "The inverse of `fft`.")
ifft2d = _transform("IFFT", 2, "The inverse of `fft2d`.")
ifft3d = _transform("IFFT", 3, "The inverse of `fft3d`.")


def _lengths(fft_length: TensorLike, rank: int) -> list[Size]:
    fixed = static_value(fft_length)
    is_vector = fixed is None and isinstance(fft_length, Tensor)
    known = list(map(_size, array.unstack(fft_length, rank) if is_vector else fft_length if fixed is None else fixed))
    if len(known) != rank or any(isinstance(each, int) and not 0 < each < 2**31 for each in known):
        raise ValueError(f"fft_length must list {rank} positive lengths, but got {fft_length!r}.")
    return known


def _real_transform(rank: int, meaning: str) -> RealTransform:
    op_type = _op_type("RFFT", rank)

    def function(input_tensor: TensorLike, fft_length: TensorLike = None, name: str | None = None) -> Tensor:
        x = convert_to_tensor(input_tensor, dtype_hint=None if hasattr(input_tensor, "dtype") else dtypes.float32)
        if x.dtype not in (dtypes.float32, dtypes.float64):
            raise ValueError(f"{op_type.lower()} takes float32 or float64, but got {x.dtype.name}.")
        lengths = _lengths(_last_sizes(x, rank) if fft_length is None else fft_length, rank)
        x = x if fft_length is None else _fitted(x, lengths)
        whole = dtypes.complex64 if x.dtype is dtypes.float32 else dtypes.complex128
        result = apply(op_type, x, lengths, Tcomplex=whole, name=name)
        return _ending_in(result, x, [*lengths[:-1], lengths[-1] // 2 + 1])

    @gradient(op_type)
    def rule(call: Call, upstream: Tensor) -> Gradients:
        x, lengths = call.inputs[0], _lengths(call.inputs[1], rank)
        waves = real(apply(_op_type("IFFT", rank), _fitted(upstream, lengths)))
        return [_fitted(waves * cast(math.prod(lengths), x.dtype), _last_sizes(x, rank))]

    described(function, op_type.lower(), meaning, __name__)
    return function


def _inverse_real_transform(rank: int, meaning: str) -> RealTransform:
    op_type = _op_type("IRFFT", rank)

    def function(input_tensor: TensorLike, fft_length: TensorLike = None, name: str | None = None) -> Tensor:
        z = convert_to_tensor(input_tensor, dtype_hint=None if hasattr(input_tensor, "dtype") else dtypes.complex64)
        *others, bins = _last_sizes(z, rank)
        lengths = _lengths([*others, 2 * (bins - 1)] if fft_length is None else fft_length, rank)
        z = z if fft_length is None else _fitted(z, [*lengths[:-1], lengths[-1] // 2 + 1])
        return _ending_in(apply(op_type, z, lengths, Treal=z.dtype.real_dtype, name=name), z, lengths)

    @gradient(op_type)
    def rule(call: Call, upstream: Tensor) -> Gradients:
        z, lengths = call.inputs[0], _lengths(call.inputs[1], rank)
        # Every bin stands for its mirror image too, except those that are their own.
        copies = where(array.range(lengths[-1] // 2 + 1) * 2 % lengths[-1] > 0, 2, 1)
        spectrum = apply(_op_type("RFFT", rank), upstream, lengths, Tcomplex=z.dtype)
        return [_fitted(spectrum * cast(copies / math.prod(lengths), z.dtype), _last_sizes(z, rank))]

    described(function, op_type.lower(), meaning, __name__)
    return function


def _ending_in(result: Tensor, source: Tensor, sizes: Sequence[Size]) -> Tensor:
    return with_shape(result, source.shape[: -len(sizes)].concatenate(map(known_integer, sizes)))


rfft = _real_transform(
    1, "`fft` of real numbers, cut or padded to `fft_length`: only the bins that do not mirror others."
)
rfft2d = _real_transform(2, "`rfft` along the last axis, and `fft` along the one before.")
rfft3d = _real_transform(3, "`rfft` along the last axis, and `fft` along the two before.")
irfft = _inverse_real_transform(1, "The inverse of `rfft`. An odd length must be given as `fft_length`.")
irfft2d = _inverse_real_transform(2, "The inverse of `rfft2d`.")
irfft3d = _inverse_real_transform(3, "The inverse of `rfft3d`.")


def _shifted(x: TensorLike, axes: int | Sequence[int] | None, direction: int, name: str | None) -> Tensor:
    x = convert_to_tensor(x)
    listed = list(range(len(x.shape))) if axes is None else np.ravel(axes).tolist()
    return array.roll(x, [direction * (dimension(x, axis) // 2) for axis in listed], listed, name)


def fftshift(x: TensorLike, axes: int | Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """Moves the zero frequency to the middle of `axes`, or of every axis."""
    return _shifted(x, axes, 1, name)


def ifftshift(x: TensorLike, axes: int | Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _shifted(x, axes, -1, name)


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
    signal, length, step = convert_to_tensor(signal), _size(frame_length), _size(frame_step)
    axis = axis_within(axis, len(signal.shape))
    size, stride = dimension(signal, axis), step if isinstance(step, Tensor) else max(step, 1)
    count = -(-size // stride) if pad_end else _at_least_zero((size - length) // stride + 1)
    places = _places(count, length, step)
    if pad_end:
        paddings = [[0, length if each == axis else 0] for each in range(len(signal.shape))]
        signal = array.pad(signal, paddings, constant_values=pad_value)
    return array.gather(signal, places, axis=axis, name=name)


def overlap_and_add(signal: TensorLike, frame_step: TensorLike, name: str | None = None) -> Tensor:
    """Lays the frames along the last two axes `frame_step` apart, and adds them where they overlap."""
    frames, step = convert_to_tensor(signal), _size(frame_step)
    count, length = _last_sizes(frames, 2)
    leading = move_axis(move_axis(frames, -1, 0), -1, 0)
    sums = unsorted_segment_sum(leading, _places(count, length, step), _at_least_zero((count - 1) * step + length))
    return array.identity(move_axis(sums, 0, -1), name)


def _raised_cosine(length: TensorLike, periodic: bool, dtype: DTypeLike, level: float, name: str | None) -> Tensor:
    length = _size(length)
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
    length, beta = _size(window_length), cast(beta, dtype)
    half = cast(length - 1, dtype) / 2
    inner = beta * sqrt(maximum(1 - apply("DivNoNan", cast(array.range(length), dtype) - half, half) ** 2, 0))
    return multiply(exp(inner - beta), bessel_i0e(inner) / bessel_i0e(beta), name)


Window = Callable[..., Tensor] | None


def _enclosing_power_of_two(frame_length: TensorLike) -> int:
    return 1 << (required_integer(frame_length, "Without fft_length, frame_length") - 1).bit_length()


def stft(
    signals: TensorLike,
    frame_length: TensorLike,
    frame_step: TensorLike,
    fft_length: TensorLike = None,
    window_fn: Window = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Tensor:
    """The `rfft` of each windowed `frame`. `fft_length` defaults to the power of two that holds a frame."""
    frames = frame(signals, frame_length, frame_step, pad_end)
    if window_fn is not None:
        frames = frames * window_fn(frame_length, dtype=frames.dtype)
    return rfft(frames, [_enclosing_power_of_two(frame_length) if fft_length is None else fft_length], name)


def inverse_stft(
    stfts: TensorLike,
    frame_length: TensorLike,
    frame_step: TensorLike,
    fft_length: TensorLike = None,
    window_fn: Window = hann_window,
    name: str | None = None,
) -> Tensor:
    """Undoes `stft`, given a `window_fn` from `inverse_stft_window_fn`."""
    frames = irfft(stfts, [_enclosing_power_of_two(frame_length) if fft_length is None else fft_length])
    frames = _fitted(frames, [_size(frame_length)])
    if window_fn is not None:
        frames = frames * window_fn(frame_length, dtype=frames.dtype)
    return overlap_and_add(frames, frame_step, name)


def inverse_stft_window_fn(
    frame_step: TensorLike, forward_window_fn: Callable[..., Tensor] = hann_window, name: str | None = None
) -> Callable[..., Tensor]:
    """The window with which `inverse_stft` restores a signal that `stft` took with `forward_window_fn`."""

    def window_fn(frame_length: TensorLike, dtype: DTypeLike) -> Tensor:
        window, step = forward_window_fn(frame_length, dtype=dtype), _size(frame_step)
        energy = reduce_sum(frame(window * window, step, step, pad_end=True), 0)
        return divide(window, array.gather(energy, array.range(_size(frame_length)) % step), name)

    return window_fn


def linear_to_mel_weight_matrix(
    num_mel_bins: int = 20,
    num_spectrogram_bins: TensorLike = 129,
    sample_rate: float = 8000,
    lower_edge_hertz: float = 125.0,
    upper_edge_hertz: float = 3800.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """The matrix that takes a spectrogram's bins to triangular bands, evenly spaced on the mel scale."""
    if num_mel_bins < 1 or not 0 <= lower_edge_hertz < upper_edge_hertz <= sample_rate / 2:
        raise ValueError(
            "Mel bands need at least one bin, and edges that rise within 0 and half the sample rate, but got "
            f"{num_mel_bins} bins from {lower_edge_hertz} to {upper_edge_hertz} Hz at {sample_rate} Hz."
        )
    edges = np.linspace(math.log1p(lower_edge_hertz / 700), math.log1p(upper_edge_hertz / 700), num_mel_bins + 2)
    hertz = array.linspace(np.float64(0), np.float64(sample_rate / 2), num_spectrogram_bins)
    distance = abs(apply("Log1p", hertz / 700)[:, None] - edges[1:-1]) / (edges[1] - edges[0])
    return maximum(cast(1 - distance, dtype), 0, name)
