"""Images: resizing, cutting, warping and colour.

`images` have shape `(height, width, channels)` with or without a batch axis in front. If `data_format` is
"channels_first", the channels come before the height.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence

import numpy as np

from kerasnet import config
from kerasnet.ops.core import cast, saturate_cast
from kerasnet.ops.nn import depthwise_conv
from kerasnet.ops.numpy import moveaxis, pad, tile
from kerasnet.ops.promotion import as_tensor, floating, precise, promote
from kerasnet.symbolic import operation
from kerasnet_core.autodiff import Gradients, gradient
from kerasnet_core.dispatch import Call, apply
from kerasnet_core.ops import array, image, math
from kerasnet_core.ops.array.sizes import Size, dimension, dimensions, with_shape
from kerasnet_core.ops.extents import at_least, at_most
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = [
    "affine_transform",
    "crop_images",
    "extract_patches",
    "gaussian_blur",
    "hsv_to_rgb",
    "map_coordinates",
    "pad_images",
    "resize",
    "rgb_to_grayscale",
    "rgb_to_hsv",
    "sobel_edges",
    "ssim",
]

_LUMA = [0.2989, 0.587, 0.114]


def _as_batch(images: TensorLike, data_format: str | None) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    """`images` as a batch with its channels last, and the function that puts a result back in their layout."""
    x = as_tensor(images)
    if x.ndim not in (3, 4):
        raise ValueError(f"Expected an image of rank 3 or a batch of rank 4, but got shape {x.shape}.")
    channels = 1 if config.standardize_data_format(data_format) == "channels_first" else 3

    def restored(batch: Tensor) -> Tensor:
        batch = moveaxis(batch, 3, channels)
        return array.squeeze(batch, [0]) if x.ndim == 3 else batch

    return moveaxis(array.expand_dims(x, 0) if x.ndim == 3 else x, channels, 3), restored


def _pair(given: int | Sequence[int], argument: str) -> list[int]:
    if isinstance(given, int | np.integer):
        return [int(given)] * 2
    if len(given) != 2:
        raise ValueError(f"{argument} must be an integer or a pair of them, but got {given}.")
    return list(given)


@operation
def resize(
    images: TensorLike,
    size: Sequence[int],
    interpolation: str = "bilinear",
    antialias: bool = False,
    crop_to_aspect_ratio: bool = False,
    pad_to_aspect_ratio: bool = False,
    fill_mode: str = "constant",
    fill_value: float = 0.0,
    data_format: str | None = None,
) -> Tensor:
    """Resamples to `size`, a height and a width, and keeps the type.

    `interpolation` is "bilinear", "nearest", "bicubic", "lanczos3", "lanczos5" or "area"; `antialias` blurs before
    shrinking. To avoid distortion, the images can first be cropped, or padded with `fill_value`, around their center.
    """
    config.one_of(interpolation, ("bilinear", "nearest", "bicubic", "lanczos3", "lanczos5", "area"), "interpolation")
    config.one_of(fill_mode, ("constant",), "fill_mode")
    if crop_to_aspect_ratio and pad_to_aspect_ratio:
        raise ValueError("Only one of crop_to_aspect_ratio and pad_to_aspect_ratio can be true.")
    if len(size) != 2 or any(isinstance(each, int) and each < 1 for each in size):
        raise ValueError(f"size must be a positive height and width, but got {size}.")
    x, restored = _as_batch(images, data_format)
    if crop_to_aspect_ratio or pad_to_aspect_ratio:
        _, height, width, _ = dimensions(x)
        # For each axis: its size, and the size that would go with the other axis's.
        extents = (height, width * size[0] // size[1]), (width, height * size[1] // size[0])
        if crop_to_aspect_ratio:
            x = x[(slice(None), *(_middle(length, at_most(at_least(fit, 1), length)) for length, fit in extents))]
        else:
            rows, columns = ([at_least(fit - length, 0) // 2] * 2 for length, fit in extents)
            x = pad(x, [[0, 0], rows, columns, [0, 0]], constant_values=fill_value)
    resized = image.resize(x, list(size), interpolation, antialias=antialias)
    if x.dtype.is_integer and resized.dtype.is_floating:
        return restored(saturate_cast(math.round(resized), x.dtype))
    return restored(array.cast(resized, x.dtype))


def _middle(length: Size, kept: Size) -> slice:
    start = (length - kept) // 2
    return slice(start, start + kept)


def _margins(length: Size, before: Size, after: Size, target: Size, sign: int, names: str) -> list[Size]:
    """The amounts by which an axis grows (`sign` 1) or shrinks (-1) at both ends, from two of the three given."""
    if sum(each is None for each in (before, after, target)) != 1:
        raise ValueError(f"Give exactly two of {names}, but got {before}, {after} and {target}.")
    if target is not None:
        total = sign * (target - length)
        before, after = (total - after, after) if before is None else (before, total - before)
    if any(isinstance(each, int) and each < 0 for each in (before, after, target, length + sign * (before + after))):
        raise ValueError(f"{names} do not fit a size of {length}: they come to {before} before and {after} after.")
    return [before, after]


@operation
def pad_images(
    images: TensorLike,
    top_padding: int | None = None,
    left_padding: int | None = None,
    bottom_padding: int | None = None,
    right_padding: int | None = None,
    target_height: int | None = None,
    target_width: int | None = None,
    data_format: str | None = None,
) -> Tensor:
    """Adds zeros around the images. For each axis, give two of its two amounts and its target size."""
    x, restored = _as_batch(images, data_format)
    _, height, width, _ = dimensions(x)
    rows = _margins(height, top_padding, bottom_padding, target_height, 1, "top_padding, bottom_padding, target_height")
    columns = _margins(width, left_padding, right_padding, target_width, 1, "left_padding, right_padding, target_width")
    return restored(_sized(array.pad(x, [[0, 0], rows, columns, [0, 0]]), target_height, target_width))


@operation
def crop_images(
    images: TensorLike,
    top_cropping: int | None = None,
    left_cropping: int | None = None,
    bottom_cropping: int | None = None,
    right_cropping: int | None = None,
    target_height: int | None = None,
    target_width: int | None = None,
    data_format: str | None = None,
) -> Tensor:
    """Cuts off the edges of the images. For each axis, give two of its two amounts and its target size."""
    x, restored = _as_batch(images, data_format)
    _, height, width, _ = dimensions(x)
    top, bottom = _margins(
        height, top_cropping, bottom_cropping, target_height, -1, "top_cropping, bottom_cropping, target_height"
    )
    left, right = _margins(
        width, left_cropping, right_cropping, target_width, -1, "left_cropping, right_cropping, target_width"
    )
    return restored(_sized(x[:, top : height - bottom, left : width - right], target_height, target_width))


def _sized(batch: Tensor, height: Size, width: Size) -> Tensor:
    return with_shape(batch, [None, *(each if isinstance(each, int) else None for each in (height, width)), None])


@operation
def extract_patches(
    images: TensorLike,
    size: int | Sequence[int],
    strides: int | Sequence[int] | None = None,
    dilation_rate: int | Sequence[int] = 1,
    padding: str = "valid",
    data_format: str | None = None,
) -> Tensor:
    """A grid with a window of `size` at each position, flattened into the channels. `strides` default to `size`."""
    x, restored = _as_batch(images, data_format)
    given = {"size": size, "strides": size if strides is None else strides, "dilation_rate": dilation_rate}
    sizes, steps, rates = ([1, *_pair(value, argument), 1] for argument, value in given.items())
    padding = config.one_of(padding.lower(), ("valid", "same"), "padding").upper()
    return restored(image.extract_patches(x, sizes, steps, rates, padding))


@operation
def affine_transform(
    images: TensorLike,
    transform: TensorLike,
    interpolation: str = "bilinear",
    fill_mode: str = "constant",
    fill_value: float = 0,
    data_format: str | None = None,
) -> Tensor:
    """Warps by one `transform`, `[a, b, c, d, e, f, g, h]`, or by one for each image.

    The pixel at `(x, y)` is read from `(a * x + b * y + c, d * x + e * y + f) / (g * x + h * y + 1)`, by "bilinear" or
    "nearest" `interpolation`. Outside, `fill_mode` is "constant" (`fill_value`), "nearest", "wrap" or "reflect".
    """
    config.one_of(interpolation, ("bilinear", "nearest"), "interpolation")
    config.one_of(fill_mode, ("constant", "nearest", "wrap", "reflect"), "fill_mode")
    x, restored = _as_batch(images, data_format)
    transforms = cast(transform, "float32")
    if transforms.ndim not in (1, 2) or transforms.shape[-1] not in (8, None):
        raise ValueError(f"transform must have shape (8,) or (batch, 8), but got {transforms.shape}.")
    warped = apply(
        "ImageProjectiveTransformV3",
        x,
        array.reshape(transforms, [-1, 8]),
        dimensions(x)[1:3],
        cast(fill_value, "float32"),
        interpolation=interpolation.upper(),
        fill_mode=fill_mode.upper(),
    )
    return restored(with_shape(warped, x.shape))


@gradient("ImageProjectiveTransformV3")
def _warp_gradient(call: Call, upstream: Tensor) -> Gradients:
    """Warps back. As in TensorFlow, that is an estimate, which leaves out blending and changes of area."""
    images, transforms = call.inputs[:2]
    matrices = array.reshape(array.pad(transforms, [[0, 0], [0, 1]], constant_values=1), [-1, 3, 3])
    inverses = array.reshape(apply("MatrixInverse", matrices), [-1, 9])
    backward = apply(call.type, upstream, inverses[:, :8] / inverses[:, 8:], dimensions(images)[1:3], 0.0, **call.attrs)
    return [with_shape(backward, images.shape), None, None, None]


def _mirrored(index: Tensor, length: Size) -> Tensor:
    period = at_least(2 * length - 2, 1)
    return math.minimum(index % period, -index % period)


def _reflected(index: Tensor, length: Size) -> Tensor:
    return math.minimum(index % (2 * length), (-1 - index) % (2 * length))


def _clamped(index: Tensor, length: Size) -> Tensor:
    return math.minimum(math.maximum(index, 0), length - 1)


_FOLDS = {"constant": _clamped, "nearest": _clamped, "wrap": operator.mod, "mirror": _mirrored, "reflect": _reflected}


@operation
def map_coordinates(
    inputs: TensorLike, coordinates: TensorLike, order: int, fill_mode: str = "constant", fill_value: float = 0
) -> Tensor:
    """Reads `inputs` at fractional `coordinates`, whose first axis has one entry for each axis of `inputs`.

    `order` is 0 (nearest) or 1 (linear). Outside, `fill_mode` is "constant" (`fill_value`), "nearest", "wrap",
    "mirror" (on the edge element) or "reflect" (beyond it).
    """
    config.one_of(order, (0, 1), "order")
    fold = _FOLDS[config.one_of(fill_mode, tuple(_FOLDS), "fill_mode")]
    x = as_tensor(inputs)
    values, places = as_tensor(x, precise), as_tensor(coordinates, precise)
    if len(places.shape) < 2 or places.shape[0] != x.ndim:
        raise ValueError(f"Inputs of rank {x.ndim} need coordinates of shape ({x.ndim}, ...), but got {places.shape}.")
    lengths, terms = dimensions(x), []
    for corner in itertools.product(*(_neighbours(each, order) for each in array.unstack(places))):
        indices, weights = zip(*corner, strict=True)
        inside = array.stack(list(map(fold, indices, lengths)), -1)
        found = array.gather_nd(values, inside)
        if fill_mode == "constant":
            found = array.where(math.reduce_all(math.equal(inside, array.stack(indices, -1)), -1), found, fill_value)
        terms.append(found * cast(functools.reduce(operator.mul, weights), found.dtype))
    blended = math.add_n(terms)
    return array.cast(math.round(blended) if x.dtype.is_integer else blended, x.dtype)


def _neighbours(places: Tensor, order: int) -> list[tuple[Tensor, TensorLike]]:
    """The indices that `places` along one axis are read from, each with its weight."""
    if order == 0:
        return [(array.cast(math.round(places), "int32"), 1.0)]
    lower = math.floor(places)
    index = array.cast(lower, "int32")
    return [(index, 1 - (places - lower)), (index + 1, places - lower)]


@operation
def gaussian_blur(
    images: TensorLike,
    kernel_size: Sequence[int] = (3, 3),
    sigma: TensorLike = (1.0, 1.0),
    data_format: str | None = None,
) -> Tensor:
    """Blurs with a Gaussian of `kernel_size` and width `sigma`, both for height and width. Outside are zeros."""
    x, restored = _as_batch(as_tensor(images, floating), data_format)
    widths, profiles = array.broadcast_to(cast(sigma, x.dtype), [2]), []
    for axis, size in enumerate(_pair(kernel_size, "kernel_size")):
        profile = math.exp(-0.5 * math.square(cast(np.arange(size) - (size - 1) / 2, x.dtype) / widths[axis]))
        profiles.append(profile / math.reduce_sum(profile))
    kernel = tile((profiles[0][:, None] * profiles[1])[..., None, None], [dimension(x, -1), 1])
    return restored(depthwise_conv(x, kernel, padding="same", data_format="channels_last"))


@operation
def sobel_edges(images: TensorLike, data_format: str | None = None) -> Tensor:
    """The vertical and the horizontal Sobel response of each channel, along a new last axis."""
    x, restored = _as_batch(as_tensor(images, floating), data_format)
    return restored(image.sobel_edges(x))


@operation
def ssim(
    image1: TensorLike,
    image2: TensorLike,
    max_val: float = 1.0,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
    data_format: str | None = None,
) -> Tensor:
    """The structural similarity (Wang et al., 2004) of each pair of images, whose pixels span `max_val`."""
    images = promote(image1, image2, kind=floating)
    first, second = (_as_batch(each, data_format)[0] for each in images)
    similarity = array.cast(image.ssim(first, second, max_val, filter_size, filter_sigma, k1, k2), first.dtype)
    return array.squeeze(similarity, [0]) if images[0].ndim == 3 else similarity


def _check_three_channels(batch: Tensor) -> None:
    if batch.shape[-1] not in (3, None):
        raise ValueError(f"Expected images with 3 channels, but got {batch.shape[-1]}.")


@operation
def rgb_to_grayscale(images: TensorLike, data_format: str | None = None) -> Tensor:
    """The luma, as one channel. Images that have only one are left as they are."""
    x, restored = _as_batch(images, data_format)
    if x.shape[-1] == 1:
        return restored(x)
    _check_three_channels(x)
    return restored(array.cast(math.reduce_sum(as_tensor(x, floating) * _LUMA, -1, keepdims=True), x.dtype))


def _in_other_colours(convert: Callable[[Tensor], Tensor], images: TensorLike, data_format: str | None) -> Tensor:
    x, restored = _as_batch(images, data_format)
    _check_three_channels(x)
    if not x.dtype.is_floating:
        raise ValueError(f"Expected floating-point images with values in [0, 1], but got {x.dtype.name}.")
    return restored(convert(x))


@operation
def rgb_to_hsv(images: TensorLike, data_format: str | None = None) -> Tensor:
    """Hue, saturation and value from red, green and blue, all in `[0, 1]`. It has no gradient."""
    return _in_other_colours(image.rgb_to_hsv, images, data_format)


@operation
def hsv_to_rgb(images: TensorLike, data_format: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`."""
    return _in_other_colours(image.hsv_to_rgb, images, data_format)
