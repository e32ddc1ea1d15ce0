"""The one differentiable loop, and `while_loop`, `scan` and `map_fn` on top of it."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from kerasnet_core import dtypes, nest
from kerasnet_core.autodiff import Gradients, IndexedSlices, Recorder, is_differentiable, zeros_for
from kerasnet_core.control_flow.blocks import LOWERED, Block, record_gradient, tracked, unique
from kerasnet_core.control_flow.tensor_array import read_item, shape_pattern, stack_items
from kerasnet_core.dispatch import apply, apply_all, context, convert_to_tensor, executing_eagerly, using
from kerasnet_core.eager import is_plain_data
from kerasnet_core.ops import array
from kerasnet_core.ops.array.sizes import known_integer
from kerasnet_core.shapes import TensorShape, TensorSpec
from kerasnet_core.tensor import Tensor, TensorLike, static_value
from kerasnet_core.tracing import FunctionGraph, restore_shapes

Step = Callable[[Tensor, Any], tuple[Any, Any]]
"""`step(index, state)` returns the next state, and tensors to be stacked over the steps."""

_COUNTER = TensorSpec((), dtypes.int32)


def loop(
    step: Step,
    state: Any,
    limit: TensorLike = None,
    condition: Callable[[Any], TensorLike] | None = None,
    *,
    invariants: Sequence[TensorShape | None] | None = None,
    **attrs: Any,
) -> tuple[Any, Any]:
    """Repeats `step` at most `limit` times, while `condition(state)` holds. Returns the last state and the stacks."""
    state = nest.map_structure(convert_to_tensor, state, expand_composites=True)
    if not executing_eagerly():
        traced = _TracedLoop(lambda index, state, _: step(index, state), state, limit, condition, invariants)
        return traced.add_to_graph(attrs)
    emitted = []
    for index in itertools.count() if limit is None else range(int(limit)):
        if condition is not None and not condition(state):
            break
        state, output = step(convert_to_tensor(index), state)
        state = nest.map_structure(convert_to_tensor, state, expand_composites=True)
        emitted.append(output)
    return state, _stacked(emitted)


def _stacked(emitted: list[Any]) -> Any:
    if not emitted:
        return None
    return nest.map_structure(lambda *rows: None if rows[0] is None else array.stack(rows), *emitted)


class _TracedLoop:
    """`step(position, state, rows)` gets the row of each of `sequences` at `position`, which may run in `reverse`."""

    def __init__(
        self,
        step: Callable[[Tensor, Any, list[Tensor]], tuple[Any, Any]],
        state: Any,
        limit: TensorLike,
        condition: Callable[[Any], TensorLike] | None = None,
        invariants: Sequence[TensorShape | None] | None = None,
        *,
        sequences: Sequence[Tensor] = (),
        reverse: bool = False,
    ) -> None:
        self.sequences, self.reverse = sequences, reverse
        self.initial, self.layout = nest.take_apart(state, expand_composites=True)
        self.limit = array.cast(limit, dtypes.int32) if isinstance(limit, Tensor) else limit
        self.condition = condition
        known = None if limit is None else static_value(limit)
        self.most_steps = None if known is None else max(int(known), 0)
        self.specs = [
            TensorSpec(tensor.shape if shape is None else shape, tensor.dtype)
            for tensor, shape in zip(self.initial, invariants or [None] * len(self.initial), strict=True)
        ]
        # A size that the step changes is traced again as unknown.
        while (relaxed := self._trace(step)) != self.specs:
            self.specs = relaxed

    def _trace(self, step: Callable[..., tuple[Any, Any]]) -> list[TensorSpec]:
        self.body = Block("loop")
        with self.body.tracing():
            self.index = self.body.graph.argument(_COUNTER)
            self.before = [self.body.graph.argument(spec) for spec in self.specs]
            with using(tapes=()):  # The gradients of the rows are stacked, not scattered as a gather's would be.
                self.position = self.limit - 1 - self.index if self.reverse else self.index
                self.rows = [array.gather(sequence, self.position) for sequence in self.sequences]
            state, emitted = step(self.position, self.layout.unflatten(self.before), self.rows)
            after, self.final_layout = nest.take_apart(state, expand_composites=True)
            if len(after) != len(self.before):
                raise ValueError(f"A loop carries {len(self.before)} tensors, but its body returned {len(after)}.")
            self.after = [convert_to_tensor(each, spec.dtype) for each, spec in zip(after, self.specs, strict=True)]
            self.emitted_leaves, self.emitted_layout = nest.take_apart(emitted)
            self.emitted = [convert_to_tensor(each) for each in self.emitted_leaves if each is not None]
            for tensor in (*self.after, *self.emitted):
                self.body.graph.admit(tensor)
        return [
            TensorSpec(spec.shape.most_specific_compatible_shape(tensor.shape), spec.dtype)
            for spec, tensor in zip(self.specs, self.after, strict=True)
        ]

    def add_to_graph(self, attrs: dict[str, Any]) -> tuple[Any, Any]:
        self.carried = [index for index, spec in enumerate(self.specs) if is_differentiable(spec)]
        self.flowing = [index for index, tensor in enumerate(self.emitted) if is_differentiable(tensor)]
        self.outer = tracked(self.body.graph.outer_tensors)
        self.scanned = [index for index, sequence in enumerate(self.sequences) if tracked([sequence])]
        is_differentiated = bool(self.outer or tracked(self.initial))
        if is_differentiated:
            outputs = [self.after[index] for index in self.carried] + [self.emitted[index] for index in self.flowing]
            sources = [self.before[index] for index in self.carried] + [self.rows[index] for index in self.scanned]
            self.body.trace_backward(outputs, [*sources, *self.outer], self._arrange_gradients)
        with using(tapes=()):
            self.count, self.final, lists = self._add_while([*self.emitted, *self.body.residuals], attrs)
            length = self.most_steps if self.condition is None else None
            self.stacks = [stack_items(items, length, like) for items, like in zip(lists, self.emitted, strict=False)]
        self.saved = list(map(self._savable, lists[len(self.emitted) :], self.body.residuals))
        if is_differentiated:
            inputs = [self.initial[index] for index in self.carried] + [self.sequences[index] for index in self.scanned]
            outputs = [self.final[index] for index in self.carried] + [self.stacks[index] for index in self.flowing]
            record_gradient("a loop", [*inputs, *self.outer], outputs, self._gradient)
        remaining = iter(self.stacks)
        stacks = self.emitted_layout.unflatten(
            leaf if leaf is None else next(remaining) for leaf in self.emitted_leaves
        )
        return self.final_layout.unflatten(self.final), stacks

    def _savable(self, items: Tensor, like: Tensor) -> Tensor:
        """A loop or a branch around this one keeps its residuals too, which XLA can do for stacks but not for lists."""
        is_inner = any(isinstance(tape, Recorder) for tape in context.tapes)
        is_regular = is_plain_data(like) and like.shape.is_fully_defined()
        if not (is_inner and is_regular and self.condition is None and self.most_steps is not None):
            return items
        with using(tapes=()):
            return stack_items(items, self.most_steps, like)

    def _add_while(self, kept: list[Tensor], attrs: dict[str, Any]) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """The op's step count, its final state, and a list of the values of each of `kept`."""
        lists = list(map(self._list_for, kept))
        body, test = self.body.graph, FunctionGraph("condition")
        with body.as_default():
            extended = [self._with_item(body.argument(items), each) for items, each in zip(lists, kept, strict=True)]
            results = [self.index + 1, *self.after, *extended]
        with test.as_default():
            index, *state = (test.argument(each) for each in body.arguments)
            goes_on = convert_to_tensor(True) if self.limit is None else index < self.limit
            if self.condition is not None:
                goes_on &= array.reshape(self.condition(self.layout.unflatten(state[: len(self.specs)])), ())
        # The op passes every captured tensor from one step to the next, like the state.
        captures = unique([*body.captures.values(), *test.captures.values()])
        functions: dict[str, Any] = {
            "cond": test.finish(goes_on, captures),
            "body": body.finish([*results, *captures], captures),
        }
        count, *outputs = apply_all(
            "While",
            [0, *self.initial, *lists, *captures],
            **functions,
            **LOWERED,
            **attrs,
            output_shapes=[each.shape for each in (*body.arguments, *captures)],
        )
        final = outputs[: len(self.specs)]
        restore_shapes(final, self.specs)
        return count, final, outputs[len(final) : len(final) + len(lists)]

    def _list_for(self, item: Tensor) -> Tensor:
        """Without a condition the list has its length from the start, so that it can be filled from either end."""
        pattern = shape_pattern(item.shape)
        if self.condition is None:
            length = apply("Maximum", self.limit, 0) if self.most_steps is None else self.most_steps
            return apply("TensorListReserve", pattern, length, element_dtype=item.dtype)
        capacity = -1 if self.most_steps is None else self.most_steps  # XLA needs to know it.
        return apply("EmptyTensorList", pattern, capacity, element_dtype=item.dtype)

    def _with_item(self, items: Tensor, item: Tensor) -> Tensor:
        if self.condition is None:
            return apply("TensorListSetItem", items, self.position, item)
        return apply("TensorListPushBack", items, item)

    def _arrange_gradients(self, gradients: list[Tensor | None]) -> Any:
        """One step's gradients: for the state, to be summed, and to be stacked, which are of rows and of slices."""
        for_state = [
            zeros_for(self.before[index]) if each is None else each._as_input()
            for index, each in zip(self.carried, gradients, strict=False)
        ]
        first_outer = len(self.carried) + len(self.scanned)
        for_rows = [each if each is None else each._as_input() for each in gradients[len(for_state) : first_outer]]
        summed, sliced = {}, {}
        for position, each in enumerate(gradients[first_outer:]):
            if isinstance(each, IndexedSlices) and each.indices.shape.is_fully_defined():
                sliced[position] = each.values, each.indices
            elif each is not None:
                summed[position] = each._as_input()
        return for_state, summed, (for_rows, sliced)

    def _gradient(self, upstream: Sequence[Tensor | None]) -> Gradients:
        outputs = [self.final[index] for index in self.carried] + [self.stacks[index] for index in self.flowing]
        incoming = [zeros_for(output) if each is None else each for output, each in zip(outputs, upstream, strict=True)]
        for_state, for_stacks = incoming[: len(self.carried)], incoming[len(self.carried) :]
        function = self.body.backward_function
        sums = {
            position: zeros_for(spec if self.outer[position].dtype is dtypes.resource else self.outer[position])
            for position, spec in function.pack(function.output_specs)[1].items()
        }

        def step_back(position: Tensor, state: Any, rows: list[Tensor]) -> tuple[Any, Any]:
            residuals = [
                read_item(items, position, like) if items.dtype is dtypes.variant else array.gather(items, position)
                for items, like in zip(self.saved, self.body.residuals, strict=True)
            ]
            earlier, summed, to_stack = self.body.run_backward([*state[0], *rows], residuals)
            return (earlier, {key: apply("AddN", [state[1][key], summed[key]]) for key in summed}), to_stack

        steps = self.most_steps if self.condition is None and self.most_steps is not None else self.count
        backward = _TracedLoop(step_back, (for_state, sums), steps, sequences=for_stacks, reverse=not self.reverse)
        (for_state, for_outer), (for_sequences, sliced) = backward.add_to_graph({})
        for position, (values, indices) in sliced.items():
            source = self.outer[position]
            shape = apply("VariableShape", source) if source.dtype is dtypes.resource else array.shape(source)
            for_outer[position] = IndexedSlices(_merge_steps(values), _merge_steps(indices), shape)
        return [*for_state, *for_sequences, *map(for_outer.get, range(len(self.outer)))]


