"""The hooks through which `fit`, `evaluate` and `predict` report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

__all__ = ["Callback", "LambdaCallback"]

Logs = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    """What the loop tells its callbacks before it starts. Only `fit` has more to tell than `callbacks`."""

    callbacks: Sequence["Callback"]
    validates: bool = False
    rehearse: Callable[[], None] | None = None  # Makes every variable that the first training step would make.


class Callback:
    """Override any hook to act at that moment. `logs` holds the metrics so far, and `self.model` is the model.

    Overriding a batch hook makes the compiled loop return to Python after every batch (or every
    `steps_per_execution`), which costs speed. Epoch hooks cost nothing.

    `backed_up` names the attributes that `BackupAndRestore` carries over to a resumed run. They may hold numbers,
    strings and arrays, in lists, tuples and dicts.
    """

    backed_up: Sequence[str] = ()
    _state: Sequence[str] = ()  # The same for our own classes, so that a subclass's `backed_up` adds to it.
    _runs_last = False

    # Class-level, so that a subclass need not call `super().__init__()`.
    model: Any = None
    params: Any = None

    def set_model(self, model: Any) -> None:
        """Receives the model, before any hook."""
        self.model = model

    def set_params(self, params: dict[str, Any]) -> None:
        """Receives `epochs`, `steps` and `verbose`."""
        self.params = params

    def on_train_begin(self, logs: Any = None) -> None: ...
    def on_train_end(self, logs: Any = None) -> None: ...
    def on_test_begin(self, logs: Any = None) -> None: ...
    def on_test_end(self, logs: Any = None) -> None: ...
    def on_predict_begin(self, logs: Any = None) -> None: ...
    def on_predict_end(self, logs: Any = None) -> None: ...
    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None: ...
    def on_epoch_end(self, epoch: int, logs: Any = None) -> None: ...
    def on_batch_begin(self, batch: int, logs: Any = None) -> None: ...
    def on_batch_end(self, batch: int, logs: Any = None) -> None: ...
    def on_test_batch_begin(self, batch: int, logs: Any = None) -> None: ...
    def on_test_batch_end(self, batch: int, logs: Any = None) -> None: ...
    def on_predict_batch_begin(self, batch: int, logs: Any = None) -> None: ...
    def on_predict_batch_end(self, batch: int, logs: Any = None) -> None: ...

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.on_batch_begin(batch, logs)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.on_batch_end(batch, logs)

    def _batches_to_next_stop(self, phase: str, done: int) -> int | None:
        """How far "train", "test" or "predict" may run, after `done` batches, before the batch hooks are due."""
        return 1 if self._overrides_batch_hooks(phase, Callback) else None

    def _overrides_batch_hooks(self, phase: str, base: type) -> bool:
        prefixes = [f"on_{phase}_batch", *(["on_batch"] if phase == "train" else [])]
        hooks = [f"{prefix}_{moment}" for prefix in prefixes for moment in ("begin", "end")]
        return any(getattr(getattr(self, hook), "__func__", None) is not getattr(base, hook) for hook in hooks)

    def _expect(self, plan: Plan) -> None:
        """Called by `fit`, `evaluate` and `predict`, after `set_params` and before any hook."""


HOOKS = [name for name in vars(Callback) if name.startswith("on_")]


class LambdaCallback(Callback):
    """A callback made of functions, each passed under the name of its hook and taking that hook's arguments."""

    def __init__(
        self,
        on_epoch_begin: Callable[..., Any] | None = None,
        on_epoch_end: Callable[..., Any] | None = None,
        on_train_begin: Callable[..., Any] | None = None,
        on_train_end: Callable[..., Any] | None = None,
        on_train_batch_begin: Callable[..., Any] | None = None,
        on_train_batch_end: Callable[..., Any] | None = None,
        **other_hooks: Callable[..., Any] | None,
    ) -> None:
        if unknown := sorted(set(other_hooks) - set(HOOKS)):
            raise TypeError(f"{unknown[0]!r} is not a hook. The hooks are {', '.join(HOOKS)}.")
        hooks = {
            "on_epoch_begin": on_epoch_begin,
            "on_epoch_end": on_epoch_end,
            "on_train_begin": on_train_begin,
            "on_train_end": on_train_end,
            "on_train_batch_begin": on_train_batch_begin,
            "on_train_batch_end": on_train_batch_end,
        }
        vars(self).update({name: hook for name, hook in (hooks | other_hooks).items() if hook is not None})
