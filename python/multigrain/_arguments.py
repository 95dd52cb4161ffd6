"""Checks of arguments, whose messages name them."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from multigrain.errors import Error, InputError


@contextmanager
def agreement(agree: Callable[[str, str], None], subject: str) -> Iterator[None]:
    """Collective. Whatever exception the block raises on any rank, `agree` raises an InputError on all."""
    try:
        yield
    except Exception as error:
        try:
            agree(subject, reason_for(error).encode(errors="replace").decode())
        except InputError as agreed:
            if isinstance(error, Error) and not isinstance(error, InputError):
                raise error from None  # a failure of the GPU or of MPI keeps its type
            raise agreed from None if isinstance(error, InputError) else error
    else:
        agree(subject, "")


def reason_for(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def is_flag(value: Any) -> bool:
    return isinstance(value, bool | int | np.bool_ | np.integer) and value in (0, 1)


def flag(value: Any, name: str) -> bool:
    if not is_flag(value):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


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
