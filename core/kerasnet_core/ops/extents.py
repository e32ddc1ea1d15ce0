"""Arithmetic on sizes, which stay Python integers where they are known, so that one formula serves any shape."""

import contextlib
from collections.abc import Callable
from typing import Any

from kerasnet_core import dtypes
from kerasnet_core.checks import require
from kerasnet_core.dispatch import apply, context, control_dependencies, convert_to_tensor, using
from kerasnet_core.dtypes import DType
from kerasnet_core.ops.array.sizes import Size
from kerasnet_core.tensor import Tensor, TensorLike, static_value


def static_size(size: Size) -> int | None:
    return size if isinstance(size, int) else None


def as_size(value: TensorLike, what: str) -> Size:
    known = static_value(value)
    is_integer = value.dtype.is_integer if known is None else known.dtype.kind in "iu"
    if not is_integer or (value.shape.rank if known is None else known.ndim):
        raise ValueError(f"{what} must be an integer, but got {value!r}.")
    return apply("Cast", value, DstT=dtypes.int32) if known is None else int(known)


def as_sizes(values: TensorLike, count: int, what: str) -> list[Size]:
    """`count` sizes from a list or a vector."""
    if not isinstance(values, list | tuple):
        vector = convert_to_tensor(values)
        if not (vector.dtype.is_integer and vector.shape.is_compatible_with([count])):
            raise ValueError(f"{what} must be {count} integers, but got {values!r}.")
        known = static_value(vector)
        values = _partly_known(vector, count) if known is None else known.tolist()
    if len(values) != count:
        raise ValueError(f"{what} must be {count} integers, but got {values!r}.")
    return [as_size(value, f"Each item of {what}") for value in values]


def _partly_known(vector: Tensor, count: int) -> list[Size]:
    # To infer a shape, the runtime looks through stacks and slices of other shapes. This op never runs.
    inferred = apply("Fill", vector, 0).shape
    return [vector[index] if inferred[index] is None else inferred[index] for index in range(count)]


def at_least(size: Size, lowest: Size) -> Size:
    return max(size, lowest) if isinstance(size, int) and isinstance(lowest, int) else apply("Maximum", size, lowest)


def at_most(size: Size, highest: Size) -> Size:
    return min(size, highest) if isinstance(size, int) and isinstance(highest, int) else apply("Minimum", size, highest)


def ensuring(conditions: list[Any], *message: Any) -> Any:
    """A block that runs only if the comparisons of sizes hold. Those that are known raise `ValueError` at once."""
    if any(condition is False for condition in conditions):
        raise ValueError(" ".join("?" if isinstance(part, Tensor) else str(part) for part in message))
    unknown = [condition for condition in conditions if condition is not True]
    return control_dependencies([require(apply("All", unknown, 0), *message)] if unknown else [])


def with_rank(value: TensorLike, rank: int, who: str) -> Tensor:
    x = convert_to_tensor(value)
    if x.shape.rank is None:
        return apply("EnsureShape", x, shape=[None] * rank)
    if x.shape.rank != rank:
        raise ValueError(f"{who} needs a tensor with {rank} axes, but got shape {x.shape}.")
    return x


def derived_sizes(formula: Callable[..., list[Tensor]], numbers: list[Any], dtype: DType) -> list[Size]:
    """The whole parts of `formula(*numbers)` in the float type `dtype`, worked out now if the numbers are known."""
    is_known = not any(isinstance(number, Tensor) for number in numbers)
    with using(executor=context.eager, tapes=()) if is_known else contextlib.nullcontext():
        floats = [
            apply("Cast", each, DstT=dtype) if isinstance(each, Tensor) else convert_to_tensor(each, dtype)
            for each in numbers
        ]
        return [as_size(apply("Cast", each, DstT=dtypes.int32), "A size") for each in formula(*floats)]
