"""Where each layer and optimizer of a model has its place in a file. The rules are Keras's."""

import collections
import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from kerasnet.layers.layer import Layer
from kerasnet.metrics import Metric
from kerasnet.naming import snake_case
from kerasnet.optimizers import Optimizer
from kerasnet.saving.protocol import SavedModel
from kerasnet.serialization import is_builtin
from kerasnet.variables import _UNOWNED

_CONTAINERS = (list, tuple, dict)
_PLACED = (Layer, Optimizer, Metric)


class Place(NamedTuple):
    path: str
    holder: Any  # A layer, an optimizer or a metric.
    parent: Any

    @property
    def variables_path(self) -> str:
        return _joined(self.path, "vars")


def places_in(model: Layer) -> Iterator[Place]:
    """Depth first, and each object at its first visit only."""
    seen: dict[int, Any] = {}  # The objects are kept, since a property may make a list whose id another would reuse.
    waiting = [Place("", model, None)]
    while waiting:
        path, holder, parent = place = waiting.pop()
        if id(holder) not in seen:
            seen[id(holder)] = holder
            if isinstance(holder, _CONTAINERS):
                children = _items(holder)
            else:
                yield place
                children, parent = _attributes(holder), holder
            waiting += [Place(_joined(path, name), child, parent) for name, child in reversed(children)]


def _joined(path: str, name: str) -> str:
    return f"{path}/{name}" if path else name


def _attributes(holder: Any) -> list[tuple[str, Any]]:
    found = {name: value for name, value in vars(holder).items() if name not in _UNOWNED}
    for cls in type(holder).__mro__:
        for name, member in () if is_builtin(cls) else vars(cls).items():
            if isinstance(member, property) and not hasattr(Layer, name):
                with contextlib.suppress(Exception):
                    found[name] = getattr(holder, name)
    leads = False
    if isinstance(holder, SavedModel):
        found["layers"], leads = holder._layers_in_files()
    names = sorted(found, key=lambda name: (not (leads and name == "layers"), name.startswith("_"), name))
    return [(name, found[name]) for name in names if isinstance(found[name], _PLACED + _CONTAINERS)]


def _items(container: Any) -> list[tuple[str, Any]]:
    items, uses = [], collections.Counter[str]()
    for item in container.values() if isinstance(container, dict) else container:
        if isinstance(item, _PLACED + _CONTAINERS):
            name = "container" if isinstance(item, _CONTAINERS) else snake_case(type(item).__name__)
            items.append((f"{name}_{uses[name]}" if uses[name] else name, item))
            uses[name] += 1
    return items
