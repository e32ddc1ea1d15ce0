"""Packages that only pictures need."""

import importlib
from typing import Any

__all__: list[str] = []


def import_extra(module: str, package: str) -> Any:
    """`module`, or an error that says how to install its `package`."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f'This needs {package}. Install it with: pip install "kerasnet[plot]"') from error
