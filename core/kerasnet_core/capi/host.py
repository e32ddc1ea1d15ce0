"""`TF_Tensor`: a tensor in host memory, the form in which values cross to and from the library."""

import math
from typing import Any, Self, TypeAlias

import numpy as np

from kerasnet_core import dtypes, errors
from kerasnet_core.capi import runtime
from kerasnet_core.capi.binding import Memory, Owned, api, array_of, declare
from kerasnet_core.dtypes import DType, DTypeLike, as_dtype
from kerasnet_core.shapes import ShapeLike, TensorShape

declare("""
    ptr TFE_AllocateHostTensor(ptr, int, ptr, int, status)
    void TF_DeleteTensor(ptr)
    int TF_TensorType(ptr)
    int TF_NumDims(ptr)
    int64 TF_Dim(ptr, int)
    size TF_TensorByteSize(ptr)
    ptr TF_TensorData(ptr)
    void TF_StringCopy(ptr, str, size)
    ptr TF_StringGetDataPointer(ptr)
    size TF_StringGetSize(ptr)
""")

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

_STRING_BYTES = 24  # The size of a TF_TString.
_NUMPY_MAX_RANK = 64
_MAX_ELEMENTS = 2**58  # The runtime aborts when the number of elements overflows.


class HostTensor:
    """A tensor in memory that the runtime allocated. `HostTensor(dtype, shape)` leaves it uninitialised."""

    _owner: Owned | None
    _known: tuple[DType, tuple[int, ...]] | None = None  # The type and shape of one that we allocated.

    def __init__(self, dtype: DTypeLike, shape: ShapeLike) -> None:
        dtype, shape = as_dtype(dtype), TensorShape(shape)
        if dtype.as_numpy_dtype is None:
            raise TypeError(f"A {dtype.name} tensor can only be made by an op.")
        if not shape.is_fully_defined() or len(shape) > _NUMPY_MAX_RANK:
            raise ValueError(f"A tensor needs a fully known shape of at most {_NUMPY_MAX_RANK} axes, but got {shape}.")
        if math.prod(filter(None, shape)) > _MAX_ELEMENTS:
            raise ValueError(f"A tensor of shape {shape} is too large.")
        self._allocate(dtype, shape)

    def _allocate(self, dtype: DType, shape: tuple[int, ...]) -> int:
        """Gives the address of the elements, or 0 where there are none."""
        # Unlike TF_AllocateTensor, this constructs and destroys string elements, so long ones do not leak.
        pointer = api.TFE_AllocateHostTensor(
            runtime.context(), dtype.as_datatype_enum, array_of("int64", shape), len(shape)
        )
        self._owner = Owned(pointer, "TF_DeleteTensor", "host tensor")
        self._known = dtype, tuple(shape)
        address = 0 if 0 in shape else api.TF_TensorData(pointer)
        if address is None:
            raise errors.ResourceExhaustedError(f"There is no memory for a {dtype.name} tensor of shape {shape}.")
        return address

    @classmethod
    def adopt(cls, pointer: int) -> Self:
        """Takes over a `TF_Tensor` that the library returned. Its memory may be shared, so its `view` is read-only."""
        tensor = cls.__new__(cls)
        tensor._owner = Owned(pointer, "TF_DeleteTensor", "host tensor")
        return tensor

    @classmethod
    def from_array(cls, array: Array) -> Self:
        """A copy of `array`. Strings are an object array of `bytes`."""
        tensor, dtype = cls.__new__(cls), as_dtype(array.dtype)
        start = tensor._allocate(dtype, array.shape)
        if dtype is dtypes.string:
            for index, text in enumerate(array.flat):
                if not isinstance(text, bytes):
                    raise TypeError(f"The elements of a string tensor are bytes, but got {text!r}.")
                api.TF_StringCopy(start + index * _STRING_BYTES, text, len(text))
        elif start:
            np.ndarray(array.shape, dtype.dtype, Memory.from_address(start))[...] = array
        return tensor

    @property
    def _as_parameter_(self) -> Owned:
        if self._owner is None:
            raise RuntimeError("This host tensor has been closed.")
        return self._owner

    @property
    def pointer(self) -> int:
        """The address of the `TF_Tensor`."""
        return self._as_parameter_.pointer

    @property
    def dtype(self) -> DType:
        """The element type."""
        return as_dtype(api.TF_TensorType(self.pointer))

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return int(api.TF_NumDims(self.pointer))

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis."""
        return _shape_of(self.pointer)

    @property
    def nbytes(self) -> int:
        """The size of the elements in bytes. A string counts as 24, however long it is."""
        # An empty tensor may have no buffer, and the library crashes when asked for its address or size.
        return 0 if 0 in self.shape else int(api.TF_TensorByteSize(self.pointer))

    def view(self) -> Array:
        """The numbers in place. Their memory lasts as long as the view does, even after `close`."""
        owner, (dtype, shape) = self._as_parameter_, self._known or (self.dtype, self.shape)
        if not (dtype.is_numeric or dtype.is_bool):
            raise TypeError(f"A {dtype.name} tensor cannot be read as numbers.")
        if 0 in shape:
            return np.empty(shape, dtype.dtype)
        memory = Memory.from_address(api.TF_TensorData(owner))
        memory.owner = owner
        return np.ndarray(shape, dtype.dtype, memory if self._known else memoryview(memory).toreadonly())

    def numpy(self) -> Array:
        """A copy of the value. Strings come as an object array of `bytes`."""
        owner, dtype = self._as_parameter_, self.dtype
        if dtype.as_numpy_dtype is None:
            raise TypeError(f"A {dtype.name} tensor has no value that Python could read.")
        return copy_out(owner.pointer, dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.view() if copy is False else self.numpy(), dtype)

    def close(self) -> None:
        """Frees the memory now, or with the last view of it."""
        self._owner = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<HostTensor {f'shape={self.shape} dtype={self.dtype.name}' if self._owner else 'closed'}>"


def _shape_of(pointer: int) -> tuple[int, ...]:
    return tuple([api.TF_Dim(pointer, axis) for axis in range(api.TF_NumDims(pointer))])


def copy_out(pointer: int, dtype: DType) -> Array:
    """The value of a `TF_Tensor` of this type, in as few calls as can be: a session does this for every fetch."""
    shape = _shape_of(pointer)
    if 0 in shape:
        return np.empty(shape, dtype.dtype)
    start = api.TF_TensorData(pointer)
    if dtype is not dtypes.string:
        return np.ndarray(shape, dtype.dtype, Memory.from_address(start)).copy()
    texts = np.empty(math.prod(shape), object)
    data, size = api.TF_StringGetDataPointer, api.TF_StringGetSize
    for index in range(texts.size):
        element = start + index * _STRING_BYTES
        texts[index] = Memory.from_address(data(element))[: size(element)]
    return texts.reshape(shape)
