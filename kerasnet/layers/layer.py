"""The base class of layers and models."""

import contextlib
import functools
import inspect
import math
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any, ClassVar, TypedDict

import numpy as np

from kerasnet import config, constraints, initializers, regularizers
from kerasnet.layers.arguments import refuse_unknown
from kerasnet.layers.calling import Arguments, call_numbers, current, signature_of
from kerasnet.layers.deferred_weights import new_weight
from kerasnet.layers.input_spec import InputSpec
from kerasnet.metrics import Metric
from kerasnet.random import SeedGenerator
from kerasnet.serialization import Config, is_builtin, serialize_value
from kerasnet.symbolic import (
    KerasTensor,
    Node,
    Operation,
    get_mask,
    has_symbolic,
    infer_specs,
    map_shapes,
    set_mask,
    shapes_of,
    symbolic_leaves,
)
from kerasnet.tracebacks import short_traceback
from kerasnet.variables import Variable, each_once, found_in, name_scope, scope
from kerasnet_core import errors, nest
from kerasnet_core import variable as core
from kerasnet_core.capi.host import Array
from kerasnet_core.dispatch import context, convert_to_tensor, init_scope
from kerasnet_core.dtypes import DTypeLike, as_dtype
from kerasnet_core.ops import array
from kerasnet_core.tensor import Tensor, TensorLike


class LayerOptions(TypedDict, total=False):
    """The keyword arguments that every layer takes."""

    name: str | None
    trainable: bool
    dtype: Any
    autocast: bool
    activity_regularizer: Any
    input_shape: Sequence[int | None] | None
    batch_input_shape: Sequence[int | None] | None
    weights: Sequence[Array] | None


