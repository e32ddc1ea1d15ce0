"""EfficientNet (Tan and Le, 2019)."""

import functools
from typing import Any

from kerasnet import config, layers
from kerasnet.applications.frame import Network, average, channel_axis, normalized, padded_for_halving
from kerasnet.applications.imagenet_utils import DEVIATION_RGB, decode_predictions

__all__ = ["EfficientNetB0", "decode_predictions", "preprocess_input"]

# Filters, blocks, kernel size, and the stride of the first block.
_STAGES = [(16, 1, 3, 1), (24, 2, 3, 2), (40, 2, 5, 2), (80, 3, 3, 2), (112, 3, 5, 1), (192, 4, 5, 2), (320, 1, 3, 1)]
_EXPANSION = 6
_SQUEEZE = 4
_DROPOUT = 0.2  # Before the classifier. The chance of skipping a block also rises towards this.


def preprocess_input(x: Any, data_format: str | None = None) -> Any:
    """Returns `x`, in either `data_format`: this network takes pixels from 0 to 255, and scales them itself."""
    config.standardize_data_format(data_format)
    return x


def _initializer(scale: float = 2.0, distribution: str = "truncated_normal") -> dict[str, Any]:
    """A description, so that each layer makes an initializer of its own and draws other numbers."""
    return {
        "class_name": "VarianceScaling",
        "config": {"scale": scale, "mode": "fan_out", "distribution": distribution},
    }


def _convolution(name: str, filters: int, size: int = 1, **options: Any) -> layers.Layer:
    options.setdefault("padding", "same")
    use_bias = "activation" in options  # Batch normalization follows the others.
    return layers.Conv2D(filters, size, use_bias=use_bias, kernel_initializer=_initializer(), name=name, **options)


def _activated(x: Any, name: str) -> Any:
    return layers.Activation("silu", name=f"{name}_activation")(normalized(x, f"{name}_bn"))


def _excited(x: Any, name: str, squeezed: int) -> Any:
    """Scales each channel by a gate that is computed from the means of all."""
    channels = x.shape[channel_axis()]
    gate = layers.GlobalAveragePooling2D(name=f"{name}_squeeze")(x)
    gate = layers.Reshape((1, 1, channels) if channel_axis() == 3 else (channels, 1, 1), name=f"{name}_reshape")(gate)
    gate = _convolution(f"{name}_reduce", squeezed, activation="silu")(gate)
    gate = _convolution(f"{name}_expand", channels, activation="sigmoid")(gate)
    return layers.Multiply(name=f"{name}_excite")([x, gate])


def _block(inputs: Any, name: str, filters: int, size: int, stride: int, depth: float) -> Any:
    """`depth` is the share of all blocks that come before this one."""
    x, channels = inputs, inputs.shape[channel_axis()]
    if depth:
        x = _activated(_convolution(f"{name}_expand_conv", _EXPANSION * channels)(x), f"{name}_expand")
    x, padding = (x, "same") if stride == 1 else (padded_for_halving(x, size, f"{name}_dwconv_pad"), "valid")
    x = layers.DepthwiseConv2D(
        size, stride, padding, use_bias=False, depthwise_initializer=_initializer(), name=f"{name}_dwconv"
    )(x)
    x = _excited(_activated(x, name), f"{name}_se", channels // _SQUEEZE)
    x = normalized(_convolution(f"{name}_project_conv", filters)(x), f"{name}_project_bn")
    if (filters, stride) != (channels, 1):
        return x
    x = layers.Dropout(_DROPOUT * depth, noise_shape=(None, 1, 1, 1), name=f"{name}_drop")(x)
    return layers.Add(name=f"{name}_add")([x, inputs])


def _body(x: Any, is_pretrained: bool = False) -> Any:
    x = layers.Normalization(channel_axis())(layers.Rescaling(1 / 255)(x))
    if is_pretrained:  # The published file has deviations where variances belong, so this is the other square root.
        factors = DEVIATION_RGB**-0.5
        x = layers.Rescaling((factors if channel_axis() == 3 else factors[:, None, None]).tolist())(x)
    x = _convolution("stem_conv", 32, 3, strides=2, padding="valid")(padded_for_halving(x, 3, "stem_conv_pad"))
    x = _activated(x, "stem")
    blocks = [
        (f"block{stage}{letter}", filters, size, stride if letter == "a" else 1)
        for stage, (filters, count, size, stride) in enumerate(_STAGES, 1)
        for letter in "abcd"[:count]
    ]
    for index, block in enumerate(blocks):
        x = _block(x, *block, depth=index / len(blocks))
    return _activated(_convolution("top_conv", 1280)(x), "top")


def _top(x: Any) -> Any:
    return layers.Dropout(_DROPOUT, name="top_dropout")(average(x))


EfficientNetB0 = Network(
    "efficientnetb0",
    _body,
    ("keras-applications/efficientnetb0.h5", "keras-applications/efficientnetb0_notop.h5"),
    top=_top,
    names_pooling=True,
    classifier_initializer=_initializer(1 / 3, "uniform"),
    imagenet_body=functools.partial(_body, is_pretrained=True),
).constructor("EfficientNetB0", "EfficientNet B0, for images of 224x224 pixels or at least 32x32, from 0 to 255.")
