"""The hooks through which `fit`, `evaluate` and `predict` report, and the list that calls them."""

from collections.abc import Callable
from typing import Any

from kerasnet_core import nest

__all__ = ["Callback", "CallbackList", "LambdaCallback"]

Logs = dict[str, Any]


class Callback:
    """Override any hook to act at that moment. `logs` holds the metrics so far, and `self.model` is the model.

    Overriding a batch hook makes the compiled loop return to Python after every batch (or every
    `steps_per_execution`), which costs speed. Epoch hooks cost nothing.
    """

    # Class-level, so that a subclass need not call `super().__init__()`.
    model: Any = None
    params: Any = None

    def set_model(self, model: Any) -> None:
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

    def _watches_batches(self, phase: str) -> bool:
        """Whether the loop must stop at each batch of "train", "test" or "predict" for this callback."""
        prefixes = [f"on_{phase}_batch", *(["on_batch"] if phase == "train" else [])]
        hooks = [f"{prefix}_{moment}" for prefix in prefixes for moment in ("begin", "end")]
        return any(getattr(getattr(self, hook), "__func__", None) is not getattr(Callback, hook) for hook in hooks)


_HOOKS = [name for name in vars(Callback) if name.startswith("on_")]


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
        if unknown := sorted(set(other_hooks) - set(_HOOKS)):
            raise TypeError(f"{unknown[0]!r} is not a hook. The hooks are {', '.join(_HOOKS)}.")
        hooks = {
            "on_epoch_begin": on_epoch_begin,
            "on_epoch_end": on_epoch_end,
            "on_train_begin": on_train_begin,
            "on_train_end": on_train_end,
            "on_train_batch_begin": on_train_batch_begin,
            "on_train_batch_end": on_train_batch_end,
        }
        vars(self).update({name: hook for name, hook in (hooks | other_hooks).items() if hook is not None})


class CallbackList(Callback):
    """Several callbacks as one: each hook reaches all of them, in order. `params` go to `set_params`."""

    def __init__(self, callbacks: Any = None, *, model: Any = None, **params: Any) -> None:
        self.callbacks: list[Callback] = [] if callbacks is None else nest.flatten(callbacks)
        for callback in self.callbacks:
            if not isinstance(callback, Callback):
                raise TypeError(f"callbacks must be Callback objects, such as EarlyStopping(), but got {callback!r}.")
        if model is not None:
            self.set_model(model)
        if params:
            self.set_params(params)

    def append(self, callback: Callback) -> None:
        self.callbacks.append(callback)

    def set_model(self, model: Any) -> None:
        self.model = model
        for callback in self.callbacks:
            callback.set_model(model)

    def set_params(self, params: dict[str, Any]) -> None:
        self.params = params
        for callback in self.callbacks:
            callback.set_params(params)

    def _watches_batches(self, phase: str) -> bool:
        return any(callback._watches_batches(phase) for callback in self.callbacks)


def _forwarded(hook: str) -> Callable[..., None]:
    counted = int("batch" in hook or "epoch" in hook)

    def forward(self: CallbackList, *args: Any, logs: Logs | None = None) -> None:
        logs = args[counted] if len(args) > counted else logs
        logs = {} if logs is None else logs  # One dict for all, so that a callback can add to it for later ones.
        for callback in self.callbacks:
            getattr(callback, hook)(*args[:counted], logs)

    return forward


for _hook in _HOOKS:
    setattr(CallbackList, _hook, _forwarded(_hook))
