"""Reading the members of zip and tar archives, one after another and without trusting them."""

import os
import posixpath
import stat
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PureWindowsPath
from typing import IO, cast

from kerasnet_datasets.errors import Fault, WrongContent

FORMATS = ("tar", "zip")
_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Member:
    """A file, a folder (no `size`) or a link to the member named `link`. Read `chunks` before the next member."""

    name: str
    size: int | None
    chunks: Iterator[bytes]
    link: str | None = None
    is_executable: bool = False


class _Limit:
    """A running total that may not pass a bound, which the environment variable `variable` can change."""

    def __init__(self, variable: str, default: int, unit: str) -> None:
        text = os.environ.get(variable) or str(default)
        try:
            self._remaining = int(text)
        except ValueError:
            raise ValueError(f"{variable} must be a whole number of {unit}, but is {text!r}.") from None
        self._refusal = f"it unpacks to more than {self._remaining:,} {unit}; set {variable} to allow more"

    def add(self, amount: int) -> None:
        self._remaining -= amount
        if self._remaining < 0:
            raise Fault(self._refusal)


class Limits:
    """Counts what one archive unpacks to. Neither reader yields more of a member than its declared size."""

    def __init__(self) -> None:
        self.bytes = _Limit("KERASNET_MAX_UNPACKED_BYTES", 4 * 10**12, "bytes")
        self.members = _Limit("KERASNET_MAX_UNPACKED_MEMBERS", 20_000_000, "members")

    def count(self, size: int | None) -> None:
        self.members.add(1)
        self.bytes.add(size or 0)


def format_of(archive: Path, formats: Sequence[str]) -> str:
    import tarfile
    import zipfile

    # Tar comes first: a zip is known by its end, so a tar whose last member is a zip looks like one.
    with _reading():
        if "tar" in formats and tarfile.is_tarfile(archive):
            return "tar"
        if "zip" in formats and zipfile.is_zipfile(archive):
            return "zip"
    raise WrongContent(f"it is not a {' or '.join(formats)} archive")


def read_members(archive: Path, formats: Sequence[str]) -> Generator[Member, None, None]:
    read = _tar_members if format_of(archive, formats) == "tar" else _zip_members
    with _reading():
        yield from read(archive)


def read_through(archive: Path, formats: Sequence[str]) -> None:
    """Raises whatever unpacking would, short of writing."""
    limits = Limits()
    for member in read_members(archive, formats):
        limits.count(member.size)
        for _ in member.chunks:
            pass


def chunks_of(open_stream: Callable[[], IO[bytes] | None]) -> Iterator[bytes]:
    """The content of a stream that is not opened until the first chunk is wanted."""
    with _reading(), cast(IO[bytes], open_stream()) as stream:
        yield from iter(partial(stream.read, _CHUNK_BYTES), b"")


def _zip_members(path: Path) -> Iterator[Member]:
    import zipfile

    with zipfile.ZipFile(path) as archive:
        # A zip lists its members up front, so one that is too large is refused before any work.
        limits = Limits()
        for entry in archive.infolist():
            limits.count(entry.file_size)
        for entry in archive.infolist():
            spelling = entry.filename.replace("\\", "/")  # Some Windows programs write their own separator.
            name = _safe_name(spelling)
            chunks = chunks_of(partial(archive.open, entry))
            if stat.S_ISLNK(entry.external_attr >> 16):
                target = os.fsdecode(next(chunks, b"")[:4096])
                yield Member(name, 0, iter(()), link=_link_target(posixpath.dirname(name), target))
            else:
                yield Member(name, None if spelling.endswith("/") else entry.file_size, chunks)


def _tar_members(path: Path) -> Iterator[Member]:
    import tarfile

    with tarfile.open(path) as archive:
        for entry in iter(archive.next, None):
            archive.members.clear()  # type: ignore[attr-defined]  # tarfile would remember every member.
            name = _safe_name(entry.name)
            if entry.isfile():
                chunks = chunks_of(partial(archive.extractfile, entry))
                yield Member(name, entry.size, chunks, is_executable=bool(entry.mode & stat.S_IXUSR))
            elif entry.isdir():
                yield Member(name, None, iter(()))
            elif entry.issym() or entry.islnk():
                start = posixpath.dirname(name) if entry.issym() else ""
                yield Member(name, 0, iter(()), link=_link_target(start, entry.linkname))
            else:
                raise Fault(f"its member {name!r} is refused: it is a device or a pipe")

        # tarfile takes a cut or garbled header for the end, and stops short of the compressor's checksum.
        stream = cast(IO[bytes], archive.fileobj)
        stream.seek(archive.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("its end marker is missing")
        while stream.read(_CHUNK_BYTES):
            pass


def _safe_name(name: str) -> str:
    # Windows splits names at both kinds of slash, so its reading is the stricter one.
    on_windows = PureWindowsPath(name)
    if on_windows.root or ".." in on_windows.parts or PurePath(name).drive:
        raise Fault(f"its member {name!r} is refused: it leads out of the folder")
    return posixpath.normpath(name)


def _link_target(start: str, target: str) -> str:
    """The member name that a link spells. It is only ever looked up among the members, never on disk."""
    return posixpath.normpath(posixpath.join(start, target))


@contextmanager
def _reading() -> Iterator[None]:
    import lzma
    import tarfile
    import zipfile
    import zlib

    try:
        yield
    except RuntimeError as error:  # How zipfile reports a password or a compression method that it lacks.
        raise Fault(f"it cannot be unpacked: {error}") from error
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        # gzip and bz2 report bad data as an OSError without a number; one with a number is the system's.
        if isinstance(error, OSError) and error.errno:
            raise
        raise WrongContent(f"it is damaged: {error}") from error
