"""Bounds on what one download may unpack to."""

import os

from kerasnet_datasets.errors import Fault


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
    """Counts declared sizes, since neither tarfile nor zipfile gives more of a member than that."""

    def __init__(self) -> None:
        self.bytes = _Limit("KERASNET_MAX_UNPACKED_BYTES", 4 * 10**12, "bytes")
        self.members = _Limit("KERASNET_MAX_UNPACKED_MEMBERS", 20_000_000, "members")

    def count(self, size: int | None) -> None:
        self.members.add(1)
        self.bytes.add(size or 0)
