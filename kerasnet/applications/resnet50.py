"""ResNet-50 (He, Zhang, Ren and Sun, 2015)."""

from typing import Any

from kerasnet import layers
from kerasnet.applications.frame import Network, normalized
from kerasnet.applications.imagenet_utils import decode_predictions
from kerasnet.applications.imagenet_utils import preprocess_for_caffe as preprocess_input
from kerasnet.applications.published import weight_files

__all__ = ["ResNet50", "decode_predictions", "preprocess_input"]

# Filters, blocks, and the stride of the first block.
_STAGES = {"conv2": (64, 3, 1), "conv3": (128, 4, 2), "conv4": (256, 6, 2), "conv5": (512, 3, 2)}


def _convolved(x: Any, name: str, filters: int, size: int, stride: int = 1) -> Any:
    x = layers.Conv2D(filters, size, stride, "same" if size == 3 else "valid", name=f"{name}_conv")(x)
    return normalized(x, f"{name}_bn", epsilon=1.001e-5)


def _bottleneck(x: Any, name: str, filters: int, stride: int, is_first: bool) -> Any:
    shortcut = _convolved(x, f"{name}_0", 4 * filters, 1, stride) if is_first else x
    x = layers.Activation("relu", name=f"{name}_1_relu")(_convolved(x, f"{name}_1", filters, 1, stride))
    x = layers.Activation("relu", name=f"{name}_2_relu")(_convolved(x, f"{name}_2", filters, 3))
    x = layers.Add(name=f"{name}_add")([shortcut, _convolved(x, f"{name}_3", 4 * filters, 1)])
    return layers.Activation("relu", name=f"{name}_out")(x)


def _body(x: Any) -> Any:
    x = _convolved(layers.ZeroPadding2D(3, name="conv1_pad")(x), "conv1", 64, 7, stride=2)
    x = layers.Activation("relu", name="conv1_relu")(x)
    x = layers.MaxPooling2D(3, 2, name="pool1_pool")(layers.ZeroPadding2D(1, name="pool1_pad")(x))
    for stage, (filters, blocks, stride) in _STAGES.items():
        for index in range(blocks):
            x = _bottleneck(x, f"{stage}_block{index + 1}", filters, 1 if index else stride, is_first=not index)
    return x


ResNet50 = Network("resnet50", _body, weight_files("resnet", "resnet50"), names_pooling=True).constructor(
    "ResNet50", "ResNet-50, for images of 224x224 pixels or at least 32x32."
)
