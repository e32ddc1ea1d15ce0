"""Kuzushiji-MNIST: ten characters of cursive Japanese, one from each row of hiragana.

"KMNIST Dataset" (created by CODH), adapted from "Kuzushiji Dataset" (created by NIJL and others),
doi:10.20676/00000341, under CC BY-SA 4.0.
"""

from kerasnet_datasets.kmnist import get_label_names, load_data

__all__ = ["get_label_names", "load_data"]
