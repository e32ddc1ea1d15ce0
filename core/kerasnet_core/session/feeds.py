"""From the keys and values of a `feed_dict` to tensors of the graph and arrays that fit them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from kerasnet_core import nest
from kerasnet_core.capi.host import Array, HostTensor
from kerasnet_core.graph import Graph, GraphTensor
from kerasnet_core.sparse import SparseTensor
from kerasnet_core.tensor import Tensor, static_value, to_array
from kerasnet_core.variable import Variable


def fed_tensors(graph: Graph, key: Any) -> list[GraphTensor]:
    """The tensors that a key stands for: one, the three of a sparse tensor, or those of a tuple of keys."""
    tensors = []
    for leaf in nest.flatten(key, expand_composites=True):
        if isinstance(leaf, Variable):
            raise TypeError(f"The variable {leaf.name!r} cannot be fed. Run an assignment from a placeholder instead.")
        tensor = graph.as_graph_element(leaf)
        if not isinstance(tensor, GraphTensor):
            raise TypeError(f"The operation {tensor.name!r} cannot be fed. Its first tensor is '{tensor.name}:0'.")
        tensors.append(tensor)
    return tensors


def by_tensor(graph: Graph, feeds: Iterable[tuple[Any, Any]]) -> dict[GraphTensor, Any]:
    """The value of each single tensor among pairs of a key and its value."""
    values: dict[GraphTensor, Any] = {}
    for key, value in feeds:
        is_plain = type(key) is GraphTensor
        for tensor, part in (
            [(key, value)] if is_plain else zip(fed_tensors(graph, key), _parts(key, value), strict=True)
        ):
            if tensor in values:
                raise ValueError(f"{tensor.name!r} is fed twice.")
            values[tensor] = part
    return values


def _parts(key: Any, value: Any) -> list[Any]:
    if isinstance(key, SparseTensor):
        parts = nest.flatten(value, expand_composites=True) if isinstance(value, SparseTensor) else value
        name = getattr(key.values, "name", "")
        if not isinstance(parts, list | tuple) or len(parts) != 3:
            raise TypeError(f"The sparse placeholder of {name!r} takes (indices, values, dense_shape).")
        sizes = static_value(parts[2])
        if (
            sizes is not None
            and sizes.ndim == 1
            and sizes.dtype.kind in "iu"
            and not key.shape.is_compatible_with(sizes)
        ):
            raise ValueError(
                f"The sparse placeholder of {name!r} has shape {key.shape}, but got {tuple(sizes.tolist())}."
            )
        return list(parts)
    if not isinstance(key, tuple):
        return [value]
    if not isinstance(value, list | tuple) or len(value) != len(key):
        raise ValueError(f"The key {key!r} needs a tuple of {len(key)} values.")
    return [part for pair in zip(key, value, strict=True) for part in _parts(*pair)]


def host_value(tensor: GraphTensor, value: Any) -> HostTensor:
    """`value` in the type of `tensor`, once it is known to fit."""
    try:
        array = _converted(tensor, value)
    except (TypeError, ValueError, OverflowError) as error:
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(f"{tensor.name!r} takes {tensor.dtype.name} values. {error}") from None
    if not tensor.shape.is_compatible_with(array.shape):
        raise ValueError(f"{tensor.name!r} has shape {tensor.shape}, but the value fed to it has shape {array.shape}.")
    return HostTensor.from_array(array)


def _converted(tensor: GraphTensor, value: Any) -> Array:
    dtype = tensor.dtype
    if type(value) is np.ndarray and dtype.is_numeric and value.dtype == dtype.dtype:
        return value
    if isinstance(value, GraphTensor):
        raise TypeError(f"It cannot be fed {value!r}, which has no value.")
    if isinstance(value, Tensor | HostTensor):
        value = value.numpy()
    array = to_array(value, dtype)
    # An op would cast an array silently, but here that is more likely the wrong array.
    if (dtype.is_integer or dtype.is_bool) and not np.array_equal(array, value):
        raise TypeError("The value that was fed does not keep its numbers in that type.")
    return array
