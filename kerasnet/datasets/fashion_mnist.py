"""Fashion-MNIST: greyscale pictures of clothing. Copyright 2017 Zalando SE, under the MIT licence."""

from kerasnet_datasets.fashion_mnist import load_sample

__all__ = ["load_sample"]
