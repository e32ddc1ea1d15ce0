"""MNIST: handwritten digits. By Yann LeCun, Corinna Cortes and Christopher Burges, under CC BY-SA 3.0."""

from kerasnet_datasets.mnist import get_label_names, load_data

__all__ = ["get_label_names", "load_data"]
