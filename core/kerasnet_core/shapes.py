"""Static shapes, in which a dimension or the rank itself may be unknown."""

import math
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

from kerasnet_core.dtypes import DType, DTypeLike, as_dtype, float32

ShapeLike: TypeAlias = Iterable[Any] | int | None


class TensorShape(tuple[Any, ...]):
    """A tuple of sizes with `None` for an unknown one. `TensorShape(None)` has an unknown rank."""

    __slots__ = ()

    def __new__(cls, dims: ShapeLike = None) -> "TensorShape":
        if isinstance(dims, TensorShape):
            return dims
        if dims is None:
            return tuple.__new__(_UnknownRank)
        listed: Any = dims if type(dims) is tuple or isinstance(dims, Iterable) else [dims]
        sizes = [None if size is None else operator.index(size) for size in listed]
        if min(filter(None, sizes), default=0) < 0:
            raise ValueError(f"A shape cannot have a negative dimension, but got {tuple(sizes)}.")
        return tuple.__new__(cls, sizes)

    @property
    def rank(self) -> int | None:
        """The number of axes, or `None` if that is unknown."""
        return len(self)

    @property
    def ndims(self) -> int | None:
        """The older name of `rank`."""
        return self.rank

    def as_list(self) -> list[Any]:
        """The sizes, with `None` for an unknown one. Raises `ValueError` if the rank is unknown."""
        return list(self)

    def is_fully_defined(self) -> bool:
        """Whether the rank and every size are known."""
        return self.rank is not None and None not in self

    def num_elements(self) -> int | None:
        """The product of the sizes, or `None` unless all are known."""
        return math.prod(self) if self.is_fully_defined() else None

    def concatenate(self, other: ShapeLike) -> "TensorShape":
        """These axes followed by those of `other`. The rank is unknown if either's is."""
        other = TensorShape(other)
        return TensorShape(None if self.rank is None or other.rank is None else (*self, *other))

    def is_compatible_with(self, other: ShapeLike) -> bool:
        """Whether one tensor could have both shapes."""
        other = TensorShape(other)
        if tuple.__eq__(self, other) or self.rank is None or other.rank is None:
            return True
        return self.rank == other.rank and all(None in (a, b) or a == b for a, b in zip(self, other, strict=True))

    def assert_is_compatible_with(self, other: ShapeLike) -> None:
        """Raises `ValueError` unless one tensor could have both this shape and `other`."""
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {TensorShape(other)} are incompatible.")

    def merge_with(self, other: ShapeLike) -> "TensorShape":
        """All that either of two compatible shapes knows."""
        other = TensorShape(other)
        self.assert_is_compatible_with(other)
        if self.rank is None or other.rank is None:
            return other if self.rank is None else self
        return TensorShape(b if a is None else a for a, b in zip(self, other, strict=True))

    def most_specific_compatible_shape(self, other: ShapeLike) -> "TensorShape":
        """Only what both shapes agree on."""
        other = TensorShape(other)
        if self.rank is None or self.rank != other.rank:
            return TensorShape(None)
        return TensorShape(a if a == b else None for a, b in zip(self, other, strict=True))

    def __getitem__(self, key: Any) -> Any:
        found = tuple.__getitem__(self, key)
        return tuple.__new__(TensorShape, found) if isinstance(key, slice) else found

    def __add__(self, other: Any) -> "TensorShape":
        return self.concatenate(other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | tuple):
            return False
        if self.rank is None or isinstance(other, _UnknownRank):
            return type(self) is type(other)
        return tuple.__eq__(self, tuple(other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (None if self.rank is None else tuple(self),)

    def __repr__(self) -> str:
        return f"TensorShape({None if self.rank is None else list(self)})"

    def __str__(self) -> str:
        return "<unknown>" if self.rank is None else str(tuple(self))


class _UnknownRank(TensorShape):
    __slots__ = ()

    @property
    def rank(self) -> None:
        return None

    def _refuse(self) -> NoReturn:
        raise ValueError("The rank of this tensor is unknown. Give it a shape with tf.ensure_shape or set_shape.")

    def __len__(self) -> int:
        self._refuse()

    def __iter__(self) -> Iterator[Any]:
        self._refuse()

    def __bool__(self) -> bool:
        return False

    def __getitem__(self, key: Any) -> Any:
        return self if isinstance(key, slice) else None


@dataclass(frozen=True, init=False, repr=False)
class TensorSpec:
    """The `shape` and `dtype` that a tensor is expected to have. `name` names it as the input of a signature."""

    shape: TensorShape
    dtype: DType
    name: str | None

    def __init__(self, shape: ShapeLike, dtype: DTypeLike = float32, name: str | None = None) -> None:
        vars(self).update(shape=TensorShape(shape), dtype=as_dtype(dtype), name=name)

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> "TensorSpec":
        """The spec with the shape and type of `tensor`."""
        return cls(tensor.shape, tensor.dtype, name)

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether `spec_or_tensor` has this type, and a shape that does not contradict this one."""
        return self.dtype == spec_or_tensor.dtype and self.shape.is_compatible_with(spec_or_tensor.shape)

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"
