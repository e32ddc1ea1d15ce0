"""Checks that a numeric argument is in range. Each returns the value, and refuses NaN."""

import math
from typing import TypeVar

Number = TypeVar("Number", bound=float)


def within(value: Number, least: float, most: float, argument: str) -> Number:
    if not hasattr(value, "__float__") or not least <= value <= most:
        allowed = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{argument} must be a number {allowed}, but got {value!r}.")
    return value


def at_least(value: Number, least: float, argument: str) -> Number:
    return within(value, least, math.inf, argument)


def fraction(value: Number, argument: str) -> Number:
    return within(value, 0, 1, argument)


def above(value: Number, floor: float, argument: str) -> Number:
    if not value > floor:
        raise ValueError(f"{argument} must be greater than {floor}, but got {value}.")
    return value
