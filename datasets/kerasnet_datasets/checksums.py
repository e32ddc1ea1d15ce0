"""Hashes of files."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_HEX_DIGITS = {"sha256": 64, "md5": 32}


@dataclass(frozen=True)
class Checksum:
    algorithm: str
    digest: str

    @classmethod
    def parse(cls, file_hash: str, algorithm: str = "auto") -> Self:
        if algorithm not in ("auto", *_HEX_DIGITS):
            raise ValueError(f"hash_algorithm must be 'auto', 'sha256' or 'md5', but got {algorithm!r}.")
        digest = file_hash.strip().lower()
        for name, length in _HEX_DIGITS.items():
            if algorithm in ("auto", name) and re.fullmatch(f"[0-9a-f]{{{length}}}", digest):
                return cls(name, digest)
        raise ValueError(
            f"{file_hash!r} is not a hash for hash_algorithm={algorithm!r}: sha256 has 64 hex digits and md5 has 32."
        )

    def matches(self, path: Path) -> bool:
        return digest_of(path, self.algorithm) == self.digest


def digest_of(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()