def _merge_steps(stacked: Tensor) -> Tensor:
    sizes = [array.shape(stacked)[axis] if size is None else size for axis, size in enumerate(stacked.shape)]
    return array.reshape(stacked, [sizes[0] * sizes[1], *sizes[2:]])


def while_loop(
    cond: Callable[..., TensorLike],
    body: Callable[..., Any],
    loop_vars: Sequence[Any],
    shape_invariants: Sequence[Any] | None = None,
    parallel_iterations: int = 10,
    *,
    maximum_iterations: TensorLike = None,
    name: str | None = None,
) -> Any:
    """Repeats `loop_vars = body(*loop_vars)` while `cond(*loop_vars)`, and returns the last values.

    A size that the body changes becomes unknown; `shape_invariants` says so up front, saving a trace.
    """

    def step(index: Tensor, state: Sequence[Any]) -> tuple[Any, None]:
        result = body(*state)
        is_bare = not isinstance(result, list | tuple) or (len(state) == 1 and len(result) != 1)
        return nest.pack_sequence_as(state, nest.flatten([result] if is_bare else result)), None

    invariants = None
    if shape_invariants is not None:
        leaves, layout = nest.take_apart(list(loop_vars))
        invariants = [
            TensorShape(getattr(shape, "shape", shape)) if part is leaf else None
            for leaf, shape in zip(leaves, layout.flatten_up_to(list(shape_invariants)), strict=True)
            for part in nest.flatten(leaf, expand_composites=True)
        ]
    attrs = {"parallel_iterations": parallel_iterations, "name": name}
    return loop(step, loop_vars, maximum_iterations, lambda state: cond(*state), invariants=invariants, **attrs)[0]


