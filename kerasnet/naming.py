"""Default names: a class's name in snake case, with a number from the second use on."""

import collections
import re

_uses: collections.Counter[str] = collections.Counter()


def snake_case(name: str) -> str:
    """`Conv2DTranspose` gives `conv2d_transpose`, and `PReLU` gives `p_re_lu`. Saved files depend on this."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", re.sub(r"\W", "", name)).lower()


def auto_name(kind: str) -> str:
    """The next default name for an object of the class `kind`."""
    base = snake_case(kind)
    _uses[base] += 1
    return base if _uses[base] == 1 else f"{base}_{_uses[base] - 1}"


def reset_names() -> None:
    """Starts the numbers of default names again."""
    _uses.clear()
