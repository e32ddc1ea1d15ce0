"""Fuzzes `load_idx` with plain, gzip and xz files that were changed before or after they were compressed."""

import gzip
import lzma
import struct
from pathlib import Path
from random import Random

from harness import Fuzzer, mutate_bytes

from kerasnet_datasets import load_idx

SEEDS = [
    struct.pack(">2xBB3I", 0x08, 3, 2, 3, 4) + bytes(range(24)),
    struct.pack(">2xBBI3h", 0x0B, 1, 3, -1, 0, 1),
    struct.pack(">2xBBd", 0x0E, 0, 0.5),
    struct.pack(">2xBB4I", 0x0D, 4, 0, 28, 28, 1),
    struct.pack(">2xBB64Ii", 0x0C, 64, *[1] * 64, 7),
]


def mutate(seed: bytes, random: Random) -> bytes:
    compress = random.choice(
        (bytes, lambda data: gzip.compress(data, mtime=0), lambda data: lzma.compress(data, preset=0))
    )
    return compress(mutate_bytes(seed, random)) if random.random() < 0.5 else mutate_bytes(compress(seed), random)


def load(data: bytes, folder: Path) -> None:
    path = folder / "input"
    path.write_bytes(data)
    load_idx(path)


if __name__ == "__main__":
    Fuzzer(SEEDS, mutate, load).main()
