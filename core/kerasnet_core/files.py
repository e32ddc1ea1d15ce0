"""Writing a file so that a crash at any moment leaves either the old one or the new one, whole."""

import contextlib
import errno
import glob
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a temporary path to write, which takes the place of `path` if the block ends well.

    As with a plain write, a symbolic link is followed and an existing file keeps its permissions. The path lies
    in a hidden folder of its own beside the target, where the block may keep scratch files.
    """
    target = Path(os.path.realpath(path))
    _check_writable(target, path)
    with scratch_folder(target) as folder:
        temporary = folder / target.name
        yield temporary
        sync(temporary)
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, temporary)
        os.replace(temporary, target)
        sync(target.parent)


def _check_writable(target: Path, given: PathLike) -> None:
    if not target.parent.is_dir():
        raise FileNotFoundError(
            f"{os.fspath(given)!r} cannot be written, because there is no folder {str(target.parent)!r}. "
            "Make it first, as with os.makedirs."
        )
    if target.exists() and not target.is_file():
        kind = IsADirectoryError if target.is_dir() else OSError
        raise kind(f"{os.fspath(given)!r} exists and is not a regular file. Choose another name.")
    # A rename would replace a write-protected file without complaint.
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(given))


@contextlib.contextmanager
def scratch_folder(target: Path) -> Iterator[Path]:
    """A hidden folder beside `target` for one block. It is locked meanwhile, until the process ends at the latest."""
    # The whole name might not fit, so its checksum tells apart targets that start alike.
    parent, prefix = target.parent, f".{target.name[:40]}.{zlib.crc32(os.fsencode(target.name)):08x}."
    _sweep(parent, prefix)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True) as outer, _lock(outer):
        folder = Path(outer, "unfinished")  # A sweep looks for this, so it comes after the lock.
        folder.mkdir()
        yield folder


def _sweep(parent: Path, prefix: str) -> None:
    """Removes what killed writers of the same target left. A writer that still runs holds its lock."""
    for folder in list(parent.glob(f"{glob.escape(prefix)}*/unfinished")):
        with contextlib.suppress(OSError), _lock(folder.parent):
            shutil.rmtree(folder.parent)


def _lock(folder: PathLike) -> contextlib.AbstractContextManager[object]:
    import filelock

    return filelock.FileLock(Path(folder, "lock"), blocking=False)


def sync(path: Path) -> None:
    """Waits until a file or a folder is on the disk."""
    is_posix = os.name == "posix"
    if not is_posix and path.is_dir():  # Windows cannot open a folder, and syncs only what it may write.
        return
    descriptor = os.open(path, os.O_RDONLY if is_posix else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
