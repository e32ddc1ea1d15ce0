"""The graph of calls between a model's symbolic inputs and outputs."""

import collections
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from kerasnet.layers.input_layer import Input, InputLayer
from kerasnet.layers.input_spec import InputSpec
from kerasnet.symbolic import KerasTensor, Node, Operation, get_mask, set_mask
from kerasnet_core import dtypes, nest
from kerasnet_core.dispatch import convert_to_tensor
from kerasnet_core.ops import array
from kerasnet_core.tensor import Tensor


def node_of(tensor: KerasTensor) -> Node:
    if tensor._keras_history is None:
        raise ValueError(f"{tensor!r} comes from no layer. A model starts from keras.Input.")
    return tensor._keras_history.operation._inbound_nodes[tensor._keras_history.node_index]


class Structure:
    """`nodes` are in an order in which they can run, and `operations` in Keras's order, which files rely on."""

    def __init__(self, inputs: Any, outputs: Any) -> None:
        self.input_structure, self.output_structure = inputs, outputs
        self.inputs: list[KerasTensor] = nest.flatten(inputs)
        self.outputs: list[KerasTensor] = nest.flatten(outputs)
        for argument, tensors in (("inputs", self.inputs), ("outputs", self.outputs)):
            for tensor in tensors:
                if not isinstance(tensor, KerasTensor):
                    raise ValueError(
                        f"A model's {argument} are symbolic tensors, but got {tensor!r}. "
                        "Start from keras.Input and call each layer, as in Dense(8)(x)."
                    )
        self.nodes, first_visits = self._walk()
        depths = self._depths()
        unused = [node_of(tensor).operation for tensor in self.inputs if node_of(tensor) not in self.nodes]
        self.operations = sorted(
            first_visits | dict.fromkeys(unused), key=lambda each: (-depths[each], first_visits.get(each, -1))
        )
        for name, count in collections.Counter(operation.name for operation in self.operations).items():
            if count > 1:
                raise ValueError(f"{count} layers of this model are named {name!r}. Give each its own name.")

    @classmethod
    def between(cls, inputs: Any, outputs: Any) -> "Structure":
        """Where `inputs` lie inside another model, the layers after them are called again on new inputs."""
        structure = cls(inputs, outputs)
        if all(isinstance(node_of(tensor).operation, InputLayer) for tensor in structure.inputs):
            return structure
        fresh = [Input(batch_shape=tensor.shape, dtype=tensor.dtype) for tensor in structure.inputs]
        return cls(nest.pack_sequence_as(inputs, fresh), structure.run(fresh))

    def _walk(self) -> tuple[dict[Node, None], dict[Operation, int]]:
        """Depth first from the outputs, without recursion, since models can be thousands of layers deep."""
        starts = set(map(id, self.inputs))
        finished: dict[Node, None] = {}
        first_visits: dict[Operation, int] = {}
        waiting = [(tensor, False) for tensor in reversed(self.outputs)]
        while waiting:
            tensor, is_expanded = waiting.pop()
            node = node_of(tensor)
            first_visits.setdefault(node.operation, len(first_visits))
            if is_expanded or id(tensor) in starts:
                finished[node] = None
            elif not node.input_tensors:
                raise ValueError(
                    f"The outputs depend on the input {node.operation.name!r}, which is not among the inputs. "
                    "Give Model every Input that its layers were called on, as in Model(inputs, outputs)."
                )
            elif node not in finished:
                waiting += [(tensor, True), *((parent, False) for parent in reversed(node.input_tensors))]
        return finished, first_visits

    def _depths(self) -> dict[Operation, int]:
        """Each operation's greatest distance from an output."""
        of_nodes: dict[Node, int] = collections.defaultdict(int)
        of_operations: dict[Operation, int] = collections.defaultdict(int)
        for node in reversed(self.nodes):
            depth = of_operations[node.operation] = max(of_nodes[node], of_operations[node.operation])
            for parent in map(node_of, node.input_tensors):
                of_nodes[parent] = max(of_nodes[parent], depth + 1)
        return of_operations

    def run(self, inputs: list[Any], perform: Callable[..., Any] | None = None) -> Any:
        """The outputs for flat `inputs`. `perform(operation, *args, **kwargs)` may stand in for each call."""
        values = dict(zip(map(id, self.inputs), inputs, strict=True))

        def value_of(leaf: Any) -> Any:
            return values[id(leaf)] if isinstance(leaf, KerasTensor) else leaf

        for node in self.nodes:
            if not any(id(tensor) in values for tensor in node.output_tensors):
                args, kwargs = nest.map_structure(value_of, (node.args, node.kwargs))
                results = perform(node.operation, *args, **kwargs) if perform else node.operation(*args, **kwargs)
                present = [leaf for leaf in nest.flatten(results) if leaf is not None]
                values.update(zip(map(id, node.output_tensors), present, strict=True))
        return nest.map_structure(value_of, self.output_structure)

    def conform(self, given: Any, check_shapes: bool = True) -> list[Tensor]:
        """What a caller passed, as one tensor of the declared type and rank for each input."""
        return [_conformed(*pair, check_shapes) for pair in zip(self._matched(given), self.inputs, strict=True)]

    def _matched(self, given: Any) -> list[Any]:
        names = [node_of(tensor).operation.name for tensor in self.inputs]
        if isinstance(given, Mapping):
            keys = sorted(self.input_structure) if isinstance(self.input_structure, Mapping) else names
            if len(given) == len(keys) == 1:
                keys = list(given)
            if missing := [key for key in keys if key not in given]:
                raise ValueError(
                    f"The input {missing[0]!r} is missing. Expected the keys {keys}, but got {list(given)}."
                )
            given = [given[key] for key in keys]
        leaves = nest.flatten(given)
        if leaves and isinstance(leaves[0], int | float | str | bytes):
            leaves = [given] if len(self.inputs) == 1 else list(given)
        if len(leaves) != len(self.inputs):
            hint = " np.stack makes one array of a list of rows." if len(self.inputs) == 1 else ""
            raise ValueError(f"Expected {len(self.inputs)} input(s), {names}, but got {len(leaves)}.{hint}")
        return leaves


def _conformed(value: Any, declared: KerasTensor, check_shape: bool) -> Tensor:
    name = node_of(declared).operation.name
    tensor = convert_to_tensor(np.asarray(value) if hasattr(value, "iloc") else value)
    if (tensor.dtype is dtypes.string) != (declared.dtype == "string"):
        came = "text" if tensor.dtype is dtypes.string else "numbers"
        raise ValueError(f"The input {name!r} takes {declared.dtype}, but got {came}.")
    original, tensor = tensor, array.cast(tensor, declared.dtype)
    if tensor.shape.rank == declared.ndim + 1 and tensor.shape[-1] == 1:
        tensor = array.squeeze(tensor, [-1])
    elif tensor.shape.rank == declared.ndim - 1 and declared.shape[-1] == 1:
        tensor = array.expand_dims(tensor, -1)
    if check_shape:
        try:
            InputSpec(shape=(None, *declared.shape[1:]), name=name).check(tensor)
        except ValueError as error:
            lacks_batch = original.shape.is_compatible_with(declared.shape[1:])
            way_out = (
                "Add a batch axis: x[None] for one row, or batch() on a Dataset."
                if lacks_batch
                else "The shape of an Input is that of one row, x.shape[1:]."
            )
            raise ValueError(f"{error} {way_out}") from None
    if tensor is not original:
        set_mask(tensor, get_mask(original))
    return tensor
