"""All that a run needs apart from the fed values, worked out once for each set of feeds and fetches."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from kerasnet_core.autodiff import IndexedSlices
from kerasnet_core.capi.binding import api, array_of, declare, take_error, thread_status
from kerasnet_core.capi.host import copy_out
from kerasnet_core.graph import Graph, GraphTensor, Operation
from kerasnet_core.graph.nodes import in_graph_order, needed_for
from kerasnet_core.session.feeds import host_value
from kerasnet_core.sparse import SparseTensor, SparseTensorValue

declare("""
    int TF_GraphNumFunctions(ptr)
    void TF_SessionRun(ptr, ptr, ptr, ptr, int, ptr, ptr, int, ptr, int, ptr, status)
    void TF_SessionPRun(ptr, str, ptr, ptr, int, ptr, ptr, int, ptr, int, status)
""")

_FEW_OPERATIONS = 8

Reader = Callable[[list[Any]], Any]


class IndexedSlicesValue(NamedTuple):
    """What a session gives for `IndexedSlices`."""

    values: Any
    indices: Any
    dense_shape: Any


class Plan:
    """The C arrays for some flat fetches and fed tensors, and the way from the outputs back to the fetches."""

    def __init__(self, graph: Graph, fetches: Sequence[Any], fed: Iterable[GraphTensor]) -> None:
        self._graph = graph
        # The runtime looks up its executors by these lists, so it is only ever shown one order.
        self.fed = sorted(fed, key=lambda tensor: tensor.name)
        for tensor in self.fed:
            graph.as_graph_element(tensor)
            if not tensor.is_feedable:
                raise ValueError(f"The value of {tensor.name!r} is built into the graph. Feed a placeholder instead.")
        parts = [_parts_of(graph, fetch) for fetch in fetches]
        elements = {id(part): part for each in parts for part in each}.values()
        fetched = {each for each in elements if isinstance(each, GraphTensor)}
        # The runtime refuses to fetch what is fed, or to run nothing.
        self._echoed = [position for position, tensor in enumerate(self.fed) if tensor in fetched]
        self.outputs = sorted(fetched.difference(self.fed), key=lambda tensor: tensor.name)
        self.targets = in_graph_order(each for each in elements if isinstance(each, Operation))
        self._is_idle = not (self.outputs or self.targets)
        for tensor in (*self.fed, *self.outputs):
            if tensor.dtype.as_numpy_dtype is None:
                raise TypeError(f"{tensor.name!r} is a {tensor.dtype.name} tensor, which cannot be fed or fetched.")
        self.fed_ports = array_of("port", [tensor.port for tensor in self.fed])
        self.output_ports = array_of("port", [tensor.port for tensor in self.outputs])
        self.target_pointers = array_of("ptr", [operation.pointer for operation in self.targets])
        self._dtypes = [tensor.dtype for tensor in self.outputs]
        self._results_class = type(array_of("ptr", [None] * len(self.outputs)))
        read = [*self.outputs, *(self.fed[position] for position in self._echoed)]
        positions = {tensor: position for position, tensor in enumerate(read)}
        self._readers = [_reader(fetch, each, positions) for fetch, each in zip(fetches, parts, strict=True)]

    def is_light(self) -> bool:
        """Whether there is too little here to share among threads."""
        needed = needed_for([*self.targets, *(tensor.op for tensor in self.outputs)], set(self.fed))
        if next(itertools.islice(needed, _FEW_OPERATIONS, None), None):
            return False
        # A function could hide any amount of work, unless it only builds the dataset of a one-shot iterator.
        builders = sum(operation.type == "OneShotIterator" for operation in self._graph.get_operations())
        return bool(api.TF_GraphNumFunctions(self._graph.owner) <= builders)

    def run(self, session: int, options: Any, values: Mapping[GraphTensor, Any]) -> list[Any]:
        """One result for each fetch."""
        return self._call(None if self._is_idle else api.unchecked_TF_SessionRun, session, options, values, None)

    def run_partly(self, session: int, handle: bytes, values: Mapping[GraphTensor, Any]) -> list[Any]:
        """One result for each fetch, from the partial run with this `handle`."""
        return self._call(api.unchecked_TF_SessionPRun, session, handle, values)

    def _call(self, function: Any, session: int, how: Any, values: Mapping[GraphTensor, Any], *last: Any) -> list[Any]:
        inputs, pointers = [], None
        if self.fed:
            inputs = [host_value(tensor, values[tensor]) for tensor in self.fed]
            pointers = array_of("ptr", [each.pointer for each in inputs])
        results, status = self._results_class(), thread_status()
        try:
            if function:
                function(
                    session, how, self.fed_ports, pointers, len(inputs), self.output_ports, results, len(results),
                    self.target_pointers, len(self.targets), *last, status,
                )  # fmt: skip
            if api.TF_GetCode(status):
                raise take_error(status)
            arrays = list(map(copy_out, results, self._dtypes))
        except KeyboardInterrupt:
            take_error(status)
            raise
        finally:
            for pointer in results:
                api.TF_DeleteTensor(pointer)
        for position in self._echoed:
            arrays.append(inputs[position].numpy())
        return [read(arrays) for read in self._readers]


def _parts_of(graph: Graph, fetch: Any) -> list[Any]:
    if not isinstance(fetch, SparseTensor | IndexedSlices):
        return [graph.as_graph_element(fetch)]
    order = SparseTensorValue._fields if isinstance(fetch, SparseTensor) else IndexedSlicesValue._fields
    parts = [getattr(fetch, field) for field in order]
    graph.as_graph_element(fetch.values)
    # The other parts may be missing, or be eager constants.
    return [graph.as_graph_element(part) if isinstance(part, GraphTensor) else part for part in parts]


def _reader(fetch: Any, parts: list[Any], positions: Mapping[GraphTensor, int]) -> Reader:
    readers = [_part_reader(part, positions) for part in parts]
    if len(readers) == 1:
        return readers[0]
    value_class = SparseTensorValue if isinstance(fetch, SparseTensor) else IndexedSlicesValue
    return lambda arrays: value_class(*(read(arrays) for read in readers))


def _part_reader(part: Any, positions: Mapping[GraphTensor, int]) -> Reader:
    if isinstance(part, GraphTensor):
        position = positions[part]
        return lambda arrays: arrays[position] if arrays[position].ndim else arrays[position][()]
    return lambda arrays: None if part is None or isinstance(part, Operation) else part.numpy()
