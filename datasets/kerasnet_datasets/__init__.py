"""Downloads, their cache and the loaders of public data sets. Nothing here needs TensorFlow."""

from kerasnet_datasets.cache import cache_folder as cache_folder
from kerasnet_datasets.download import get_file
from kerasnet_datasets.errors import DownloadError
from kerasnet_datasets.idx import load_idx
from kerasnet_datasets.published import fetch_published as fetch_published

__all__ = ["DownloadError", "get_file", "load_idx"]
