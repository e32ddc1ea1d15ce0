"""One pass of a step over a source, in runs short enough to keep progress and Ctrl-C alive."""

import contextlib
import math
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
        position, reach = self.position, 1  # How many batches take about `_RUN_SECONDS`.
        is_watched = self.callbacks._batches_to_next_stop(self.phase, position.step) is not None
        steps_before = self.step_count - position.step
        due = None  # The step at which the batch hooks have their turn.
        with contextlib.closing(read_ahead(blocks)) as ahead:
            for block in ahead:
                start = 0
                while start < block.count:
                    done = position.step
                    if is_watched and due is None:
                        due = self._begin_group()
                    started = time.perf_counter()
                    wanted = min(start + (reach if due is None else min(reach, due - done)), block.count)
                    stop, results = self.step.run(block, start, wanted, steps_before + done, self.epoch_length)
                    seconds_each = (time.perf_counter() - started) / (stop - start)
                    reach = max(1, min(int(_RUN_SECONDS / seconds_each), 8 * reach))
                    position.step, start = done + stop - start, stop
                    yield results
                    if position.step == due:
                        due = None
                        self._end_group(results[-1])
                    if due is None and self.should_stop():
                        return
        if due is not None:
            self._end_group(results[-1])

    def _begin_group(self) -> int:
        """Starts the batches that the hooks see as one, and tells at which step they end."""
        done, size = self.position.step, self.steps_per_execution
        getattr(self.callbacks, f"on_{self.phase}_batch_begin")(done, {})
        return done + size * math.ceil((self.callbacks._batches_to_next_stop(self.phase, done) or 1) / size)

    def _end_group(self, result: Any) -> None:
        logs = {"outputs": result} if self.phase == "predict" else as_logs(result)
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
