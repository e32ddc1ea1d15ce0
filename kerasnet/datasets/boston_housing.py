"""House values around Boston in the 1970s. By David Harrison and Daniel Rubinfeld, by way of StatLib."""

from kerasnet_datasets.boston_housing import load_data

__all__ = ["load_data"]
