"""The executor that adds each op to a `TF_Graph`, and the operations and tensors in one."""

import contextlib
import ctypes
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kerasnet_core import errors
from kerasnet_core.autodiff import Recorder
from kerasnet_core.capi.binding import Owned, Port, api, array_of, declare, empty_array
from kerasnet_core.capi.host import Array, HostTensor
from kerasnet_core.capi.signatures import Signature, signature_of
from kerasnet_core.dispatch import Executor, Inputs, context, flat_inputs, using
from kerasnet_core.dtypes import DType, as_dtype
from kerasnet_core.shapes import ShapeLike, TensorShape
from kerasnet_core.tensor import Tensor, to_array

declare("""
    ptr TF_NewOperation(ptr, str, str)
    void TF_SetDevice(ptr, str)
    void TF_AddInput(ptr, port)
    void TF_AddInputList(ptr, ptr, int)
    void TF_AddControlInput(ptr, ptr)
    void TF_SetAttrValueProto(ptr, str, str, size, status)
    void TF_SetAttrTensor(ptr, str, ptr, status)
    ptr TF_FinishOperation(ptr, status)
    int TF_OperationNumOutputs(ptr)
    int TF_OperationOutputType(port)
    int TF_GraphGetTensorNumDims(ptr, port, status)
    void TF_GraphGetTensorShape(ptr, port, ptr, int, status)
    void TF_GraphSetTensorShape(ptr, port, ptr, int, status)
    void TF_GraphCopyFunction(ptr, ptr, ptr, status)
""")


class GraphTensor(Tensor):
    """An output of an operation. It has a type and a static shape, but no value until the graph runs."""

    def __init__(self, op: "Operation", value_index: int) -> None:
        self.op = op
        self.value_index = value_index
        self.port = Port(op.pointer, value_index)
        self._dtype = as_dtype(api.TF_OperationOutputType(self.port))
        self._shape: TensorShape | None = None
        self._value: Array | None = None

    @property
    def graph(self) -> "Graph":
        return self.op.graph

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.value_index}"

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def shape(self) -> TensorShape:
        if self._shape is None:
            rank = api.TF_GraphGetTensorNumDims(self.graph.owner, self.port)
            sizes = empty_array("int64", max(rank, 0))
            if rank > 0:
                api.TF_GraphGetTensorShape(self.graph.owner, self.port, sizes, rank)
            self._shape = TensorShape(None if rank < 0 else [None if size < 0 else size for size in sizes])
        return self._shape

    def set_shape(self, shape: ShapeLike) -> None:
        merged = self.shape.merge_with(shape)
        if merged != self.shape:
            sizes = array_of("int64", [-1 if size is None else size for size in merged])
            api.TF_GraphSetTensorShape(self.graph.owner, self.port, sizes, len(sizes))
            self._shape = merged

    def numpy(self) -> Any:
        raise errors.OperatorNotAllowedInGraphError(
            f"Python needs the value of {self!r}, which has none while a graph is being built. "
            "Use ops.cond, ops.where or ops.while_loop in place of Python's if and while."
        )

    def _static_value(self) -> Array | None:
        return self._value

    def __repr__(self) -> str:
        return f"<tf.Tensor {self.name!r} shape={self.shape} dtype={self.dtype.name}>"


class Operation:
    """A node of a graph."""

    def __init__(self, graph: "Graph", pointer: int, name: str, op_type: str) -> None:
        self.graph = graph
        self.pointer = pointer
        self.name = name
        self.type = op_type
        self.outputs = [GraphTensor(self, index) for index in range(api.TF_OperationNumOutputs(pointer))]

    def __repr__(self) -> str:
        return f"<tf.Operation {self.name!r} type={self.type}>"


class _Scopes(threading.local):
    name = ""
    control_inputs: tuple[Operation, ...] = ()


