"""Objects to and from Keras's JSON-ready configs. Only our catalogs and the user's own list supply classes."""

import contextlib
import contextvars
import difflib
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NoReturn, Self, TypeVar

import numpy as np

from kerasnet.config import DTypePolicy
from kerasnet.naming import snake_case
from kerasnet_core.dispatch import constant
from kerasnet_core.dtypes import DType
from kerasnet_core.shapes import TensorShape
from kerasnet_core.tensor import Tensor

Config = dict[str, Any]
Registered = TypeVar("Registered")

# Keras writes these keys for features that we lack. They do nothing at these values.
_INERT = {
    "quantization_config": None,
    "input_axes": None,
    "output_axes": None,
    "optional": False,
    "sparse": False,
    "ragged": False,
    "lora_rank": None,
    "lora_alpha": None,
}

_catalogs: dict[str, "Catalog"] = {}
_custom_objects: dict[str, Any] = {}
_registered_names: dict[Any, str] = {}
_scoped_objects: contextvars.ContextVar[Mapping[str, Any]] = contextvars.ContextVar("custom_objects")


def is_builtin(thing: Any) -> bool:
    """Whether a class or function is the library's, as opposed to a user's."""
    return str(getattr(thing, "__module__", "")).startswith("kerasnet.")


class Configurable:
    """An object whose config is its constructor's arguments.

    For one of our classes, each value is that of the attribute of the same name, where there is one. The
    arguments are the constructor's own and, if it takes `**options`, the keyword-only ones of its bases.
    """

    _not_in_config: ClassVar[tuple[str, ...]] = ()
    _constructed_with: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        instance = super().__new__(cls)
        instance._constructed_with = args, kwargs
        return instance

    def get_config(self) -> Config:
        """The arguments from which `from_config` makes a like object."""
        cls = type(self)
        # A user's own get_config adds its arguments to those of our base class; without one, we do it for them.
        is_automatic = not is_builtin(cls.__init__) and is_builtin(cls.get_config)
        config = self._given_arguments() if is_automatic else self._library_arguments()
        return {key: serialize_value(value) for key, value in config.items()}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        """An object made from what `get_config` returned."""
        accepted = inspect.signature(cls.__init__).parameters
        arguments = {}
        for key, value in config.items():
            if key in accepted or key not in _INERT:
                arguments[key] = deserialize_keras_object(value)
            elif value != _INERT[key]:
                raise ValueError(f"{cls.__name__} does not support {key}={value!r}.")
        return cls(**arguments)

    def _given_arguments(self) -> Config:
        signature = inspect.signature(type(self).__init__)
        args, kwargs = self._constructed_with
        named = [name for name, each in signature.parameters.items() if each.kind is each.POSITIONAL_OR_KEYWORD][1:]
        if len(args) > len(named):
            raise NotImplementedError(f"{type(self).__name__} takes *args, so it needs a get_config of its own.")
        return dict(zip(named, args, strict=False)) | kwargs

    def _library_arguments(self) -> Config:
        given = self._given_arguments() if is_builtin(type(self).__init__) else {}
        constructors = [
            vars(cls)["__init__"] for cls in type(self).__mro__ if is_builtin(cls) and "__init__" in vars(cls)
        ]
        config: Config = {}
        for depth, constructor in enumerate(constructors):
            parameters = list(inspect.signature(constructor).parameters.values())[1:]
            for each in parameters:
                is_ours = each.kind is each.KEYWORD_ONLY or (depth == 0 and each.kind is each.POSITIONAL_OR_KEYWORD)
                if is_ours and each.name not in self._not_in_config:
                    config.setdefault(each.name, getattr(self, each.name, given.get(each.name, each.default)))
            if not any(each.kind is each.VAR_KEYWORD for each in parameters):
                break
        return config


