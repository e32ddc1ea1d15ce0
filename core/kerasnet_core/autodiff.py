"""Reverse-mode differentiation: the table of rules, the tapes, and the one backward walk."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from kerasnet_core import dtypes, nest
from kerasnet_core.dispatch import Call, apply, apply_all, context, convert_to_tensor, record, using
from kerasnet_core.dtypes import DType
from kerasnet_core.shapes import TensorShape, TensorSpec
from kerasnet_core.tensor import Tensor, TensorLike, static_value

Gradients: TypeAlias = Sequence[Tensor | Callable[[], Tensor | None] | None]
"""One entry for each input of a call; trailing `None`s may be left out. A callable runs only if needed."""

Rule = TypeVar("Rule", bound=Callable[..., Gradients])

RULES: dict[str, Callable[..., Gradients]] = {}
_BROADCASTING: set[str] = set()
_KEEPING_SLICES: set[str] = set()
_CONSTANT: set[str] = set()


def gradient(*op_types: str, broadcasts: bool = False, keeps_slices: bool = False) -> Callable[[Rule], Rule]:
    """Registers `rule(call, *upstream)`, which gets one gradient for each output (`None` for an unused one).

    With `broadcasts`, the rule answers in the output's shape and the walk sums that back to each input's.
    With `keeps_slices`, it may be given `IndexedSlices`.
    """

    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(op_types, rule))
        _BROADCASTING.update(op_types if broadcasts else ())
        _KEEPING_SLICES.update(op_types if keeps_slices else ())
        return rule

    return register


def no_gradient(*op_types: str) -> None:
    """Marks ops with floating-point outputs that gradients do not flow through."""
    _CONSTANT.update(op_types)


def is_differentiable(tensor: Tensor | TensorSpec) -> bool:
    dtype = tensor.dtype
    return dtype.is_floating or dtype.is_complex or dtype is dtypes.variant or dtype is dtypes.resource


@nest.composite
class IndexedSlices(Tensor):
    """Rows `indices` of a tensor that is zero elsewhere; repeated rows add up. Any op makes it dense."""

    def __init__(self, values: TensorLike, indices: TensorLike, dense_shape: TensorLike = None) -> None:
        self.values = convert_to_tensor(values)
        self.indices = convert_to_tensor(indices)
        self.dense_shape = None if dense_shape is None else convert_to_tensor(dense_shape)

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        known = None if self.dense_shape is None else static_value(self.dense_shape)
        return TensorShape([None]) + self.values.shape[1:] if known is None else TensorShape(known)

    def numpy(self) -> Any:
        return self._as_input().numpy()

    def _as_input(self) -> Tensor:
        if self.dense_shape is None:
            raise ValueError("These IndexedSlices have no dense_shape, so they cannot be made dense.")
        rows = self.dense_shape[0] if self.shape[0] is None else self.shape[0]
        return apply("UnsortedSegmentSum", self.values, self.indices, rows)

    def _parts(self) -> tuple[list[Any], TensorShape | None]:
        # A known shape stays static, so that it is still known on the other side of a trace.
        is_known = self.shape.is_fully_defined()
        return [self.values, self.indices, None if is_known else self.dense_shape], self.shape if is_known else None

    @classmethod
    def _from_parts(cls, shape: TensorShape | None, parts: Any) -> "IndexedSlices":
        slices = cls.__new__(cls)
        slices.values, slices.indices, slices.dense_shape = parts
        if shape is not None:
            slices.dense_shape = context.eager.constant(np.array(shape, np.int32))
        return slices

    def __repr__(self) -> str:
        return f"IndexedSlices(indices={self.indices}, values={self.values}, dense_shape={self.dense_shape})"


def shape_input(tensor: Tensor | TensorSpec) -> TensorLike:
    """The shape of `tensor` for an op to take: a constant where it is known, since that keeps shapes static."""
    return list(tensor.shape) if tensor.shape.is_fully_defined() else apply("Shape", tensor)


def zeros_for(tensor: Tensor | TensorSpec) -> Tensor:
    """The gradient of something that nothing depends on. With a known shape, it does not keep `tensor` alive."""
    if tensor.dtype is dtypes.variant:
        return apply("ZerosLike", tensor)
    return apply(
        "Fill", np.zeros(0, np.int32) if tensor.shape.rank == 0 else shape_input(tensor), tensor.dtype.dtype.type(0)
    )


def filled(call: Call, upstream: Sequence[Tensor | None]) -> list[Tensor]:
    """`upstream` with zeros for the outputs of `call` that were not used."""
    return [zeros_for(output) if each is None else each for output, each in zip(call.outputs, upstream, strict=True)]


def unbroadcast(upstream: Tensor, operand: Tensor, others: Iterable[Tensor] = ()) -> Tensor:
    """Sums `upstream` over the axes along which `operand` was broadcast against `others`."""
    shape, rank, others = operand.shape, upstream.shape.rank, list(others)
    if others and all(other is operand for other in others):
        return upstream
    if shape.rank is not None and rank is not None:
        extra = rank - len(shape)
        rivals = [other.shape for other in others if other is not operand] or [upstream.shape]

        def is_unstretched(axis: int) -> bool:
            return all(s.rank is not None and (len(s) < -axis or s[axis] == 1) for s in rivals)

        # An unknown size could turn out to be 1, so it is only safe where nothing else could stretch it.
        if all(size is not None or is_unstretched(axis - len(shape)) for axis, size in enumerate(shape)):
            stretched = [extra + axis for axis, size in enumerate(shape) if size == 1 != upstream.shape[extra + axis]]
            if stretched:
                upstream = apply("Sum", upstream, stretched, keep_dims=True)
            return apply("Sum", upstream, list(range(extra))) if extra else upstream
    sizes = apply("Shape", operand)
    axes = apply("BroadcastGradientArgs", sizes, apply("Shape", upstream))
    return apply("Reshape", apply("Sum", upstream, axes), sizes)


def total(gradients: Sequence[Tensor]) -> Tensor:
    """The sum of `gradients`, which stays sparse if they all are."""
    if len(gradients) == 1:
        return gradients[0]
    slices = [each for each in gradients if isinstance(each, IndexedSlices)]
    if len(slices) < len(gradients):
        return apply("AddN", gradients)
    indices = [apply("Cast", each.indices, DstT=dtypes.int64) for each in slices]
    values = apply("ConcatV2", [each.values for each in slices], 0)
    return IndexedSlices(values, apply("ConcatV2", indices, 0), slices[0].dense_shape)


def backward(
    calls: Sequence[Call], targets: Sequence[Tensor], upstream: Sequence[Tensor | None], sources: Sequence[Tensor]
) -> list[Tensor | None]:
    """The gradient of each source, or `None`. `calls` are in the order in which they were made."""
    reached = {id(source) for source in sources if is_differentiable(source)}
    path = []
    for call in list(calls):
        if call.type not in _CONSTANT and not reached.isdisjoint(map(id, call.inputs)):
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
    if call.type not in _KEEPING_SLICES:
        incoming = [each if each is None else each._as_input() for each in incoming]
    return rule(call, *incoming)


def _fitted(outgoing: Tensor, operand: Tensor, call: Call) -> Tensor:
    if call.type in _BROADCASTING:
        outgoing = unbroadcast(outgoing, operand, call.inputs)
    # The runtime often infers less for a gradient than is known of its operand, and later rules need it.
    if context.executor is not context.eager and operand.dtype.is_numeric and not isinstance(outgoing, IndexedSlices):
        outgoing.set_shape(operand.shape)
    return outgoing


class Recorder:
    """A tape that keeps every call, for when the sources are not known until later."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.variables: dict[int, Any] = {}

    def record(self, call: Call) -> None:
        self.calls.append(call)

    def notice_variable(self, variable: Any) -> None:
        self.variables[id(variable)] = variable

    def tracks(self, tensor: Tensor) -> bool:
        return is_differentiable(tensor)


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


