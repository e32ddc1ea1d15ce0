"""Measures the time and the extra memory of saving and loading a large model, beside Keras's. It needs Linux.

python benchmarks/saving.py [--megabytes 1000] [--arrays 16] [--folder DIR] [--libraries kerasnet keras]
"""

import argparse
import importlib
import json
import math
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Beyond one copy of the largest array, for buffers and HDF5's caches.
SLACK_MEGABYTES = 32

STEPS = [
    ("save", "model.keras"),
    ("load_weights", "model.keras"),
    ("load_model", "model.keras"),
    ("save_weights", "model.weights.h5"),
    ("load_weights", "model.weights.h5"),
    ("save", "model.h5"),
    ("load_model", "model.h5"),
]


def megabytes_of(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def measure(library: str, action: str, path: str, units: int, arrays: int) -> dict[str, float]:
    """One step, in a process of its own, so that no step uses memory that an earlier one freed."""
    keras = importlib.import_module(library)

    def make(width: int, depth: int):
        stack = [keras.layers.Dense(width, use_bias=False, kernel_initializer="ones") for _ in range(depth)]
        return keras.Sequential([keras.Input((width,)), *stack])

    warm_up = Path(path).with_name("small.keras")
    make(2, 1).save(warm_up)
    keras.models.load_model(warm_up)
    step = keras.models.load_model if action == "load_model" else getattr(make(units, arrays), action)
    before = megabytes_of("VmRSS")
    Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
    start = time.perf_counter()
    step(path)
    seconds = time.perf_counter() - start
    new_model = arrays * units**2 * 4 / 1e6 if action == "load_model" else 0
    return {"seconds": seconds, "megabytes": megabytes_of("VmHWM") - before - new_model}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of all weights")
    parser.add_argument("--arrays", type=int, default=16, help="the number of equal arrays that they are in")
    parser.add_argument("--folder", help="where to write; it needs room for four times the weights")
    parser.add_argument("--libraries", nargs="+", default=["kerasnet", "keras"], choices=["kerasnet", "keras"])
    parser.add_argument("--step", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        print("\n" + json.dumps(measure(*json.loads(options.step))))
        return 0
    units = math.isqrt(options.megabytes * 10**6 // 4 // options.arrays)
    largest = units**2 * 4 / 1e6
    print(f"{options.arrays} arrays of {largest:.0f} MB. Extra memory is the peak beyond the model's own weights.")
    print("kerasnet's saves include syncing to disk, and Keras's do not.\n")
    print("| Library | Step | File | Seconds | Extra MB |\n|---|---|---|---|---|")
    worst = 0.0
    for library in options.libraries:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            for action, name in STEPS:
                step = json.dumps([library, action, f"{folder}/{name}", units, options.arrays])
                process = subprocess.run([sys.executable, __file__, "--step", step], capture_output=True, text=True)
                if process.returncode:
                    sys.exit(process.stderr)
                result = json.loads(process.stdout.splitlines()[-1])
                print(f"| {library} | {action} | {name} | {result['seconds']:.2f} | {result['megabytes']:.0f} |")
                worst = max(worst, result["megabytes"]) if library == "kerasnet" else worst
    goal = largest + SLACK_MEGABYTES
    print(f"\nkerasnet needed at most {worst:.0f} MB extra. The goal is {goal:.0f} MB.")
    return int(worst > goal)


if __name__ == "__main__":
    sys.exit(main())
