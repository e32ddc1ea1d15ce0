"""The graph that is meant where none is named, and the functions that act on it."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from kerasnet_core import nest
from kerasnet_core.dispatch import Context, apply, context, control_dependencies, perform
from kerasnet_core.graph.builder import Graph
from kerasnet_core.graph.nodes import GraphTensor, Operation
from kerasnet_core.tensor import Tensor


class _EagerScope(threading.local):
    name = ""


_eager_scope = _EagerScope()


@functools.cache
def _global_graph() -> Graph:
    return Graph()


def get_default_graph() -> Graph:
    """The graph that is being built, or else the process's own."""
    return context.executor if isinstance(context.executor, Graph) else _global_graph()


def reset_default_graph() -> None:
    """Replaces the process's own graph with an empty one."""
    if _is_in_a_graph_block():
        raise AssertionError("reset_default_graph cannot be called inside the `with` block of a graph or a session.")
    _global_graph.cache_clear()
    if Context.executor is not Context.eager:
        disable_eager_execution()


def disable_eager_execution() -> None:
    """From now on ops are added to the default graph, as in TensorFlow 1."""
    _start_threads_with(_global_graph(), (_global_graph().recorder,))


def enable_eager_execution() -> None:
    """Undoes `disable_eager_execution`."""
    _start_threads_with(Context.eager, ())


def _start_threads_with(executor: Any, tapes: tuple[Any, ...]) -> None:
    if not _is_in_a_graph_block():
        # What an earlier block left on this thread would hide the class's values.
        vars(context).pop("executor", None)
        vars(context).pop("tapes", None)
    Context.executor, Context.tapes = executor, tapes


def _is_in_a_graph_block() -> bool:
    graph = context.executor
    return isinstance(graph, Graph) and (graph.is_entered or graph.outermost is not graph)


def get_current_name_scope() -> str:
    """The prefix that `name_scope` blocks have set, without its last slash."""
    if isinstance(context.executor, Graph):
        return context.executor.get_name_scope()
    return _eager_scope.name.removesuffix("/")


def name_scope(name: str | None) -> contextlib.AbstractContextManager[str]:
    """Prefixes the names of the operations and variables made in a block, and gives that prefix."""
    return context.executor.name_scope(name) if isinstance(context.executor, Graph) else _eager_name_scope(name)


@contextlib.contextmanager
def _eager_name_scope(name: str | None) -> Iterator[str]:
    outer = _eager_scope.name
    _eager_scope.name = "" if not name else name if name.endswith("/") else f"{outer}{name}/"
    try:
        yield _eager_scope.name
    finally:
        _eager_scope.name = outer


def graph_of(values: Any) -> contextlib.AbstractContextManager[Any]:
    """A block in the graph that `values` are part of, unless some graph is being built already."""
    nodes = [each for each in nest.flatten(values) if isinstance(each, GraphTensor | Operation)]
    is_outside = not _is_in_a_graph_block() and nodes and nodes[0].graph.outermost is nodes[0].graph
    return nodes[0].graph.as_default() if is_outside else contextlib.nullcontext()


def no_op(name: str | None = None) -> Any:
    """An operation that does nothing, for others to depend on. Eagerly, `None`."""
    return perform("NoOp", name=name)


def group(*inputs: Any, name: str | None = None) -> Any:
    """An operation that finishes when all of these operations and tensors have. Eagerly, `None`."""
    with graph_of(inputs), control_dependencies(nest.flatten(inputs, expand_composites=True)):
        return no_op(name or "group_deps")


def after(operations: list[Operation], results: Any) -> Any:
    """`results` as values that cannot be fetched without running `operations`; `None` becomes an operation."""

    def delayed(leaf: Any) -> Any:
        if isinstance(leaf, Operation):
            return group(leaf)
        return apply("Identity", leaf) if isinstance(leaf, Tensor | np.ndarray | int | float) else leaf

    with control_dependencies(operations):
        return no_op() if results is None else nest.map_structure(delayed, results, expand_composites=True)
