"""Times kerasnet beside Keras 3 on TensorFlow, JAX and PyTorch, and prints a table of ratios.

Every measurement is a process of its own, and the libraries take turns. The data is Fashion-MNIST from
`load_data()`, so KERASNET_DATASETS_MIRROR can name a local copy.
"""

import argparse
import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from kerasnet.datasets import fashion_mnist

PEERS = ("tensorflow", "jax", "torch")
ON_TENSORFLOW = ("tensorflow",)

# Each piece of work: its title, and the peers that it is measured against.
WORK = {
    "mlp": ("MLP epoch", PEERS),
    "convnet": ("Convnet epoch", PEERS),
    "lstm": ("LSTM epoch", PEERS),
    "transformer": ("Transformer epoch", PEERS),
    "embedding": ("Embedding epoch", PEERS),
    "predict": ("predict on one row", PEERS),
    "first_step": ("Start to first step", ON_TENSORFLOW),
    "script": ("Whole script", PEERS),
    "eager_op": ("One eager op", ON_TENSORFLOW),
    "dataset": ("MLP from a Dataset", ON_TENSORFLOW),
    "py_dataset": ("MLP from a PyDataset", ON_TENSORFLOW),
    "deep_mlp": ("Deep MLP with batch norm", PEERS),
    "resnet": ("Residual convnet", PEERS),
    "conv_gru": ("Conv1D and bidirectional GRU", PEERS),
}
TUNED_WORK = ("mlp", "convnet", "lstm", "transformer", "embedding")
# PyTorch's jit_compile is not here, because it needs a C++ compiler.
TUNINGS = [
    ("tensorflow", {"steps_per_execution": 64}),
    ("tensorflow", {"steps_per_execution": 64, "jit_compile": True}),
    ("jax", {"steps_per_execution": 64}),
    ("torch", {"steps_per_execution": 64}),
]


def run(library, work, folder, options=None):
    command = [
        sys.executable,
        Path(__file__).with_name("workloads.py"),
        library,
        work,
        folder,
        json.dumps(options or {}),
    ]
    started = time.time()
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        sys.exit(f"{work} failed on {library}:\n{finished.stderr[-2000:]}")
    result = json.loads(finished.stdout.splitlines()[-1])
    result.setdefault("seconds", result.get("ended", 0) - started)
    print(f"  {work} on {library} {options or ''}: {shown(result)}", file=sys.stderr)
    return result


def compare(work, peers, folder, rounds):
    """The median result of each library. A peer at over twice the fastest one's time runs only once."""
    results = {library: [run(library, work, folder)] for library in ("kerasnet", *peers)}
    fastest = min(results[peer][0]["seconds"] for peer in peers)
    close = [peer for peer in peers if results[peer][0]["seconds"] < 2 * fastest]
    for library in ["kerasnet", *close] * (rounds - 1):
        results[library].append(run(library, work, folder))
    return {
        library: {key: statistics.median(each[key] for each in runs) for key in runs[0]}
        for library, runs in results.items()
    }


def best_tuning(work, folder, peers):
    # XLA's convolutions are so slow on a CPU that the run would take many minutes.
    tunings = [each for each in TUNINGS if each[0] in peers and (work != "convnet" or each == TUNINGS[0])]
    best = {}
    for peer, options in tunings:
        result = run(peer, work, folder, options)
        best[peer] = min(best.get(peer, result), result, key=lambda each: each["seconds"])
    return best


def shown(result):
    if result is None:
        return ""
    seconds = result["seconds"]
    scale, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}" + (f" ({result['loss']:.3f})" if "loss" in result else "")


def ratio(results, key="seconds"):
    return min(result[key] for library, result in results.items() if library != "kerasnet") / results["kerasnet"][key]


def print_table(title, table):
    print(f"\n| {title} | kerasnet | TensorFlow | JAX | PyTorch | Ratio |\n|---|---|---|---|---|---|")
    for work, results in table.items():
        cells = " | ".join(shown(results.get(library)) for library in ("kerasnet", *PEERS))
        print(f"| {WORK[work][0]} | {cells} | {ratio(results):.2f}x |")


def print_memory(ours, theirs):
    for key, title in {"megabytes": "Peak memory of the script", "private": "Private memory at its end"}.items():
        if key in ours:
            print(
                f"{title}: {ours[key]:.0f} MB, or {ours[key] / theirs[key]:.2f} of TensorFlow's {theirs[key]:.0f} MB."
            )


def draw(table, path):
    from matplotlib.figure import Figure

    axes = Figure(figsize=(7, 0.3 * len(table) + 0.9), layout="constrained").subplots()
    bars = axes.barh([WORK[work][0] for work in table], list(map(ratio, table.values())), color="#2a6f97")
    axes.bar_label(bars, fmt="%.1fx", padding=3)
    axes.axvline(1, color="gray", linewidth=1)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("Speed of kerasnet, with the fastest Keras backend measured at 1")
    axes.figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", nargs="+", choices=list(WORK), default=list(WORK))
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--defaults-only", action="store_true", help="do not try the peers at their best settings")
    parser.add_argument("--chart", help="draw the ratios in this PNG file")
    arguments = parser.parse_args()
    # pip compiled the peers when it installed them, but it does not compile a checkout.
    for package in ("kerasnet", "core", "datasets"):
        compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        for name, array in zip("xy", fashion_mnist.load_data()[0], strict=True):
            np.save(f"{folder}/{name}.npy", array)
        peers = {work: [peer for peer in WORK[work][1] if peer in arguments.peers] for work in arguments.work}
        table = {work: compare(work, peers[work], folder, arguments.rounds) for work in peers if peers[work]}
        print_table("At default settings (final loss)", table)
        if "tensorflow" in table.get("mlp", ()):
            on_tensorflow = table["mlp"]["tensorflow"]["seconds"] / table["mlp"]["kerasnet"]["seconds"]
            print(f"\nThe MLP's epoch is {on_tensorflow:.1f} times as fast as on TensorFlow.")
        if "tensorflow" in table.get("script", ()):
            print_memory(table["script"]["kerasnet"], table["script"]["tensorflow"])
        if arguments.chart:
            draw(table, arguments.chart)
        tuned = (
            {}
            if arguments.defaults_only
            else {work: best_tuning(work, folder, peers[work]) for work in table if work in TUNED_WORK}
        )
        if any(tuned.values()):
            print_table(
                "Peers at their best settings",
                {work: {"kerasnet": table[work]["kerasnet"], **best} for work, best in tuned.items() if best},
            )


if __name__ == "__main__":
    main()
