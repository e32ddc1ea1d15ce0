"""Factories for the ops that differ only in their arithmetic and their result type."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from kerasnet.ops.promotion import Kind, as_tensor, promote, same
from kerasnet.symbolic import operation
from kerasnet_core.ops import array
from kerasnet_core.ops.array.sizes import axis_within
from kerasnet_core.tensor import Tensor, TensorLike

Axes: TypeAlias = int | Sequence[int] | None
"""One axis, several, or with `None` all of them."""


class Unary(Protocol):
    def __call__(self, x: TensorLike) -> Tensor: ...


class Binary(Protocol):
    def __call__(self, x1: TensorLike, x2: TensorLike) -> Tensor: ...


class Reduction(Protocol):
    def __call__(self, x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor: ...


def published(function: Callable[..., Any], name: str, doc: str) -> Any:
    """A generated function as the op `name`, where `help` and `pickle` will look for it."""
    function.__name__ = function.__qualname__ = name
    function.__doc__, function.__module__ = doc, "kerasnet.ops"
    return operation(function)


def unary(name: str, meaning: str, compute: Callable[[Tensor], Tensor], kind: Kind = same) -> Unary:
    def function(x: TensorLike) -> Tensor:
        return compute(as_tensor(x, kind))

    op: Unary = published(function, name, f"{meaning}, for each element of `x`.")
    return op


def binary(name: str, meaning: str, compute: Callable[[Tensor, Tensor], Tensor], kind: Kind = same) -> Binary:
    def function(x1: TensorLike, x2: TensorLike) -> Tensor:
        return compute(*promote(x1, x2, kind=kind))

    op: Binary = published(function, name, f"{meaning}, element by element. The operands are broadcast.")
    return op


def reduction(name: str, meaning: str, compute: Callable[[Tensor, Any, bool], Tensor], kind: Kind = same) -> Reduction:
    def function(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return compute(as_tensor(x, kind), axis, keepdims)

    op: Reduction = published(function, name, f"{meaning} over `axis`, or all axes. `keepdims` leaves them at size 1.")
    return op


def axes_of(x: Tensor, axis: Axes) -> list[int]:
    """The axes of `x` that `axis` names, counted from the front."""
    rank = len(x.shape)
    axes = list(range(rank)) if axis is None else [axis_within(each, rank) for each in np.ravel(axis).tolist()]
    if len(set(axes)) < len(axes):
        raise ValueError(f"An axis may be named only once, but got {axis}.")
    return axes


def along(x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    """`x` and its `axis` counted from the front, or for `None` all its elements along axis 0."""
    return (array.reshape(x, [-1]), 0) if axis is None else (x, axis_within(axis, len(x.shape)))


def refuse_sparse(sparse: bool | None) -> None:
    if sparse:
        raise ValueError("sparse=True is not supported. Leave it out to get a dense tensor.")
