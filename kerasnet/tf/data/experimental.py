"""Older names for parts of `data`."""

from typing import NoReturn as _NoReturn

from kerasnet_core.data import AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Dataset

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "Counter",
    "cardinality",
    "choose_from_datasets",
    "sample_from_datasets",
]

Counter = Dataset.counter
cardinality = Dataset.cardinality
choose_from_datasets = Dataset.choose_from_datasets
sample_from_datasets = Dataset.sample_from_datasets


def __getattr__(name: str) -> _NoReturn:
    advice = " Read the file with pandas, and give its columns to from_tensor_slices." if "csv" in name.lower() else ""
    raise AttributeError(f"data.experimental.{name} is not supported.{advice}")