def scan_rows(
    step: Callable[[Any, Any], tuple[Any, Any]],
    state: Any,
    sequences: Any,
    length: TensorLike = None,
    reverse: bool = False,
    unroll: bool = False,
) -> tuple[Any, Any]:
    """Runs `state, output = step(state, row)` along the first axis of `sequences`, in which `None` stays `None`.

    Returns the last state and the stacked outputs, which are in the order of the rows even with `reverse`.
    With `unroll`, a trace holds every step in place of a loop, and can be differentiated more than once.
    """
    state = nest.map_structure(convert_to_tensor, state, expand_composites=True)
    leaves, layout = nest.take_apart(sequences)
    present = [convert_to_tensor(leaf) for leaf in leaves if leaf is not None]
    sizes = [None if length is None else known_integer(length), *(each.shape[0] for each in present)]
    lengths = {size for size in sizes if size is not None}
    if len(lengths) > 1:
        raise ValueError(f"The sequences of a loop must be of one length, but got {sorted(lengths)}.")
    known = lengths.pop() if lengths else None

    def step_on_rows(_: Any, state: Any, rows: Sequence[Tensor]) -> tuple[Any, Any]:
        remaining = iter(rows)
        return step(state, layout.unflatten(leaf if leaf is None else next(remaining) for leaf in leaves))

    if not (unroll or executing_eagerly()):
        limit = known if known is not None else array.shape(present[0])[0] if length is None else length
        return _TracedLoop(step_on_rows, state, limit, sequences=present, reverse=reverse).add_to_graph({})
    if known is None:
        raise ValueError("A loop can only be unrolled for a known number of steps.")
    columns = [array.unstack(each, known) for each in present if known]
    emitted = [None] * known
    for position in reversed(range(known)) if reverse else range(known):
        state, emitted[position] = step_on_rows(position, state, [column[position] for column in columns])
        state = nest.map_structure(convert_to_tensor, state, expand_composites=True)
    return state, _stacked(emitted)


