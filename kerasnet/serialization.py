"""Objects to and from Keras's JSON-ready configs. Only our catalogs and the user's own list supply classes."""

import collections
import contextlib
import contextvars
import difflib
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, NoReturn, Self, TypeVar

import numpy as np

from kerasnet.config import DTypePolicy
from kerasnet.naming import snake_case
from kerasnet_core.dispatch import constant
from kerasnet_core.dtypes import DType, as_dtype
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
_allows_code = contextvars.ContextVar("allows_code", default=False)
# While a config is written or read: its objects so far, by their `shared_object_id`.
_written: contextvars.ContextVar[dict[int, Any] | None] = contextvars.ContextVar("written", default=None)
_read: contextvars.ContextVar[dict[int, Any] | None] = contextvars.ContextVar("read", default=None)
_noted: contextvars.ContextVar[dict[str, Any] | None] = contextvars.ContextVar("noted", default=None)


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
        return dict(with_shared_objects(lambda: {key: serialize_value(value) for key, value in config.items()}))

    @classmethod
    def from_config(cls, config: Config) -> Self:
        """An object made from what `get_config` returned."""
        accepted = inspect.signature(cls.__init__).parameters
        arguments = {}
        for key, value in config.items():
            if key in accepted or key not in _INERT:
                arguments[key] = value
            elif value != _INERT[key]:
                raise ValueError(f"{cls.__name__} does not support {key}={value!r}.")
        with reading():
            arguments = {key: _deserialized(value) for key, value in arguments.items()}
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
    With `takes_bare_names`, the argument that takes one of its functions takes that function's name too.
    """

    def __init__(
        self, keras_module: str, noun: str, namespace: Mapping[str, Any], takes_bare_names: bool = True
    ) -> None:
        self.keras_module = keras_module
        self.takes_bare_names = takes_bare_names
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

    def deserialize(self, config: Any, custom_objects: Mapping[str, Any] | None = None, safe_mode: bool = True) -> Any:
        """The object that `serialize` described."""
        with reading(custom_objects, safe_mode):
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
def _set(variable: contextvars.ContextVar[Any], value: Any) -> Iterator[Any]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


@contextlib.contextmanager
def custom_object_scope(custom_objects: Mapping[str, Any] | None) -> Iterator[None]:
    """Lets configs read in this block name the given classes and functions."""
    with _set(_scoped_objects, {**_scoped_objects.get({}), **(custom_objects or {})}):
        yield


@contextlib.contextmanager
def reading(
    custom_objects: Mapping[str, Any] | None = None, safe_mode: bool = True, *, is_apart: bool = False
) -> Iterator[None]:
    """The extent of one config: the objects that it shares are made once, and inner reads inherit the arguments.

    One that `is_apart` shares no objects with a config around it, as when a constructor loads or copies a model.
    """
    shared = None if is_apart else _read.get()
    with (
        custom_object_scope(custom_objects),
        _set(_allows_code, _allows_code.get() or not safe_mode),
        _set(_read, {} if shared is None else shared),
    ):
        yield


def inherited_safe_mode() -> bool | None:
    """`False` inside a read that was told so. Otherwise `None`, which leaves the choice to the settings."""
    return False if _allows_code.get() else None


def noting_custom_objects() -> contextlib.AbstractContextManager[dict[str, Any]]:
    """Yields a dict that collects the user's classes and functions that configs written in this block name."""
    return _set(_noted, {})


def with_shared_objects(write: Callable[[], Any]) -> Any:
    """The config that `write` returns, in which each layer that occurs more than once has a `shared_object_id`."""
    if _written.get() is not None:
        return write()
    with _set(_written, {}):
        config = write()
    marked = [each for each in dicts_in(config) if "shared_object_id" in each]
    uses = collections.Counter(each["shared_object_id"] for each in marked)
    for each in marked:
        if uses[each["shared_object_id"]] == 1:
            del each["shared_object_id"]
    return config


def dicts_in(config: Any) -> Iterator[Config]:
    """Every dict in `config`, outer ones first. The caller may change each before the search enters it."""
    waiting = [config]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            yield value
            waiting += value.values()
        elif isinstance(value, list | tuple):
            waiting += value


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
    catalog = _catalog_of(value) if inspect.isfunction(value) else None
    return value.__name__ if catalog and catalog.takes_bare_names else serialize_keras_object(value)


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
    if isinstance(obj, type) and issubclass(obj, np.generic | bool | int | float):
        return obj.__name__
    for name, tag in TAGS.items():
        if tag.applies(obj):
            return {"class_name": name, "config": serialize_keras_object(tag.write(obj))}
    if isinstance(obj, type) or not hasattr(obj, "get_config"):
        return _function_config(obj)
    return with_shared_objects(lambda: _object_config(obj))


def _function_config(function: Any) -> Config:
    if not callable(function) or not hasattr(function, "__name__"):
        raise TypeError(f"{function!r} cannot be saved, because it has no get_config method.")
    catalog = _catalog_of(function)
    name = function.__name__ if catalog else _custom_name(function)
    return {
        "module": catalog.keras_module if catalog else "builtins",
        "class_name": "function",
        "config": name,
        "registered_name": name if catalog else "function",
    }


