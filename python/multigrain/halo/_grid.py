from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

from multigrain import _core
from multigrain._arguments import agreement, is_flag, is_sequence, spread, whole_number
from multigrain._communicator import Communicator
from multigrain.errors import InputError

Box = tuple[slice, ...]
"""An index for an array, with one slice for each axis of the grid."""

Width = int | Sequence[int | tuple[int, int]]
"""`2` on every side, `(2, 0)` by axis, or `((2, 1), (0, 1))` by side."""

_T = TypeVar("_T")


def three(by_axis: Sequence[_T], missing: _T) -> list[_T]:
    """The library always takes three axes."""
    return [*by_axis, *[missing] * (3 - len(by_axis))]


def sides_of(width: Width, ndim: int, name: str = "width") -> list[tuple[int, int]]:
    pairs = [spread(sides, 2, name, "side") for sides in spread(width, ndim, name)]
    return [(whole_number(low, name), whole_number(high, name)) for low, high in pairs]


def flags_of(flags: bool | Sequence[bool], ndim: int, name: str) -> list[bool]:
    by_axis = spread(flags, ndim, name)
    if not all(map(is_flag, by_axis)):
        raise InputError(f"{name} takes True or False for each axis, not {flags!r}")
    return [bool(flag) for flag in by_axis]


def _corners_of(owned: Box, shape: tuple[int, ...]) -> tuple[list[int], list[int]]:
    begin, end = [], []
    for part, cells in zip(spread(owned, len(shape), "owned"), shape, strict=True):
        if not isinstance(part, slice) or part.step not in (None, 1):
            raise InputError(f"owned takes a slice without a step for each axis, not {part!r}")
        begin.append(whole_number(part.start or 0, "the start of an owned slice"))
        end.append(whole_number(cells if part.stop is None else part.stop, "the end of an owned slice"))
    return three(begin, 0), three(end, 1)


def _block_sizes(sizes: Any) -> list[int]:
    if sizes is not None and not is_sequence(sizes):
        raise InputError(f"blocks takes a list of sizes, or None, for each axis, not {sizes!r}")
    return [] if sizes is None else [whole_number(size, "a block's size") for size in sizes]


class Grid:
    """A global grid of one to three axes, and the block of it that each rank owns. Making one is collective.

    The library chooses the blocks, unless `ranks` gives the process grid (0 leaves an axis free), `blocks`
    the sizes along each axis, or `owned` this rank's own slices. `comm` is all ranks by default.
    """

    def __init__(
        self,
        shape: int | Sequence[int],
        *,
        periodic: bool | Sequence[bool] = False,
        ranks: Sequence[int] | None = None,
        blocks: Sequence[Sequence[int] | None] | None = None,
        owned: Box | None = None,
        comm: Communicator | None = None,
    ) -> None:
        with agreement(partial(_core.agree, comm), "halo grid"):
            lengths: Any = shape if is_sequence(shape) else [shape]
            self.ndim = len(lengths)
            if not 1 <= self.ndim <= 3:
                raise InputError(f"a grid has one to three axes, not {self.ndim}")
            self.shape = tuple(whole_number(cells, "shape", 1) for cells in lengths)
            self.periodic = tuple(flags_of(periodic, self.ndim, "periodic"))
            counts = spread(0 if ranks is None else ranks, self.ndim, "ranks")
            counts = [whole_number(count, "ranks", most=2**31 - 1) for count in counts]
            sizes = [_block_sizes(along) for along in spread(blocks, self.ndim, "blocks")]
            corners = None if owned is None else _corners_of(owned, self.shape)
        self._handle = _core.Grid.make(
            comm,
            three(self.shape, 0),
            three(self.periodic, False),
            three(counts, 0),
            three(sizes, []),
            corners,
        )
        self.rank = self._handle.rank()
        self.size = self._handle.size()
        self.ranks = tuple(self._handle.ranks(axis) for axis in range(self.ndim))
        self.owned = self.owned_by(self.rank)
        self.block_shape: tuple[int, ...] = tuple(max(part.stop - part.start, 0) for part in self.owned)

    def owned_by(self, rank: int) -> Box:
        """That rank's block, as an index for an array of the whole grid."""
        return self._box(*self._handle.owned(whole_number(rank, "rank", most=self.size - 1)), width=0)

    def array_shape(self, width: Width = 1, staggered: bool | Sequence[bool] = False) -> tuple[int, ...]:
        """The shape of this rank's array with a halo of `width`."""
        halos = map(sum, sides_of(width, self.ndim))
        faces = flags_of(staggered, self.ndim, "staggered")
        return tuple(map(sum, zip(self.block_shape, halos, faces, strict=True)))

    def block(self, width: Width = 1) -> Box:
        """The owned cells in an array with a halo of `width`."""
        return self._box((0, 0, 0), self.block_shape, width)

    def interior(self, width: Width = 1, *, reach: int | None = None) -> Box:
        """Those of them whose stencil reads no exchanged cell. Its `reach` is by default the widest halo."""
        return self._box(*self._handle.interior(self._reach(width, reach)), width)

    def rim(self, width: Width = 1, *, reach: int | None = None) -> list[Box]:
        """The other owned cells, in boxes that do not overlap."""
        return [self._box(begin, end, width) for begin, end in self._handle.rim(self._reach(width, reach))]

    def close(self) -> None:
        """Collective. The grid's exchanges go on working."""
        self._handle.close()

    def __enter__(self) -> Grid:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.close()
        else:
            self._handle.drop()

    def __repr__(self) -> str:
        return f"<Grid {self.shape} on {self.ranks} ranks; rank {self.rank} has {self.block_shape}>"

    def _reach(self, width: Width, reach: int | None) -> int:
        return max(map(max, sides_of(width, self.ndim))) if reach is None else whole_number(reach, "reach")

    def _box(self, begin: Sequence[int], end: Sequence[int], width: Width) -> Box:
        lows = (low for low, _ in sides_of(width, self.ndim))
        return tuple(slice(begin[axis] + low, end[axis] + low) for axis, low in enumerate(lows))
