"""Adds the nodes of a `GraphDef` to a graph."""

import contextlib
import ctypes
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from kerasnet_core import errors
from kerasnet_core.capi import protos
from kerasnet_core.capi.binding import Buffer, Owned, api, declare
from kerasnet_core.dispatch import Call, context, convert_to_tensor, record
from kerasnet_core.graph.builder import Graph
from kerasnet_core.graph.defaults import get_default_graph
from kerasnet_core.graph.nodes import Attributes, Operation
from kerasnet_core.tensor import Tensor, TensorLike

declare("""
    ptr TF_NewImportGraphDefOptions()
    void TF_DeleteImportGraphDefOptions(ptr)
    void TF_ImportGraphDefOptionsSetPrefix(ptr, str)
    void TF_ImportGraphDefOptionsSetDefaultDevice(ptr, str)
    void TF_ImportGraphDefOptionsAddInputMapping(ptr, str, int, port)
    void TF_ImportGraphDefOptionsAddControlDependency(ptr, ptr)
    void TF_GraphImportGraphDef(ptr, ptr, ptr, status)
    ptr TF_GraphNextOperation(ptr, ptr)
    str TF_OperationOpType(ptr)
""")


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, TensorLike] | None = None,
    return_elements: Sequence[str] | None = None,
    name: str | None = None,
) -> list[Any] | None:
    """Adds the nodes of a `GraphDef`, or of its bytes, to the default graph, under the prefix `name`.

    The prefix is "import" unless given, and `""` keeps the names as they are. `input_map` replaces tensors of
    the definition, by name, with tensors of this graph. The result has the tensor or operation for each name in
    `return_elements`.
    """
    definition = protos.parsed(protos.GraphDef, graph_def)
    graph = get_default_graph()
    graph.require_unfinalized()
    if definition.library.function and graph.outermost is not graph:
        raise ValueError("A GraphDef that has functions can be imported into a Graph, but not into a traced function.")
    _check_names(definition, [*(input_map or {}), *(return_elements or ())])
    options = Owned(api.TF_NewImportGraphDefOptions(), "TF_DeleteImportGraphDefOptions")
    with graph.as_default() if context.executor is not graph else contextlib.nullcontext():
        for replaced, value in (input_map or {}).items():
            node, _, index = replaced.partition(":")
            tensor = graph.admit(convert_to_tensor(value))
            api.TF_ImportGraphDefOptionsAddInputMapping(options, node.encode(), int(index or 0), tensor.port)
        for earlier in graph.current_control_inputs:
            api.TF_ImportGraphDefOptionsAddControlDependency(options, earlier.pointer)
        with graph.name_scope("import" if name is None else name or _current_scope(graph)) as prefix:
            api.TF_ImportGraphDefOptionsSetPrefix(options, prefix.encode())
        api.TF_ImportGraphDefOptionsSetDefaultDevice(options, context.device.encode())
        try:
            api.TF_GraphImportGraphDef(graph.owner, Buffer(definition.SerializeToString()), options)
        except errors.InvalidArgumentError as error:
            raise ValueError(f"This GraphDef cannot be imported: {error}") from None
        for operation in list(_adopt_new_operations(graph)):
            record(_call_of(operation))
    return None if return_elements is None else [graph.as_graph_element(prefix + each) for each in return_elements]


def _current_scope(graph: Graph) -> str:
    return graph.get_name_scope() and f"{graph.get_name_scope()}/"


def _check_names(definition: Any, names: list[str]) -> None:
    nodes = {node.name for node in definition.node}
    for name in names:
        node, colon, index = str(name).partition(":")
        if not isinstance(name, str) or node not in nodes or (colon and not index.isdecimal()):
            raise ValueError(f"The GraphDef has nothing named {name!r}.")


def _adopt_new_operations(graph: Graph) -> Iterator[Operation]:
    position = ctypes.c_size_t()
    while pointer := api.TF_GraphNextOperation(graph.owner.pointer, ctypes.byref(position)):
        name = api.TF_OperationName(pointer).decode()
        if name not in graph.operations:
            yield graph.adopt(pointer, name, api.TF_OperationOpType(pointer).decode())


def _call_of(operation: Operation) -> Call:
    """What a tape would have noted, had the operation been made here."""
    attrs = Attributes(operation)
    # A custom gradient stays behind in the program that defined it. Under its own name it is missed, not replaced.
    custom = attrs.get("_gradient_op_type") if operation.type == "IdentityN" else None
    inputs: list[Tensor] = list(operation.inputs)
    return Call(custom.decode() if custom else operation.type, inputs, list(operation.outputs), attrs)
