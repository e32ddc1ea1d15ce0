"""Arithmetic on gradients that leaves those of a few rows, such as an Embedding's, sparse."""

from collections.abc import Callable, Sequence
from typing import Any

from kerasnet_core import dtypes
from kerasnet_core.autodiff import IndexedSlices
from kerasnet_core.dispatch import perform
from kerasnet_core.ops import array, math
from kerasnet_core.ops.array.sizes import dimension
from kerasnet_core.tensor import Tensor, TensorLike
from kerasnet_core.variable import Variable

__all__: list[str] = []


class _Merged(IndexedSlices):
    """Slices in which, of the entries for one row, all but the first are zero."""


def merged(gradient: Tensor) -> Tensor:
    """`gradient` with each row's whole sum in one entry, as any step that is not linear needs it."""
    if not isinstance(gradient, IndexedSlices) or isinstance(gradient, _Merged):
        return gradient
    # Unlike `unique`, this keeps every shape independent of the values, which XLA requires.
    rows, count = gradient.indices, dimension(gradient.indices, 0)
    firsts = math.unsorted_segment_min(array.range(count), rows, dimension(gradient, 0))
    sums = math.unsorted_segment_sum(gradient.values, array.gather(firsts, rows), count)
    return _Merged(sums, rows, gradient.dense_shape)


def values_of(gradient: Tensor) -> Tensor:
    return gradient.values if isinstance(gradient, IndexedSlices) else gradient


def mapped(gradient: Tensor, change: Callable[[Tensor], Tensor]) -> Tensor:
    """`change` applied to the stored values. It must keep zeros, and be linear unless `gradient` is `merged`."""
    if isinstance(gradient, IndexedSlices):
        return type(gradient)(change(gradient.values), gradient.indices, gradient.dense_shape)
    return change(gradient)


def scaled(gradient: Tensor, factor: TensorLike) -> Tensor:
    factor = array.cast(factor, gradient.dtype) if isinstance(factor, Tensor) else factor
    return mapped(gradient, lambda values: values * factor)


def rows_at(gradient: Tensor, tensor: Tensor) -> Tensor:
    """The part of `tensor` that lines up with the stored values of `gradient`."""
    return array.gather(tensor, gradient.indices) if isinstance(gradient, IndexedSlices) else tensor


def add_to(variable: Variable, amount: TensorLike) -> None:
    (variable.scatter_add if isinstance(amount, IndexedSlices) else variable.assign_add)(amount)


def descend(variable: Variable, rate: Tensor, direction: Tensor) -> None:
    """Subtracts `rate * direction` from `variable`."""
    if isinstance(direction, IndexedSlices):
        variable.scatter_sub(IndexedSlices(direction.values * rate, direction.indices))
    else:
        fused("GradientDescent", [variable], rate, direction)


def decayed_sum(slot: Variable, decay: float, amount: Tensor) -> Tensor:
    """Sets `slot` to `decay * slot + amount`, and returns that."""
    if isinstance(amount, IndexedSlices):
        total = array.tensor_scatter_nd_add(slot * decay, amount.indices[:, None], amount.values)
    else:
        total = slot * decay + amount
    slot.assign(total)
    return total


def moving_average(slot: Variable, decay: float, gradient: Tensor) -> Tensor:
    """Moves `slot` the share `1 - decay` of the way to `gradient`, and returns its new value."""
    return decayed_sum(slot, decay, scaled(gradient, 1 - decay))


def moving_square(slot: Variable, decay: float, gradient: Tensor) -> Tensor:
    """`moving_average` of the square of `gradient`."""
    return moving_average(slot, decay, mapped(merged(gradient), math.square))


def can_fuse(gradient: Tensor) -> bool:
    """The kernels take dense gradients, and their rates of decay in its type, too coarse in half precision."""
    return not isinstance(gradient, IndexedSlices) and gradient.dtype.size > 2


def fused(rule: str, variables: Sequence[Variable], *inputs: TensorLike, **attrs: Any) -> None:
    """Updates a variable and its slots with one of the runtime's kernels, in place and with no temporaries."""
    perform(f"ResourceApply{rule}", *(variable.handle for variable in variables), *inputs, **attrs)


def clipped_by_value(gradient: Tensor, limit: float) -> Tensor:
    return mapped(merged(gradient), lambda values: math.clip_by_value(values, -limit, limit))


def clipped_by_norm(gradients: Sequence[Tensor], limit: float) -> list[Tensor]:
    """`gradients`, scaled down alike so that their joint length is at most `limit`."""
    gradients = list(map(merged, gradients))
    # Squares overflow in half precision.
    dtype = dtypes.float64 if any(each.dtype is dtypes.float64 for each in gradients) else dtypes.float32
    norm = math.sqrt(
        math.add_n([math.reduce_sum(math.square(array.cast(values_of(each), dtype))) for each in gradients])
    )
    factor = limit / math.maximum(norm, limit)
    return [scaled(gradient, factor) for gradient in gradients]
