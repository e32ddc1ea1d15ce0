"""Iterates over windows of a 50,000 x 10 series again and again, and fails unless memory and threads stay flat.

python benchmarks/soak.py [--passes 200]

It reads both from /proc, so it needs Linux.
"""

import argparse
import re
import sys
from pathlib import Path

import numpy as np

from kerasnet.utils.timeseries import timeseries_dataset_from_array

ROWS, FEATURES, WINDOW, BATCH = 50_000, 10, 10, 32
WARM_UP = 5
FLAT_MEGABYTES = 10


def usage() -> tuple[float, int]:
    """Resident megabytes and threads."""
    status = dict(re.findall(r"(\w+):\s+(\d+)", Path("/proc/self/status").read_text()))
    return int(status["VmRSS"]) * 1024 / 1e6, int(status["Threads"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passes", type=int, default=200)
    passes = parser.parse_args().passes
    series = np.random.default_rng(0).random((ROWS, FEATURES), np.float32)
    dataset = timeseries_dataset_from_array(series, None, WINDOW, batch_size=BATCH)

    def iterate(times: int) -> tuple[float, int]:
        for _ in range(times):
            windows = sum(len(batch) for batch in dataset)
            if windows != ROWS - WINDOW + 1:
                sys.exit(f"A pass gave {windows} windows.")
        return usage()

    (memory_before, threads_before), (memory, threads) = iterate(WARM_UP), iterate(passes)
    is_flat = memory - memory_before < FLAT_MEGABYTES and threads <= threads_before
    print(f"{passes} passes: {memory_before:.0f} to {memory:.0f} MB, {threads_before} to {threads} threads")
    print("flat" if is_flat else "growing")
    sys.exit(not is_flat)


if __name__ == "__main__":
    main()
