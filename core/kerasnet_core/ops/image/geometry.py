"""Ops that move the pixels of an image, or of a batch of them: cropping, padding, flipping and patches."""

import contextlib
from collections.abc import Callable
from typing import Any

from kerasnet_core import dtypes
from kerasnet_core.autodiff import Gradients, gradient
from kerasnet_core.dispatch import Call, apply, context, convert_to_tensor, using
from kerasnet_core.dtypes import DType
from kerasnet_core.ops import array
from kerasnet_core.ops.array.sizes import (
    Size,
    as_size,
    at_most,
    dimensions,
    ensuring,
    known_integer,
    with_rank,
    with_shape,
)
from kerasnet_core.tensor import Tensor, TensorLike, static_value

__all__ = [
    "central_crop",
    "crop_to_bounding_box",
    "extract_patches",
    "flip_left_right",
    "flip_up_down",
    "pad_to_bounding_box",
    "resize_with_crop_or_pad",
    "rot90",
    "transpose",
]


def as_images(value: TensorLike) -> Tensor:
    """One image or a batch. A tensor of unknown rank is taken for one image."""
    x = convert_to_tensor(value)
    if x.shape.rank not in (None, 3, 4):
        raise ValueError(f"Expected an image (height, width, channels) or a batch of them, but got shape {x.shape}.")
    return x if x.shape.rank else with_rank(x, 3, "An image")


def height_and_width(images: Tensor) -> list[Size]:
    return dimensions(images)[-3:-1]


def derived_sizes(formula: Callable[..., list[Tensor]], numbers: list[Any], dtype: DType) -> list[Size]:
    """The whole parts of `formula(*numbers)` in the float type `dtype`, worked out now if the numbers are known."""
    is_known = not any(isinstance(number, Tensor) for number in numbers)
    with using(executor=context.eager, tapes=()) if is_known else contextlib.nullcontext():
        floats = [
            apply("Cast", each, DstT=dtype) if isinstance(each, Tensor) else convert_to_tensor(each, dtype)
            for each in numbers
        ]
        return [as_size(apply("Cast", each, DstT=dtypes.int32), "A size") for each in formula(*floats)]


def _box(*numbers: TensorLike) -> list[Size]:
    names = "offset_height", "offset_width", "target_height", "target_width"
    return list(map(as_size, numbers, names))


def with_size(images: Tensor, size: list[Size], like: Tensor) -> Tensor:
    images.set_shape([*like.shape[:-3], *map(known_integer, size), like.shape[-1]])
    return images


def pad_to_bounding_box(
    image: TensorLike,
    offset_height: TensorLike,
    offset_width: TensorLike,
    target_height: TensorLike,
    target_width: TensorLike,
) -> Tensor:
    """Places the image at the offsets on a canvas of zeros of the target size."""
    x = as_images(image)
    height, width = height_and_width(x)
    top, left, rows, columns = _box(offset_height, offset_width, target_height, target_width)
    bottom, right = rows - top - height, columns - left - width
    message = "An image of", height, "by", width, "at", top, ",", left, "does not fit into", rows, "by", columns
    with ensuring([top >= 0, left >= 0, bottom >= 0, right >= 0], *message):
        margins = [[0, 0], [top, bottom], [left, right], [0, 0]]
        return with_size(array.pad(x, margins[-len(x.shape) :]), [rows, columns], x)


def crop_to_bounding_box(
    image: TensorLike,
    offset_height: TensorLike,
    offset_width: TensorLike,
    target_height: TensorLike,
    target_width: TensorLike,
) -> Tensor:
    """The part of the target size whose top left corner is at the offsets."""
    x = as_images(image)
    height, width = height_and_width(x)
    top, left, rows, columns = _box(offset_height, offset_width, target_height, target_width)
    box, rank = ("A box of", rows, "by", columns, "at", top, ",", left), len(x.shape)
    fits = [top >= 0, left >= 0, rows > 0, columns > 0, top + rows <= height, left + columns <= width]
    with ensuring(fits, *box, "does not fit into an image of", height, "by", width):
        part = apply("Slice", x, [0, top, left, 0][-rank:], [-1, rows, columns, -1][-rank:])
        return with_size(part, [rows, columns], x)


