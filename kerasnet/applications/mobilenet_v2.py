"""MobileNetV2 (Sandler, Howard, Zhu, Zhmoginov and Chen, 2018)."""

import functools
from typing import Any

from kerasnet import config, layers
from kerasnet.applications.frame import ImageShape, Network, channel_axis, extent_of, normalized, padded_for_halving
from kerasnet.applications.imagenet_utils import decode_predictions
from kerasnet.applications.imagenet_utils import preprocess_for_tf as preprocess_input
from kerasnet.applications.published import weight_files
from kerasnet.models import Model
from kerasnet.symbolic import KerasTensor
from kerasnet_core import errors
from kerasnet_core.files import PathLike

__all__ = ["MobileNetV2", "decode_predictions", "preprocess_input"]

# Filters, blocks, and the stride of the first block.
_STAGES = [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
_EXPANSION = 6
_PUBLISHED_ALPHAS = (0.35, 0.5, 0.75, 1.0, 1.3, 1.4)
_PUBLISHED_SIZES = (96, 128, 160, 192, 224)


def MobileNetV2(
    input_shape: ImageShape | None = None,
    alpha: float = 1.0,
    include_top: bool = True,
    weights: PathLike | None = "imagenet",
    input_tensor: KerasTensor | None = None,
    pooling: str | None = None,
    classes: int = 1000,
    classifier_activation: Any = "softmax",
    name: str | None = None,
) -> Model:
    """MobileNetV2, for images of at least 32x32 pixels. `alpha` scales the number of filters.

    The ImageNet weights are those for the input's size, if that is a square of 96, 128, 160, 192 or 224.
    The other arguments are as for `ResNet50`.
    """
    if weights == "imagenet":
        config.one_of(alpha, _PUBLISHED_ALPHAS, "With the ImageNet weights, alpha")
    elif alpha <= 0:
        raise ValueError(f"alpha must be positive, but got {alpha}.")
    given = (None, *input_shape) if input_shape is not None else getattr(input_tensor, "shape", None)
    height, width = extent_of(given) if given is not None and len(given) == 4 else (None, None)
    has_own_weights = height == width and height in _PUBLISHED_SIZES
    size = height if has_own_weights else _PUBLISHED_SIZES[-1]
    files = weight_files("mobilenet_v2", "mobilenet_v2", f"_{float(alpha)}_{size}", "_no_top")
    network = Network("mobilenetv2", functools.partial(_body, alpha), files, size, top=_top)
    images = network.input(include_top, weights, input_tensor, input_shape)
    if weights == "imagenet" and height is not None and not has_own_weights:
        errors.warn(f"MobileNetV2 has no weights for {height}x{width} pixels, so it gets those for {size}x{size}.")
    name = name or f"mobilenetv2_{alpha:.2f}_{size if weights == 'imagenet' else extent_of(images.shape)[0]}"
    return network.model(images, include_top, weights, pooling, classes, classifier_activation, name)


def _rounded(filters: float) -> int:
    """The nearest multiple of 8, or the next if that would lose over a tenth."""
    nearest = max(8, int(filters + 4) // 8 * 8)
    return nearest + 8 if nearest < 0.9 * filters else nearest


def _through(
    convolution: layers.Layer, x: Any, norm_name: str = "", relu_name: str = "", is_linear: bool = False
) -> Any:
    x = normalized(convolution(x), norm_name or f"{convolution.name}_BN", momentum=0.999)
    return x if is_linear else layers.ReLU(6.0, name=relu_name or f"{convolution.name}_relu")(x)


def _inverted_residual(inputs: Any, number: int, filters: int, stride: int) -> Any:
    name = f"block_{number}" if number else "expanded_conv"
    x, channels = inputs, inputs.shape[channel_axis()]
    if number:
        x = _through(layers.Conv2D(_EXPANSION * channels, 1, 1, "same", use_bias=False, name=f"{name}_expand"), x)
    x, padding = (x, "same") if stride == 1 else (padded_for_halving(x, 3, f"{name}_pad"), "valid")
    x = _through(layers.DepthwiseConv2D(3, stride, padding, use_bias=False, name=f"{name}_depthwise"), x)
    x = _through(layers.Conv2D(filters, 1, 1, "same", use_bias=False, name=f"{name}_project"), x, is_linear=True)
    return layers.Add(name=f"{name}_add")([inputs, x]) if (filters, stride) == (channels, 1) else x


def _body(alpha: float, x: Any) -> Any:
    x = _through(layers.Conv2D(_rounded(32 * alpha), 3, 2, "same", use_bias=False, name="Conv1"), x, "bn_Conv1")
    blocks = [(filters, 1 if index else stride) for filters, count, stride in _STAGES for index in range(count)]
    for number, (filters, stride) in enumerate(blocks):
        x = _inverted_residual(x, number, _rounded(int(filters * alpha)), stride)
    last = layers.Conv2D(_rounded(1280 * max(alpha, 1)), 1, use_bias=False, name="Conv_1")
    return _through(last, x, "Conv_1_bn", "out_relu")


def _top(x: Any) -> Any:
    return layers.GlobalAveragePooling2D()(x)
