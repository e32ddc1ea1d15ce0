"""Several callbacks as one."""

from collections.abc import Callable
from typing import Any

from kerasnet.callbacks.callback import HOOKS, Callback, Logs, Plan
from kerasnet.callbacks.history import History
from kerasnet.callbacks.loggers import ProgbarLogger
from kerasnet_core import nest

__all__ = ["CallbackList"]


class CallbackList(Callback):
    """Each hook reaches all of `callbacks` in order, but `BackupAndRestore` last. `params` go to `set_params`.

    `add_history` and `add_progbar` add a `History` and a `ProgbarLogger`, unless there is one.
    """

    def __init__(
        self,
        callbacks: Any = None,
        add_history: bool = False,
        add_progbar: bool = False,
        model: Any = None,
        **params: Any,
    ) -> None:
        self.callbacks: list[Callback] = []
        for callback in [] if callbacks is None else nest.flatten(callbacks):
            self.append(callback)
        for is_wanted, kind in ((add_history, History), (add_progbar, ProgbarLogger)):
            if is_wanted and not any(isinstance(each, kind) for each in self.callbacks):
                self.append(kind())
                if kind is History and model is not None:
                    model.history = next(each for each in self.callbacks if isinstance(each, History))
        if model is not None:
            self.set_model(model)
        if params:
            self.set_params(params)

    def append(self, callback: Callback) -> None:
        """Adds a callback, or all those of another list."""
        if not isinstance(callback, Callback):
            raise TypeError(f"callbacks must be Callback objects, such as EarlyStopping(), but got {callback!r}.")
        self.callbacks += callback.callbacks if type(callback) is CallbackList else [callback]
        self.callbacks.sort(key=lambda each: each._runs_last)

    def set_model(self, model: Any) -> None:
        self.model = model
        for callback in self.callbacks:
            callback.set_model(model)

    def set_params(self, params: dict[str, Any]) -> None:
        self.params = params
        for callback in self.callbacks:
            callback.set_params(params)

    def _batches_to_next_stop(self, phase: str, done: int) -> int | None:
        return min(filter(None, [each._batches_to_next_stop(phase, done) for each in self.callbacks]), default=None)

    def _expect(self, plan: Plan) -> None:
        for callback in self.callbacks:
            callback._expect(plan)


def _forwarded(hook: str) -> Callable[..., None]:
    counted = int("batch" in hook or "epoch" in hook)

    def forward(self: CallbackList, *args: Any, logs: Logs | None = None) -> None:
        logs = args[counted] if len(args) > counted else logs
        logs = {} if logs is None else logs  # One dict for all, so that a callback can add to it for later ones.
        for callback in self.callbacks:
            getattr(callback, hook)(*args[:counted], logs)

    return forward


for _hook in HOOKS:
    setattr(CallbackList, _hook, _forwarded(_hook))