def resize_with_crop_or_pad(image: TensorLike, target_height: TensorLike, target_width: TensorLike) -> Tensor:
    """Keeps the centre: crops where the image is larger than the target, and pads with zeros where it is smaller."""
    x = as_images(image)
    own, target = height_and_width(x), _box(0, 0, target_height, target_width)[2:]
    kept = list(map(at_most, own, target))
    top, left, above, before = ((size - part) // 2 for size, part in zip(own + target, kept * 2, strict=True))
    return pad_to_bounding_box(crop_to_bounding_box(x, top, left, *kept), above, before, *target)


def central_crop(image: TensorLike, central_fraction: TensorLike) -> Tensor:
    """The middle `central_fraction` of the height and of the width."""
    x, known = as_images(image), static_value(central_fraction)
    if known is not None and not 0 < known <= 1:
        raise ValueError(f"central_fraction must lie in (0, 1], but got {known}.")
    height, width = height_and_width(x)

    def margin(size: Tensor, fraction: Tensor) -> list[Tensor]:
        return [(size - size * fraction) / 2]

    fraction = central_fraction if known is None else float(known)
    (top,), (left,) = (derived_sizes(margin, [size, fraction], dtypes.float64) for size in (height, width))
    return crop_to_bounding_box(x, top, left, height - 2 * top, width - 2 * left)


def flip_left_right(image: TensorLike) -> Tensor:
    """Reverses the width."""
    return array.reverse(as_images(image), [-2])


def flip_up_down(image: TensorLike) -> Tensor:
    """Reverses the height."""
    return array.reverse(as_images(image), [-3])


def transpose(image: TensorLike, name: str | None = None) -> Tensor:
    """Swaps the height and the width."""
    x = as_images(image)
    return array.transpose(x, [1, 0, 2] if x.shape.rank == 3 else [0, 2, 1, 3], name=name)


def rot90(image: TensorLike, k: TensorLike = 1, name: str | None = None) -> Tensor:
    """Turns the image by `k` quarter turns, anticlockwise."""
    x, turns = as_images(image), as_size(k, "k") % 4
    if isinstance(turns, int):
        flipped = array.reverse(x, [[], [-2], [-3, -2], [-3]][turns]) if turns else x
        return transpose(flipped, name) if turns % 2 else array.identity(flipped, name=name)
    # The axes to reverse and their new order can be computed, which needs no branches.
    rank = len(x.shape)
    axes = array.reshape(array.where([turns >= 2, (turns > 0) & (turns < 3)]), [-1]) + (rank - 3)
    order = [*range(rank - 3), rank - 3 + turns % 2, rank - 2 - turns % 2, rank - 1]
    height, width = x.shape[-3:-1]
    side = height if height == width else None
    return with_size(array.transpose(array.reverse(x, axes), order, name=name), [side, side], x)


def extract_patches(
    images: TensorLike, sizes: list[int], strides: list[int], rates: list[int], padding: str, name: str | None = None
) -> Tensor:
    """The window at each position, flattened into the channels. Each list has the form `[1, rows, columns, 1]`."""
    for what, numbers in (("sizes", sizes), ("strides", strides), ("rates", rates)):
        if len(numbers) != 4 or min(numbers) < 1:
            raise ValueError(f"{what} must be [1, rows, columns, 1] with positive numbers, but got {numbers}.")
    return apply("ExtractImagePatches", images, ksizes=sizes, strides=strides, rates=rates, padding=padding, name=name)


@gradient("ExtractImagePatches")
def _patches_gradient(call: Call, upstream: Tensor) -> Gradients:
    batch, height, width, channels = dimensions(with_rank(call.inputs[0], 4, "extract_patches"))
    # The patches of an image of pixel numbers say where each element came from. Padding gives -1, which is dropped.
    numbers = array.reshape(array.range(1, height * width + 1), [1, height, width, 1])
    origins = array.reshape(apply(call.type, numbers, **call.attrs), [-1]) - 1
    by_origin = array.transpose(array.reshape(upstream, [batch, array.size(origins), channels]), [1, 0, 2])
    by_pixel = apply("UnsortedSegmentSum", by_origin, origins, height * width)
    return [array.reshape(array.transpose(by_pixel, [1, 0, 2]), [batch, height, width, channels])]


def warp(batch: Tensor, transforms: Tensor, fill_value: Tensor, interpolation: str, fill_mode: str) -> Tensor:
    """Reads each pixel from where a projection sends it. `transforms` has eight numbers for each image, or for all."""
    how = {"interpolation": interpolation, "fill_mode": fill_mode}
    warped = apply(
        "ImageProjectiveTransformV3", batch, transforms, height_and_width(batch), fill_value, name=None, **how
    )
    return with_shape(warped, batch.shape)


@gradient("ImageProjectiveTransformV3")
def _warp_gradient(call: Call, upstream: Tensor) -> Gradients:
    """Warps back. As in TensorFlow, that is an estimate, which leaves out blending and changes of area."""
    images, transforms = call.inputs[:2]
    matrices = array.reshape(array.pad(transforms, [[0, 0], [0, 1]], constant_values=1), [-1, 3, 3])
    inverses = array.reshape(apply("MatrixInverse", matrices), [-1, 9])
    backward = apply(
        call.type, upstream, inverses[:, :8] / inverses[:, 8:], height_and_width(images), 0.0, **call.attrs
    )
    return [with_shape(backward, images.shape), None, None, None]