class Catalog:
    """The classes and functions of one public module, by the names that configs and users give them.

    `namespace` is that module's `globals()`. A name also matches in another case or without underscores.
    """

    def __init__(self, keras_module: str, noun: str, namespace: Mapping[str, Any]) -> None:
        self.keras_module = keras_module
        self._noun = noun
        self._namespace = namespace
        _catalogs[keras_module] = self

    def holds(self, thing: Any) -> bool:
        return self._namespace.get(getattr(thing, "__name__", "")) is thing

    def find(self, name: str) -> Any:
        """The class or function called `name`, or `None`."""
        if _is_member(name, self._namespace.get(name)):
            return self._namespace[name]
        loose = name.lower().replace("_", "")
        return next((each for key, each in self._members().items() if key.lower().replace("_", "") == loose), None)

    def get(self, identifier: Any) -> Any:
        """What a name, a config or a class stands for. `None` and other callables are returned as they are."""
        if isinstance(identifier, dict):
            return deserialize_keras_object(identifier, catalog=self)
        if isinstance(identifier, str):
            identifier = get_registered_object(identifier) or self.find(identifier) or self._refuse(identifier)
        if inspect.isclass(identifier):
            return identifier()
        if identifier is None or callable(identifier) or isinstance(identifier, Configurable):
            return identifier
        raise ValueError(f"Expected the name, config or object of {self._noun}, but got {identifier!r}.")

    def serialize(self, thing: Any) -> Any:
        """The config of an object, or the name of one of our functions."""
        return serialize_value(thing)

    def deserialize(self, config: Any, custom_objects: Mapping[str, Any] | None = None) -> Any:
        """The object that `serialize` described."""
        with custom_object_scope(custom_objects):
            return self.get(config)

    def _members(self) -> dict[str, Any]:
        return {name: each for name, each in self._namespace.items() if _is_member(name, each)}

    def _refuse(self, name: str) -> NoReturn:
        known = sorted({snake_case(key) for key in self._members()})
        close = difflib.get_close_matches(snake_case(name), known, n=3)
        hint = f"Did you mean {' or '.join(map(repr, close))}?" if close else f"Known names: {', '.join(known)}."
        raise ValueError(f"{name!r} is not the name of {self._noun}. {hint} One of your own goes in custom_objects.")


def _is_member(name: str, thing: Any) -> bool:
    if name.startswith("_") or name in ("get", "serialize", "deserialize") or not is_builtin(thing):
        return False
    return issubclass(thing, Configurable) if inspect.isclass(thing) else inspect.isfunction(thing)


@contextlib.contextmanager
def custom_object_scope(custom_objects: Mapping[str, Any] | None) -> Iterator[None]:
    """Lets configs read in this block name the given classes and functions."""
    token = _scoped_objects.set({**_scoped_objects.get({}), **(custom_objects or {})})
    try:
        yield
    finally:
        _scoped_objects.reset(token)


def get_custom_objects() -> dict[str, Any]:
    """The live table of registered classes and functions, by name."""
    return _custom_objects


def register_keras_serializable(package: str = "Custom", name: str | None = None) -> Callable[[Registered], Registered]:
    """Decorates a class or function so that saved models can name it, as `package>name`."""

    def register(thing: Any) -> Any:
        _registered_names[thing] = f"{package}>{name or thing.__name__}"
        _custom_objects[_registered_names[thing]] = thing
        return thing

    return register


def get_registered_name(obj: Any) -> str:
    """The name under which a class or function is saved."""
    return _registered_names.get(obj) or str(obj.__name__)


def get_registered_object(name: str, custom_objects: Mapping[str, Any] | None = None) -> Any:
    """The user's class or function that is saved as `name`, or `None`."""
    return {**_custom_objects, **_scoped_objects.get({}), **(custom_objects or {})}.get(name)


def serialize_value(value: Any) -> Any:
    """Like `serialize_keras_object`, but one of our functions is just its name, as in a layer's config."""
    return value.__name__ if inspect.isfunction(value) and _catalog_of(value) else serialize_keras_object(value)


