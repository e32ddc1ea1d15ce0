"""A seeded mutation fuzzer for the readers that we wrote. Each script beside this one builds a `Fuzzer` and runs it:

    .venv/bin/python tools/fuzz/idx.py --minutes 3 --seed 1

The exit status is 1 if an input neither loaded nor raised a clear error. The smallest input of each such kind is
saved, and `--replay FILE` runs it again with its traceback.
"""

import argparse
import contextlib
import copy
import json
import multiprocessing
import pickle
import resource
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from random import Random
from typing import Any, Generic, TypeVar

Input = TypeVar("Input")

_PACKAGES = {"kerasnet", "kerasnet_core", "kerasnet_datasets"}
_START_SECONDS = 180.0
_ODD_BYTES = (b"\0", b"\xff", b"\x7f", b"\x80", b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\0\1\0\0")
_ODD_VALUES: tuple[object, ...] = (
    *(None, True, False, 0, 1, -1, 255, 2**31, 2**63, -(2**63), 10**30, 0.5, float("nan"), float("inf")),
    *("", ".", "..", "../outside", "a\0b", "\ud800", "x" * 5000, [], [[]], [None], [-1], {}, {"": None}),
)


def mutate_bytes(data: bytes, random: Random) -> bytes:
    """`data` with a few bits flipped, or runs overwritten, dropped, repeated or cut off."""
    result = bytearray(data)
    for _ in range(random.choice((1, 1, 2, 4))):
        # Half of the changes go to the start, where headers are.
        at = random.randint(0, random.choice((len(result), min(len(result), 24))))
        run = slice(at, at + random.choice((1, 2, 4, 16)))
        match random.randrange(6):
            case 0 if at < len(result):
                result[at] ^= 1 << random.randrange(8)
            case 1:
                odd = random.choice(_ODD_BYTES)
                result[at : at + len(odd)] = odd
            case 2:
                del result[run]
            case 3:
                result[run] *= random.choice((2, 100, 2000))
            case 4:
                del result[at:]
            case _:
                result[run] = random.randbytes(len(result[run]))
    return bytes(result)


def mutate_tree(tree: Any, random: Random) -> Any:
    """A copy of a JSON value with a few entries replaced, dropped, repeated or renamed."""
    root = [copy.deepcopy(tree)]
    for _ in range(random.choice((1, 1, 2, 3))):
        places = list(_places(root))
        container, key = random.choice(places)
        other_container, other_key = random.choice(places)
        match random.randrange(6):
            case 0 if container is not root:
                del container[key]
            case 1 if isinstance(container, dict):
                container[str(random.choice((other_key, *_ODD_VALUES)))] = container.pop(key)
            case 1 if container is not root:
                container.insert(key, copy.deepcopy(container[key]))
            case 2:
                container[key] = copy.deepcopy(other_container[other_key])
            case 3 if type(container[key]) is int:
                container[key] += random.choice((-2, -1, 1, 1000))
            case _:
                container[key] = copy.deepcopy(random.choice(_ODD_VALUES))
    return root[0]


def mutate_json(text: bytes, random: Random) -> bytes:
    """JSON text with its values changed or, one time in five, its bytes."""
    if random.random() < 0.2:
        return mutate_bytes(text, random)
    return json.dumps(mutate_tree(json.loads(text), random)).encode()


def _places(container: Any) -> Iterator[tuple[Any, Any]]:
    for key in container if isinstance(container, dict) else range(len(container)):
        yield container, key
        if isinstance(container[key], dict | list):
            yield from _places(container[key])


def is_deliberate(error: Exception) -> bool:
    """Whether a `raise` statement of ours gave the error, rather than a library or a slip in our code."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return _is_ours(frame) and (frame.line or "").startswith("raise ")


def _is_ours(frame: traceback.FrameSummary) -> bool:
    folders = Path(frame.filename).parts
    return not _PACKAGES.isdisjoint(folders) and "site-packages" not in folders and "fuzz" not in folders


@dataclass(frozen=True, order=True)
class Kind:
    """What became of an input: loaded, clear error, unclear error, abort or hang, and where."""

    outcome: str
    place: str = ""
    message: str = field(default="", compare=False)

    @property
    def is_finding(self) -> bool:
        return self.outcome not in ("loaded", "clear error")


@dataclass(frozen=True)
class Fuzzer(Generic[Input]):
    """Feeds `load` with mutations of `seeds`, in a child process that is replaced when it aborts or hangs.

    `load(input, folder)` gets an empty scratch folder. It and `is_clear` are module-level functions, and the script
    calls `main` under `if __name__ == "__main__"`, because the child imports the script anew. Each child first loads
    `seeds[0]` without a time cap. TensorFlow's library needs an `address_gigabytes` of about 8.
    """

    seeds: Sequence[Input]
    mutate: Callable[[Input, Random], Input]
    load: Callable[[Input, Path], object]
    is_clear: Callable[[Exception], bool] = is_deliberate
    address_gigabytes: float = 2.0
    data_gigabytes: float = 2.0
    seconds_per_input: float = 10.0

    def main(self) -> None:
        parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
        parser.add_argument("--minutes", type=float, default=3.0)
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--replay", type=Path, metavar="FILE", help="run one saved input in this process")
        options = parser.parse_args()
        if options.replay:
            self._cap_memory()
            self._load_in_scratch(pickle.loads(options.replay.read_bytes()))
        else:
            sys.exit(_report(*self._run(options.minutes, Random(options.seed))))

    def serve(self, connection: Connection) -> None:
        """The child's work: answers each input with its kind."""
        self._cap_memory()
        with contextlib.suppress(EOFError, ConnectionError):
            while True:
                connection.send(self._attempt(connection.recv()))

    def _run(self, minutes: float, random: Random) -> tuple[Counter[Kind], dict[Kind, bytes]]:
        counts: Counter[Kind] = Counter()
        smallest: dict[Kind, bytes] = {}
        child = _Child(self)
        try:
            for seed in self.seeds:
                child.require_loads(seed)
            end = time.monotonic() + 60 * minutes
            while time.monotonic() < end:
                mutant = self.mutate(random.choice(self.seeds), random)
                kind = child.attempt(mutant, self.seconds_per_input)
                counts[kind] += 1
                if kind.is_finding:
                    saved = pickle.dumps(mutant)
                    smallest[kind] = min(smallest.get(kind, saved), saved, key=len)
                if kind.outcome in ("abort", "hang"):
                    child.stop()
                    child = _Child(self)
                    child.require_loads(self.seeds[0])
        finally:
            child.stop()
        return counts, smallest

    def _cap_memory(self) -> None:
        for limit, gigabytes in (
            (resource.RLIMIT_AS, self.address_gigabytes),
            (resource.RLIMIT_DATA, self.data_gigabytes),
            (resource.RLIMIT_CORE, 0),
        ):
            inherited = resource.getrlimit(limit)[1]
            cap = int(gigabytes * 10**9)
            cap = cap if inherited == resource.RLIM_INFINITY else min(cap, inherited)
            resource.setrlimit(limit, (cap, cap))

    def _load_in_scratch(self, value: Input) -> None:
        with tempfile.TemporaryDirectory(prefix="fuzz-") as folder:
            self.load(value, Path(folder))

    def _attempt(self, value: Input) -> Kind:
        try:
            self._load_in_scratch(value)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            frame = next(filter(_is_ours, reversed(frames)), frames[-1])
            place = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
            return Kind("clear error" if self.is_clear(error) else "unclear error", place, ascii(str(error))[:200])
        return Kind("loaded")


class _Child:
    def __init__(self, fuzzer: Fuzzer[Any]) -> None:
        context = multiprocessing.get_context("spawn")  # The runtime does not survive a fork.
        self._connection, far_end = context.Pipe()
        self._process = context.Process(target=fuzzer.serve, args=(far_end,), daemon=True)
        self._process.start()
        far_end.close()

    def attempt(self, value: object, seconds: float) -> Kind:
        try:
            self._connection.send(value)
            return self._connection.recv() if self._connection.poll(seconds) else Kind("hang")
        except (EOFError, ConnectionError):
            self._process.join()
            return Kind("abort", f"exit code {self._process.exitcode}")

    def require_loads(self, seed: object) -> None:
        if (kind := self.attempt(seed, _START_SECONDS)).outcome != "loaded":
            raise SystemExit(f"A seed must load as it is, but gave: {kind}")

    def stop(self) -> None:
        """Closing the pipe ends a child that still listens."""
        self._connection.close()
        self._process.join(1)
        self._process.kill()
        self._process.join()


def _report(counts: Counter[Kind], smallest: dict[Kind, bytes]) -> int:
    """Prints a row for each kind, saves the findings, and returns the exit status."""
    folder = Path(tempfile.mkdtemp(prefix="fuzz-findings-")) if smallest else Path()
    for number, (kind, count) in enumerate(sorted(counts.items())):
        print(f"{count:8,}  {kind.outcome:13}  {kind.place}  {kind.message}")
        if kind.is_finding:
            path = folder / f"{number}.pickle"
            path.write_bytes(smallest[kind])
            print(f"{'':10}--replay {path}")
    print(f"{counts.total():,} inputs, {len(smallest)} kinds to fix")
    return int(bool(smallest))