class Graph:
    """Operations that run later, in a session. Inside `as_default`, every op is added here."""

    def __init__(self) -> None:
        self.owner = Owned(api.TF_NewGraph(), "TF_DeleteGraph", "graph")
        self.operations: dict[str, Operation] = {}
        self.functions: dict[str, Any] = {}  # Those that operations name, which must outlive them.
        self.recorder = Recorder()
        self._name_counts: dict[str, int] = {}
        self._literals: dict[tuple[str, DType | None], Tensor] = {}
        self._scopes = _Scopes()

    def as_default(self) -> contextlib.AbstractContextManager[Any]:
        return using(executor=self, tapes=(self.recorder,))

    @property
    def outermost(self) -> Executor:
        return self

    def unique_name(self, name: str) -> str:
        """`name` in the current name scope, with a number added if it is taken."""
        base = unique = self._scopes.name + name
        while unique.lower() in self._name_counts:
            self._name_counts[base.lower()] += 1
            unique = f"{base}_{self._name_counts[base.lower()]}"
        self._name_counts[unique.lower()] = 0
        return unique

    @contextlib.contextmanager
    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> Iterator[None]:
        outer = self._scopes.control_inputs
        added = [each.op if isinstance(each, GraphTensor) else each for each in control_inputs or ()]
        ours = tuple(each for each in added if isinstance(each, Operation) and each.graph is self)
        self._scopes.control_inputs = () if control_inputs is None else outer + ours
        try:
            yield
        finally:
            self._scopes.control_inputs = outer

    def execute(self, op: Signature, inputs: Inputs, attrs: Mapping[str, Any], name: str | None) -> Any:
        operation = self.add(op, inputs, attrs, name)
        return list(operation.outputs) if op.outputs else operation

    def constant(self, array: Array, name: str | None = None) -> GraphTensor:
        value = HostTensor.from_array(array)
        tensor = self.add(signature_of("Const"), [], {"dtype": value.dtype}, name, value=value).outputs[0]
        tensor._value = value.view() if value.dtype.is_numeric else value.numpy()
        return tensor

    def literal(self, value: Any, dtype: DType | None) -> Tensor:
        key = repr(value), dtype
        if key not in self._literals:
            with self.control_dependencies(None), using(device=""):
                self._literals[key] = self.constant(to_array(value, dtype))
        return self._literals[key]

    def admit(self, tensor: Tensor) -> GraphTensor:
        """The tensor of this graph that stands for `tensor`."""
        if isinstance(tensor, GraphTensor):
            if tensor.graph is not self:
                raise ValueError(f"{tensor!r} belongs to another graph.")
            return tensor
        value = tensor._static_value()
        if value is None:
            raise ValueError("A variable or dataset made outside a graph cannot be used in it. Make it in the graph.")
        return self.constant(value)

    def add(
        self,
        op: Signature,
        inputs: Inputs,
        attrs: Mapping[str, Any],
        name: str | None = None,
        *,
        after: Iterable[Operation] = (),
        value: HostTensor | None = None,
    ) -> Operation:
        # A half-built operation cannot be freed, so convert everything first.
        encoded = op.encode_attrs(attrs)
        ports = [
            array_of("port", [self.admit(each).port for each in group])
            if isinstance(group, list)
            else self.admit(group).port
            for group in inputs
        ]
        for function in functions_in(op, attrs):
            self.include(function)
        name = self.unique_name(name or op.name)
        description = api.TF_NewOperation(self.owner.pointer, op.encoded_name, name.encode())
        for port in ports:
            if isinstance(port, ctypes.Array):
                api.TF_AddInputList(description, port, len(port))
            else:
                api.TF_AddInput(description, port)
        for earlier in dict.fromkeys((*self._scopes.control_inputs, *after)):
            api.TF_AddControlInput(description, earlier.pointer)
        if context.device:
            api.TF_SetDevice(description, context.device.encode())
        for attr, serialized in encoded:
            api.TF_SetAttrValueProto(description, attr, serialized, len(serialized))
        if value is not None:
            api.TF_SetAttrTensor(description, b"value", value)
        try:
            pointer = api.TF_FinishOperation(description)
        except errors.InvalidArgumentError as error:
            raise _building_error(op, inputs, error) from None
        operation = self.operations[name] = Operation(self, pointer, name, op.name)
        return operation

    def include(self, function: Any) -> None:
        """Copies a runtime function, and those that it calls, into the graph's library."""
        if function.name not in self.functions:
            for callee in function.callees:
                self.include(callee)
            api.TF_GraphCopyFunction(self.owner, function, None)
            self.functions[function.name] = function


def functions_in(op: Signature, attrs: Mapping[str, Any]) -> list[Any]:
    """The runtime functions among the attributes of a call."""
    values = [value for name, value in attrs.items() if name in op.attrs and "func" in op.attrs[name].type]
    listed = [each for value in values for each in (value if isinstance(value, list | tuple) else [value])]
    return [each for each in listed if not isinstance(each, str)]


def _building_error(op: Signature, inputs: Inputs, error: errors.OpError) -> Exception:
    cause = str(error).partition(" for '{{node")[0].partition("; NodeDef")[0].partition(" while building NodeDef")[0]
    given = ", ".join(f"{tensor.dtype.name} {tensor.shape}" for tensor in flat_inputs(inputs))
    is_about_types = any(sign in cause for sign in ("Inconsistent values for attr", " passed ", "allowed values"))
    return (TypeError if is_about_types else ValueError)(f"{op.name} cannot take {given or 'these arguments'}: {cause}")
