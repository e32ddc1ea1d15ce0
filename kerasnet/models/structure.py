"""The graph of calls between a model's symbolic inputs and outputs."""

import collections
from collections.abc import Callable
from typing import Any

from kerasnet.layers.input_layer import Input, InputLayer
from kerasnet.symbolic import KerasTensor, Node, Operation
from kerasnet_core import nest


def node_of(tensor: KerasTensor) -> Node:
    if tensor._keras_history is None:
        raise ValueError(f"{tensor!r} comes from no layer. A model starts from keras.Input.")
    operation: Operation = tensor._keras_history.operation
    index: int = tensor._keras_history.node_index
    return operation._inbound_nodes[index]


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
