"""Saving the model while it trains."""

import os
from pathlib import Path
from typing import Any

from kerasnet.callbacks.callback import Logs
from kerasnet.callbacks.intervals import Periodic, checked_interval
from kerasnet.callbacks.monitoring import MonitorCallback
from kerasnet.distribute import announce, chief_only
from kerasnet_core.files import PathLike

__all__ = ["ModelCheckpoint"]


class ModelCheckpoint(MonitorCallback, Periodic):
    """Saves the model, or with `save_weights_only` its weights, after each epoch or every `save_freq` batches.

    `filepath` may hold `{epoch}`, `{batch}` and metrics, as in "{epoch:02d}-{val_loss:.3f}.keras". With
    `save_best_only` it only saves when `monitor` beats `best`, which starts at `initial_value_threshold` and
    lasts from one `fit` to the next. `mode` is "min", "max" or "auto". `verbose` prints each decision.
    """

    _state = ("best", *Periodic._state)
    _epoch = 0

    def __init__(
        self,
        filepath: PathLike,
        monitor: str = "val_loss",
        verbose: int = 0,
        save_best_only: bool = False,
        save_weights_only: bool = False,
        mode: str = "auto",
        save_freq: int | str = "epoch",
        initial_value_threshold: float | None = None,
    ) -> None:
        super().__init__(monitor, mode, initial_value_threshold)
        self.filepath = os.fspath(filepath)
        endings = (".weights.h5",) if save_weights_only else (".keras", ".h5")
        if not self.filepath.endswith(endings) or self.filepath.endswith(".weights.h5") != bool(save_weights_only):
            raise ValueError(
                "filepath must end in .keras or .h5 for a whole model, and in .weights.h5 with "
                f"save_weights_only=True. Got {self.filepath!r} with save_weights_only={save_weights_only}."
            )
        self.verbose = verbose
        self.save_best_only = save_best_only
        self.save_weights_only = save_weights_only
        self.save_freq = checked_interval(save_freq, "save_freq")

    @property
    def _interval(self) -> Any:
        return self.save_freq

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = epoch

    def _on_interval(self, batch: int, logs: Any) -> None:
        self._consider({**logs, "epoch": self._epoch + 1, "batch": batch + 1}, logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs = logs or {}
        if self.save_freq == "epoch" and not (self.save_best_only and self._awaits_validation(logs)):
            self._consider({**logs, "epoch": epoch + 1}, logs)

    def _consider(self, fields: Logs, logs: Logs) -> None:
        value = self._value_in(logs) if self.save_best_only else None
        if value is not None and not self._is_improvement(value, self.best):
            self._say(fields, f"{self.monitor} is no better than {self.best or 0:.5g}, so nothing is saved.")
        # Without a value to judge by, any model is better than none, but it must not replace a known best.
        elif value is not None or not self.save_best_only or self.best is None:
            path = self._path_for(fields)
            self._write(path)
            self.best = self.best if value is None else value
            self._say(
                fields, f"saved {path}" + ("." if value is None else f", with {self.monitor} {float(value):.5g}.")
            )

    def _path_for(self, fields: Logs) -> str:
        try:
            return self.filepath.format(**fields)
        except (KeyError, IndexError) as error:
            raise KeyError(
                f"The filepath {self.filepath!r} needs {error}, but there are only {list(fields)}."
            ) from None

    @chief_only
    def _write(self, path: str) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        (self.model.save_weights if self.save_weights_only else self.model.save)(path, overwrite=True)

    def _say(self, fields: Logs, news: str) -> None:
        if self.verbose:
            announce(f"Epoch {fields['epoch']}: {news}")
