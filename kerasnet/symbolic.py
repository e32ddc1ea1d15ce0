"""Symbolic tensors, the calls that made them, and how their shapes are found: by tracing."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self, TypeVar, cast

import numpy as np

from kerasnet import config
from kerasnet.naming import auto_name
from kerasnet.serialization import Config, Configurable, is_builtin, serialize_keras_object
from kerasnet.tracebacks import short_traceback
from kerasnet_core import errors, nest
from kerasnet_core.dispatch import convert_to_tensor, init_scope
from kerasnet_core.dtypes import DTypeLike, as_dtype
from kerasnet_core.shapes import TensorSpec
from kerasnet_core.tensor import Tensor
from kerasnet_core.tracing import FunctionGraph

Function = TypeVar("Function", bound=Callable[..., Any])


class History(NamedTuple):
    """Where a symbolic tensor came from: an output of one of the calls of an operation."""

    operation: "Operation"
    node_index: int
    tensor_index: int


class KerasShape(tuple[Any, ...]):
    """A tuple of sizes, as in Keras 3, with what Keras 2's scripts ask of a `TensorShape`."""

    __slots__ = ()

    def as_list(self) -> list[Any]:
        """The sizes as a list."""
        return list(self)

    @property
    def rank(self) -> int:
        """The number of axes."""
        return len(self)

    ndims = rank

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return KerasShape(found) if isinstance(key, slice) else found


class KerasTensor:
    """A `shape` and a `dtype` that stand for a tensor while a functional model is being described.

    It has no value. Layers, the functions of `ops` and Python's operators take it, and give another.
    """

    __array_priority__ = 200  # Arrays and tensors leave `other + symbolic` to us.

    def __init__(self, shape: Iterable[int | None], dtype: DTypeLike = "float32", *, name: str | None = None) -> None:
        self.shape: tuple[Any, ...] = KerasShape(shape)
        self.dtype = config.standardize_dtype(dtype)
        self.name = name or auto_name("keras_tensor")
        self._keras_history: History | None = None
        self._keras_mask: KerasTensor | None = None

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            f"{self!r} is symbolic and has no value. It can go to layers and to keras.ops; "
            "put other code, such as tf or NumPy functions, in a Lambda layer or in a layer's call."
        )

    __array__ = __bool__ = __int__ = __float__ = __iter__ = numpy = _refuse

    def __repr__(self) -> str:
        return f"<KerasTensor shape={self.shape}, dtype={self.dtype}, name={self.name}>"

    if TYPE_CHECKING:
        # `ops.operators` binds the operators.
        def __getattr__(self, name: str) -> Any: ...


@dataclass(eq=False)
class Node:
    """One symbolic call of an operation."""

    operation: "Operation"
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    output_structure: Any

    def __post_init__(self) -> None:
        self.input_tensors: list[KerasTensor] = symbolic_leaves((self.args, self.kwargs))
        self.output_tensors: list[KerasTensor] = symbolic_leaves(self.output_structure)
        for index, tensor in enumerate(self.output_tensors):
            tensor._keras_history = History(self.operation, len(self.operation._inbound_nodes), index)
        self.operation._inbound_nodes.append(self)


class replaceable:
    """A property that gives way to an attribute of the same name, which Keras lets a subclass set."""

    def __init__(self, getter: Callable[[Any], Any]) -> None:
        self._getter = getter
        self.__doc__ = getter.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else self._getter(instance)


