from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from multigrain import _core
from multigrain._arguments import whole_number
from multigrain.errors import InputError


@dataclass
class Cell:
    """What a fill must give for each cell of one field."""

    dtype: str
    shape: tuple[int, ...]
    ndim: int
    functions: list[object]
    """Those that the library will call, and that it does not keep alive."""

    def bytes_of(self, values: ArrayLike, shape: tuple[int, ...]) -> bytes:
        """Rounds to a floating-point type, and refuses any other loss."""
        if np.ma.is_masked(values):
            raise InputError("a fill gives masked values; pass their filled()")
        given, kind = np.asarray(values), np.dtype(self.dtype).kind
        if given.dtype.kind not in ("biufc" if kind == "c" else "biuf"):
            raise InputError(f"a fill gives values of {given.dtype}, for an array of {self.dtype}")
        with np.errstate(invalid="ignore", over="ignore"):
            converted = given.astype(self.dtype)
        lost = converted != given if kind in "biu" else np.isinf(converted) != np.isinf(given)
        if lost.any():
            raise InputError(f"a fill gives {given[lost][0]}, which {self.dtype} cannot hold")
        if given.ndim > 0 and given.shape != shape:
            raise InputError(f"a fill gives the shape {given.shape}; give one number, or the shape {shape}")
        return bytes(np.broadcast_to(converted, shape).tobytes())


@dataclass(frozen=True)
class Fill:
    """What an exchange writes beyond a non-periodic edge of the grid."""

    _for_cells: Callable[[Cell], _core.Fill]

    @staticmethod
    def value(value: ArrayLike) -> Fill:
        """One number for all components, or one for each."""
        return Fill(lambda cell: _core.Fill.value(cell.bytes_of(value, cell.shape), cell.dtype))

    @staticmethod
    def zero_gradient() -> Fill:
        """Repeats the last value inside the grid."""
        return Fill(lambda _: _core.Fill.zero_gradient())

    @staticmethod
    def mirror(*flipped: int) -> Fill:
        """Reflects the values in the edge, and changes the sign of the `flipped` components."""

        def for_cells(_: Cell) -> _core.Fill:
            return _core.Fill.mirror(
                [whole_number(n, "a flipped component", most=2**31 - 1) for n in flipped]
            )

        return Fill(for_cells)

    @staticmethod
    def odd_mirror() -> Fill:
        """A mirror that flips all components."""
        return Fill(lambda _: _core.Fill.odd_mirror())

    @staticmethod
    def function(at: Callable[..., ArrayLike]) -> Fill:
        """Each exchange calls `at(i, j, ...)` for rows of n cells, with an array of indices for each axis.

        The indices are global. It returns one number, or an array of shape (n,), or (n, components).
        """

        def for_cells(cell: Cell) -> _core.Fill:
            def row_bytes(first: Sequence[int], step: Sequence[int], count: int) -> bytes:
                along: Any = np.arange(count)
                values = at(*(first[axis] + step[axis] * along for axis in range(cell.ndim)))
                return cell.bytes_of(values, (count, *cell.shape))

            cell.functions.append(row_bytes)
            return _core.Fill.function(row_bytes, len(cell.bytes_of(0, cell.shape)), cell.dtype)

        return Fill(for_cells)
