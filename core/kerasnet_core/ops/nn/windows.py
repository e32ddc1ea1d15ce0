"""What convolutions and pooling share: where a sliding window goes, and how to show that to a plain kernel.

A CPU's kernels, forwards and backwards, are only sure to take channels last, two or three spatial axes and
no dilation. `Window.slide` builds every other case from those.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from kerasnet_core.autodiff import Gradients, gradient
from kerasnet_core.dispatch import Call, apply
from kerasnet_core.ops import array
from kerasnet_core.ops.array.sizes import Size, at_least, dimensions, known_integer, with_rank
from kerasnet_core.tensor import Tensor, TensorLike

PerAxis: TypeAlias = int | Sequence[int] | None
"""One number, one for each spatial axis, or one for each axis of the input."""

Padding: TypeAlias = str | Sequence[Sequence[int]]
"""`"SAME"`, `"VALID"`, or a pair of amounts for each axis of the input."""

Kernel: TypeAlias = Callable[[Tensor, list[int], str], Tensor]
"""Takes the input, the strides along its spatial axes, and `"SAME"` or `"VALID"`."""

_CHANNELS_FIRST = ("NCW", "NCHW", "NCDHW", "channels_first")
_CHANNELS_LAST = (None, "NWC", "NHWC", "NDHWC", "channels_last")


def has_channels_first(data_format: str | None) -> bool:
    if data_format not in _CHANNELS_FIRST + _CHANNELS_LAST:
        raise ValueError(f"data_format must be one such as 'NHWC' or 'NCHW', but got {data_format!r}.")
    return data_format in _CHANNELS_FIRST


@dataclass(frozen=True)
class Layout:
    """The axes of an input: a batch, `rank` spatial ones, and channels before or after those."""

    rank: int
    channels_first: bool

    def __post_init__(self) -> None:
        if not 1 <= self.rank <= 3:
            raise ValueError(f"A window slides over 1 to 3 spatial axes, but these arguments have {self.rank}.")

    def reordered(self, per_axis: Sequence[Any]) -> list[Any]:
        """One item for each axis of the input, with the channels' item last."""
        return [per_axis[0], *per_axis[2:], per_axis[1]] if self.channels_first else list(per_axis)

    def to_channels_last(self, x: TensorLike) -> Tensor:
        x = with_rank(x, self.rank + 2, f"A {self.rank}D window")
        return array.transpose(x, self.reordered(range(self.rank + 2))) if self.channels_first else x

    def restored(self, x: Tensor, name: str | None) -> Tensor:
        if self.channels_first:
            return array.transpose(x, [0, self.rank + 1, *range(1, self.rank + 1)], name=name)
        return x if name is None else array.identity(x, name=name)

    def per_axis(self, given: PerAxis, what: str) -> list[int]:
        """A positive number for each axis, with the channels' last."""
        listed: Any = 1 if given is None else given
        numbers = list(map(operator.index, listed if hasattr(listed, "__len__") else [listed]))
        if len(numbers) not in (1, self.rank, self.rank + 2) or min(numbers) < 1:
            raise ValueError(f"{what} must be 1, {self.rank} or {self.rank + 2} positive integers, but got {given}.")
        if len(numbers) == self.rank + 2:
            return self.reordered(numbers)
        return [1, *(numbers * self.rank)[: self.rank], 1]

    def spatial(self, given: PerAxis, what: str) -> list[int]:
        batch, *numbers, channels = self.per_axis(given, what)
        if (batch, channels) != (1, 1):
            raise ValueError(f"{what} must be 1 along the batch and the channels, but got {given}.")
        return numbers

    def window(self, sizes: Sequence[Size], strides: PerAxis, dilations: PerAxis, padding: Padding) -> "Window":
        if isinstance(padding, str):
            padding = padding.upper()
            is_valid = padding in ("SAME", "VALID")
        else:
            pairs = self.reordered([list(pair) for pair in padding])
            is_valid = len(pairs) == self.rank + 2 and pairs[0] == pairs[-1] == [0, 0] and min(map(min, pairs)) >= 0
            padding = pairs[1:-1] if is_valid else padding
        if not is_valid:
            raise ValueError(
                "padding must be 'SAME', 'VALID' or a pair of amounts for each axis (zeros for the batch and the "
                f"channels), but got {padding!r}."
            )
        return Window(list(sizes), self.spatial(strides, "strides"), self.spatial(dilations, "dilations"), padding)


