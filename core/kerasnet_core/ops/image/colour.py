"""Ops on the values of pixels. Floats span `[0, 1]`, and integers span 0 to the largest of their type."""

from collections.abc import Callable

import numpy as np

from kerasnet_core import dtypes
from kerasnet_core.dispatch import apply, convert_to_tensor
from kerasnet_core.dtypes import DTypeLike, as_dtype
from kerasnet_core.ops import array, linalg, math
from kerasnet_core.tensor import Tensor, TensorLike, static_value

__all__ = [
    "adjust_brightness",
    "adjust_contrast",
    "adjust_gamma",
    "adjust_hue",
    "adjust_saturation",
    "convert_image_dtype",
    "grayscale_to_rgb",
    "hsv_to_rgb",
    "per_image_standardization",
    "rgb_to_grayscale",
    "rgb_to_hsv",
    "rgb_to_yiq",
    "rgb_to_yuv",
    "yiq_to_rgb",
    "yuv_to_rgb",
]

_LUMA = [0.299, 0.587, 0.114]
_YUV = np.array([_LUMA, [-0.14714119, -0.28886916, 0.43601035], [0.61497538, -0.51496512, -0.10001026]]).T
_YIQ = np.array([_LUMA, [0.59590059, -0.27455667, -0.32134392], [0.21153661, -0.52273617, 0.31119955]]).T


