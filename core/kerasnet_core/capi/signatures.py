"""What each registered op takes and gives, read from the runtime on first use, and its attributes on the wire."""

import functools
import math
import operator
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from kerasnet_core import dtypes, errors
from kerasnet_core.capi import protos
from kerasnet_core.capi.binding import Buffer, Owned, api, declare
from kerasnet_core.capi.host import Array, HostTensor
from kerasnet_core.dtypes import as_dtype
from kerasnet_core.shapes import TensorShape

declare("""
    ptr TF_NewGraph()
    void TF_DeleteGraph(ptr)
    void TF_GraphGetOpDef(ptr, str, ptr, status)
    ptr TF_GetAllOpList()
    ptr TF_GetRegisteredKernelsForOp(str, status)
    void TF_GraphVersions(ptr, ptr, status)
    void TF_TensorFromProto(ptr, ptr, status)
""")

_COMMON_TYPES = frozenset({bool, int, str, dtypes.DType})  # Encoding one costs as much as a small op, so it is cached.
_FIELDS = {"string": "s", "int": "i", "float": "f", "bool": "b"}  # The other kinds name their own field.
_MAX_LIST_LENGTH = 2**20  # The runtime makes room for a list before it checks the length.
MAX_RANK = 253
_MAX_MESSAGE_BYTES = 2**31 - 2**20  # Protocol buffers end at 2 GB.


class Argument:
    """One input or output of an op: a single tensor, or a list whose length an attribute gives."""

    def __init__(self, definition: Any) -> None:
        self.name: str = definition.name
        self.type_number: int = definition.type
        self.type_attr: str = definition.type_attr
        self.length_attr: str = definition.number_attr or definition.type_list_attr
        self.has_mixed_types = bool(definition.type_list_attr)
        self.is_reference: bool = definition.is_ref


class Signature:
    def __init__(self, definition: Any) -> None:
        self.name: str = definition.name
        self.encoded_name = self.name.encode()
        self.is_stateful: bool = definition.is_stateful
        self.inputs = [Argument(argument) for argument in definition.input_arg]
        self.outputs = [Argument(argument) for argument in definition.output_arg]
        self.attrs = {attr.name: attr for attr in definition.attr}
        self.takes_lists = any(argument.length_attr for argument in self.inputs)
        self.gives_lists = any(argument.length_attr for argument in self.outputs)
        self.function_attrs = [attr.name for attr in definition.attr if "func" in attr.type]
        self._counts = {argument.length_attr for argument in self.outputs if not argument.has_mixed_types}
        self._encode_common = functools.lru_cache(maxsize=64, typed=True)(self._encode)

    def default(self, attr: str) -> Any:
        """The value of `attr` where a call leaves it out, or `None`."""
        return decode(self.attrs[attr].default_value)

    def output_lengths(self, inputs: Any, attrs: Mapping[str, Any]) -> list[int]:
        """How many tensors each output has in a call with these inputs and attributes."""
        given = {arg.length_attr: value for arg, value in zip(self.inputs, inputs, strict=True)} | dict(attrs)

        def length(attr: str) -> int:
            value = given[attr] if attr in given else self.default(attr)
            if value is None:
                raise TypeError(f"{self.name} needs the attribute {attr!r}.")
            return len(value) if isinstance(value, list | tuple) else operator.index(value)

        return [length(argument.length_attr) if argument.length_attr else 1 for argument in self.outputs]

    def encode_attrs(self, attrs: Mapping[str, Any]) -> list[tuple[bytes, bytes]]:
        """The name and serialized `AttrValue` of each attribute. One with a leading underscore is a runtime hint."""
        return [
            (self._encode_common if type(value) in _COMMON_TYPES else self._encode)(name, value)
            for name, value in attrs.items()
        ]

    def _encode(self, name: str, value: Any) -> tuple[bytes, bytes]:
        if name not in self.attrs and not name.startswith("_"):
            raise TypeError(f"{self.name} has no attribute {name!r}. It has: {', '.join(self.attrs) or 'none'}.")
        try:
            serialized = encode(value, self.attrs[name].type if name in self.attrs else None)
        except (TypeError, ValueError, AttributeError) as error:
            raise TypeError(f"The attribute {name!r} of {self.name} cannot be {value!r}: {error}") from None
        if name in self._counts and not self.attrs[name].minimum <= value <= _MAX_LIST_LENGTH:
            limits = f"between {self.attrs[name].minimum} and {_MAX_LIST_LENGTH:,}"
            raise ValueError(f"The attribute {name!r} of {self.name} must be {limits}, but got {value}.")
        return name.encode(), serialized


