"""Takes a caller's array in place, or says why it cannot."""

import sys
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from multigrain import _core
from multigrain.errors import InputError


class Array(Protocol):
    """A NumPy or CuPy array, or one on the host that speaks DLPack."""

    @property
    def __dlpack__(self) -> Callable[..., Any]: ...


def stream_getter(*arrays: _core.Array) -> Any:
    """The function that gives CuPy's current stream, or None if all these arrays are on the host."""
    return sys.modules["cupy"].cuda.get_current_stream if any(array.on_gpu for array in arrays) else None


def current_stream(array: _core.Array) -> int:
    """The address of the stream that orders work on it now."""
    getter = stream_getter(array)
    return 0 if getter is None else int(getter().ptr)


def _obstacle(array: object) -> str:
    if not isinstance(array, np.ndarray):
        return f"the type {type(array).__name__} cannot be written in place; pass a NumPy or CuPy array"
    if not array.flags.writeable:
        return "the array is read-only; pass a writable one, such as its copy()"
    if not array.dtype.isnative:
        return "the array has a foreign byte order; convert it by astype(array.dtype.newbyteorder('='))"
    if any(stride % array.itemsize for stride in array.strides):
        return "the array's strides are not whole elements; pass its copy()"
    return f"the dtype {array.dtype} is not supported; use bool, integers, or floats of up to 64 bits"


def borrow(array: Any) -> _core.Array:
    """Raises InputError where that would take a copy."""
    if isinstance(array, np.ndarray) and hasattr(array, "mask"):
        raise InputError("a masked array's mask would be left as it is; pass its data, or its mask")
    is_cupy = isinstance(array, getattr(sys.modules.get("cupy"), "ndarray", ()))
    # With -1, CuPy makes no other stream wait for its current one.
    borrowed = _core.borrow_array(array.__dlpack__(stream=-1) if is_cupy else array)
    if borrowed is None:
        raise InputError(_obstacle(array))
    if borrowed.on_gpu and not is_cupy:
        raise InputError("work on a GPU is ordered on CuPy's stream; pass cupy.from_dlpack(array)")
    if borrowed.address % np.dtype(borrowed.dtype).alignment:
        raise InputError("the array's elements are not aligned; pass its copy()")
    return borrowed
