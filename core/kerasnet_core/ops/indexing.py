"""`tensor[key]`, with NumPy's meaning."""

import operator
from typing import Any

import numpy as np

from kerasnet_core import dtypes
from kerasnet_core.dispatch import convert_to_tensor
from kerasnet_core.ops import array
from kerasnet_core.ops.array.gathering import fitting_mask
from kerasnet_core.ops.array.sizes import dimension, dimensions, element_of_shape, known_integer, with_shape
from kerasnet_core.ops.array.slicing import MASKS
from kerasnet_core.tensor import Tensor, static_value

_ALL = slice(None)
_MAX_ENTRIES = 32  # The runtime keeps one bit for each.


def getitem(tensor: Tensor, key: Any) -> Tensor:
    """Indexes by integers, slices, `None`, `...`, and arrays or tensors of integers or bools."""
    if type(key) is int and (size := element_of_shape(tensor, key)) is not None:
        return size
    entries = [_checked(entry) for entry in (key if isinstance(key, tuple) else (key,))]
    if sum(entry is ... for entry in entries) > 1 or len(entries) >= _MAX_ENTRIES:
        raise IndexError(f"An index has at most one ellipsis, and fewer than {_MAX_ENTRIES} entries.")
    if tensor.shape.rank is not None and (used := sum(map(_axes_used, entries))) > tensor.shape.rank:
        raise IndexError(f"A tensor of shape {tensor.shape} cannot be indexed along {used} axes.")
    return _by_arrays(tensor, entries) if any(map(_is_array, entries)) else _by_slices(tensor, entries)


def _checked(entry: Any) -> Any:
    """One entry of a key, with known scalars as Python integers and arrays as tensors."""
    if entry is None or entry is ... or type(entry) is int:
        return entry
    if isinstance(entry, slice):
        return slice(*(each if each is None else _scalar(each) for each in (entry.start, entry.stop, entry.step)))
    if isinstance(entry, Tensor | list | tuple | range) or np.ndim(entry):
        is_empty = isinstance(entry, list | tuple | range) and not entry
        tensor = convert_to_tensor(entry, dtypes.int32 if is_empty else None)
        if tensor.shape.rank and (tensor.dtype.is_integer or tensor.dtype.is_bool):
            return tensor
    return _scalar(entry)


def _scalar(value: Any) -> int | Tensor:
    if isinstance(value, Tensor):
        if value.dtype.is_integer and not value.shape.rank:
            known = known_integer(value)
            return value if known is None else known
    elif hasattr(value, "__index__") and not isinstance(value, bool):
        return operator.index(value)
    raise TypeError(f"An index is an integer, a slice, None, ..., or an array of integers or bools, but got {value!r}.")


def _is_array(entry: Any) -> bool:
    return isinstance(entry, Tensor) and bool(entry.shape.rank)


def _axes_used(entry: Any) -> int:
    if entry is None or entry is ...:
        return 0
    return len(entry.shape) if isinstance(entry, Tensor) and entry.dtype.is_bool else 1


def _spelled_out(tensor: Tensor, entries: list[Any]) -> list[Any]:
    """`entries` with a slice for each axis that an ellipsis, or the end of the key, stands for."""
    rest = [_ALL] * (len(tensor.shape) - sum(map(_axes_used, entries)))
    at = next((index for index, entry in enumerate(entries) if entry is ...), len(entries))
    return [*entries[:at], *rest, *entries[at + 1 :]]


def _by_slices(tensor: Tensor, entries: list[Any]) -> Tensor:
    bounds: list[tuple[Any, Any, Any]] = []
    masks: dict[str, Any] = dict.fromkeys(MASKS, 0)
    for index, entry in enumerate(entries or [...]):
        if isinstance(entry, slice):
            masks["begin_mask"] |= (entry.start is None) << index
            masks["end_mask"] |= (entry.stop is None) << index
            given = zip((entry.start, entry.stop, entry.step), (0, 0, 1), strict=True)
            start, stop, step = (default if each is None else each for each, default in given)
            bounds.append((start, stop, step))
        elif entry is None or entry is ...:
            masks["new_axis_mask" if entry is None else "ellipsis_mask"] |= 1 << index
            bounds.append((0, 0, 1))
        else:
            masks["shrink_axis_mask"] |= 1 << index
            bounds.append((entry, entry + 1, 1))
    vectors: list[Any] = [list(vector) for vector in zip(*bounds, strict=True)]
    numbers = [number for vector in vectors for number in vector]
    if all(type(number) is int and abs(number) < 2**31 for number in numbers):
        return array.strided_slice(tensor, *vectors, **masks)
    is_narrow = all(each.dtype is dtypes.int32 if isinstance(each, Tensor) else abs(each) < 2**31 for each in numbers)
    dtype = dtypes.int32 if is_narrow else dtypes.int64
    vectors = [convert_to_tensor([_bound(number, dtype) for number in vector], dtype) for vector in vectors]
    result = array.strided_slice(tensor, *vectors, **masks)
    return result if tensor.shape.rank is None else with_shape(result, _sliced_shape(tensor, entries))


