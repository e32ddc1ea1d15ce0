"""The record of a `fit`."""

from typing import Any

from kerasnet.callbacks.callback import Callback

__all__ = ["History"]


class History(Callback):
    """What `fit` returns: `history` has a list for each metric, with one value for each of `epoch`."""

    def __init__(self) -> None:
        self.history: dict[str, list[Any]] = {}
        self.epoch: list[int] = []

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.epoch.append(epoch)
        for name, value in (logs or {}).items():
            self.history.setdefault(name, []).append(value)
