"""Tensors that store only the elements at listed positions."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from kerasnet_core import dtypes, nest
from kerasnet_core.dispatch import apply, convert_to_tensor
from kerasnet_core.dtypes import DType, DTypeLike, as_dtype
from kerasnet_core.shapes import ShapeLike, TensorShape, TensorSpec
from kerasnet_core.tensor import Tensor, TensorLike, static_value

__all__ = ["SparseTensor", "SparseTensorSpec", "SparseTensorValue"]


class SparseTensorValue(NamedTuple):
    """A sparse tensor as three arrays, the form in which a session takes and gives one."""

    indices: Any
    values: Any
    dense_shape: Any


def _assembled(shape: TensorShape, parts: Any) -> Any:
    """The class that suits `parts`, so that mapping over a spec's parts gives a tensor, and the reverse."""
    if all(isinstance(part, TensorSpec) for part in parts):
        return SparseTensorSpec(shape, parts[1].dtype)
    if not all(isinstance(part, Tensor) for part in parts):
        return SparseTensorValue(*parts)
    sparse = SparseTensor.__new__(SparseTensor)
    sparse.indices, sparse.values, sparse.dense_shape = parts
    sparse._shape = shape
    return sparse


@nest.composite
class SparseTensor:
    """A tensor of shape `dense_shape` that holds `values[i]` at `indices[i]` and zero elsewhere.

    `indices` is `(count, rank)`, `values` is `(count,)` and `dense_shape` is `(rank,)`. Most ops expect the indices
    in row-major order, which `sparse.reorder` restores.
    """

    __array_priority__ = 200  # Arrays and tensors leave `dense * sparse` to us.

    def __init__(self, indices: TensorLike, values: TensorLike, dense_shape: TensorLike) -> None:
        self.indices = convert_to_tensor(indices, dtypes.int64)
        self.values = convert_to_tensor(values)
        self.dense_shape = convert_to_tensor(dense_shape, dtypes.int64)
        shapes = self.indices.shape, self.values.shape, self.dense_shape.shape
        if not (
            all(shape.rank in (None, rank) for shape, rank in zip(shapes, (2, 1, 1), strict=True))
            and shapes[0].is_compatible_with([shapes[1][0], shapes[2][0]])
        ):
            raise ValueError(
                "A sparse tensor needs indices of shape (count, rank), values of shape (count,) and a "
                f"dense_shape of shape (rank,), but got {shapes[0]}, {shapes[1]} and {shapes[2]}."
            )
        self._shape = _known_sizes(dense_shape, shapes[2][0] or shapes[0][1])

    @classmethod
    def from_value(cls, sparse_tensor_value: "SparseTensor | SparseTensorValue") -> "SparseTensor":
        """The sparse tensor with the parts of a `SparseTensorValue`."""
        value = sparse_tensor_value
        if not isinstance(value, SparseTensor | SparseTensorValue):
            raise TypeError(f"Expected a SparseTensor, but got {type(value).__name__}. Make one with from_dense.")
        return value if isinstance(value, SparseTensor) else cls(*value)

    @property
    def dtype(self) -> DType:
        """The type of `values`."""
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        """The dense shape as far as it is known without running anything."""
        return self._shape

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self._shape

    def set_shape(self, shape: ShapeLike) -> None:
        """Adds to what is known of the dense shape; raises `ValueError` where that contradicts it."""
        self._shape = self._shape.merge_with(shape)

    def with_values(self, new_values: TensorLike) -> "SparseTensor":
        """Other values, of any type, at the same positions."""
        sparse = SparseTensor(self.indices, new_values, self.dense_shape)
        sparse.set_shape(self._shape)
        return sparse

    def __mul__(self, dense: TensorLike) -> "SparseTensor":
        return self.with_values(apply("SparseDenseCwiseMul", self.indices, self.values, self.dense_shape, dense))

    __rmul__ = __mul__

    def __truediv__(self, dense: TensorLike) -> "SparseTensor":
        if self.dtype.is_integer:
            wide = apply("Cast", self.values, DstT=dtypes.float64)
            return self.with_values(wide) / apply("Cast", dense, DstT=dtypes.float64)
        return self.with_values(apply("SparseDenseCwiseDiv", self.indices, self.values, self.dense_shape, dense))

    def _parts(self) -> tuple[list[Tensor], TensorShape]:
        return [self.indices, self.values, self.dense_shape], self._shape

    _from_parts = staticmethod(_assembled)

    def __repr__(self) -> str:
        return f"SparseTensor(indices={self.indices!s}, values={self.values!s}, dense_shape={self.dense_shape!s})"


def _known_sizes(dense_shape: TensorLike, rank: int | None) -> TensorShape:
    if isinstance(dense_shape, list | tuple):
        return TensorShape(map(static_value, dense_shape))
    known = static_value(dense_shape)
    return TensorShape(known if known is not None else None if rank is None else [None] * rank)


@nest.composite
@dataclass(frozen=True, init=False, repr=False)
class SparseTensorSpec:
    """The dense shape and element type that a sparse tensor is expected to have."""

    shape: TensorShape
    dtype: DType

    def __init__(self, shape: ShapeLike = None, dtype: DTypeLike = dtypes.float32) -> None:
        vars(self).update(shape=TensorShape(shape), dtype=as_dtype(dtype))

    @classmethod
    def from_value(cls, value: SparseTensor | SparseTensorValue) -> "SparseTensorSpec":
        """The spec with the dense shape and type of the sparse `value`."""
        sparse = SparseTensor.from_value(value)
        return cls(sparse.shape, sparse.dtype)

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether `spec_or_value` is sparse, has this type, and has a shape that does not contradict this one."""
        other = spec_or_value
        is_sparse = isinstance(other, SparseTensor | SparseTensorSpec)
        return is_sparse and self.dtype is other.dtype and self.shape.is_compatible_with(other.shape)

    def _parts(self) -> tuple[list[TensorSpec], TensorShape]:
        rank = self.shape.rank
        specs = TensorSpec([None, rank], dtypes.int64), TensorSpec([None], self.dtype), TensorSpec([rank], dtypes.int64)
        return list(specs), self.shape

    _from_parts = staticmethod(_assembled)

    def __repr__(self) -> str:
        return f"SparseTensorSpec({self.shape!r}, {self.dtype!r})"
