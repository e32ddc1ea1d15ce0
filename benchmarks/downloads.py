"""Measures `get_file` against a server on loopback: memory on a large archive, and the second call beside Keras's.

python benchmarks/downloads.py [--megabytes 1000] [--files 10000]
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MEMORY_GOAL_MEGABYTES = 150
SPEED_GOAL = 10

# Each library runs in a process of its own, so that neither pays for the other's imports or memory.
CLIENT = """
import importlib, json, resource, statistics, sys, time

module, origin, repeats = sys.argv[1:]
get_file = importlib.import_module(module).get_file
folder = get_file(origin=origin, extract=True)
seconds = []
for _ in range(int(repeats)):
    start = time.perf_counter()
    get_file(origin=origin, extract=True)
    seconds.append(time.perf_counter() - start)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print("\\n" + json.dumps({"folder": folder, "seconds": statistics.median(seconds), "megabytes": peak / 1e6}))
"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


class Noise(io.RawIOBase):
    """Endless bytes that do not compress, so an archive is as large as its content."""

    def read(self, size: int = -1) -> bytes:
        return os.urandom(size)


def write_archive(path: Path, files: int, size: int) -> None:
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for number in range(files):
            entry = tarfile.TarInfo(f"class_{number % 100}/{number}.bin")
            entry.size = size
            archive.addfile(entry, Noise())


def measure(module: str, origin: str, home: Path, unpacked_bytes: int, repeats: int) -> dict[str, float]:
    """The median `seconds` of the calls after the first, and the peak `megabytes` of the process."""
    home.mkdir()
    environment = {**os.environ, "KERAS_HOME": str(home), "no_proxy": "127.0.0.1"}
    command = [sys.executable, "-c", CLIENT, module, origin, str(repeats)]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    if process.returncode:
        sys.exit(process.stderr)
    figures: dict[str, float] = json.loads(process.stdout.splitlines()[-1])
    found = sum(path.stat().st_size for path in Path(str(figures.pop("folder"))).rglob("*.bin"))
    if found != unpacked_bytes:
        sys.exit(f"{module} unpacked {found:,} bytes, not {unpacked_bytes:,}.")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="size of the large archive")
    parser.add_argument("--files", type=int, default=10_000, help="members of the archive of small files")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_archive(scratch / "large.tar.gz", files=2, size=arguments.megabytes * 500_000)
        write_archive(scratch / "many.tar.gz", files=arguments.files, size=2000)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=name)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            base = f"http://127.0.0.1:{server.server_port}"
            large = measure("kerasnet_datasets", f"{base}/large.tar.gz", scratch / "a", arguments.megabytes * 10**6, 1)
            ours, theirs = (
                measure(module, f"{base}/many.tar.gz", scratch / module, arguments.files * 2000, 5)["seconds"]
                for module in ("kerasnet_datasets", "keras.utils")
            )
            server.shutdown()

    print(
        f"Download and unpack {arguments.megabytes:,} MB: {large['megabytes']:.0f} MB of memory at the peak "
        f"(goal: under {MEMORY_GOAL_MEGABYTES})"
    )
    print(
        f"Second call on {arguments.files:,} files: kerasnet {ours * 1000:.1f} ms, Keras {theirs * 1000:.1f} ms, "
        f"{theirs / ours:.1f} times as fast (goal: at least {SPEED_GOAL})"
    )


if __name__ == "__main__":
    main()