def _object_config(obj: Any) -> Config:
    catalog, name = _catalog_of(type(obj)), type(obj).__name__
    is_exported = catalog is not None and ".src." not in catalog.keras_module
    config = {
        "module": catalog.keras_module if catalog else None,
        "class_name": name,
        "config": serialize_keras_object(obj.get_config()),
        "registered_name": None if is_exported else name if catalog else _custom_name(type(obj)),
    }
    for key in ("build_config", "compile_config"):
        if (part := getattr(obj, f"get_{key}", lambda: None)()) is not None:
            config[key] = serialize_keras_object(part)
    if hasattr(obj, "get_build_config") and (written := _written.get()) is not None:
        config["shared_object_id"], written[id(obj)] = id(obj), obj  # Kept, so that no other takes over its id.
    return config


def _custom_name(thing: Any) -> str:
    name = get_registered_name(thing)
    if (noted := _noted.get()) is not None:
        noted[name] = thing
    return name


def _catalog_of(thing: Any) -> Catalog | None:
    return next((catalog for catalog in _catalogs.values() if catalog.holds(thing)), None)


class Tag(NamedTuple):
    """How a kind of value that JSON lacks is read from its `config`, recognized, and written."""

    read: Callable[[Any], Any]
    applies: Callable[[Any], bool] = lambda value: False
    write: Callable[[Any], Config] = lambda value: {}


def _array_config(value: Any) -> Config:
    return {"value": np.asarray(value).tolist(), "dtype": value.dtype.name}


def _array_from(config: Config) -> Any:
    # NumPy takes a width in a type's name, so a few characters could ask for any amount of memory.
    is_text = re.fullmatch(r"(str|bytes)\d*|string|object", config["dtype"])
    return np.array(config["value"], object if is_text else as_dtype(config["dtype"]).dtype)


TAGS = {
    "__bytes__": Tag(
        lambda config: config["value"].encode(errors="surrogateescape"),
        lambda value: isinstance(value, bytes),
        lambda value: {"value": value.decode(errors="surrogateescape")},
    ),
    "__slice__": Tag(
        lambda config: slice(config["start"], config["stop"], config["step"]),
        lambda value: isinstance(value, slice),
        lambda value: {"start": value.start, "stop": value.stop, "step": value.step},
    ),
    "__ellipsis__": Tag(lambda config: Ellipsis, lambda value: value is Ellipsis),
    "__tuple__": Tag(lambda config: tuple(config["value"] if isinstance(config, dict) else config)),
    "__numpy__": Tag(_array_from, lambda value: isinstance(value, np.ndarray), _array_config),
    "__tensor__": Tag(
        lambda config: constant(config["value"], config["dtype"]),
        lambda value: isinstance(value, Tensor),
        _array_config,
    ),
    **dict.fromkeys(("DTypePolicy", "FloatDTypePolicy", "Policy"), Tag(lambda config: DTypePolicy(config["name"]))),
}


def deserialize_keras_object(
    config: Any,
    custom_objects: Mapping[str, Any] | None = None,
    safe_mode: bool = True,
    *,
    catalog: Catalog | None = None,
) -> Any:
    """The object that `serialize_keras_object` or Keras described. Nothing is imported to find its class.

    The saved code of a Python lambda is refused unless `safe_mode` is false.
    """
    with reading(custom_objects, safe_mode):
        return _deserialized(config, catalog)


def _deserialized(config: Any, catalog: Catalog | None = None) -> Any:
    if isinstance(config, list | tuple):
        return type(config)(map(_deserialized, config))
    if not isinstance(config, dict):
        return config
    if "class_name" not in config or "config" not in config:
        return {key: _deserialized(value) for key, value in config.items()}
    class_name, inner = config["class_name"], config["config"]
    if class_name in TAGS:
        return TAGS[class_name].read(_deserialized(inner))
    if class_name == "function":
        return _resolve(inner, None, config.get("module"), catalog, callable)
    shared, key = _read.get(), config.get("shared_object_id")
    if shared and key in shared:
        return shared[key]
    cls = _resolve(class_name, config.get("registered_name"), config.get("module"), catalog, inspect.isclass)
    is_unsafe = _allows_code.get() and "safe_mode" in inspect.signature(cls.from_config).parameters
    obj = cls.from_config(inner, safe_mode=False) if is_unsafe else cls.from_config(inner)
    if config.get("build_config") and not obj.built:
        obj.build_from_config(_deserialized(config["build_config"]))
    if config.get("compile_config"):
        compile_from_config(obj, config["compile_config"])
    if shared is not None and key is not None:
        shared[key] = obj
    return obj


def compile_from_config(model: Any, config: Config) -> None:
    """Compiles without making the optimizer's slots, since only the saved weights tell which there are."""
    was_built, model.built = model.built, False
    try:
        model.compile_from_config(config)
    finally:
        model.built = was_built


def _resolve(
    name: str, registered: str | None, module: str | None, expected: Catalog | None, is_kind: Callable[[Any], bool]
) -> Any:
    # With a module of Keras's, the name is Keras's too, whatever a user's class is called.
    if module in _catalogs and is_kind(found := _catalogs[module].find(name)):
        return found
    for key in filter(None, (registered, name)):
        if is_kind(found := get_registered_object(key)):
            return found
    # Legacy files name no module. A user's class has a registered name, and must not be mistaken for one of ours.
    if registered is None or str(module).split(".")[0] in ("keras", "tf_keras"):
        catalogs = [expected] if expected and module is None else _catalogs.values()
        candidates = [each for catalog in catalogs if is_kind(each := catalog.find(name))]
        if candidates:
            return min(candidates, key=lambda each: each.__name__ != name)
    raise TypeError(
        f"The class or function {name!r} is unknown. If it is your own, pass it in custom_objects "
        "or decorate it with register_keras_serializable."
    )