class GradientTape:
    """Records the ops in its `with` block, so that their gradients can be asked for.

    Trainable variables are watched unless `watch_accessed_variables` is false; other tensors need `watch`.
    A tape answers once, unless it is `persistent`. Nest tapes for higher orders.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent = persistent
        self._watches_variables = watch_accessed_variables
        self.reset()

    def reset(self) -> None:
        """Forgets what was recorded and watched."""
        self._calls: list[Call] | None = []
        self._tracked: dict[int, Tensor] = {}
        self._variables: dict[int, Tensor] = {}

    def __enter__(self) -> "GradientTape":
        if self in context.tapes:
            raise ValueError("This tape is already recording. Use a second tape for a higher order.")
        context.tapes += (self,)
        return self

    def __exit__(self, *exception: object) -> None:
        context.tapes = self._others()

    def _others(self) -> tuple[Any, ...]:
        return tuple(tape for tape in context.tapes if tape is not self)

    def stop_recording(self) -> Any:
        """A block whose ops this tape does not see."""
        return using(tapes=self._others())

    def watch(self, tensor: Any) -> None:
        """Tracks a tensor, a variable or a structure of them."""
        for value in nest.flatten(tensor):
            source = as_source(value)
            self._tracked[id(source)] = source
            if source is not value:
                self._variables[id(value)] = value

    def watched_variables(self) -> tuple[Tensor, ...]:
        return tuple(self._variables.values())

    def notice_variable(self, variable: Any) -> None:
        if self._watches_variables and variable.trainable:
            self._tracked[id(variable.handle)] = variable.handle
            self._variables[id(variable)] = variable

    def tracks(self, tensor: Tensor) -> bool:
        return id(tensor) in self._tracked

    def record(self, call: Call) -> None:
        if self._calls is not None and call.type not in _CONSTANT and any(map(self.tracks, call.inputs)):
            self._calls.append(call)
            self._tracked.update((id(output), output) for output in call.outputs if is_differentiable(output))

    def gradient(
        self, target: Any, sources: Any, output_gradients: Any = None, unconnected_gradients: str = "none"
    ) -> Any:
        """The gradient of the sum of `target` for each of `sources`, nested alike; `None` where there is no path."""
        tracks = self._tracked.__contains__
        calls = self._take_calls()
        with using(tapes=context.tapes if self._persistent else self._others()):
            return differentiate(calls, target, sources, output_gradients, unconnected_gradients, tracks)

    def jacobian(self, target: Tensor, sources: Any, unconnected_gradients: str = "none") -> Any:
        """For each source, the derivative of every element of `target`: shape `(*target.shape, *source.shape)`."""
        tracks, calls, count = self._tracked.__contains__, self._take_calls(), target.shape.num_elements()
        if count is None:
            raise ValueError(f"jacobian needs a target of known shape, but got {target.shape}.")
        units = (np.eye(1, count, index, target.dtype.dtype).reshape(target.shape) for index in range(count))
        rows = [differentiate(calls, target, sources, unit, unconnected_gradients, tracks) for unit in units]

        def stacked(source: Tensor, *column: Tensor | None) -> Tensor | None:
            return (
                None if column[0] is None else apply("Reshape", apply("Pack", column), [*target.shape, *source.shape])
            )

        return nest.map_structure(stacked, sources, *rows)

    def _take_calls(self) -> list[Call]:
        calls = self._calls
        if calls is None:
            raise RuntimeError(
                "This tape has already given its gradients. Use GradientTape(persistent=True) to ask again."
            )
        if not self._persistent:
            self._calls, self._tracked = None, {}
        return calls


def record_with_rule(
    name: str, inputs: Iterable[Tensor], outputs: list[Tensor], rule: Callable[..., Gradients]
) -> None:
    """Tells the tapes of work that was done while they were paused, and of how to differentiate it."""
    record(Call(name, list(inputs), outputs, {}, rule))


def notice_variables(variables: Iterable[Any]) -> None:
    for variable in variables:
        for tape in context.tapes:
            tape.notice_variable(variable)


class _VariableFinder(Recorder):
    def record(self, call: Call) -> None:
        pass

    def tracks(self, tensor: Tensor) -> bool:
        return False


def custom_gradient(f: Callable[..., tuple[Any, Callable[..., Any]]]) -> Callable[..., Any]:
    """Decorates a function that returns `(result, grad_fn)`, to be differentiated by `grad_fn`.

    `grad_fn(*upstream)` returns one gradient for each positional tensor argument. If the function reads
    trainable variables, it is also given `variables=` and returns `(for_arguments, for_variables)`.
    """

    @functools.wraps(f)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        inputs = [convert_to_tensor(value) for value in nest.flatten(args)]
        finder = _VariableFinder()
        with using(tapes=(finder,)):
            result, backward_function = f(*nest.pack_sequence_as(args, inputs), **kwargs)
            # Fresh objects, in case the function returns one of its inputs.
            outputs = apply_all("IdentityN", nest.flatten(result))
        variables = [variable for variable in finder.variables.values() if variable.trainable]

        def rule(call: Call, *upstream: Tensor | None) -> Gradients:
            if variables:
                for_inputs, for_variables = backward_function(*filled(call, upstream), variables=variables)
            else:
                for_inputs, for_variables = backward_function(*filled(call, upstream)), []
            gradients = nest.flatten(for_inputs) if inputs else []
            if len(gradients) != len(inputs):
                raise ValueError(
                    f"The gradient of {f.__name__} gave {len(gradients)} values for {len(inputs)} arguments."
                )
            return [
                each if each is None or isinstance(each, Tensor) else convert_to_tensor(each)
                for each in (*gradients, *for_variables)
            ]

        notice_variables(variables)
        record_with_rule(f.__name__, [*inputs, *map(as_source, variables)], outputs, rule)
        return nest.pack_sequence_as(result, outputs)

    return wrapper
