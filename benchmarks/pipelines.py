"""Times input pipelines beside TensorFlow's, with each library in a process of its own.

python benchmarks/pipelines.py [--rows 50000] [--numbers 10000] [--epochs 100]
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

BATCH = 100
MODULES = {"kerasnet": ("kerasnet.tf", "kerasnet.utils.timeseries"), "TensorFlow": ("tensorflow", "keras.utils")}
SERIES = "a pass over a series in windows"
GOALS = {
    SERIES: 10,
    "slice-repeat-batch, run": 2,
    "slice-repeat-batch, callable": 1,
    "reshape-slice-repeat, callable": 1,
    "slice-batch-cache-repeat, callable": 1,
}


def median_seconds(action: Callable[[], object], repeats: int) -> float:
    """The median time of `repeats` calls, after one more that warms up."""
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def time_series(utils: Any, rows: int) -> float:
    series = np.random.default_rng(0).random((rows, 10), np.float32)
    dataset = utils.timeseries_dataset_from_array(series, None, 10, batch_size=32)
    return median_seconds(lambda: sum(1 for _ in dataset), 3)


def time_element(tf: Any, case: str, numbers: int, epochs: int) -> float:
    pipeline, way = case.split(", ")
    values = np.random.default_rng(0).standard_normal(numbers)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        fed = tf.compat.v1.placeholder(tf.float64, [None])
        slices = tf.data.Dataset.from_tensor_slices
        dataset = {
            "slice-repeat-batch": lambda: slices(fed).repeat(epochs).batch(BATCH),
            "reshape-slice-repeat": lambda: slices(tf.reshape(fed, [-1, BATCH])).repeat(epochs),
            "slice-batch-cache-repeat": lambda: slices(fed).batch(BATCH).cache().repeat(epochs),
        }[pipeline]()
        iterator = tf.compat.v1.data.make_initializable_iterator(dataset)
        element = iterator.get_next()
        session.run(iterator.initializer, {fed: values})
        step = session.make_callable(element) if way == "callable" else lambda: session.run(element)
        return median_seconds(step, numbers // BATCH * epochs - 1)


def measure(library: str, sizes: argparse.Namespace) -> dict[str, float]:
    tf, utils = map(importlib.import_module, MODULES[library])
    return {
        case: time_series(utils, sizes.rows) if case == SERIES else time_element(tf, case, sizes.numbers, sizes.epochs)
        for case in GOALS
    }


def measure_apart(library: str) -> dict[str, float]:
    environment = {**os.environ, "KERAS_BACKEND": "tensorflow", "TF_CPP_MIN_LOG_LEVEL": "3"}
    command = [sys.executable, __file__, *sys.argv[1:], "--only", library]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"{library} failed:\n{process.stderr}")
    return dict(json.loads(process.stdout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000, help="the length of the series")
    parser.add_argument("--numbers", type=int, default=10_000, help=f"a multiple of {BATCH}")
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--only", choices=MODULES, help="print one library's seconds as JSON")
    arguments = parser.parse_args()
    if arguments.only:
        print(json.dumps(measure(arguments.only, arguments)))
        return
    ours, theirs = map(measure_apart, MODULES)
    print(f"{'Median microseconds':36}{'kerasnet':>12}{'TensorFlow':>12}{'ratio':>8}{'goal':>6}")
    for case, goal in GOALS.items():
        ratio = theirs[case] / ours[case]
        verdict = "" if ratio >= goal else "  missed"
        print(f"{case:36}{ours[case] * 1e6:12,.0f}{theirs[case] * 1e6:12,.0f}{ratio:8.2f}{goal:6}{verdict}")


if __name__ == "__main__":
    main()
