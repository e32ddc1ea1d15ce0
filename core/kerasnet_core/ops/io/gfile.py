"""Local files and folders, with the runtime's errors in place of `OSError`."""

import contextlib
import glob as globbing
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple, Self, TypeAlias

from kerasnet_core import errors

__all__ = [
    "GFile",
    "copy",
    "exists",
    "glob",
    "isdir",
    "join",
    "listdir",
    "makedirs",
    "mkdir",
    "remove",
    "rename",
    "rmtree",
    "stat",
    "walk",
]

PathLike: TypeAlias = str | bytes | os.PathLike[str]

_ERRORS: dict[type, type[errors.OpError]] = {
    FileNotFoundError: errors.NotFoundError,
    FileExistsError: errors.AlreadyExistsError,
    PermissionError: errors.PermissionDeniedError,
}


@contextlib.contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _ERRORS.get(type(error), errors.FailedPreconditionError)(str(error)) from None


def _local(path: PathLike) -> str:
    text = os.fsdecode(path).removeprefix("file://")
    if "://" in text:
        raise errors.UnimplementedError(f"gfile supports only local paths, but got {text!r}. Use get_file first.")
    return text  # As a `Path`, an empty string would mean the current folder.


def _free(path: PathLike, overwrite: bool) -> str:
    if not overwrite and exists(path):
        raise errors.AlreadyExistsError(f"{os.fsdecode(path)} exists. Pass overwrite=True to replace it.")
    return _local(path)


class GFile:
    """An open file. Text is UTF-8, and either kind of file can be given `str` or `bytes` to write."""

    def __init__(self, name: PathLike, mode: str = "r") -> None:
        self.name, self.mode = os.fsdecode(name), mode
        with _translating_errors():
            encoding, newline = (None, None) if "b" in mode else ("utf-8", "\n")
            self._file: IO[Any] = open(_local(name), mode, encoding=encoding, newline=newline)  # noqa: SIM115

    def write(self, file_content: str | bytes) -> None:
        """Adds `file_content` at the current position."""
        data = file_content.encode() if isinstance(file_content, str) else bytes(file_content)
        with _translating_errors():
            self._file.write(data if "b" in self.mode else data.decode())

    def readline(self) -> Any:
        """The next line without carriage returns; empty at the end."""
        line = self._file.readline()
        return line.replace(b"\r" if "b" in self.mode else "\r", line[:0])

    def readlines(self) -> list[Any]:
        """The remaining lines."""
        return list(self)

    def size(self) -> int:
        """The length in bytes."""
        self._file.flush()
        return os.fstat(self._file.fileno()).st_size

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_file"), name)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()


def exists(path: PathLike) -> bool:
    """Whether there is a file or folder at `path`."""
    return os.path.exists(_local(path))


def isdir(path: PathLike) -> bool:
    """Whether there is a folder at `path`."""
    return os.path.isdir(_local(path))


def join(path: PathLike, *paths: PathLike) -> str:
    """The parts as one path."""
    return os.path.join(*map(os.fsdecode, (path, *paths)))


def glob(pattern: PathLike | Sequence[PathLike]) -> list[str]:
    """The paths that match a pattern with `*`, `?` and `[...]`, or any of a list of them."""
    patterns = [pattern] if isinstance(pattern, str | bytes | os.PathLike) else pattern
    return [path for each in patterns for path in sorted(globbing.glob(_local(each), include_hidden=True))]


@_translating_errors()
def listdir(path: PathLike) -> list[str]:
    """The names in a folder."""
    return sorted(os.listdir(_local(path)))


def walk(
    top: PathLike, topdown: bool = True, onerror: Callable[[OSError], object] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """For each folder under `top`: its path, the names of its folders and the names of its files."""
    return os.walk(_local(top), topdown, onerror)


class _Statistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


@_translating_errors()
def stat(path: PathLike) -> _Statistics:
    """The `length` in bytes, `mtime_nsec` and `is_directory`."""
    found = os.stat(_local(path))
    return _Statistics(found.st_size, found.st_mtime_ns, isdir(path))


@_translating_errors()
def mkdir(path: PathLike) -> None:
    """Makes a folder, unless it exists."""
    Path(_local(path)).mkdir(exist_ok=True)


@_translating_errors()
def makedirs(path: PathLike) -> None:
    """Makes a folder and those above it, unless they exist."""
    Path(_local(path)).mkdir(parents=True, exist_ok=True)


@_translating_errors()
def copy(src: PathLike, dst: PathLike, overwrite: bool = False) -> None:
    """Copies a file."""
    shutil.copyfile(_local(src), _free(dst, overwrite))


@_translating_errors()
def rename(src: PathLike, dst: PathLike, overwrite: bool = False) -> None:
    """Moves a file or folder."""
    os.replace(_local(src), _free(dst, overwrite))


@_translating_errors()
def remove(path: PathLike) -> None:
    """Deletes a file."""
    os.remove(_local(path))


@_translating_errors()
def rmtree(path: PathLike) -> None:
    """Deletes a folder and everything in it."""
    shutil.rmtree(_local(path))
