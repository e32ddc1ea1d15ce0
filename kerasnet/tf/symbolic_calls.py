"""Lets the functions of `tf` take symbolic tensors, as they could in Keras 2."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from kerasnet.serialization import Catalog
from kerasnet.symbolic import FunctionCall, has_symbolic

# Only functions that compute. A saved model can name any of them, so none may print or touch a file.
_FAMILIES = tuple(f"kerasnet_core.ops.{family}" for family in ("array", "image", "linalg", "math", "nn"))

_steps: dict[str, Callable[..., Any]] = {}
Catalog("kerasnet.tf", "a function of tf", _steps, takes_bare_names=False)


def accept_symbolic(namespace: dict[str, Any], prefix: str) -> None:
    """Wraps the ops in a module's `globals()`. In a model and its file, a call is named `<prefix>_<function>`."""
    for name, member in list(namespace.items()):
        if inspect.isfunction(member) and member.__module__.startswith(_FAMILIES):
            wrapper = namespace[name] = _accepting_symbolic(member, f"{prefix}_{name}")
            wrapper.__module__, wrapper.__qualname__ = namespace["__name__"], name  # Where pickle looks for it.


def _accepting_symbolic(function: Callable[..., Any], step_name: str) -> Callable[..., Any]:
    # Under the function's own name, a file could not tell it from its namesake in `ops`, whose arguments differ.
    def step(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    step.__name__ = step_name
    _steps[step_name] = step

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if has_symbolic(args) or (kwargs and has_symbolic(kwargs.values())):
            return FunctionCall(step)(*args, **kwargs)
        return function(*args, **kwargs)

    return wrapper