class Operation(Configurable):
    """A step of a functional model: a layer, or a function of `ops`."""

    _is_made_from_tensors = False

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if is_builtin(cls) and not cls._is_made_from_tensors and has_symbolic(args):
            name = cls.__name__
            raise TypeError(f"{name} takes its settings first and its input in a second call, as in {name}(...)(x).")
        return super().__new__(cls, *args, **kwargs)

    def __init__(self, *, name: str | None = None) -> None:
        if name is not None and (not isinstance(name, str) or "/" in name):
            raise ValueError(f"A name is a string without '/', but got {name!r}.")
        self.name = name or auto_name(type(self).__name__)
        self._inbound_nodes: list[Node] = []

    @short_traceback
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Computes on tensors, or on symbolic tensors notes the call and gives symbolic results."""
        if has_symbolic(args) or has_symbolic(kwargs.values()):
            return Node(self, args, kwargs, self.compute_output_spec(*args, **kwargs)).output_structure
        return self._call_on_tensors(*args, **kwargs)

    def _call_on_tensors(self, *args: Any, **kwargs: Any) -> Any:
        return self.call(*args, **kwargs)

    def call(self, *args: Any, **kwargs: Any) -> Any:
        """The computation, which a subclass defines."""
        raise NotImplementedError(f"{type(self).__name__} must define call.")

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        """Symbolic tensors with the shapes and types that a call with these arguments gives."""
        return infer_specs(self._call_on_tensors, args, kwargs)

    @property
    def input(self) -> Any:
        """The symbolic input of the first call, or a list of several."""
        return unwrapped(self._first_node().input_tensors)

    @property
    def output(self) -> Any:
        """The symbolic output of the first call, or a list of several."""
        return unwrapped(self._first_node().output_tensors)

    @replaceable
    def input_shape(self) -> Any:
        """The shape of `input`, batch axis included."""
        return shapes_of(self.input)

    @replaceable
    def output_shape(self) -> Any:
        """The shape of `output`, batch axis included."""
        return shapes_of(self.output)

    def _first_node(self) -> Node:
        if not self._inbound_nodes:
            raise AttributeError(
                f"{self.name!r} has no input or output, as it was never called on a keras.Input. "
                "Start the model with one."
            )
        return self._inbound_nodes[0]


class FunctionCall(Operation):
    """A function of `ops` as a step of a functional model. `fixed` are arguments that every call gets."""

    def __init__(
        self, function: Callable[..., Any], fixed: dict[str, Any] | None = None, *, name: str | None = None
    ) -> None:
        super().__init__(name=name or auto_name(function.__name__))
        self.function = function
        self.fixed = fixed or {}

    def call(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **self.fixed, **kwargs)

    def get_config(self) -> Config:
        # A bare name, as a loss or an activation has elsewhere, would not say which module it is from.
        return super().get_config() | {"function": serialize_keras_object(self.function)}


def operation(function: Function) -> Function:
    """Lets a function of tensors take symbolic ones too."""

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if has_symbolic(args) or has_symbolic(kwargs.values()):
            return FunctionCall(wrapper)(*args, **kwargs)
        return function(*args, **kwargs)

    return cast(Function, wrapper)


def has_symbolic(values: Iterable[Any]) -> bool:
    for value in values:
        if isinstance(value, KerasTensor):
            return True
        if isinstance(value, list | tuple | dict) and has_symbolic(
            value.values() if isinstance(value, dict) else value
        ):
            return True
    return False


def symbolic_leaves(structure: Any) -> list[KerasTensor]:
    return [leaf for leaf in nest.flatten(structure) if isinstance(leaf, KerasTensor)]


def get_mask(tensor: Any) -> Any:
    """The bool tensor that marks which positions of `tensor` count, or `None`."""
    return getattr(tensor, "_keras_mask", None)


def set_mask(tensor: Any, mask: Any) -> None:
    tensor._keras_mask = mask


def shapes_of(structure: Any) -> Any:
    """`structure` with a tuple of sizes for each tensor, and `None` for any other leaf."""
    return nest.map_structure(
        lambda leaf: KerasShape(leaf.shape) if isinstance(leaf, Tensor | KerasTensor) else None, structure
    )


def map_shapes(convert: Callable[[tuple[Any, ...]], Any], shapes: Any) -> Any:
    """Converts each shape in a structure of them. Saved shapes are lists, like the lists that hold them."""
    if isinstance(shapes, dict):
        return {key: map_shapes(convert, value) for key, value in shapes.items()}
    if not isinstance(shapes, list | tuple):
        return shapes
    if all(size is None or isinstance(size, int | np.integer) for size in shapes):
        return convert(KerasShape(shapes))
    return [map_shapes(convert, value) for value in shapes]


def infer_specs(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """What `function` returns for symbolic arguments, found by running it in a graph that is thrown away."""
    graph = FunctionGraph("shapes")
    try:
        with graph.as_default():
            results = _call_with(
                function, args, kwargs, lambda each: graph.argument(TensorSpec(each.shape, each.dtype))
            )
    except errors.OperatorNotAllowedInGraphError:
        # The code needs values. Sizes that differ between two real runs are the unknown ones.
        with init_scope():
            small, large = (_call_with(function, args, kwargs, functools.partial(_ones, size)) for size in (2, 3))
        return nest.map_structure(_spec_of, small, large)
    return nest.map_structure(_spec_of, results)


def _call_with(function: Callable[..., Any], args: Any, kwargs: Any, make: Callable[[KerasTensor], Tensor]) -> Any:
    def stand_in(leaf: Any) -> Any:
        if not isinstance(leaf, KerasTensor):
            return leaf
        tensor = make(leaf)
        set_mask(tensor, stand_in(get_mask(leaf)))
        return tensor

    args, kwargs = nest.map_structure(stand_in, (args, kwargs))
    return function(*args, **kwargs)


def _ones(unknown_size: int, spec: KerasTensor) -> Tensor:
    shape = [unknown_size if size is None else size for size in spec.shape]
    return convert_to_tensor(np.full(shape, "1" if spec.dtype == "string" else 1, as_dtype(spec.dtype).dtype))


def _spec_of(result: Any, other: Any = None) -> KerasTensor | None:
    if result is None:
        return None
    tensor = result if isinstance(result, Tensor) else convert_to_tensor(result)
    if tensor.shape.rank is None:
        raise ValueError("The rank of the output is unknown. Give it a shape, or define compute_output_shape.")
    shape = tensor.shape if other is None else tensor.shape.most_specific_compatible_shape(np.shape(other))
    spec = KerasTensor(shape, tensor.dtype)
    if get_mask(tensor) is not None:
        set_mask(spec, _spec_of(get_mask(tensor), get_mask(other)))
    return spec


def unwrapped(structure: Any) -> Any:
    """The item of a list or tuple of one, and anything else as it is."""
    return structure[0] if isinstance(structure, list | tuple) and len(structure) == 1 else structure
