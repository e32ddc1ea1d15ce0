"""Every op that the runtime has registered, as a function of keyword arguments."""

import collections
import functools
import inspect
import itertools
import keyword
from collections.abc import Callable
from typing import Any

from kerasnet_core import errors
from kerasnet_core.capi.signatures import Signature, op_names, signature_of
from kerasnet_core.dispatch import executing_eagerly, run
from kerasnet_core.function import ConcreteFunction
from kerasnet_core.graph import functions_in

# Where TensorFlow's Python has another name for an argument than the op's definition.
_RENAMED = {
    **{
        op: {"reduction_indices": "axis"} for op in ("All", "Any", "EuclideanNorm", "Max", "Mean", "Min", "Prod", "Sum")
    },
    "ExpandDims": {"dim": "axis"},
    "Select": {"t": "x", "e": "y"},
    "Split": {"split_dim": "axis"},
    "SplitV": {"split_dim": "axis"},
    "Squeeze": {"squeeze_dims": "axis"},
    "Where": {"input": "condition"},
}


class RawOps:
    """`raw_ops.AddV2(x=1, y=2)` runs the op of that name. Several outputs come as a named tuple."""

    def __getattr__(self, op_type: str) -> Callable[..., Any]:
        # Tools probe for attributes such as __wrapped__, which should not load the runtime.
        if not (op_type.isidentifier() and op_type[0].isupper()):
            raise AttributeError(f"The runtime has no op named {op_type!r}.")
        try:
            return _function_for(signature_of(op_type))
        except errors.NotFoundError as error:
            raise AttributeError(str(error)) from None

    def __dir__(self) -> list[str]:
        return [name for name in op_names() if name[0].isupper()]


raw_ops = RawOps()


@functools.cache
def _function_for(op: Signature) -> Callable[..., Any]:
    def spelled(name: str) -> str:
        return f"{name}_" if keyword.iskeyword(name) else _RENAMED.get(op.name, {}).get(name, name)

    inferred = {attr for argument in op.inputs for attr in (argument.type_attr, argument.length_attr)}
    input_names = [spelled(argument.name) for argument in op.inputs]
    attr_names = {spelled(attr): attr for attr in op.attrs if attr not in inferred}
    required = input_names + [name for name, attr in attr_names.items() if not op.attrs[attr].HasField("default_value")]
    usage = f"{op.name}({', '.join(f'{name}=' for name in (*input_names, *attr_names))})"
    named: Any = collections.namedtuple
    outputs_class = named(op.name, [argument.name for argument in op.outputs], rename=True)

    def call(*positional: Any, name: str | None = None, **given: Any) -> Any:
        if positional:
            raise TypeError(f"A raw op takes only keyword arguments: {usage}.")
        if unknown := [each for each in given if each not in input_names and each not in attr_names]:
            raise TypeError(f"{usage} has no argument {unknown[0]!r}.")
        if missing := [each for each in required if given.get(each) is None]:
            raise TypeError(f"{usage} needs the argument {missing[0]!r}.")
        inputs = [_input(argument, given[each]) for argument, each in zip(op.inputs, input_names, strict=True)]
        attrs = {attr: _attr(given[each]) for each, attr in attr_names.items() if given.get(each) is not None}
        if executing_eagerly():
            _prepare_eager(op, attrs)
        flat = run(op.name, inputs, attrs, name)
        if not op.outputs:
            return flat
        remaining = iter(flat)
        outputs = [
            list(itertools.islice(remaining, length)) if argument.length_attr else next(remaining)
            for argument, length in zip(op.outputs, op.output_lengths(inputs, attrs), strict=True)
        ]
        return outputs[0] if len(outputs) == 1 else outputs_class(*outputs)

    call.__name__ = call.__qualname__ = op.name
    call.__doc__ = f"Runs the op {op.name}."
    keyword_only, no_default = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
    vars(call)["__signature__"] = inspect.Signature(
        [
            inspect.Parameter(each, keyword_only, default=no_default if each in required else None)
            for each in (*input_names, *attr_names, "name")
        ]
    )
    return call


def _input(argument: Any, value: Any) -> Any:
    if argument.length_attr and not isinstance(value, list | tuple):
        raise TypeError(f"The input {argument.name!r} must be a list of tensors, but got {type(value).__name__}.")
    return value


def _attr(value: Any) -> Any:
    if isinstance(value, list) or type(value) is tuple:
        return [_attr(each) for each in value]
    return value.runtime_function if isinstance(value, ConcreteFunction) else value


def _prepare_eager(op: Signature, attrs: dict[str, Any]) -> None:
    if any(argument.is_reference for argument in (*op.inputs, *op.outputs)):
        raise RuntimeError(f"{op.name} works on the references of TensorFlow 1, which exist only in a Graph.")
    for function in functions_in(op, attrs):
        function.register()
