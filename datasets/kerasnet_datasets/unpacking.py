"""Bringing a folder into line with an archive."""

import errno
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from kerasnet_datasets.archives import Member, chunks_of, read_members, stays_inside
from kerasnet_datasets.cache import companion
from kerasnet_datasets.checksums import Checksum, digest_of
from kerasnet_datasets.errors import Fault
from kerasnet_datasets.limits import Limits
from kerasnet_datasets.manifest import Listing, Manifest, stamp_of


def unpack(archive: Path, folder: Path, formats: Sequence[str], checksum: Checksum | None) -> None:
    """Writes the members that `folder` lacks or holds differently. `archive` is known to match `checksum`."""
    stamp = stamp_of(archive)
    hashes = {checksum.algorithm: checksum.digest} if checksum else {}
    if "sha256" not in hashes:
        hashes["sha256"] = digest_of(archive, "sha256")
    previous = Manifest.of(folder)
    if previous.hashes.get("sha256") == hashes["sha256"] and previous.is_whole(folder):
        Manifest(previous.members, previous.hashes | hashes, stamp).write(folder)
        return

    stage = _Stage(folder)
    stage.clear()
    try:
        with closing(read_members(archive, formats)) as members:
            stage.fill(members)
        stage.commit({name: size for name, size in previous.members.items() if stays_inside(name)})
    finally:
        stage.clear()
    Manifest(stage.listing, hashes, stamp).write(folder)


class _Stage:
    """Holds changed members until the whole archive has proved sound, so a bad one leaves the folder as it was."""

    def __init__(self, folder: Path) -> None:
        self.listing: Listing = {}
        self._folder = folder
        self._limits = Limits()
        self._changed: dict[str, None] = {}
        # A folder that exists may be on a disk of its own, and a rename cannot cross disks.
        self._is_new = not folder.exists()
        self._root = companion(folder, "unpacking") if self._is_new else folder / ".kerasnet-unpacking"

    def clear(self) -> None:
        for leftover in (self._root, companion(self._folder, "unpacking")):
            shutil.rmtree(leftover, ignore_errors=True)

    def fill(self, members: Iterator[Member]) -> None:
        links: dict[str, Member] = {}
        for member in members:
            self._limits.count(member.size)
            if member.link is None:
                self._add(member)
            else:
                links[member.name] = member
        for link in links.values():
            self._add(self._as_copy(link, links))

    def commit(self, previous: Listing) -> None:
        stale = [name for name in sorted(previous, reverse=True) if not self._lists(name, previous[name] is None)]
        self._refuse_links_out([*stale, *self._changed])
        # Should we be killed from here on, the next call must know both that and which files are ours.
        Manifest(self.listing | previous).write(self._folder)
        if self._is_new:
            self._root.mkdir(exist_ok=True)
            self._root.rename(self._folder)
            return
        for name in stale:
            self._remove(name, is_folder=previous[name] is None)
        for name in self._changed:
            target = self._folder / name
            if self.listing[name] is None:
                target.mkdir(parents=True, exist_ok=True)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                (self._root / name).replace(target)

    def _lists(self, name: str, is_folder: bool) -> bool:
        return name in self.listing and (self.listing[name] is None) == is_folder

    def _add(self, member: Member) -> None:
        staged, present = self._root / member.name, self._folder / member.name
        self.listing[member.name] = member.size
        if member.name == "." and member.size is not None:
            raise Fault("its member '.' is refused: a file needs a name")
        try:
            if member.size is None:
                if present.is_dir():
                    return
                staged.mkdir(parents=True, exist_ok=True)
            else:
                # A name can occur twice in an archive, and the last one counts.
                is_comparable = member.name not in self._changed and _is_file_of_size(present, member.size)
                chunks = _unless_equal(member.chunks, present) if is_comparable else member.chunks
                if chunks is None:
                    return
                staged.parent.mkdir(parents=True, exist_ok=True)
                _write(staged, chunks, member.is_executable)
        except (FileExistsError, IsADirectoryError, NotADirectoryError) as error:
            raise Fault(f"its member {member.name!r} is refused: a name is both a file and a folder") from error
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise
            raise Fault(f"its member {member.name!r:.200} is refused: its name is too long for this disk") from error
        self._changed[member.name] = None

    def _as_copy(self, link: Member, links: dict[str, Member]) -> Member:
        """A link becomes a copy, so that nothing unpacked can ever lead a later write elsewhere."""
        name = link.name
        for _ in range(32):  # More than any honest chain of links, and an end to a circle.
            if name in links:
                name = str(links[name].link)
        size = self.listing.get(name)
        if size is None or name in links:
            raise Fault(f"its member {link.name!r} is refused: it is a link, and not to a file of the archive")
        self._limits.bytes.add(size)
        source = (self._root if name in self._changed else self._folder) / name
        return replace(link, size=size, chunks=chunks_of(lambda: source.open("rb")), link=None)

    def _refuse_links_out(self, names: list[str]) -> None:
        real_folder = self._folder.resolve()
        for parent in {os.path.dirname(name) for name in names}:
            if not (self._folder / parent).resolve().is_relative_to(real_folder):
                raise Fault(f"writing to {self._folder / parent} is refused: a link there leads out of the folder")

    def _remove(self, name: str, is_folder: bool) -> None:
        """Removes what an earlier archive held, and the folders that this leaves empty."""
        path = self._folder / name
        if not is_folder and os.path.isfile(path):
            path.unlink()
        with suppress(OSError):  # A folder that holds a user's file stays.
            for emptied in [Path(name), *Path(name).parents] if is_folder else Path(name).parents:
                if emptied.name and not self._lists(emptied.as_posix(), is_folder=True):
                    (self._folder / emptied).rmdir()


def _is_file_of_size(path: Path, size: int) -> bool:
    return path.is_file() and path.stat().st_size == size


def _unless_equal(chunks: Iterator[bytes], present: Path) -> Iterator[bytes] | None:
    """None if `present` holds just what `chunks` give; otherwise that content, from its start."""
    with present.open("rb") as file:
        sizes: list[int] = []
        for chunk in chunks:
            if file.read(len(chunk)) != chunk:
                # Going back in a compressed archive is slow, and the file has the same bytes up to here.
                return chain(_reread(present, sizes), [chunk], chunks)
            sizes.append(len(chunk))
    return None


def _reread(path: Path, sizes: list[int]) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from map(file.read, sizes)


def _write(path: Path, chunks: Iterator[bytes], is_executable: bool) -> None:
    with open(path, "wb", opener=partial(os.open, mode=0o777 if is_executable else 0o666)) as file:
        file.writelines(chunks)
