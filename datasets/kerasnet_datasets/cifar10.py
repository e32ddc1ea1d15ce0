"""CIFAR-10: small colour photographs in ten classes. By Alex Krizhevsky, Vinod Nair and Geoffrey Hinton."""

from kerasnet_datasets.arrays import TrainAndTest, check_choice
from kerasnet_datasets.cifar import DATA_FORMATS, load_batches
from kerasnet_datasets.published import KERAS_ADDRESS, Source

__all__ = ["get_label_names", "load_data"]

SOURCE = Source(
    "cifar10",
    KERAS_ADDRESS,
    {"cifar-10-python.tar.gz": "6d958be074577803d12ecdefd02955f39262c83c16fe9348329d7fe0b5c001ce"},
)


def load_data(data_format: str = "channels_last") -> TrainAndTest:
    """As `kerasnet.datasets.cifar10.load_data`, with `data_format` `"channels_last"` or `"channels_first"`."""
    check_choice("data_format", data_format, DATA_FORMATS)
    folder = SOURCE.fetch("cifar-10-python.tar.gz", "cifar-10-batches-py-target", extract=True) / "cifar-10-batches-py"
    return (
        load_batches([folder / f"data_batch_{number}" for number in range(1, 6)], "labels", "uint8", data_format),
        load_batches([folder / "test_batch"], "labels", "uint8", data_format),
    )


def get_label_names() -> tuple[str, ...]:
    """The name of each class, by label."""
    return ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
