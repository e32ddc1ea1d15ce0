"""Checks on values, which hold in compiled code too."""

import contextlib
import contextvars
from collections.abc import Iterator
from typing import Any

from kerasnet_core import dtypes
from kerasnet_core.dispatch import apply, control_dependencies, perform
from kerasnet_core.tensor import Tensor, TensorLike
from kerasnet_core.variable import Variable

_verdict: contextvars.ContextVar[Variable | None] = contextvars.ContextVar("verdict", default=None)


@contextlib.contextmanager
def reporting_to(all_passed: Variable) -> Iterator[None]:
    """XLA drops assertions, so checks made in this block also clear the bool `all_passed` when they fail."""
    token = _verdict.set(all_passed)
    try:
        yield
    finally:
        _verdict.reset(token)


def require(condition: TensorLike, *message: TensorLike, summarize: int = 3, name: str | None = None) -> Any:
    """Raises `InvalidArgumentError` with the parts of `message` unless the scalar `condition` holds."""
    if (all_passed := _verdict.get()) is not None:
        all_passed.assign(apply("LogicalAnd", all_passed, condition))
    return perform("Assert", condition, message, summarize=summarize, name=name)


def within_range(indices: Tensor, limit: TensorLike, message: str, way_out: str = "") -> Tensor:
    """`indices`, once they are known to lie in `[0, limit)`. The error is `message`, the culprit and `way_out`."""
    flat = apply("Cast", apply("Reshape", indices, [-1]), DstT=dtypes.int64)
    limit = apply("Cast", limit, DstT=dtypes.int64) if isinstance(limit, Tensor) else limit
    lowest, highest = apply("Min", flat, 0), apply("Max", flat, 0)
    is_high_enough = apply("GreaterEqual", lowest, 0)
    culprit = apply("SelectV2", is_high_enough, highest, lowest)
    ending = [f". {way_out}"] if way_out else []
    check = require(apply("LogicalAnd", is_high_enough, apply("Less", highest, limit)), message, culprit, *ending)
    with control_dependencies([check]):
        return apply("Identity", indices)
