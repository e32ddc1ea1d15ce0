"""Numbers that describe an image, or compare two."""

from math import inf, log

import numpy as np

from kerasnet_core import dtypes
from kerasnet_core.dispatch import apply, convert_to_tensor
from kerasnet_core.ops import array, math, nn
from kerasnet_core.ops.array.sizes import dimensions, with_rank
from kerasnet_core.ops.image.colour import convert_image_dtype
from kerasnet_core.ops.image.geometry import as_images
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = ["image_gradients", "non_max_suppression", "psnr", "sobel_edges", "ssim", "total_variation"]

_IMAGE_AXES = [-3, -2, -1]


def _comparable(a: TensorLike, b: TensorLike, max_val: TensorLike) -> list[Tensor]:
    x, y = convert_to_tensor(a), convert_to_tensor(b)
    if not x.shape[-3:].is_compatible_with(y.shape[-3:]):
        raise ValueError(f"Only images of one size can be compared, but got shapes {x.shape} and {y.shape}.")
    return [convert_image_dtype(each, dtypes.float32) for each in (x, y, array.cast(max_val, x.dtype))]


def psnr(a: TensorLike, b: TensorLike, max_val: TensorLike, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of images in decibels, where pixels span `max_val`."""
    x, y, peak = _comparable(a, b, max_val)
    noise = math.reduce_mean(math.squared_difference(x, y), _IMAGE_AXES)
    return math.multiply(math.log(peak * peak / noise), 10 / log(10), name=name)


def ssim(
    img1: TensorLike,
    img2: TensorLike,
    max_val: TensorLike,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
    return_index_map: bool = False,
) -> Tensor:
    """The structural similarity (Wang et al., 2004) of each pair of images, or of each window in them."""
    x, y, peak = _comparable(img1, img2, max_val)
    bell = np.exp(-0.5 * ((np.arange(filter_size) - (filter_size - 1) / 2) / filter_sigma) ** 2)
    window = np.outer(bell, bell)[:, :, None, None] / bell.sum() ** 2
    filters = array.tile(window.astype(np.float32), [1, 1, dimensions(x)[-1], 1])

    def blurred(images: Tensor) -> Tensor:
        *batch, height, width, channels = dimensions(images)
        flat = nn.depthwise_conv2d(array.reshape(images, [-1, height, width, channels]), filters, 1, "VALID")
        return array.reshape(flat, [*batch, *dimensions(flat)[1:]])

    mean_x, mean_y = blurred(x), blurred(y)
    product, squares = 2 * mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
    c1, c2 = (k1 * peak) ** 2, (k2 * peak) ** 2
    structure = (2 * blurred(x * y) - product + c2) / (blurred(x * x + y * y) - squares + c2)
    return math.reduce_mean((product + c1) / (squares + c1) * structure, -1 if return_index_map else _IMAGE_AXES)


def total_variation(images: TensorLike, name: str | None = None) -> Tensor:
    """For each image, the sum of the absolute differences between neighbouring pixels."""
    x = as_images(images)
    down, across = x[..., 1:, :, :] - x[..., :-1, :, :], x[..., 1:, :] - x[..., :-1, :]
    return math.add(math.reduce_sum(abs(down), _IMAGE_AXES), math.reduce_sum(abs(across), _IMAGE_AXES), name=name)


def image_gradients(image: TensorLike) -> tuple[Tensor, Tensor]:
    """For a batch, each pixel's difference to the one below and to the one on its right; zero at the edge."""
    x = with_rank(image, 4, "image_gradients")
    down, across = x[:, 1:] - x[:, :-1], x[:, :, 1:] - x[:, :, :-1]
    return array.pad(down, [[0, 0], [0, 1], [0, 0], [0, 0]]), array.pad(across, [[0, 0], [0, 0], [0, 1], [0, 0]])


def sobel_edges(image: TensorLike) -> Tensor:
    """For a batch, the vertical and horizontal Sobel responses, along a new last axis."""
    x = with_rank(image, 4, "sobel_edges")
    vertical = np.outer([-1, 0, 1], [1, 2, 1])
    pair = convert_to_tensor(np.stack([vertical, vertical.T], -1)[:, :, None], x.dtype)
    padded = array.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")
    edges = nn.depthwise_conv2d(padded, array.tile(pair, [1, 1, dimensions(x)[-1], 1]), 1, "VALID")
    return array.reshape(edges, [*dimensions(x), 2])


def non_max_suppression(
    boxes: TensorLike,
    scores: TensorLike,
    max_output_size: TensorLike,
    iou_threshold: TensorLike = 0.5,
    score_threshold: TensorLike = -inf,
    name: str | None = None,
) -> Tensor:
    """The indices of the best boxes, leaving out each that overlaps a better one by more than `iou_threshold`."""
    return apply("NonMaxSuppressionV3", boxes, scores, max_output_size, iou_threshold, score_threshold, name=name)
