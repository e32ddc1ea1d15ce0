"""The IDX format, in which MNIST and its relatives are published."""

import math
import os
import struct
from io import BufferedIOBase
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["load_idx"]

_ELEMENT_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: "i2", 0x0C: "i4", 0x0D: "f4", 0x0E: "f8"}
_CHUNK_BYTES = 1 << 20


def load_idx(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Reads an IDX file: plain, gzip or xz, whatever its name ends in.

    Returns a writable array of the file's shape and element type (uint8, int8, int16, int32, float32 or
    float64), in native byte order. A file that is short, too long or not IDX raises a ValueError that names it.
    """
    import gzip
    import lzma
    import zlib

    with open(os.path.expanduser(path), "rb") as file:
        start = file.peek(6)
        try:
            if start.startswith(b"\x1f\x8b"):
                return _read_array(gzip.GzipFile(fileobj=file))
            if start.startswith(b"\xfd7zXZ\0"):
                return _read_array(lzma.LZMAFile(file))
            return _read_array(file)
        except (ValueError, EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
            raise ValueError(f"Cannot read {os.fspath(path)} as an IDX file: {error}.") from None


def _read_array(stream: BufferedIOBase) -> NDArray[Any]:
    magic = _read_exactly(stream, 4, "the header")
    if magic[:2] != b"\0\0" or magic[2] not in _ELEMENT_TYPES:
        raise ValueError(f"it starts with {bytes(magic)!r}, not with two zero bytes and an element type")
    rank = magic[3]
    shape = struct.unpack(f">{rank}I", _read_exactly(stream, 4 * rank, f"a shape of rank {rank}"))
    dtype = np.dtype(_ELEMENT_TYPES[magic[2]])
    description = f"{dtype} data of shape {shape}"
    data = _read_exactly(stream, math.prod(shape) * dtype.itemsize, description)
    if stream.read(1):
        raise ValueError(f"it goes on after the {description} that its header declares")
    return np.frombuffer(data, dtype.newbyteorder(">")).astype(dtype, copy=False).reshape(shape)


def _read_exactly(stream: BufferedIOBase, size: int, purpose: str) -> bytearray:
    # The buffer grows with what is really there, so a header that lies cannot claim memory.
    data = bytearray()
    while len(data) < size:
        chunk = stream.read(min(size - len(data), _CHUNK_BYTES))
        if not chunk:
            raise ValueError(f"{purpose} takes {size:,} bytes, but the file ends after {len(data):,} of them")
        data += chunk
    return data
