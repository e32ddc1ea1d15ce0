"""Fashion-MNIST: greyscale pictures of clothing in ten classes.

By Han Xiao, Kashif Rasul and Roland Vollgraf. Copyright 2017 Zalando SE, under the MIT licence.
"""

from kerasnet_datasets.fashion_mnist import get_label_names, load_data, load_sample

__all__ = ["get_label_names", "load_data", "load_sample"]
