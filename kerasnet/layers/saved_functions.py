"""Functions in configs. A named one is saved by its name; a Python lambda has none, so its code is saved."""

import base64
import marshal
import sys
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType
from typing import Any

from kerasnet import ops
from kerasnet.config import settings
from kerasnet.serialization import Config, deserialize_keras_object, get_registered_object, serialize_keras_object


def serialize_function(function: Any) -> Any:
    """Like `serialize_keras_object`, but a lambda takes Keras's `__lambda__` form."""
    name = getattr(function, "__name__", "")
    if function is not None and _op_named(name) is function:
        return {"module": "keras.ops", "class_name": "function", "config": name, "registered_name": name}
    if name != "<lambda>":
        return serialize_keras_object(function)
    saved = {
        "code": base64.encodebytes(marshal.dumps(function.__code__)).decode("ascii"),
        "defaults": serialize_keras_object(function.__defaults__),
        "closure": function.__closure__
        and tuple(serialize_function(cell.cell_contents) for cell in function.__closure__),
    }
    return {"class_name": "__lambda__", "config": saved}


def deserialize_function(config: Any, safe_mode: bool | None = None) -> Any:
    """What `serialize_function` described. Saved code is refused unless `safe_mode` or the settings allow it."""
    entry = config if isinstance(config, dict) else {}
    if entry.get("module") == "keras.ops" and (op := _op_named(str(entry.get("config")))):
        return op
    if entry.get("class_name") != "__lambda__":
        return deserialize_keras_object(config)
    if not settings.loads_unsafely if safe_mode is None else safe_mode:
        raise ValueError(
            "This config holds the code of a Python lambda, which could do anything when it runs. If you trust its "
            "source, pass safe_mode=False or call keras.config.enable_unsafe_deserialization(). A function defined "
            "with def is saved by name and needs neither."
        )
    return _rebuilt(config["config"])


def _op_named(name: str) -> FunctionType | None:
    found = None if name.startswith("_") else vars(ops).get(name)
    return found if isinstance(found, FunctionType) else None


def _rebuilt(saved: Config) -> FunctionType:
    try:
        code = marshal.loads(base64.decodebytes(saved["code"].encode("ascii")))
    except (ValueError, EOFError, TypeError):
        code = None
    if not isinstance(code, CodeType):
        raise ValueError("The saved lambda cannot be read. It is damaged, or was saved by another version of Python.")
    # The lambda's globals are not saved. They come from the custom objects, or else from the running script.
    custom = {name: found for name in _names_in(code) if (found := get_registered_object(name)) is not None}
    defaults = tuple(deserialize_keras_object(saved.get("defaults") or ()))
    closure = tuple(CellType(deserialize_function(value, safe_mode=False)) for value in saved.get("closure") or ())
    return FunctionType(code, vars(sys.modules["__main__"]) | custom, None, defaults or None, closure)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)
