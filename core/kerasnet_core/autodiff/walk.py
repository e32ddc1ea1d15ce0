"""The one backward walk over recorded calls."""

from collections.abc import Callable, Sequence
from typing import Any

from kerasnet_core import nest
from kerasnet_core.autodiff.rules import (
    BROADCASTING,
    CONSTANT,
    KEEPING_SLICES,
    RULES,
    Gradients,
    is_differentiable,
    unbroadcast,
    zeros_for,
)
from kerasnet_core.autodiff.slices import IndexedSlices, total
from kerasnet_core.dispatch import Call, apply, context, convert_to_tensor
from kerasnet_core.tensor import Tensor


def backward(
    calls: Sequence[Call], targets: Sequence[Tensor], upstream: Sequence[Tensor | None], sources: Sequence[Tensor]
) -> list[Tensor | None]:
    """The gradient of each source, or `None`. `calls` are in the order in which they were made."""
    reached = {id(source) for source in sources if is_differentiable(source)}
    path = []
    for call in list(calls):
        if call.type not in CONSTANT and not reached.isdisjoint(map(id, call.inputs)):
            path.append(call)
            reached.update(id(output) for output in call.outputs if is_differentiable(output))

    wanted = set(map(id, sources))
    pending: dict[int, list[Tensor]] = {}
    for target, given in zip(targets, upstream, strict=True):
        if id(target) in reached:
            pending.setdefault(id(target), []).append(apply("OnesLike", target) if given is None else given)

    def settled(tensor: Tensor) -> Tensor | None:
        parts = pending.pop(id(tensor), None)
        if parts is None:
            return None
        result = total(parts)
        if id(tensor) in wanted:
            pending[id(tensor)] = [result]
        return result

    for call in reversed(path):
        incoming = [settled(output) for output in call.outputs]
        if any(each is not None for each in incoming):
            for tensor, entry in zip(call.inputs, _run_rule(call, incoming), strict=False):
                outgoing = None if id(tensor) not in reached else entry() if callable(entry) else entry
                if outgoing is not None:
                    pending.setdefault(id(tensor), []).append(_fitted(outgoing, tensor, call))
    return [settled(source) for source in sources]


def _run_rule(call: Call, incoming: list[Tensor | None]) -> Gradients:
    rule = call.rule or RULES.get(call.type)
    if rule is None:
        raise LookupError(
            f"The op {call.type} has no gradient. Wrap it in stop_gradient, or give it one with custom_gradient."
        )
    if call.type not in KEEPING_SLICES:
        incoming = [each if each is None else each._as_input() for each in incoming]
    return rule(call, *incoming)


def _fitted(outgoing: Tensor, operand: Tensor, call: Call) -> Tensor:
    if call.type in BROADCASTING:
        outgoing = unbroadcast(outgoing, operand, call.inputs)
    # The runtime often infers less for a gradient than is known of its operand, and later rules need it.
    if context.executor is not context.eager and operand.dtype.is_numeric and not isinstance(outgoing, IndexedSlices):
        outgoing.set_shape(operand.shape)
    return outgoing


def as_source(value: Tensor) -> Tensor:
    """What gradients flow to: a variable's handle, or else the tensor itself."""
    if not isinstance(value, Tensor):
        raise TypeError(f"Gradients are taken for tensors and variables, but got {type(value).__name__}.")
    source: Tensor = getattr(value, "handle", value)
    return source


def differentiate(
    calls: Sequence[Call],
    target: Any,
    sources: Any,
    upstream: Any,
    unconnected: str,
    tracks: Callable[[int], bool] = lambda identity: True,
) -> Any:
    """`backward` for nested arguments, as `GradientTape.gradient` and `gradients` take them.

    `calls` hold only some uses of a source that was not tracked, so it gets no gradient rather than a part of one.
    """
    if unconnected not in ("none", "zero"):
        raise ValueError(f"unconnected_gradients must be 'none' or 'zero', but got {unconnected!r}.")
    targets, flat_sources = nest.flatten(target), nest.flatten(sources)
    if any(each is None for each in targets):
        raise TypeError("The target of a gradient is None. Does the function that computes it return a value?")
    given = (
        [None] * len(targets) if upstream is None else nest.flatten(upstream) if nest.is_nested(target) else [upstream]
    )
    targets = [convert_to_tensor(each) for each in targets]
    given = [each if each is None else convert_to_tensor(each, y.dtype) for each, y in zip(given, targets, strict=True)]
    starts = [as_source(source) for source in flat_sources]
    found = iter(backward(calls, targets, given, [start for start in starts if tracks(id(start))]))
    results = [next(found) if tracks(id(start)) else None for start in starts]
    if unconnected == "zero":
        results = [zeros_for(x) if each is None else each for each, x in zip(results, flat_sources, strict=True)]
    return nest.pack_sequence_as(sources, results)
