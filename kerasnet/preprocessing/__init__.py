"""Keras 2's tools for text, sequences and images."""

from kerasnet.preprocessing import image, sequence, text
from kerasnet.utils import image_dataset_from_directory, text_dataset_from_directory, timeseries_dataset_from_array

__all__ = [
    "image",
    "image_dataset_from_directory",
    "sequence",
    "text",
    "text_dataset_from_directory",
    "timeseries_dataset_from_array",
]
