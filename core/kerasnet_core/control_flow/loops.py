"""The one differentiable loop, and `while_loop`, `scan` and `map_fn` on top of it."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from kerasnet_core import dtypes, nest
from kerasnet_core.autodiff import Gradients, IndexedSlices, is_differentiable, zeros_for
from kerasnet_core.control_flow.blocks import LOWERED, Block, record_gradient, tracked, unique
from kerasnet_core.control_flow.tensor_array import read_item, shape_pattern, stack_items
from kerasnet_core.dispatch import apply, apply_all, convert_to_tensor, executing_eagerly, using
from kerasnet_core.ops import array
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
        return _TracedLoop(step, state, limit, condition, invariants).add_to_graph(attrs)
    emitted = []
    for index in itertools.count() if limit is None else range(int(limit)):
        if condition is not None and not condition(state):
            break
        state, output = step(convert_to_tensor(index), state)
        state = nest.map_structure(convert_to_tensor, state, expand_composites=True)
        emitted.append(output)
    return state, nest.map_structure(_stack, *emitted) if emitted else None


def _stack(*rows: TensorLike) -> Tensor | None:
    return None if rows[0] is None else array.stack(rows)


class _TracedLoop:
    def __init__(
        self,
        step: Step,
        state: Any,
        limit: TensorLike,
        condition: Callable[[Any], TensorLike] | None,
        invariants: Sequence[TensorShape | None] | None,
    ) -> None:
        self.initial, self.layout = nest.take_apart(state, expand_composites=True)
        self.limit = array.cast(limit, dtypes.int32) if isinstance(limit, Tensor) else limit
        self.condition = condition
        known = None if limit is None else static_value(limit)
        self.most_steps = None if known is None else int(known)
        self.specs = [
            TensorSpec(tensor.shape if shape is None else shape, tensor.dtype)
            for tensor, shape in zip(self.initial, invariants or [None] * len(self.initial), strict=True)
        ]
        # A size that the step changes is traced again as unknown.
        while (relaxed := self._trace(step)) != self.specs:
            self.specs = relaxed

    def _trace(self, step: Step) -> list[TensorSpec]:
        self.body = Block("loop")
        with self.body.tracing():
            self.index = self.body.graph.argument(_COUNTER)
            self.before = [self.body.graph.argument(spec) for spec in self.specs]
            state, emitted = step(self.index, self.layout.unflatten(self.before))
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
        is_differentiated = bool(self.outer or tracked(self.initial))
        if is_differentiated:
            outputs = [self.after[index] for index in self.carried] + [self.emitted[index] for index in self.flowing]
            sources = [*(self.before[index] for index in self.carried), *self.outer]
            self.body.trace_backward(outputs, sources, self._arrange_gradients)
        with using(tapes=()):
            self.count, self.final, lists = self._add_while([*self.emitted, *self.body.residuals], attrs)
            length = self.most_steps if self.condition is None else None
            self.stacks = [stack_items(items, length, like) for items, like in zip(lists, self.emitted, strict=False)]
        self.saved = lists[len(self.emitted) :]
        if is_differentiated:
            inputs = [*(self.initial[index] for index in self.carried), *self.outer]
            outputs = [self.final[index] for index in self.carried] + [self.stacks[index] for index in self.flowing]
            record_gradient("a loop", inputs, outputs, self._gradient)
        remaining = iter(self.stacks)
        stacks = self.emitted_layout.unflatten(
            leaf if leaf is None else next(remaining) for leaf in self.emitted_leaves
        )
        return self.final_layout.unflatten(self.final), stacks

    def _add_while(self, kept: list[Tensor], attrs: dict[str, Any]) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """The op's step count, its final state, and a list of the values of each of `kept`."""
        capacity = -1 if self.most_steps is None else self.most_steps  # XLA needs to know it.
        lists = [
            apply("EmptyTensorList", shape_pattern(each.shape), capacity, element_dtype=each.dtype) for each in kept
        ]
        body, test = self.body.graph, FunctionGraph("condition")
        with body.as_default():
            pushed = [
                apply("TensorListPushBack", body.argument(items), each) for items, each in zip(lists, kept, strict=True)
            ]
            results = [self.index + 1, *self.after, *pushed]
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

    def _arrange_gradients(self, gradients: list[Tensor | None]) -> Any:
        """One step's gradients: for the state, to be summed, and rows of slices to be stacked."""
        for_state = [
            zeros_for(self.before[index]) if each is None else each._as_input()
            for index, each in zip(self.carried, gradients, strict=False)
        ]
        summed, sliced = {}, {}
        for position, each in enumerate(gradients[len(for_state) :]):
            if isinstance(each, IndexedSlices) and each.indices.shape.is_fully_defined():
                sliced[position] = each.values, each.indices
            elif each is not None:
                summed[position] = each._as_input()
        return for_state, summed, sliced

    def _gradient(self, upstream: Sequence[Tensor | None]) -> Gradients:
        outputs = [self.final[index] for index in self.carried] + [self.stacks[index] for index in self.flowing]
        incoming = [zeros_for(output) if each is None else each for output, each in zip(outputs, upstream, strict=True)]
        for_state, for_stacks = incoming[: len(self.carried)], incoming[len(self.carried) :]
        function = self.body.backward_function
        sums = {
            position: zeros_for(spec if self.outer[position].dtype is dtypes.resource else self.outer[position])
            for position, spec in function.pack(function.output_specs)[1].items()
        }

        def step_back(done: Tensor, state: Any) -> tuple[Any, Any]:
            index = self.count - 1 - done
            residuals = [
                read_item(items, index, like) for items, like in zip(self.saved, self.body.residuals, strict=True)
            ]
            rows = [array.gather(stack, index) for stack in for_stacks]
            earlier, summed, sliced = self.body.run_backward([*state[0], *rows], residuals)
            return (earlier, {key: apply("AddN", [state[1][key], summed[key]]) for key in summed}), sliced

        steps = self.most_steps if self.condition is None and self.most_steps is not None else self.count
        (for_state, for_outer), sliced = loop(step_back, (for_state, sums), steps)
        for position, (values, indices) in sliced.items():
            source = self.outer[position]
            shape = apply("VariableShape", source) if source.dtype is dtypes.resource else array.shape(source)
            for_outer[position] = IndexedSlices(_merge_steps(values), _merge_steps(indices), shape)
        return [*for_state, *map(for_outer.get, range(len(self.outer)))]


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
) -> tuple[Any, Any]:
    """Runs `state, output = step(state, row)` along the first axis of `sequences`, in which `None` stays `None`.

    Returns the last state and the stacked outputs, which are in the order of the rows even with `reverse`.
    """
    leaves, layout = nest.take_apart(sequences)
    leaves = [leaf if leaf is None else convert_to_tensor(leaf) for leaf in leaves]
    present = [leaf for leaf in leaves if leaf is not None]
    lengths = {leaf.shape[0] for leaf in present} - {None}
    if len(lengths) > 1:
        raise ValueError(f"The sequences of a loop must be of one length, but got {sorted(lengths)}.")
    if length is None:
        length = lengths.pop() if lengths else array.shape(present[0])[0]

    def step_on_row(index: Tensor, state: Any) -> tuple[Any, Any]:
        position = length - 1 - index if reverse else index
        return step(state, layout.unflatten(leaf if leaf is None else array.gather(leaf, position) for leaf in leaves))

    state, stacks = loop(step_on_row, state, length)
    if reverse:
        stacks = nest.map_structure(lambda stack: stack if stack is None else array.reverse(stack, [0]), stacks)
    return state, stacks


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
