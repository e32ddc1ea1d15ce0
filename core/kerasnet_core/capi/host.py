"""`TF_Tensor`: a tensor in host memory, the form in which values cross to and from the library."""

import ctypes
import math
from typing import Any, Self, TypeAlias

import numpy as np

from kerasnet_core import dtypes, errors
from kerasnet_core.capi import runtime
from kerasnet_core.capi.binding import Owned, api, array_of, declare
from kerasnet_core.dtypes import DType, DTypeLike, as_dtype
from kerasnet_core.shapes import ShapeLike, TensorShape

declare("""
    ptr TFE_AllocateHostTensor(ptr, int, ptr, int, status)
    void TF_DeleteTensor(ptr)
    int TF_TensorType(ptr)
    int TF_NumDims(ptr)
    int64 TF_Dim(ptr, int)
    int64 TF_TensorElementCount(ptr)
    size TF_TensorByteSize(ptr)
    ptr TF_TensorData(ptr)
    void TF_StringCopy(ptr, str, size)
    ptr TF_StringGetDataPointer(ptr)
    size TF_StringGetSize(ptr)
""")

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

_STRING_BYTES = 24  # The size of a TF_TString.
_MAX_RANK = 64  # NumPy's limit. The runtime aborts above 254.
_MAX_ELEMENTS = 2**58  # The runtime aborts when a size in bytes overflows.


class HostTensor(Owned):
    """A tensor in memory that the runtime allocated. `HostTensor(dtype, shape)` leaves it uninitialised."""

    def __init__(self, dtype: DTypeLike, shape: ShapeLike) -> None:
        dtype, shape = as_dtype(dtype), TensorShape(shape)
        if dtype.as_numpy_dtype is None:
            raise TypeError(f"A {dtype.name} tensor can only be made by an op.")
        if not shape.is_fully_defined() or len(shape) > _MAX_RANK:
            raise ValueError(f"A tensor needs a fully known shape of at most {_MAX_RANK} axes, but got {shape}.")
        if math.prod(size or 1 for size in shape) > _MAX_ELEMENTS:
            raise ValueError(f"A tensor of shape {shape} is too large.")
        # Unlike TF_AllocateTensor, this constructs and destroys string elements, so long ones do not leak.
        dims = array_of("int64", shape)
        self._own(api.TFE_AllocateHostTensor(runtime.context(), dtype.as_datatype_enum, dims, len(shape)))
        if not self._address():
            raise errors.ResourceExhaustedError(f"There is no memory for a {dtype.name} tensor of shape {shape}.")

    @classmethod
    def adopt(cls, pointer: int) -> Self:
        """Takes over a `TF_Tensor` that the library returned. Its memory may be shared, so never write to it."""
        tensor = cls.__new__(cls)
        tensor._own(pointer)
        return tensor

    @classmethod
    def from_array(cls, array: Array) -> Self:
        """A copy of `array`. Strings are an object array of `bytes`."""
        tensor = cls(array.dtype, array.shape)
        if array.dtype.kind != "O":
            tensor.view()[...] = array
            return tensor
        start, copy = tensor._address(), api.TF_StringCopy
        for index, text in enumerate(array.flat):
            copy(start + index * _STRING_BYTES, text, len(text))
        return tensor

    def _own(self, pointer: int) -> None:
        Owned.__init__(self, pointer, "TF_DeleteTensor", "host tensor")

    @property
    def dtype(self) -> DType:
        return as_dtype(api.TF_TensorType(self.pointer))

    @property
    def ndim(self) -> int:
        return int(api.TF_NumDims(self.pointer))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(api.TF_Dim(self.pointer, axis) for axis in range(self.ndim))

    @property
    def nbytes(self) -> int:
        return int(api.TF_TensorByteSize(self.pointer)) if self._has_buffer() else 0

    def _has_buffer(self) -> bool:
        """An empty tensor may have none, and the library crashes when asked for its address or size."""
        return bool(api.TF_TensorElementCount(self.pointer))

    def _address(self) -> int:
        return (api.TF_TensorData(self.pointer) or 0) if self._has_buffer() else 1  # NumPy refuses a null address.

    def view(self) -> Array:
        """The numbers in place. The view keeps the tensor alive, but must not be used after `close`."""
        dtype = self.dtype
        if not (dtype.is_numeric or dtype.is_bool):
            raise TypeError(f"A {dtype.name} tensor cannot be read as numbers.")
        memory = _Memory(self, self._address(), self.nbytes)
        numbers: Array = np.asarray(memory).view(dtype.dtype).reshape(self.shape)
        return numbers

    def numpy(self) -> Array:
        """A copy of the value. Strings come as an object array of `bytes`."""
        if self.dtype is not dtypes.string:
            return self.view().copy()
        texts = np.empty(self.shape, object)
        start, data, size = self._address(), api.TF_StringGetDataPointer, api.TF_StringGetSize
        for index in range(texts.size):
            element = start + index * _STRING_BYTES
            texts.flat[index] = ctypes.string_at(data(element), size(element))
        return texts

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Memory:
    """Bytes for NumPy to wrap. A ctypes array would do, but ctypes keeps a new class for every length."""

    def __init__(self, owner: HostTensor, address: int, length: int) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (length,), "data": (address, False)}