@dataclass(frozen=True)
class Window:
    """How a window moves along each spatial axis."""

    sizes: list[Size]
    strides: list[int]
    dilations: list[int]
    padding: Padding

    @property
    def spans(self) -> list[Size]:
        return [(size - 1) * dilation + 1 for size, dilation in zip(self.sizes, self.dilations, strict=True)]

    @property
    def is_plain(self) -> bool:
        return isinstance(self.padding, str) and max(self.dilations) == 1

    def margins(self, lengths: Sequence[Size]) -> list[list[Size]]:
        """The padding before and after each axis of an input of these `lengths`."""
        if not isinstance(self.padding, str):
            return [list(pair) for pair in self.padding]
        if self.padding == "VALID":
            return [[0, 0] for _ in lengths]
        totals = [
            span - 1 if stride == 1 else at_least(span - 1 - (length - 1) % stride, 0)
            for length, span, stride in zip(lengths, self.spans, self.strides, strict=True)
        ]
        return [[total // 2, total - total // 2] for total in totals]

    def counts(self, lengths: Sequence[int | None]) -> list[int | None]:
        """How many positions the window takes along each axis, where that is known."""
        spans = list(map(known_integer, self.spans))
        counts: list[int | None] = []
        for axis, (length, span, stride) in enumerate(zip(lengths, spans, self.strides, strict=True)):
            if length is None or span is None:
                counts.append(None)
                continue
            margin = span - 1 if self.padding == "SAME" else sum(self.margins(lengths)[axis])
            if length + margin < span:
                raise ValueError(
                    f"A window that spans {tuple(spans)} does not fit into an input of size {tuple(lengths)}. "
                    "Use 'SAME' padding, a smaller window or a larger input."
                )
            counts.append((length + margin - span) // stride + 1)
        return counts

    def slide(self, kernel: Kernel, x: Tensor, filler: Any = 0) -> Tensor:
        """`kernel` at each position in `x`, which has its channels last and is padded with `filler`."""
        counts = self.counts(x.shape[1:-1])
        if self.is_plain:
            return kernel(x, self.strides, str(self.padding))
        if self.padding != "VALID":
            x = apply("PadV2", x, [[0, 0], *self.margins(dimensions(x)[1:-1]), [0, 0]], filler)
        y = kernel(x, self.strides, "VALID") if max(self.dilations) == 1 else self._dilated(kernel, x)
        y.set_shape([x.shape[0], *counts, None])
        return y

    def _dilated(self, kernel: Kernel, x: Tensor) -> Tensor:
        """Elements that lie one dilation apart become neighbours, in an image of their own."""
        extra = [[0, -length % rate] for length, rate in zip(dimensions(x)[1:-1], self.dilations, strict=True)]
        phases = apply("SpaceToBatchND", x, self.dilations, extra)
        phases.set_shape([*[None] * (len(extra) + 1), x.shape[-1]])
        y = kernel(phases, [1] * len(extra), "VALID")
        return every(apply("BatchToSpaceND", y, self.dilations, extra), self.strides)


@gradient("SpaceToBatchND", "BatchToSpaceND")
def _phases_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [apply("BatchToSpaceND" if call.type == "SpaceToBatchND" else "SpaceToBatchND", upstream, *call.inputs[1:])]


def every(x: Tensor, steps: Sequence[int]) -> Tensor:
    """Each `step`th element along the spatial axes."""
    return x if max(steps) == 1 else x[(slice(None), *(slice(None, None, step) for step in steps))]
