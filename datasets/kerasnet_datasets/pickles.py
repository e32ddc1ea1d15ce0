"""Reading pickled data without running its code."""

import pickle
from pathlib import Path
from typing import IO, Any

import numpy as np

from kerasnet_datasets.arrays import Array


def _empty_array(*_: object) -> Array:
    return np.empty(0)


def _dtype(description: Any, align: int = False, copy: int = False) -> np.dtype[Any]:
    # Python 2 wrote these flags as integers, which NumPy warns about.
    dtype: np.dtype[Any] = np.dtype(description, bool(align), bool(copy))
    return dtype


# A pickle makes an empty array and then sets its state. It never needs the real constructor, with which it
# could lay an array of objects over bytes of its choosing.
_ALLOWED = {
    ("numpy", "ndarray"): _empty_array,
    ("numpy", "dtype"): _dtype,
    ("numpy.core.multiarray", "_reconstruct"): _empty_array,
    ("numpy._core.multiarray", "_reconstruct"): _empty_array,
}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED:
            raise pickle.UnpicklingError(f"it names {module}.{name}, and only arrays and plain values are allowed")
        return _ALLOWED[module, name]


def load_pickle(path: Path) -> Any:
    """The content of a pickle file, with Python 2's strings as bytes."""
    with path.open("rb") as file:
        return _unpickle(file, path)


def load_npz(path: Path) -> dict[str, Array]:
    """The arrays of an `.npz` file by name, arrays of objects included."""
    import zipfile

    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                arrays[name.removesuffix(".npy")] = _read_array(member, path)
    return arrays


def _read_array(member: IO[bytes], path: Path) -> Array:
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(member) == (1, 0) else npy.read_array_header_2_0
    _, _, dtype = read_header(member)
    if dtype.hasobject:
        return np.asarray(_unpickle(member, path))
    member.seek(0)
    return npy.read_array(member)


def _unpickle(stream: IO[bytes], path: Path) -> Any:
    try:
        return _ArrayUnpickler(stream, encoding="bytes").load()
    except (pickle.UnpicklingError, EOFError) as error:
        raise ValueError(f"Cannot read the pickled data in {path}: {error}.") from None
