"""Small files of the real formats, and ways to look at folders."""

import hashlib
import io
import struct
import tarfile
import zipfile
from pathlib import Path

import numpy as np

IDX_CODES = {"uint8": 0x08, "int8": 0x09, "int16": 0x0B, "int32": 0x0C, "float32": 0x0D, "float64": 0x0E}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def noise(size, seed=0):
    return np.random.default_rng(seed).bytes(size)


def zip_of(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name) if isinstance(name, str) else name, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tar_of(members, compression=""):
    """`members` maps a name to its bytes, or to a dict of TarInfo's attributes. Pairs allow a name twice."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            entry = tarfile.TarInfo(name)
            if isinstance(content, dict):
                for attribute, value in content.items():
                    setattr(entry, attribute, value)
                content = b""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def idx_of(array):
    header = struct.pack(f">HBB{array.ndim}I", 0, IDX_CODES[array.dtype.name], array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def npz_of(**arrays):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def contents(folder):
    """Every file below `folder` but the cache's own records."""
    files = [path for path in Path(folder).rglob("*") if path.is_file() and ".kerasnet" not in path.parts]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def snapshot(folder):
    """Changes with any write below `folder`."""
    statuses = {path: path.stat() for path in [Path(folder), *Path(folder).rglob("*")]}
    return {path: (status.st_ino, status.st_size, status.st_mtime_ns) for path, status in statuses.items()}