@functools.cache
def signature_of(op_type: str) -> Signature:
    definition = Buffer()
    try:
        api.TF_GraphGetOpDef(_empty_graph(), op_type.encode(), definition)
    except errors.NotFoundError:
        raise errors.NotFoundError(f"The runtime has no op named {op_type!r}.") from None
    return Signature(protos.OpDef.FromString(definition.read()))


def op_names() -> list[str]:
    return [op.name for op in protos.OpList.FromString(Buffer(pointer=api.TF_GetAllOpList()).read()).op]


def device_types_for(op_type: str) -> set[str]:
    """The types of device for which the library was built with a kernel of this op."""
    kernels = Buffer(pointer=api.TF_GetRegisteredKernelsForOp(op_type.encode()))
    return {kernel.device_type for kernel in protos.KernelList.FromString(kernels.read()).kernel}


def graph_def_version() -> int:
    versions = Buffer()
    api.TF_GraphVersions(_empty_graph(), versions)
    return int(protos.VersionDef.FromString(versions.read()).producer)


@functools.cache
def _empty_graph() -> Owned:
    return Owned(api.TF_NewGraph(), "TF_DeleteGraph")


def encode(value: Any, kind: str | None = None) -> bytes:
    """`value` as a serialized `AttrValue`. `kind` is as in an op definition, such as `list(int)`."""
    if kind is None:
        kind = {bool: "bool", int: "int", str: "string", bytes: "string"}.get(type(value))
        if kind is None:
            raise TypeError("a hint is a bool, an int or a string")
    item_kind = kind.removeprefix("list(").removesuffix(")")
    field = _FIELDS.get(item_kind, item_kind)
    if item_kind == kind:
        message = protos.AttrValue(**{field: _to_wire(value, kind)})
    elif isinstance(value, str | bytes) and value:
        raise TypeError("a list is needed")
    else:
        message = protos.AttrValue(list={field: [_to_wire(item, item_kind) for item in value]})
    return bytes(message.SerializeToString())


def _to_wire(value: Any, kind: str) -> Any:
    match kind:
        case "string":
            return os.fsencode(value)
        case "int":
            return operator.index(value)
        case "float":
            return float(value)
        case "bool":
            return bool(value)
        case "type":
            return as_dtype(value).as_datatype_enum
        case "shape":
            return shape_to_proto(TensorShape(value))
        case "tensor":
            return value if isinstance(value, protos.TensorProto) else array_to_proto(np.asarray(value))
        case _:
            return protos.NameAttrList(name=value if isinstance(value, str) else value.name)


def decode(message: Any) -> Any:
    """The Python value of an `AttrValue`, or `None` for one that is not set. Strings stay `bytes`."""
    for field, value in message.ListFields():
        if field.name != "list":
            return _from_wire(value, field.name)
        return [_from_wire(item, kind.name) for kind, items in value.ListFields() for item in items]
    return None


def _from_wire(value: Any, field: str) -> Any:
    readers: dict[str, Any] = {"type": as_dtype, "shape": shape_from_proto, "tensor": array_from_proto}
    return readers[field](value) if field in readers else value


def shape_to_proto(shape: TensorShape) -> Any:
    if shape.rank is None:
        return protos.TensorShapeProto(unknown_rank=True)
    return protos.TensorShapeProto(dim=[{"size": size} for size in runtime_sizes(shape)])


def runtime_sizes(shape: TensorShape) -> list[int]:
    """The sizes of a shape of known rank, with -1 for an unknown one."""
    if len(shape) > MAX_RANK or math.prod(size or 1 for size in shape) >= 2**63:
        raise ValueError("No tensor can have so many axes or elements.")
    return [-1 if size is None else size for size in shape]


def shape_from_proto(message: Any) -> TensorShape:
    return TensorShape(None if message.unknown_rank else [None if dim.size < 0 else dim.size for dim in message.dim])


def array_to_proto(array: Array) -> Any:
    dtype = as_dtype(array.dtype)
    if array.nbytes > _MAX_MESSAGE_BYTES:
        raise ValueError("a constant in a graph must be under 2 GB, so feed this value or keep it in a Variable")
    message = protos.TensorProto(dtype=dtype.as_datatype_enum, tensor_shape=shape_to_proto(TensorShape(array.shape)))
    if dtype is dtypes.string:
        message.string_val.extend(map(os.fsencode, array.flat))
    else:
        message.tensor_content = array.astype(dtype.dtype, copy=False).tobytes()
    return message


def array_from_proto(message: Any) -> Array:
    shape = shape_from_proto(message.tensor_shape)
    tensor = HostTensor(message.dtype, shape)
    if math.prod(shape):
        api.TF_TensorFromProto(Buffer(message.SerializeToString()), tensor)
    return tensor.numpy()
