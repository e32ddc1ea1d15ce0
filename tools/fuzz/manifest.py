"""Fuzzes the second call of `get_file(extract=True)`, after a change to its manifest, its owner record or the archive.

A changed record must cost no more than unpacking again, and no input may touch a file outside the folder.
"""

import io
import os
import tarfile
import zipfile
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from random import Random

from harness import Fuzzer, mutate_bytes, mutate_json

from kerasnet_datasets import DownloadError, get_file

MEMBERS = {"top.txt": b"top", "d/a.txt": b"a" * 600, "d/é/empty": b""}


@dataclass(frozen=True)
class Case:
    """The archive that replaces the unpacked one, and the record, if any, that is mutated with `record_seed`."""

    archive: bytes
    record: str | None = None
    record_seed: int = 0
    has_hash: bool = False


def zip_of(compression: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in MEMBERS.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return buffer.getvalue()


def tar_of(tar_format: int) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tar_format) as archive:
        for name, content in (MEMBERS | {"long" * 30: b"x"}).items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        link = tarfile.TarInfo("d/link")
        link.type, link.linkname = tarfile.SYMTYPE, "a.txt"
        archive.addfile(link)
        end = archive.offset + 2 * tarfile.BLOCKSIZE
    return buffer.getvalue()[:end]


FIRST = zip_of(zipfile.ZIP_STORED)
SEEDS = [
    *(
        Case(zip_of(method))
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    ),
    *(Case(tar_of(tar_format)) for tar_format in (tarfile.PAX_FORMAT, tarfile.GNU_FORMAT)),
]


def mutate(seed: Case, random: Random) -> Case:
    if random.random() < 0.4:
        return Case(with_sound_headers(mutate_bytes(seed.archive, random)))
    record = random.choice(("manifest", "manifest", "manifest", "owner"))
    archive = random.choice((FIRST, seed.archive))
    return Case(archive, record, random.getrandbits(32), has_hash=random.random() < 0.5)


def with_sound_headers(archive: bytes) -> bytes:
    """Mends the checksums of a tar's headers, without which a change to one would never get past them."""
    data = bytearray(archive)
    for start in range(0, len(data) - 511, 512):
        if data[start + 257 : start + 262] == b"ustar":
            data[start + 148 : start + 156] = b" " * 8
            data[start + 148 : start + 155] = b"%06o\0" % sum(data[start : start + 512])
    return bytes(data)


def load(case: Case, scratch: Path) -> None:
    source, cache = scratch / "a.zip", scratch / "datasets"

    def fetch(content: bytes) -> Path:
        source.write_bytes(content)
        file_hash = sha256(content).hexdigest() if case.has_hash else None
        return Path(get_file("a.zip", source.as_uri(), file_hash=file_hash, extract=True, cache_dir=scratch))

    fetch(FIRST)
    (cache / "outside").write_text("mine")
    if case.record:
        record = cache / ".kerasnet" / f"a_extracted.{case.record}"
        record.write_bytes(mutate_json(record.read_bytes(), Random(case.record_seed)))
    (cache / "a.zip").write_bytes(case.archive)
    try:
        folder = fetch(case.archive)
    except DownloadError as error:
        assert not case.record, f"A record stopped the call: {error}"
        assert "cannot be written" not in str(error), f"The cache was blamed: {error}"
        raise
    finally:
        assert (cache / "outside").read_text() == "mine"
    if case.record:
        assert {name: (folder / name).read_bytes() for name in MEMBERS} == MEMBERS


def is_clear(error: Exception) -> bool:
    return isinstance(error, DownloadError)


if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"
    os.environ["KERASNET_MAX_UNPACKED_BYTES"] = str(10**8)  # A sparse member could fill the disk.
    Fuzzer(SEEDS, mutate, load, is_clear).main()
