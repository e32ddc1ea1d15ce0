"""Printing that happens each time traced code runs, where Python's own would happen only during the trace."""

import pprint
import re
import sys
from collections.abc import Mapping
from typing import Any

from kerasnet_core import nest
from kerasnet_core.dispatch import apply, perform
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = ["print"]

_GAP = "\x1fTENSOR\x1f"


class _Gap:
    """Stands in a printed structure where the runtime will put a tensor."""

    def __init__(self, index: int) -> None:
        self.index = index

    def __repr__(self) -> str:
        return f"\x1f{self.index}\x1f"


def print(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> Any:
    """Prints values and tensors, nested or not, each time that it runs.

    `output_stream` is `sys.stderr` (the default), `sys.stdout` or `"file://path"`. `summarize` is how many elements
    are shown at each end of an axis; -1 shows them all.
    """
    tensors: list[TensorLike] = []

    def gap_for(leaf: Any) -> Any:
        if not isinstance(leaf, Tensor):
            return leaf
        tensors.append(leaf)
        return _Gap(len(tensors) - 1)

    shown = [nest.map_structure(gap_for, each) for each in inputs]
    template = sep.join(
        pprint.pformat(each) if isinstance(each, Mapping | list | tuple) else str(each) for each in shown
    )
    # A dict is printed in the order of its keys, which need not be the order in which its tensors were found.
    ordered = [tensors[int(index)] for index in re.findall("\x1f([0-9]+)\x1f", template)]
    template = re.sub("\x1f[0-9]+\x1f", _GAP, template)
    text = (
        apply("StringFormat", ordered, template=template, placeholder=_GAP, summarize=summarize)
        if ordered
        else template
    )
    return perform("PrintV2", text, output_stream=_stream_name(output_stream), end=end, name=name)


def _stream_name(stream: Any) -> str:
    if isinstance(stream, str) and stream.startswith("file://"):
        return stream
    if stream not in (None, sys.stderr, sys.stdout):
        raise ValueError(f"output_stream must be sys.stdout, sys.stderr or 'file://path', but got {stream!r}.")
    (stream or sys.stderr).flush()  # The runtime writes past Python's buffer, and would overtake what is in it.
    return "stdout" if stream is sys.stdout else "stderr"
