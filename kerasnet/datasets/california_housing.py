"""House values in California's districts, from the 1990 United States census. By Kelley Pace and Ronald Barry."""

from kerasnet_datasets.california_housing import load_data

__all__ = ["load_data"]
