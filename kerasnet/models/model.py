"""`Model`: a layer that can be trained, described and saved."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, cast

from kerasnet import saving
from kerasnet.layers.layer import Layer, any_signature
from kerasnet.models import summary
from kerasnet.models.added_losses import with_loss
from kerasnet.models.feeding import conform
from kerasnet.models.structure import Structure, node_of
from kerasnet.saving.export import export_model
from kerasnet.saving.graphs import describe_graph, rebuild_graph
from kerasnet.saving.storing import model_to_json
from kerasnet.serialization import (
    Catalog,
    Config,
    deserialize_keras_object,
    is_builtin,
    reading,
    serialize_value,
    with_shared_objects,
)
from kerasnet.symbolic import KerasShape, KerasTensor, has_symbolic, map_shapes, replaceable, set_mask, unwrapped
from kerasnet.tracebacks import short_traceback
from kerasnet.training.fitting import Fittable
from kerasnet.variables import each_once
from kerasnet_core import nest
from kerasnet_core.files import PathLike

_GRAPH_KEYS = ("layers", "input_layers", "output_layers")


class Model(Fittable):
    """Layers that are trained, described and saved together: `compile`, then `fit`, `evaluate` and `predict`.

    `Model(inputs, outputs)` joins the layers between symbolic tensors, which may be in lists or dicts; data and
    results then come in the same arrangement. A subclass instead makes its layers in `__init__` and uses them in
    `call`. `name` and the other keywords are those of `Layer`.

    >>> inputs = keras.Input((4,))
    >>> model = keras.Model(inputs, keras.layers.Dense(3)(inputs))
    >>> model.output_shape, model.count_params()
    ((None, 3), 15)
    """

    _not_in_config: ClassVar[tuple[str, ...]] = (*Layer._not_in_config, "inputs", "outputs")
    _is_made_from_tensors = True
    _structure: Structure | None = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        is_functional = cls is Model and bool(args or "inputs" in kwargs)
        return cast(Self, super().__new__(Functional if is_functional else cls, *args, **kwargs))

    def __init__(self, inputs: Any = None, outputs: Any = None, name: str | None = None, **options: Any) -> None:
        super().__init__(name=name, **options)
        if inputs is not None or outputs is not None:
            self._adopt(Structure.between(inputs, outputs))

    def _adopt(self, structure: Structure) -> None:
        self._structure = structure
        self.output_names = [node_of(tensor).operation.name for tensor in structure.outputs]
        self._takes_any_input = self.built = True  # The declared inputs say what to convert to.

    def build(self, input_shape: Any) -> None:
        """Makes the weights for inputs of this shape, batch axis included."""
        if not self.built:
            self.built = True
            self.compute_output_shape(input_shape)

    @any_signature
    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        """Runs the layers between the inputs and the outputs. A subclass defines its own."""
        if self._structure is None:
            raise NotImplementedError(f"{type(self).__name__} must define call, or be made from inputs and outputs.")
        tensors = conform(self._structure, inputs)
        for tensor, own_mask in zip(tensors, nest.flatten(mask), strict=False):
            if own_mask is not None:
                set_mask(tensor, own_mask)
        return self._structure.run(tensors)

    def _spec_with_shape(self, shape: tuple[Any, ...]) -> KerasTensor:
        return KerasTensor(shape, self._structure.inputs[0].dtype if self._structure else self.compute_dtype)

    def _sublayers(self) -> list[Layer]:
        operations = self._structure.operations if self._structure else []
        return each_once([*(each for each in operations if isinstance(each, Layer)), *super()._sublayers()])

    @property
    def layers(self) -> list[Layer]:
        """The layers directly inside this model."""
        return self._sublayers()

    @short_traceback
    def get_layer(self, name: str | None = None, index: int | None = None) -> Any:
        """The layer with this `name`, or the one at this `index` of `layers`."""
        layers = self.layers
        if (name is None) == (index is None):
            raise ValueError("Pass either the name or the index of a layer.")
        if index is not None and -len(layers) <= index < len(layers):
            return layers[index]
        if found := next((layer for layer in layers if layer.name == name), None):
            return found
        wanted = repr(name) if index is None else f"at index {index}"
        way_out = f" For a position, write index={name}." if isinstance(name, int) else ""
        raise ValueError(f"There is no layer {wanted}. The layers are {[layer.name for layer in layers]}.{way_out}")

    @replaceable
    def inputs(self) -> Any:
        """The symbolic inputs in a flat list, or `None` for a model that has none."""
        return self._structure and self._structure.inputs

    @replaceable
    def outputs(self) -> Any:
        """The symbolic outputs in a flat list, or `None` for a model that has none."""
        return self._structure and self._structure.outputs

    @property
    def input(self) -> Any:
        """The symbolic inputs, arranged as they were given."""
        return super().input if self._structure is None else unwrapped(self._structure.input_structure)

    @property
    def output(self) -> Any:
        """The symbolic outputs, arranged as they were given."""
        return super().output if self._structure is None else unwrapped(self._structure.output_structure)

    def reset_states(self) -> None:
        """Zeroes the state of every stateful recurrent layer."""
        for layer in self._flatten_layers():
            if getattr(layer, "stateful", False):
                layer.reset_state()

    def _repr_html_(self) -> str:
        return summary.as_html(self)

    @short_traceback
    def summary(
        self,
        line_length: int | None = None,
        positions: Sequence[float] | None = None,
        print_fn: Callable[[str], Any] | None = None,
        expand_nested: bool = False,
        show_trainable: bool = False,
        layer_range: Sequence[str] | None = None,
    ) -> None:
        """Prints each layer with its output shape and number of parameters.

        `positions` are the right edges of the columns, as shares of `line_length`. `print_fn` gets the text in place
        of `print`. `expand_nested` lists the layers of inner models, and `show_trainable` adds a column.
        `layer_range` names the first and the last layer to show.
        """
        rows = summary.table(self, expand_nested, show_trainable, layer_range)
        (print_fn or print)(summary.as_text(self, rows, line_length, positions))

    # Configs.

    def get_config(self) -> Config:
        """The layers and their connections, or for a subclass the arguments of its constructor."""
        structure, (args, kwargs) = self._structure, self._constructed_with
        if structure is None or not (is_builtin(type(self).__init__) or has_symbolic([args, kwargs])):
            return super().get_config()
        given = {} if is_builtin(type(self).__init__) else self._given_arguments()

        def write() -> Config:
            extra = {key: serialize_value(value) for key, value in given.items() if not has_symbolic([value])}
            ends = structure.input_structure, structure.output_structure
            graph = describe_graph(structure.operations, structure.nodes, *ends)
            return extra | {"name": self.name, "trainable": self.trainable} | graph

        return dict(with_shared_objects(write))

    @classmethod
    def from_config(cls, config: Config, custom_objects: Mapping[str, Any] | None = None) -> Self:
        """A model with new weights, from what `get_config` returned."""
        with reading(custom_objects):
            if "input_layers" not in config:
                return super().from_config(config)
            rest = {key: value for key, value in config.items() if key not in _GRAPH_KEYS}
            return cls(*rebuild_graph(config), **deserialize_keras_object(rest))

    def build_from_config(self, config: Config) -> None:
        super().build_from_config(config)
        # A subclass's own `build` may leave some layers to their first call, but a file has their weights now.
        if config.get("input_shape") is not None and not all(layer.built for layer in self._flatten_layers()):
            with contextlib.suppress(ValueError, TypeError, NotImplementedError):
                self.compute_output_shape(map_shapes(KerasShape, config["input_shape"]))

    def to_json(self, **kwargs: Any) -> str:
        """The architecture, without weights, for `model_from_json`. `kwargs` go to `json.dumps`."""
        return model_to_json(self, **kwargs)

    # Files.

    @short_traceback
    def save(self, filepath: PathLike, overwrite: bool = True, zipped: bool | None = None, **kwargs: Any) -> None:
        """Writes the whole model to a `.keras` or legacy `.h5` file. See `saving.save_model`."""
        saving.save_model(self, filepath, overwrite, zipped, **kwargs)

    @short_traceback
    def save_weights(self, filepath: PathLike, overwrite: bool = True, max_shard_size: float | None = None) -> None:
        """Writes the weights and the optimizer's state to a `.weights.h5` file. See `saving.save_weights`."""
        saving.save_weights(self, filepath, overwrite, max_shard_size)

    @short_traceback
    def load_weights(self, filepath: PathLike, skip_mismatch: bool = False, *, by_name: bool = False) -> None:
        """Loads the weights in a file, or if that fails, changes none. See `saving.load_weights`."""
        saving.load_weights(self, filepath, skip_mismatch, by_name=by_name)

    export = export_model

    def _is_functional(self) -> bool:
        return self._structure is not None

    def _layers_in_files(self) -> tuple[list[Layer], bool]:
        if self._structure is None:
            return self._sublayers(), False
        return [each for each in self._structure.operations if isinstance(each, Layer)], True


class Functional(Model):
    """The class of `Model(inputs, outputs)`."""

    def __init__(self, inputs: Any, outputs: Any = None, name: str | None = None, **options: Any) -> None:
        super().__init__(inputs, unwrapped(outputs), name, **options)

    def add_loss(self, loss: Any) -> None:
        """As in Keras 2, `loss` may also be a symbolic tensor that the inputs lead to."""
        if self._structure is None or not has_symbolic([loss]):
            super().add_loss(loss)
        else:
            self._structure = with_loss(self._structure, loss)
            self._compiled.steps.clear()


Catalog("keras.src.models.functional", "a model", {"Functional": Functional})
