"""Sets that are published as MNIST was: four IDX files under the same four names."""

from collections.abc import Sequence

from kerasnet_datasets.arrays import TrainAndTest
from kerasnet_datasets.idx import load_idx
from kerasnet_datasets.published import Source

FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)


def mnist_style_source(name: str, address: str, hashes: Sequence[str], content_hashes: Sequence[str] = ()) -> Source:
    """Hashes come in the order of `FILES`. The names are shared, so each set is cached in a folder of its own."""
    return Source(
        name,
        address,
        dict(zip(FILES, hashes, strict=True)),
        cache_subdir=f"datasets/{name.replace('_', '-')}",
        content_hashes=dict(zip(FILES, content_hashes, strict=False)),
    )


def load_mnist_style(source: Source) -> TrainAndTest:
    x_train, y_train, x_test, y_test = (load_idx(source.fetch(file)) for file in FILES)
    return (x_train, y_train), (x_test, y_test)
