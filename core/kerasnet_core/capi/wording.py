"""Turns the runtime's error messages into sentences that a user can act on."""

import re
from collections.abc import Callable

_NUMBER = r"-?(?:[\d.]+(?:e[-+]\d+)?|inf|nan)(?:\.\.\.)?"
_SEVERAL_VALUES = re.compile(rf"\[.*|{_NUMBER}(?: {_NUMBER})+|{_NUMBER}\.\.\.|", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_TYPE_NAMES = {"half": "float16", "float": "float32", "double": "float64"}


def _as_sentence(assertion: re.Match[str]) -> str:
    """The runtime escapes each part of an assertion's message and puts it in brackets. Only arrays keep them."""
    parts = [f"[{part}]" if _SEVERAL_VALUES.fullmatch(part) else part for part in assertion[1].split("] [")]
    sentence = " ".join(parts).replace(" . ", ". ")
    sentence = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), sentence)
    return sentence if sentence.endswith((".", "!", "?")) else f"{sentence}."


def _with_users_types(mismatch: re.Match[str]) -> str:
    op, index, wanted, given = mismatch.groups()
    wanted, given = _TYPE_NAMES.get(wanted, wanted), _TYPE_NAMES.get(given, given)
    return f"{op} needs {wanted} for its input {int(index) + 1}, but got {given}. Convert one of the inputs with cast."


# Applied in order.
_REWORDINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"\{\{function_node \S+\}\} ?|\n\t \[\[.*|, name: $", ""),
    (r"Error in user-defined function passed to \S+ transformation with iterator: \S+ ", "In a Dataset: "),
    (r"assertion failed: \[(.*)\]", _as_sentence),
    (
        r"cannot compute (\w+) as input #(\d+)\(zero-based\) was expected to be a (\w+) tensor but is a (\w+) tensor",
        _with_users_types,
    ),
]


def reworded(message: str) -> str:
    for pattern, replacement in _REWORDINGS:
        message = re.sub(pattern, replacement, message, flags=re.DOTALL)
    return message