def serialize_keras_object(obj: Any) -> Any:
    """`obj` as JSON-ready data that `deserialize_keras_object` and Keras can read."""
    if isinstance(obj, np.generic):
        return serialize_keras_object(obj.item())
    if obj is None or isinstance(obj, str | int | float):
        return obj
    if isinstance(obj, TensorShape):
        return None if obj.rank is None else tuple(obj)
    if isinstance(obj, list | tuple):
        return (list if isinstance(obj, list) else tuple)(map(serialize_keras_object, obj))
    if isinstance(obj, Mapping):
        return {key: serialize_keras_object(value) for key, value in obj.items()}
    if isinstance(obj, DType | DTypePolicy | np.dtype):
        return obj.name
    if tagged := _tagged(obj):
        return {"class_name": tagged[0], "config": tagged[1]}
    if inspect.isfunction(obj):
        module = catalog.keras_module if (catalog := _catalog_of(obj)) else "builtins"
        name = obj.__name__ if catalog else get_registered_name(obj)
        return {
            "module": module,
            "class_name": "function",
            "config": name,
            "registered_name": name if catalog else "function",
        }
    if not hasattr(obj, "get_config"):
        raise TypeError(f"{obj!r} cannot be saved, because it has no get_config method.")
    catalog = _catalog_of(type(obj))
    return {
        "module": catalog.keras_module if catalog else None,
        "class_name": type(obj).__name__,
        "config": serialize_keras_object(obj.get_config()),
        "registered_name": None if catalog else get_registered_name(type(obj)),
    }


def _catalog_of(thing: Any) -> Catalog | None:
    return next((catalog for catalog in _catalogs.values() if catalog.holds(thing)), None)


def _tagged(value: Any) -> tuple[str, Config] | None:
    if isinstance(value, bytes):
        return "__bytes__", {"value": value.decode()}
    if isinstance(value, slice):
        return "__slice__", serialize_keras_object({"start": value.start, "stop": value.stop, "step": value.step})
    if value is Ellipsis:
        return "__ellipsis__", {}
    if isinstance(value, np.ndarray | Tensor):
        tag = "__tensor__" if isinstance(value, Tensor) else "__numpy__"
        return tag, {"value": serialize_keras_object(np.asarray(value).tolist()), "dtype": value.dtype.name}
    return None


_UNTAGGERS: dict[str, Callable[[Any], Any]] = {
    "__bytes__": lambda config: config["value"].encode(),
    "__slice__": lambda config: slice(config["start"], config["stop"], config["step"]),
    "__ellipsis__": lambda config: Ellipsis,
    "__tuple__": lambda config: tuple(config["value"] if isinstance(config, dict) else config),
    "__numpy__": lambda config: np.array(config["value"], config["dtype"]),
    "__tensor__": lambda config: constant(config["value"], config["dtype"]),
    "DTypePolicy": lambda config: DTypePolicy(config["name"]),
}


def deserialize_keras_object(
    config: Any, custom_objects: Mapping[str, Any] | None = None, *, catalog: Catalog | None = None
) -> Any:
    """The object that `serialize_keras_object` or Keras described. Nothing is imported to find its class."""
    if custom_objects:
        with custom_object_scope(custom_objects):
            return deserialize_keras_object(config, catalog=catalog)
    if isinstance(config, list | tuple):
        return type(config)(map(deserialize_keras_object, config))
    if not isinstance(config, dict):
        return config
    if "class_name" not in config or "config" not in config:
        return {key: deserialize_keras_object(value) for key, value in config.items()}
    class_name, inner = config["class_name"], config["config"]
    if class_name in _UNTAGGERS:
        return _UNTAGGERS[class_name](deserialize_keras_object(inner))
    if class_name == "function":
        return _resolve([inner], config.get("module"), catalog)
    return _resolve([config.get("registered_name"), class_name], config.get("module"), catalog).from_config(inner)


def _resolve(names: list[str | None], module: str | None, expected: Catalog | None) -> Any:
    for name in filter(None, names):
        if found := get_registered_object(name):
            return found
    # Legacy files name no module; nor does a user's class, which must not be mistaken for one of ours.
    is_custom = module is None and len(names) > 1 and names[0] is not None
    catalogs = (
        [_catalogs[module]]
        if module in _catalogs
        else []
        if is_custom
        else [expected]
        if expected
        else _catalogs.values()
    )
    for catalog in catalogs:
        if found := catalog.find(str(names[-1])):
            return found
    raise TypeError(
        f"The class or function {names[-1]!r} is unknown. If it is your own, pass it in custom_objects "
        "or decorate it with register_keras_serializable."
    )
