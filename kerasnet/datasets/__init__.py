"""Public data sets as NumPy arrays, downloaded on first use."""

from kerasnet.datasets import fashion_mnist
from kerasnet_datasets.idx import load_idx

__all__ = ["fashion_mnist", "load_idx"]
