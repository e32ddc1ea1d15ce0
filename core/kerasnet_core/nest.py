"""Nested lists, tuples and dicts. Dicts are walked in the order of their sorted keys, and `None` is a leaf."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

import optree

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]


class Layout(Protocol):
    """A structure without its leaves. It is hashable."""

    def unflatten(self, leaves: Iterable[Any], /) -> Any: ...

    def flatten_up_to(self, structure: Any, /) -> list[Any]: ...

    def paths(self) -> list[tuple[Any, ...]]: ...


Class = TypeVar("Class", bound=type)
_COMPOSITES = "kerasnet.composites"


def composite(cls: Class) -> Class:
    """Marks a class whose objects are made of tensors, so that they can cross into and out of traces.

    It defines `_parts() -> (tensors, static)` and the class method `_from_parts(static, tensors)`.
    """
    kind: Any = cls
    optree.register_pytree_node(kind, kind._parts, kind._from_parts, namespace=_COMPOSITES)
    return cls


def take_apart(structure: Any, expand_composites: bool = False) -> tuple[list[Any], Layout]:
    """The leaves of `structure`, and the layout that nests such leaves again."""
    return optree.tree_flatten(structure, none_is_leaf=True, namespace=_COMPOSITES if expand_composites else "")


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """The leaves of `structure`; with `expand_composites`, sparse tensors and the like give their parts."""
    return take_apart(structure, expand_composites)[0]


def pack_sequence_as(structure: Any, flat_sequence: Iterable[Any], expand_composites: bool = False) -> Any:
    """A structure like `structure` whose leaves are `flat_sequence`."""
    return take_apart(structure, expand_composites)[1].unflatten(flat_sequence)


def refill(layout: Layout, leaves: Iterable[Any], values: Iterable[Any]) -> Any:
    """The structure that `take_apart` gave `leaves` and `layout` for, with `values` for those that are not `None`."""
    remaining = iter(values)
    return layout.unflatten(None if leaf is None else next(remaining) for leaf in leaves)


def is_nested(seq: Any) -> bool:
    """Whether `seq` is a container, as opposed to a leaf."""
    return not optree.tree_is_leaf(seq, none_is_leaf=True)


def assert_same_structure(nest1: Any, nest2: Any, expand_composites: bool = False) -> None:
    """Raises `ValueError` unless both nest alike. A list matches a tuple of its length."""
    layouts = [take_apart(structure, expand_composites)[1] for structure in (nest1, nest2)]
    if layouts[0] != layouts[1] and _outline(layouts[0]) != _outline(layouts[1]):
        raise ValueError(f"Expected two structures that nest alike, but got {describe(nest1)} and {describe(nest2)}.")


def map_structure(func: Callable[..., Any], *structures: Any, expand_composites: bool = False) -> Any:
    """Calls `func` on the matching leaves of `structures`, and nests the results like the first."""
    leaves, layout = take_apart(structures[0], expand_composites)
    for other in structures[1:]:
        assert_same_structure(structures[0], other, expand_composites)
    others = [flatten(other, expand_composites) for other in structures[1:]]
    return layout.unflatten(map(func, leaves, *others))


def describe(structure: Any) -> str:
    """The nesting of `structure` for an error message, with `*` for each leaf."""
    leaves, layout = take_apart(structure)
    return repr(layout.unflatten("*" * len(leaves))).replace("'*'", "*")


def _outline(layout: Layout) -> list[tuple[Any, ...]]:
    return sorted(layout.paths(), key=repr)
