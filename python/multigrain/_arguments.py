"""Checks of arguments, whose messages name them."""

import operator
from typing import Any

from multigrain.errors import InputError


def whole_number(value: Any, name: str, least: int = 0, most: int = 2**60) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be an integer, not {value!r}") from None
    if not least <= number <= most:
        raise InputError(f"{name} must be from {least} to {most}, not {number}")
    return number


def is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def spread(value: Any, count: int, name: str, each: str = "axis") -> list[Any]:
    """One value for all, or a sequence with one for each."""
    if not is_sequence(value):
        return [value] * count
    if len(value) != count:
        raise InputError(f"{name} has {len(value)} entries, but needs {count}: one for each {each}")
    return list(value)