def _bound(number: int | Tensor, dtype: dtypes.DType) -> int | Tensor:
    return array.cast(number, dtype) if isinstance(number, Tensor) else max(-(2**62), min(number, 2**62))


def _sliced_shape(tensor: Tensor, entries: list[Any]) -> list[int | None]:
    """The runtime forgets every sliced size once a single bound is unknown."""
    sizes, result = iter(tensor.shape), list[int | None]()
    for entry in _spelled_out(tensor, entries):
        size = 1 if entry is None else next(sizes)
        if entry is None:
            result.append(1)
        elif isinstance(entry, slice):
            is_known = size is not None and not any(
                isinstance(x, Tensor) for x in (entry.start, entry.stop, entry.step)
            )
            result.append(len(range(size)[entry]) if is_known else None)
    return result


def _by_arrays(tensor: Tensor, entries: list[Any]) -> Tensor:
    # Beside an array, an integer counts as one too. Their common axes stay in place only if they are neighbours.
    picking = [index for index, entry in enumerate(entries) if isinstance(entry, int | Tensor)]
    are_neighbours = picking[-1] - picking[0] == len(picking) - 1
    slices: list[Any] = []
    arrays: dict[int, int | Tensor] = {}
    for entry in _spelled_out(tensor, entries):
        if isinstance(entry, int | Tensor):
            arrays[len(slices)] = entry
        slices += [_ALL] * _axes_used(entry) if isinstance(entry, int | Tensor) else [entry]
    if any(entry is None or (entry.start, entry.stop, entry.step) != (None,) * 3 for entry in slices):
        tensor = _by_slices(tensor, slices)
    picks = {at: each for axis, entry in arrays.items() for at, each in enumerate(_indices(entry, tensor, axis), axis)}
    axes, indices = list(picks), list(picks.values())
    if len(axes) == 1:
        return array.gather(tensor, indices[0], axis=axes[0])
    zeros = sum(map(array.zeros_like, indices[1:]), array.zeros_like(indices[0]))
    order = axes + [axis for axis in range(len(tensor.shape)) if axis not in axes]
    leading = tensor if order == sorted(order) else array.transpose(tensor, order)
    if 0 in leading.shape[len(axes) :]:  # The runtime refuses to pick slices that have no elements.
        result = array.zeros([*dimensions(zeros), *dimensions(leading)[len(axes) :]], tensor.dtype)
    else:
        result = array.gather_nd(leading, array.stack([each + zeros for each in indices], -1))
    if not are_neighbours or axes[0] == 0:
        return result
    common, end = len(zeros.shape), len(zeros.shape) + axes[0]
    return array.transpose(result, [*range(common, end), *range(common), *range(end, len(result.shape))])


def _indices(entry: int | Tensor, tensor: Tensor, axis: int) -> list[Tensor]:
    """The int64 indices, counted from the front, that `entry` picks on each axis that it covers."""
    if isinstance(entry, Tensor) and entry.dtype.is_bool:
        if not entry.shape.is_compatible_with(covered := tensor.shape[axis : axis + len(entry.shape)]):
            raise IndexError(f"A mask of shape {entry.shape} does not fit axes of sizes {covered}.")
        return array.unstack(array.where(fitting_mask(entry, tensor, axis)), axis=1)
    wide, known = array.cast(entry, dtypes.int64), static_value(entry)
    if known is not None and (known >= 0).all():
        return [wide]
    return [array.where(wide < 0, wide + array.cast(dimension(tensor, axis), dtypes.int64), wide)]
