"""`Model`: a layer that can be trained, described and saved."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self, cast

from kerasnet.layers.layer import Layer
from kerasnet.models import summary
from kerasnet.models.structure import Structure, node_of
from kerasnet.symbolic import KerasTensor, set_mask
from kerasnet.training.fitting import Fittable
from kerasnet.variables import each_once
from kerasnet_core import nest


class Model(Fittable):
    """`Model(inputs, outputs)` joins the layers between symbolic tensors, which may be in lists or dicts.

    A subclass instead makes its layers in `__init__` and uses them in `call`.
    """

    _not_in_config: ClassVar[tuple[str, ...]] = (  # type: ignore[assignment]
        *Layer._not_in_config,
        "inputs",
        "outputs",
    )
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

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        if self._structure is None:
            raise NotImplementedError(f"{type(self).__name__} must define call, or be made from inputs and outputs.")
        tensors = self._structure.conform(inputs)
        for tensor, own_mask in zip(tensors, nest.flatten(mask), strict=False):
            if own_mask is not None:
                set_mask(tensor, own_mask)
        return self._structure.run(tensors)

    def _spec_with_shape(self, shape: tuple[Any, ...]) -> KerasTensor:
        return KerasTensor(shape, self.inputs[0].dtype if self.inputs else self.compute_dtype)

    def _sublayers(self) -> list[Layer]:
        operations = self._structure.operations if self._structure else []
        return each_once([*(each for each in operations if isinstance(each, Layer)), *super()._sublayers()])

    @property
    def layers(self) -> list[Layer]:
        """The layers directly inside this model."""
        return self._sublayers()

    def get_layer(self, name: str | None = None, index: int | None = None) -> Any:
        """The layer with this `name`, or the one at this `index` of `layers`."""
        layers = self.layers
        if (name is None) == (index is None):
            raise ValueError("Pass either the name or the index of a layer.")
        if index is not None and -len(layers) <= index < len(layers):
            return layers[index]
        if found := next((layer for layer in layers if layer.name == name), None):
            return found
        raise ValueError(f"There is no layer {name or index!r}. The layers are {[layer.name for layer in layers]}.")

    @property
    def inputs(self) -> Any:
        """The symbolic inputs in a flat list, or `None` for a model that has none."""
        return self._structure and self._structure.inputs

    @property
    def outputs(self) -> Any:
        """The symbolic outputs in a flat list, or `None` for a model that has none."""
        return self._structure and self._structure.outputs

    @property
    def input(self) -> Any:
        return super().input if self._structure is None else _unwrapped(self._structure.input_structure)

    @property
    def output(self) -> Any:
        return super().output if self._structure is None else _unwrapped(self._structure.output_structure)

    def reset_states(self) -> None:
        """Zeroes the state of every stateful recurrent layer."""
        for layer in self._flatten_layers():
            if getattr(layer, "stateful", False):
                layer.reset_state()  # type: ignore[attr-defined]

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

        `positions` are the right edges of the columns, as shares of `line_length`. `print_fn` gets the text
        in place of `print`. `layer_range` names the first and the last layer to show.
        """
        rows = summary.table(self, expand_nested, show_trainable, layer_range)
        (print_fn or print)(summary.as_text(self, rows, line_length, positions))


class Functional(Model):
    """The class of `Model(inputs, outputs)`."""

    def __init__(self, inputs: Any, outputs: Any, name: str | None = None, **options: Any) -> None:
        is_single = isinstance(outputs, list | tuple) and len(outputs) == 1
        super().__init__(inputs, outputs[0] if is_single else outputs, name, **options)


def _unwrapped(structure: Any) -> Any:
    return structure[0] if isinstance(structure, list | tuple) and len(structure) == 1 else structure