def scan(fn: Callable[[Any, Any], Any], elems: Any, initializer: Any = None, *, reverse: bool = False) -> Any:
    """Every value of `total = fn(total, row)` along the first axis. Without `initializer`, the first row starts it."""
    if initializer is not None:
        return scan_rows(lambda total, row: (fn(total, row),) * 2, initializer, elems, reverse=reverse)[1]
    elems = nest.map_structure(convert_to_tensor, elems)
    first = nest.map_structure(lambda rows: rows[-1 if reverse else 0], elems)
    rest = scan(fn, nest.map_structure(lambda rows: rows[:-1] if reverse else rows[1:], elems), first, reverse=reverse)
    order = -1 if reverse else 1
    return nest.map_structure(lambda start, others: array.concat([start[None], others][::order], 0), first, rest)


def foldl(fn: Callable[[Any, Any], Any], elems: Any, initializer: Any = None) -> Any:
    """The last value of `total = fn(total, row)` along the first axis."""
    if initializer is None:
        initializer, elems = (
            nest.map_structure(lambda rows, part=part: rows[part], elems) for part in (0, slice(1, None))
        )
    return scan_rows(lambda total, row: (fn(total, row), None), initializer, elems)[0]


def map_fn(fn: Callable[[Any], Any], elems: Any, dtype: Any = None, *, fn_output_signature: Any = None) -> Any:
    """`fn` of each row of `elems`, stacked. `fn_output_signature` (or `dtype`) states the types of its results."""
    signature = dtype if fn_output_signature is None else fn_output_signature

    def step(state: tuple[()], row: Any) -> tuple[Any, Any]:
        if signature is None:
            return state, fn(row)
        types = nest.map_structure(lambda spec: spec.dtype if isinstance(spec, TensorSpec) else spec, signature)
        return state, nest.map_structure(convert_to_tensor, fn(row), types)

    return scan_rows(step, (), elems)[1]
