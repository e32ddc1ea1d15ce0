"""One pass of a step over a source, in runs short enough to keep progress and Ctrl-C alive."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from kerasnet.callbacks.callback import Callback, Logs
from kerasnet.training.blocks import Block, read_ahead
from kerasnet.training.steps import Step

_RUN_SECONDS = 0.1


@dataclass
class Position:
    """How far a `fit` has come, and the seed of its shuffling. A callback that restores a backup sets it."""

    epoch: int = 0
    step: int = 0
    seed: int = 0


@dataclass
class Pass:
    """`phase` is "train", "test" or "predict". `step_count` is the optimizer's, at `position`."""

    phase: str
    step: Step
    callbacks: Callback
    position: Position
    epoch_length: int | None
    steps_per_execution: int
    should_stop: Callable[[], bool]
    step_count: int = 0

    def run(self, blocks: Iterator[Block]) -> Iterator[list[Any]]:
        """Yields the results of each run, and keeps `position.step` at the number of batches done."""
        is_watched = self.callbacks._watches_batches(self.phase)
        first, length, logs = self.position.step, 1, None
        with contextlib.closing(read_ahead(blocks)) as ahead:
            for block in ahead:
                start = 0
                while start < block.count:
                    done = self.position.step
                    if is_watched:
                        length = self.steps_per_execution - (done - first) % self.steps_per_execution
                        if logs is None:
                            getattr(self.callbacks, f"on_{self.phase}_batch_begin")(done, {})
                    started = time.perf_counter()
                    wanted = min(start + length, block.count)
                    stop, results = self.step.run(
                        block, start, wanted, self.step_count + done - first, self.epoch_length
                    )
                    pace = (time.perf_counter() - started) / (stop - start)
                    self.position.step, start = done + stop - start, stop
                    yield results
                    if is_watched:
                        logs = {"outputs": results[-1]} if self.phase == "predict" else as_logs(results[-1])
                        if self.position.step == done + length:
                            self._end_batch(logs)
                            logs = None
                    else:
                        length = max(1, min(int(_RUN_SECONDS / pace), 8 * length))
                    if logs is None and self.should_stop():
                        return
        if logs is not None:
            self._end_batch(logs)

    def _end_batch(self, logs: Logs) -> None:
        getattr(self.callbacks, f"on_{self.phase}_batch_end")(self.position.step - 1, logs)


def as_logs(results: Mapping[str, Any] | None) -> Logs:
    """A step's results as one flat dict, in order of name, with scalars as Python floats."""
    if not isinstance(results, Mapping):
        raise TypeError(
            f"A training or test step must return a dict of metrics, but returned {type(results).__name__}."
        )
    logs: Logs = {}
    for name, value in sorted(results.items()):
        if isinstance(value, Mapping):
            logs |= as_logs(value)
        else:
            value = np.asarray(value)
            logs[name] = float(value) if value.ndim == 0 else value
    return logs
