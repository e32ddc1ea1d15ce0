"""Ops that order elements, search among them or find the distinct ones."""

from typing import NamedTuple

from kerasnet_core import dtypes
from kerasnet_core.autodiff import Gradients, gradient, shape_input
from kerasnet_core.dispatch import Call, apply, apply_all, convert_to_tensor
from kerasnet_core.dtypes import DTypeLike
from kerasnet_core.ops.array import cast, identity, reshape
from kerasnet_core.ops.array.gathering import ungather
from kerasnet_core.ops.array.reshaping import move_axis
from kerasnet_core.ops.array.sizes import axis_within, dimension, with_shape
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = ["argsort", "invert_permutation", "searchsorted", "sort", "top_k", "unique", "unique_with_counts"]


class TopK(NamedTuple):
    values: Tensor
    indices: Tensor


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


class UniqueWithCounts(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]  # TensorFlow's name hides the tuple's method.


def top_k(
    input: TensorLike,
    k: TensorLike = 1,
    sorted: bool = True,
    index_type: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> TopK:
    """The `k` largest elements along the last axis and their indices. Of equal ones, the earlier comes first."""
    values, indices = apply_all("TopKV2", input, k, sorted=sorted, name=name)
    return TopK(values, cast(indices, index_type))


@gradient("TopKV2")
def _top_k_gradient(call: Call, upstream: Tensor, _: None) -> Gradients:
    last = len(call.inputs[0].shape) - 1
    return [ungather(upstream, call.inputs[0], call.outputs[1], last, last)]


def _ordered(values: TensorLike, axis: int, direction: str) -> TopK:
    """The sorted values and their indices, with `axis` moved to the end."""
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"direction must be 'ASCENDING' or 'DESCENDING', but got {direction!r}.")
    tensor = convert_to_tensor(values)
    tensor = move_axis(tensor, axis_within(axis, len(tensor.shape)), -1)

    def flipped(x: Tensor) -> Tensor:
        # Negation would overflow at the smallest integer, and has no meaning for unsigned ones.
        return x if direction == "DESCENDING" else ~x if x.dtype.is_integer else -x

    found = top_k(flipped(tensor), dimension(tensor, -1))
    return TopK(with_shape(flipped(found.values), tensor.shape), with_shape(found.indices, tensor.shape))


def sort(values: TensorLike, axis: int = -1, direction: str = "ASCENDING", name: str | None = None) -> Tensor:
    """Sorts along `axis`, in `"ASCENDING"` or `"DESCENDING"` order."""
    return identity(move_axis(_ordered(values, axis, direction).values, -1, axis), name)


def argsort(
    values: TensorLike, axis: int = -1, direction: str = "ASCENDING", stable: bool = False, name: str | None = None
) -> Tensor:
    """The indices that would `sort` along `axis`. Equal elements keep their order, whether or not `stable` asks."""
    return identity(move_axis(_ordered(values, axis, direction).indices, -1, axis), name)


def searchsorted(
    sorted_sequence: TensorLike,
    values: TensorLike,
    side: str = "left",
    out_type: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Where each value belongs along the last axis of `sorted_sequence`: to the left or right of equal ones."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', but got {side!r}.")
    sequence = convert_to_tensor(sorted_sequence)
    values = convert_to_tensor(values, sequence.dtype)
    rows = [
        reshape(each, [1, -1] if sequence.shape.rank == 1 else [-1, dimension(each, -1)]) for each in (sequence, values)
    ]
    places = apply("LowerBound" if side == "left" else "UpperBound", *rows, out_type=out_type)
    return reshape(places, shape_input(values), name)


def unique(x: TensorLike, out_idx: DTypeLike = dtypes.int32, name: str | None = None) -> Unique:
    """The distinct elements `y` of a vector, in order of appearance, and for each element its place `idx` in `y`."""
    return Unique(*apply_all("Unique", x, out_idx=out_idx, name=name))


def unique_with_counts(x: TensorLike, out_idx: DTypeLike = dtypes.int32, name: str | None = None) -> UniqueWithCounts:
    """`unique`, and how often each distinct element occurs."""
    return UniqueWithCounts(*apply_all("UniqueWithCounts", x, out_idx=out_idx, name=name))


def invert_permutation(x: TensorLike, name: str | None = None) -> Tensor:
    """The permutation that undoes `x`."""
    return apply("InvertPermutation", x, name=name)
