"""Checks that a numeric argument is in range. Each returns the value, and refuses NaN."""

from typing import TypeVar

Number = TypeVar("Number", bound=float)


def above(value: Number, floor: float, argument: str) -> Number:
    if not value > floor:
        raise ValueError(f"{argument} must be greater than {floor}, but got {value}.")
    return value


def at_least(value: Number, least: float, argument: str) -> Number:
    if not value >= least:
        raise ValueError(f"{argument} must be {least} or more, but got {value}.")
    return value


def fraction(value: Number, argument: str) -> Number:
    if not 0 <= value <= 1:
        raise ValueError(f"{argument} must lie between 0 and 1, but got {value}.")
    return value
