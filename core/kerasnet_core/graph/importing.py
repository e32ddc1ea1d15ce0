"""Adds the nodes of a `GraphDef` to a graph."""

import contextlib
import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

from kerasnet_core import errors
from kerasnet_core.capi import protos
from kerasnet_core.capi.binding import Buffer, Owned, api, declare
from kerasnet_core.dispatch import Call, context, convert_to_tensor, record
from kerasnet_core.graph.builder import Graph
from kerasnet_core.graph.defaults import get_default_graph
from kerasnet_core.graph.nodes import Attributes, GraphTensor, Operation
from kerasnet_core.tensor import Tensor, TensorLike

declare("""
    ptr TF_NewImportGraphDefOptions()
    void TF_DeleteImportGraphDefOptions(ptr)
    void TF_ImportGraphDefOptionsSetPrefix(ptr, str)
    void TF_ImportGraphDefOptionsSetUniquifyNames(ptr, bool)
    void TF_ImportGraphDefOptionsSetDefaultDevice(ptr, str)
    void TF_ImportGraphDefOptionsAddInputMapping(ptr, str, int, port)
    void TF_ImportGraphDefOptionsAddControlDependency(ptr, ptr)
    void TF_ImportGraphDefOptionsAddReturnOperation(ptr, str)
    ptr TF_GraphImportGraphDefWithResults(ptr, ptr, ptr, status)
    void TF_ImportGraphDefResultsReturnOperations(ptr, ptr, ptr)
    void TF_DeleteImportGraphDefResults(ptr)
""")


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, TensorLike] | None = None,
    return_elements: Sequence[str] | None = None,
    name: str | None = None,
) -> list[Any] | None:
    """Adds the nodes of a `GraphDef`, or of its bytes, to the default graph, under the prefix `name`.

    The prefix is "import" unless given, and `""` adds none. `input_map` replaces tensors of
    the definition, by name, with tensors of this graph. The result has the tensor or operation for each name in
    `return_elements`.
    """
    definition = protos.parsed(protos.GraphDef, graph_def)
    graph = get_default_graph()
    graph.require_extendable()
    if definition.library.function and graph.outermost is not graph:
        raise ValueError("A GraphDef that has functions can be imported into a Graph, but not into a traced function.")
    nodes = {node.name for node in definition.node}
    replaced = {_split(each, nodes): value for each, value in (input_map or {}).items()}
    wanted = [_split(each, nodes) for each in return_elements or ()]
    with graph.as_default() if context.executor is not graph else contextlib.nullcontext():
        inputs = {
            (node, index or 0): graph.admit(convert_to_tensor(value)) for (node, index), value in replaced.items()
        }
        with graph.name_scope("import" if name is None else name) as prefix:
            operations = _import(graph, definition, prefix, inputs, [node for node, _ in (*wanted, *inputs)])
    for node, index in (*wanted, *inputs):
        if index is not None and index >= len(operations[node].outputs):
            raise ValueError(f"The GraphDef has nothing named '{node}:{index}'.")
    elements = [
        operations[node] if index is None else inputs.get((node, index), operations[node].outputs[index])
        for node, index in wanted
    ]
    return None if return_elements is None else elements


def _split(name: str, nodes: set[str]) -> tuple[str, int | None]:
    """The node that a name belongs to and, where it names a tensor, the number of the output."""
    node, colon, index = str(name).partition(":")
    if not isinstance(name, str) or node not in nodes or (colon and not (index.isdecimal() and int(index) < 2**31)):
        raise ValueError(f"The GraphDef has nothing named {name!r}.")
    return node, int(index) if colon else None


def _import(
    graph: Graph, definition: Any, prefix: str, inputs: Mapping[tuple[str, int], GraphTensor], wanted: list[str]
) -> dict[str, Operation]:
    """Gives the operations for the `wanted` nodes, which are renamed where the graph has their names already."""
    options = Owned(api.TF_NewImportGraphDefOptions(), "TF_DeleteImportGraphDefOptions")
    api.TF_ImportGraphDefOptionsSetPrefix(options, prefix.encode())
    api.TF_ImportGraphDefOptionsSetUniquifyNames(options, True)
    api.TF_ImportGraphDefOptionsSetDefaultDevice(options, context.device.encode())
    for (node, index), tensor in inputs.items():
        api.TF_ImportGraphDefOptionsAddInputMapping(options, node.encode(), index, tensor.port)
    for earlier in graph.current_control_inputs:
        api.TF_ImportGraphDefOptionsAddControlDependency(options, earlier.pointer)
    for node in wanted:
        api.TF_ImportGraphDefOptionsAddReturnOperation(options, node.encode())
    try:
        pointer = api.TF_GraphImportGraphDefWithResults(graph.owner, Buffer(definition.SerializeToString()), options)
    except errors.InvalidArgumentError as error:
        raise ValueError(f"This GraphDef cannot be imported: {error}") from None
    results = Owned(pointer, "TF_DeleteImportGraphDefResults")
    for operation in graph.adopt_new_operations():
        record(_call_of(operation))
    count, found = ctypes.c_int(), ctypes.POINTER(ctypes.c_void_p)()
    api.TF_ImportGraphDefResultsReturnOperations(results, ctypes.byref(count), ctypes.byref(found))
    names = [api.TF_OperationName(found[index]).decode() for index in range(count.value)]
    return {node: graph.operations[name] for node, name in zip(wanted, names, strict=True)}


def _call_of(operation: Operation) -> Call:
    """What a tape would have noted, had the operation been made here."""
    attrs = Attributes(operation)
    # A custom gradient stays behind in the program that defined it. Under its own name it is missed, not replaced.
    custom = attrs.get("_gradient_op_type") if operation.type == "IdentityN" else None
    inputs: list[Tensor] = list(operation.inputs)
    return Call(custom.decode() if custom else operation.type, inputs, list(operation.outputs), attrs)