def convert_image_dtype(image: TensorLike, dtype: DTypeLike, saturate: bool = False, name: str | None = None) -> Tensor:
    """Changes the type and rescales to its range. `saturate` clips what would overflow."""
    x, wanted = convert_to_tensor(image), as_dtype(dtype)
    if not all(each.is_floating or each.is_integer for each in (x.dtype, wanted)):
        raise TypeError(f"Images hold integers or floats, so {x.dtype.name} cannot be converted to {wanted.name}.")
    cast = array.saturate_cast if saturate and wanted.is_integer else array.cast
    if x.dtype is wanted or (x.dtype.is_floating and wanted.is_floating):
        return array.cast(x, wanted, name=name)
    if wanted.is_floating:
        return math.multiply(array.cast(x, wanted), 1 / x.dtype.max, name=name)
    if x.dtype.is_floating:
        return cast(x * (wanted.max + 0.5), wanted, name=name)
    if x.dtype.max > wanted.max:
        return cast(x // ((x.dtype.max + 1) // (wanted.max + 1)), wanted, name=name)
    return math.multiply(cast(x, wanted), (wanted.max + 1) // (x.dtype.max + 1), name=name)


def _in_floats(image: TensorLike, change: Callable[[Tensor], Tensor], name: str | None = None) -> Tensor:
    x = convert_to_tensor(image)
    floats = x if x.dtype is dtypes.float64 else convert_image_dtype(x, dtypes.float32)
    return convert_image_dtype(change(floats), x.dtype, saturate=True, name=name)


def _with_channels(images: TensorLike, count: int) -> Tensor:
    x = convert_to_tensor(images)
    if x.shape.rank == 0 or x.shape[-1] not in (None, count):
        raise ValueError(f"Expected images whose last axis has size {count}, but got shape {x.shape}.")
    return x


def adjust_brightness(image: TensorLike, delta: TensorLike) -> Tensor:
    """Adds `delta`, on the scale of `[0, 1]`."""
    return _in_floats(image, lambda x: x + array.cast(delta, x.dtype))


def adjust_contrast(images: TensorLike, contrast_factor: TensorLike) -> Tensor:
    """Multiplies each pixel's distance from the mean of its channel by `contrast_factor`."""

    def stretch(x: Tensor) -> Tensor:
        mean = math.reduce_mean(x, [-3, -2], keepdims=True)
        return (x - mean) * array.cast(contrast_factor, x.dtype) + mean

    return _in_floats(images, stretch)


def adjust_gamma(image: TensorLike, gamma: TensorLike = 1, gain: TensorLike = 1) -> Tensor:
    """`gain * image ** gamma`, on the scale of `[0, 1]`."""
    if (known := static_value(gamma)) is not None and np.any(known < 0):
        raise ValueError(f"gamma cannot be negative, but got {known}.")
    return _in_floats(image, lambda x: array.cast(gain, x.dtype) * x ** array.cast(gamma, x.dtype))


def _through_hsv(op_type: str, image: TensorLike, amount: TensorLike, name: str | None) -> Tensor:
    amount = array.cast(amount, dtypes.float32)
    return _in_floats(_with_channels(image, 3), lambda x: apply(op_type, array.cast(x, dtypes.float32), amount), name)


def adjust_hue(image: TensorLike, delta: TensorLike, name: str | None = None) -> Tensor:
    """Turns the hue of an RGB image by `delta`, from -1 to 1, of a full circle."""
    if (known := static_value(delta)) is not None and np.any(abs(known) > 1):
        raise ValueError(f"delta must lie in [-1, 1], but got {known}.")
    return _through_hsv("AdjustHue", image, delta, name)


def adjust_saturation(image: TensorLike, saturation_factor: TensorLike, name: str | None = None) -> Tensor:
    """Multiplies the saturation of an RGB image by `saturation_factor`."""
    return _through_hsv("AdjustSaturation", image, saturation_factor, name)


def per_image_standardization(image: TensorLike) -> Tensor:
    """Each image as float32 with mean 0 and variance 1. A uniform one becomes zeros."""
    x = array.cast(image, dtypes.float32)
    if x.shape.rank is not None and x.shape.rank < 3:
        raise ValueError(f"Expected images that end in (height, width, channels), but got shape {x.shape}.")
    centred = x - math.reduce_mean(x, [-3, -2, -1], keepdims=True)
    variance = math.reduce_mean(centred * centred, [-3, -2, -1], keepdims=True)
    count = array.cast(math.reduce_prod(array.shape(x)[-3:]), dtypes.float32)
    return centred * math.rsqrt(math.maximum(variance, 1 / count))


def _mixed(images: TensorLike, weights: TensorLike) -> Tensor:
    x = _with_channels(images, 3)
    if not x.dtype.is_floating:
        raise TypeError(f"This conversion needs floats, but got {x.dtype.name}. Use convert_image_dtype first.")
    return linalg.tensordot(x, convert_to_tensor(weights, x.dtype), [[-1], [0]])


def rgb_to_grayscale(images: TensorLike, name: str | None = None) -> Tensor:
    """The luma, as one channel."""
    return _in_floats(images, lambda x: _mixed(x, [[0.2989], [0.587], [0.114]]), name)


def grayscale_to_rgb(images: TensorLike, name: str | None = None) -> Tensor:
    """Three copies of the one channel."""
    return array.concat([_with_channels(images, 1)] * 3, -1, name=name)


def rgb_to_hsv(images: TensorLike, name: str | None = None) -> Tensor:
    """Hue, saturation and value, each in `[0, 1]`."""
    return apply("RGBToHSV", images, name=name)


def hsv_to_rgb(images: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`."""
    return apply("HSVToRGB", images, name=name)


def rgb_to_yuv(images: TensorLike) -> Tensor:
    """Luma and PAL's two colour differences."""
    return _mixed(images, _YUV)


def yuv_to_rgb(images: TensorLike) -> Tensor:
    """The inverse of `rgb_to_yuv`."""
    return _mixed(images, np.linalg.inv(_YUV))


def rgb_to_yiq(images: TensorLike) -> Tensor:
    """Luma and NTSC's two colour differences."""
    return _mixed(images, _YIQ)


def yiq_to_rgb(images: TensorLike) -> Tensor:
    """The inverse of `rgb_to_yiq`."""
    return _mixed(images, np.linalg.inv(_YIQ))