class Layer(Operation):
    """Weights and a computation. A subclass makes its weights in `build` and computes in `call`.

    `dtype` is a type or a dtype policy; with `autocast`, floating-point inputs are cast to it. The penalty
    of `activity_regularizer` on the output joins `losses`. `input_shape` (or `input_dim`, or with the batch
    axis `batch_input_shape`) gives a `Sequential` its input. `weights` are assigned once the layer is built.
    """

    _not_in_config: ClassVar[tuple[str, ...]] = ("autocast", "input_shape", "input_dim", "batch_input_shape", "weights")
    _supports_masking: bool | None = None
    _takes_any_input = False  # Whether arguments reach `call` without being converted to tensors.

    def __init__(
        self,
        *,
        name: str | None = None,
        trainable: bool = True,
        dtype: Any = None,
        autocast: bool = True,
        activity_regularizer: Any = None,
        input_shape: Sequence[int | None] | None = None,
        input_dim: int | None = None,
        batch_input_shape: Sequence[int | None] | None = None,
        weights: Sequence[Array] | None = None,
        **unknown: Any,
    ) -> None:
        refuse_unknown(type(self), unknown)
        super().__init__(name=name)
        self.dtype_policy = config.as_policy(dtype)
        self.autocast = autocast
        self.activity_regularizer = regularizers.get(activity_regularizer)
        self.input_spec: InputSpec | Sequence[InputSpec | None] | None = None
        self.built = False
        input_shape = input_shape if input_dim is None else (input_dim,)
        self._declared_input_shape = batch_input_shape if input_shape is None else (None, *input_shape)
        self._initial_weights = weights
        self._trainable = trainable
        self._added_weights: list[Variable] = []
        self._build_shapes: dict[str, Any] | None = None
        self._added_losses: list[Tensor] = []
        self._last_call = 0

    def __init_subclass__(cls) -> None:
        if "build" in vars(cls):
            cls.build = _as_build(cls.build)  # type: ignore[method-assign]

    # What a subclass defines.

    def build(self, input_shape: Any) -> None:
        """Makes the weights. It runs once, before the first call, with the shape of the first argument.

        A `build` with several parameters gets one shape for each argument of `call`, as `<argument>_shape`.
        """
        self._build_shapes, self.built = self._build_shapes or {"input_shape": input_shape}, True

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """The computation. Parameters named `training` and `mask` are filled in. This one returns its input."""
        return inputs

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """The mask of the output. By default the input's `mask` passes through if `supports_masking` is set."""
        return mask if self.supports_masking else None

    def compute_output_shape(self, *shapes: Any, **named_shapes: Any) -> Any:
        """The shape of the output for inputs of these shapes, found by tracing unless a subclass says."""
        args = [map_shapes(self._spec_with_shape, shape) for shape in shapes]
        kwargs = {
            key.removesuffix("_shape"): map_shapes(self._spec_with_shape, shape) for key, shape in named_shapes.items()
        }
        if "input" in kwargs:
            args.insert(0, kwargs.pop("input"))
        return shapes_of(infer_specs(self._call_on_tensors, tuple(args), kwargs))

    def _spec_with_shape(self, shape: tuple[Any, ...]) -> KerasTensor:
        return KerasTensor(shape, self.compute_dtype)

    # Calling.

    @short_traceback
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if "_added_weights" not in vars(self):
            raise RuntimeError(f"{type(self).__name__}.__init__ must call super().__init__() first.")
        if has_symbolic(args) or has_symbolic(kwargs.values()):
            return Node(self, args, kwargs, self.compute_output_spec(*args, **kwargs)).output_structure
        return self._call_on_tensors(*args, **kwargs)

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        if is_builtin(type(self).compute_output_shape):
            return infer_specs(self._call_on_tensors, args, kwargs)
        arguments = Arguments(signature_of(type(self).call), args, kwargs)
        self._check_and_build(arguments)
        traced = None
        # A trace builds sublayers and finds types and masks, but a layer that declares its shape may not allow one.
        with contextlib.suppress(Exception):
            traced = infer_specs(self._call_on_tensors, args, kwargs)
        shapes = _shapes_for(type(self).compute_output_shape, arguments)
        declared = map_shapes(self._spec_with_shape, self.compute_output_shape(*shapes.values()))
        for spec, found in zip(symbolic_leaves(declared), symbolic_leaves(traced), strict=False):
            spec.dtype, spec._keras_mask = found.dtype, get_mask(found)
        return declared

    def _call_on_tensors(self, *args: Any, **kwargs: Any) -> Any:
        arguments = Arguments(signature_of(type(self).call), args, kwargs)
        outer = current.training, current.number, scope.compute_dtype
        compute_dtype = as_dtype(self.compute_dtype)
        float_type = compute_dtype if self.autocast and compute_dtype.is_floating else None
        try:
            if not self._takes_any_input:
                arguments.convert(float_type)
            current.training = arguments.pass_training()
            current.number = current.number or next(call_numbers)
            if self._last_call != current.number:
                self._last_call, self._added_losses = current.number, []
            mask = arguments.pass_masks()
            self._check_and_build(arguments)
            scope.compute_dtype = compute_dtype if self.compute_dtype != self.variable_dtype else None
            with name_scope(self.name):
                outputs = self.call(*arguments.args, **arguments.kwargs)
            self._regularize_and_mask(arguments.first, mask, outputs)
        except (ValueError, TypeError, errors.OpError) as error:
            _blame(error, self, arguments.first)
            raise
        finally:
            current.training, current.number, scope.compute_dtype = outer
        return outputs

    def _check_and_build(self, arguments: Arguments) -> None:
        self._check_input_spec(arguments.first)
        if not self.built:
            if type(self).build is Layer.build:
                shapes = arguments.shapes()
                self._mark_built(shapes if len(shapes) > 1 else {"input_shape": next(iter(shapes.values()), None)})
            else:
                self.build(**_shapes_for(type(self).build, arguments))
                self._check_input_spec(arguments.first)

    def _mark_built(self, shapes: dict[str, Any]) -> None:
        self._build_shapes, self.built = shapes, True
        if self._initial_weights is not None:
            self.set_weights(self._initial_weights)
            self._initial_weights = None

    def _check_input_spec(self, inputs: Any) -> None:
        if self.input_spec is not None:
            specs = [self.input_spec] if isinstance(self.input_spec, InputSpec) else self.input_spec
            tensors = nest.flatten(inputs)
            if len(tensors) != len(specs):
                raise ValueError(f"Expected {len(specs)} input tensor(s), but got {len(tensors)}.")
            for spec, tensor in zip(specs, tensors, strict=True):
                if spec is not None:
                    spec.check(tensor)

    def _regularize_and_mask(self, inputs: Any, mask: Any, outputs: Any) -> None:
        tensors = [leaf for leaf in nest.flatten(outputs) if isinstance(leaf, Tensor)]
        if self.activity_regularizer is not None:
            for tensor in tensors:
                penalty = self.activity_regularizer(tensor)
                rows = array.shape(tensor)[0] if tensor.shape.rank else 1
                self.add_loss(penalty / array.cast(rows, penalty.dtype))
        if self.supports_masking and any(get_mask(tensor) is None for tensor in tensors):
            for tensor, own_mask in zip(tensors, nest.flatten(self.compute_mask(inputs, mask)), strict=False):
                if own_mask is not None and get_mask(tensor) is None:
                    set_mask(tensor, own_mask)

    @property
    def supports_masking(self) -> bool:
        """Whether the output has a mask. It is true by default for a class that defines `compute_mask`."""
        if self._supports_masking is None:
            return type(self).compute_mask is not Layer.compute_mask
        return self._supports_masking

    @supports_masking.setter
    def supports_masking(self, value: bool) -> None:
        self._supports_masking = value

    # Types.

    @property
    def compute_dtype(self) -> str:
        return self.dtype_policy.compute_dtype

    @property
    def variable_dtype(self) -> str:
        return self.dtype_policy.variable_dtype

    @property
    def dtype(self) -> str:
        """The type of the weights."""
        return self.variable_dtype

    # State.

    def add_weight(
        self,
        shape: Any = None,
        initializer: Any = None,
        dtype: DTypeLike = None,
        trainable: bool = True,
        autocast: bool = True,
        regularizer: Any = None,
        constraint: Any = None,
        aggregation: str = "none",
        *,
        name: str | None = None,
    ) -> Variable:
        """Makes a variable that the layer owns. Floating-point ones default to "glorot_uniform", others to zeros."""
        if isinstance(shape, str):
            raise TypeError(f"The first argument of add_weight is the shape. Write name={shape!r}.")
        dtype = as_dtype(dtype or self.variable_dtype)
        initializer = initializers.get(initializer or ("glorot_uniform" if dtype.is_floating else "zeros"))
        weight = new_weight(
            initializer, () if shape is None else shape, dtype, trainable, autocast, aggregation, name=name
        )
        if not scope.path.endswith(f"{self.name}/"):
            weight.path = f"{scope.path}{self.name}/{weight.name}"
        weight.trainable = trainable and self._trainable
        weight.regularizer, weight.constraint = regularizers.get(regularizer), constraints.get(constraint)
        self._added_weights.append(weight)
        return weight

    def _sublayers(self) -> list["Layer"]:
        return found_in(self, Layer)

    def _flatten_layers(self) -> Iterator["Layer"]:
        """This layer and all inside it, each once, depth first."""
        seen, waiting = set(), [self]
        while waiting:
            layer = waiting.pop()
            if id(layer) not in seen:
                seen.add(id(layer))
                yield layer
                waiting += reversed(layer._sublayers())

    def _own_weights(self) -> list[Any]:
        """Those made trainable come first, which is their order in Keras's files."""
        return sorted(found_in(self, core.Variable), key=lambda weight: not _is_learnable(weight))

    @property
    def weights(self) -> list[Variable]:
        """The weights of this layer, and then those of the layers inside it."""
        return each_once(weight for layer in self._flatten_layers() for weight in layer._own_weights())

    @property
    def variables(self) -> list[Variable]:
        """The weights, and the state of random generators and stateful recurrent layers."""
        return each_once(
            variable for layer in self._flatten_layers() for variable in (*layer._own_weights(), *layer._own_state())
        )

    def _own_state(self) -> list[Variable]:
        return [generator.state for generator in found_in(self, SeedGenerator)]

    @property
    def trainable_weights(self) -> list[Variable]:
        return [weight for weight in self.weights if weight.trainable]

    trainable_variables = trainable_weights

    @property
    def non_trainable_weights(self) -> list[Variable]:
        return [weight for weight in self.weights if not weight.trainable]

    @property
    def non_trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.variables if not variable.trainable]

    @property
    def trainable(self) -> bool:
        """Whether training changes the weights. Setting it reaches every layer inside."""
        return self._trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        for layer in self._flatten_layers():
            layer._trainable = bool(value)
            for weight in layer._own_weights():
                weight.is_learnable = _is_learnable(weight)
                weight.trainable = weight.is_learnable and bool(value)

    @property
    def metrics(self) -> list[Metric]:
        """The metrics among the attributes of this layer and of those inside it."""
        return each_once(metric for layer in self._flatten_layers() for metric in found_in(layer, Metric))

    @property
    def metrics_variables(self) -> list[Variable]:
        return [variable for metric in self.metrics for variable in metric.variables]

    def get_weights(self) -> list[Array]:
        """The values of `weights`, as arrays."""
        return [np.asarray(weight.numpy()) for weight in self.weights]

    def set_weights(self, weights: Sequence[TensorLike]) -> None:
        """Assigns one array to each of `weights`. If any does not fit, none is assigned."""
        own = self.weights
        if len(own) != len(weights):
            raise ValueError(f"{self.name!r} has {len(own)} weights, but got {len(weights)} arrays.")
        for weight, value in zip(own, weights, strict=True):
            if weight.shape != np.shape(value):
                raise ValueError(
                    f"The weight {weight.name!r} of {self.name!r} has shape {weight.shape}, but got {np.shape(value)}."
                )
        for weight, value in zip(own, weights, strict=True):
            weight.assign(value)

    def count_params(self) -> int:
        """The number of elements in all weights."""
        if not self.built:
            raise ValueError(f"{self.name!r} has no weights yet. Call it on an input, or call build(input_shape).")
        return sum(math.prod(weight.shape) for weight in self.weights)

    # Losses.

    def add_loss(self, loss: TensorLike) -> None:
        """From inside `call`, adds a scalar to what training minimizes."""
        if has_symbolic([loss]):
            raise TypeError(
                "add_loss takes a value computed in a layer's call, not a symbolic tensor. Move it into a layer."
            )
        self._added_losses += map(convert_to_tensor, nest.flatten(loss))

    @property
    def losses(self) -> list[Tensor]:
        """What `add_loss` was given in the latest call, and the penalties of the regularized trainable weights."""
        layers = [layer for layer in self._flatten_layers() if layer._last_call >= self._last_call]
        added = [loss for layer in layers for loss in layer._added_losses]
        regularized = [(weight, getattr(weight, "regularizer", None)) for weight in self.trainable_weights]
        return [
            *(loss for loss in added if getattr(loss, "graph", context.executor) is context.executor),
            *(regularizer(weight) for weight, regularizer in regularized if regularizer is not None),
        ]

    # Configs.

    def get_config(self) -> Config:
        shared = {"name": self.name, "trainable": self.trainable, "dtype": self.dtype_policy.name}
        shared["activity_regularizer"] = serialize_value(self.activity_regularizer)
        found = super().get_config() | {key: each for key, each in shared.items() if key not in self._not_in_config}
        if self.activity_regularizer is None:
            found.pop("activity_regularizer", None)
        if not self.autocast and not is_builtin(type(self)):
            found["autocast"] = False
        return found

    def get_build_config(self) -> Config | None:
        """The shapes that the layer was built for."""
        if not self._build_shapes:
            return None
        shapes = self._build_shapes
        return {"shapes_dict": shapes} if len(shapes) > 1 else {"input_shape": next(iter(shapes.values()))}

    def build_from_config(self, config: Config) -> None:
        """Makes the weights again, from what `get_build_config` returned."""
        shapes = map_shapes(tuple, config.get("shapes_dict") or {"input_shape": config.get("input_shape")})
        if self.built or all(shape is None for shape in shapes.values()):
            return
        if type(self).build is not Layer.build:
            wanted = _parameters(type(self).build)
            self.build(
                *(map(shapes.get, wanted) if len(wanted) > 1 and len(shapes) > 1 else [next(iter(shapes.values()))])
            )
        elif self._sublayers():
            self.compute_output_shape(**shapes)
        else:
            self._build_shapes, self.built = shapes, True

    # Files.

    def save_own_variables(self, store: MutableMapping[str, Any]) -> None:
        """Puts what files should hold of this layer, apart from the layers inside it, into `store`."""
        for index, weight in enumerate(self._own_weights()):
            store[str(index)] = weight

    def load_own_variables(self, store: Mapping[str, Array]) -> None:
        """Takes back what `save_own_variables` stored."""
        own = self._own_weights()
        if len(own) != len(store):
            raise ValueError(f"{self.name!r} has {len(own)} variables, but the file holds {len(store)} for it.")
        for index, weight in enumerate(own):
            weight.assign(store[str(index)])

    def save_assets(self, dir_path: str) -> None:
        """Writes files of the layer's own, such as a vocabulary, into a folder that joins a `.keras` file."""

    def load_assets(self, dir_path: str) -> None:
        """Reads what `save_assets` wrote."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={self.name}, built={self.built}>"


def _as_build(build: Callable[..., None]) -> Callable[..., None]:
    """Makes a subclass's `build` run outside any trace, and mark the layer as built, whoever calls it."""

    @functools.wraps(build)
    def wrapper(self: Layer, *args: Any, **kwargs: Any) -> None:
        is_inner = scope.path.endswith(f"{self.name}/")
        if self.built and self._added_weights and is_builtin(build) and not is_inner:
            return  # A second set of weights would be trained and saved, and never used.
        outer_dtype, scope.compute_dtype = scope.compute_dtype, None
        try:
            with init_scope(), name_scope(self.name) if not is_inner else init_scope():
                build(self, *args, **kwargs)
        finally:
            scope.compute_dtype = outer_dtype
        shapes = dict(zip(_parameters(build), args, strict=False)) | kwargs
        if is_inner:  # A subclass's `build` called this one, and may have more weights to make.
            self._build_shapes, self.built = shapes, True
        else:
            self._mark_built(shapes)

    return wrapper


def _parameters(method: Callable[..., Any]) -> list[str]:
    return signature_of(inspect.unwrap(method)).positional


def _shapes_for(method: Callable[..., Any], arguments: Arguments) -> dict[str, Any]:
    """The shapes that `build` or `compute_output_shape` asks for, by parameter."""
    wanted = _parameters(method)
    if len(wanted) <= 1:
        return dict.fromkeys(wanted, shapes_of(arguments.first))
    shapes = arguments.shapes()
    return {name: shapes.get(name) if index else shapes_of(arguments.first) for index, name in enumerate(wanted)}


def _is_learnable(weight: core.Variable) -> bool:
    return getattr(weight, "is_learnable", weight.trainable)


def _blame(error: Exception, layer: Layer, inputs: Any) -> None:
    """Names the innermost layer in an error's message."""
    if not hasattr(error, "layer_name") and len(error.args) == 1:
        given = ", ".join(str(leaf.shape) for leaf in nest.flatten(inputs) if isinstance(leaf, Tensor))
        error.layer_name = layer.name  # type: ignore[attr-defined]
        called = f", called on {given}" if given else ""
        error.args = (f"Layer {layer.name!r} ({type(layer).__name__}){called}: {error}",)
