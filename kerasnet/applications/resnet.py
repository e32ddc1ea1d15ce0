"""Another name for `resnet50`."""

from kerasnet.applications.resnet50 import ResNet50, decode_predictions, preprocess_input

__all__ = ["ResNet50", "decode_predictions", "preprocess_input"]
