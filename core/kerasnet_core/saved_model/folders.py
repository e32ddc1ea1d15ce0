"""Writing a SavedModel's folder so that a crash at any moment leaves either the old one or the new one, whole."""

import contextlib
import ctypes
import errno
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path

from kerasnet_core.files import PathLike, scratch_folder, sync
from kerasnet_core.saved_model.messages import GRAPH_FILE, contains_saved_model

# Anything else in the folder, such as the warm-up requests in assets.extra, is the user's.
_PARTS = {GRAPH_FILE, "variables", "assets", "debug", "fingerprint.pb", "keras_metadata.pb"}
_CURRENT_FOLDER = -100  # AT_FDCWD
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, and RENAME_SWAP on macOS.


@contextlib.contextmanager
def replacing_folder(path: PathLike) -> Iterator[Path]:
    """Yields an empty folder, which takes the place of `path` if the block ends well. Missing parents are made."""
    target = Path(os.path.realpath(path))
    _check_replaceable(target, os.fspath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(target) as scratch:
        fresh = scratch / target.name
        fresh.mkdir()
        yield fresh
        if target.exists():
            _check_replaceable(target, os.fspath(path))
            _copy_users_files(target, fresh)
        for part in (*fresh.rglob("*"), fresh):
            if not part.is_symlink():
                sync(part)
        if not target.exists():
            fresh.rename(target)
        elif not _exchange(fresh, target):
            _exchange_in_steps(fresh, target)
        sync(target.parent)


def _check_replaceable(target: Path, given: str) -> None:
    if "://" in given:
        raise ValueError(f"A SavedModel is written to a local folder, so {given!r} is not supported. Copy it there.")
    if not target.exists():
        return
    if not target.is_dir() or (any(target.iterdir()) and not contains_saved_model(target)):
        raise FileExistsError(f"{given!r} exists and is neither a SavedModel nor an empty folder. Choose another name.")
    if os.path.ismount(target) or Path.cwd().is_relative_to(target):
        raise ValueError(
            f"{given!r} is a mount point or holds the working directory, so it cannot be replaced. "
            f"Save to a folder inside it, such as {os.path.join(given, '1')!r}."
        )
    if not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), given)


def _copy_users_files(earlier: Path, fresh: Path) -> None:
    """The folder's permissions come along too."""

    def parts_among(folder: str, names: list[str]) -> set[str]:
        return _PARTS if Path(folder) == earlier else set()

    shutil.copytree(earlier, fresh, symlinks=True, ignore=parts_among, dirs_exist_ok=True)
    os.utime(fresh)


def _exchange(one: Path, other: Path) -> bool:
    """Swaps two folders in one step, and says whether the system and the file system could."""
    system = ctypes.CDLL(None) if sys.platform != "win32" else None
    first, second = os.fsencode(one), os.fsencode(other)
    if on_linux := getattr(system, "renameat2", None):
        return not on_linux(_CURRENT_FOLDER, first, _CURRENT_FOLDER, second, _EXCHANGE)
    on_macos = getattr(system, "renamex_np", None)
    return on_macos is not None and not on_macos(first, second, _EXCHANGE)


def _exchange_in_steps(fresh: Path, target: Path) -> None:
    """A kill between the first two steps leaves the earlier folder in plain sight, where nothing sweeps it away."""
    aside = target.with_name(f"{target.name[:200]}.earlier-{uuid.uuid4().hex[:8]}")
    try:
        target.rename(aside)
        fresh.rename(target)
    finally:
        if aside.exists():
            aside.rename(fresh if target.exists() else target)
