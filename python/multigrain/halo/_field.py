from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from multigrain import _core
from multigrain._arguments import spread, whole_number
from multigrain._arrays import Array, borrow
from multigrain.errors import InputError
from multigrain.halo._fill import Cell, Fill
from multigrain.halo._grid import Grid, Width, flags_of, sides_of, three

Boundary = Fill | None | Sequence[Fill | None | tuple[Fill | None, Fill | None]]
"""One fill for every side, one for each axis, or a pair for each axis. None leaves a side alone."""


@dataclass(frozen=True, eq=False)
class Field:
    """One of the caller's arrays, with the options that a bare array leaves at their defaults."""

    array: Array
    _: KW_ONLY
    width: Width | None = None
    """The halo to fill. By default, the `width` of the call that takes this field."""
    array_width: Width | None = None
    """The halo that the array holds, where that is wider."""
    staggered: bool | Sequence[bool] = False
    """On such an axis the values lie on cell faces, so the array has one more."""
    component_axis: int = -1
    """In an array with one axis more than the grid, the one that counts the values in each cell."""
    boundary: Boundary = None


def _library_fill(fill: object, cell: Cell) -> _core.Fill:
    if fill is None:
        return _core.Fill()
    if not isinstance(fill, Fill):
        raise InputError(f"boundary takes fills such as Fill.value(0) or Fill.mirror(), not {fill!r}")
    return fill._for_cells(cell)


class CheckedField:
    """A field that suits its grid, as the library takes it. Making one is not collective."""

    def __init__(self, grid: Grid, given: Field | Array, default_width: Width) -> None:
        field = given if isinstance(given, Field) else Field(given)
        width = default_width if field.width is None else field.width
        array_width = width if field.array_width is None else field.array_width
        self.array = borrow(field.array)
        self.staggered = flags_of(field.staggered, grid.ndim, "staggered")

        shape, strides = self.array.shape, self.array.strides
        if any(stride <= 0 and size > 1 for size, stride in zip(shape, strides, strict=True)) and all(shape):
            raise InputError("the array is a reversed or broadcast view; pass its copy()")
        strides = [max(stride, 1) for stride in strides]
        self.component_axis = None
        self.cell = Cell(self.array.dtype, (), grid.ndim, [])
        components, component_stride = 1, 0
        if len(shape) == grid.ndim + 1:
            axis = whole_number(field.component_axis, "component_axis", -len(shape), grid.ndim)
            components, component_stride = shape.pop(axis), strides.pop(axis)
            self.component_axis, self.cell.shape = axis, (components,)

        sides = sides_of(width, grid.ndim)
        array_sides = sides_of(array_width, grid.ndim, "array_width")
        if any(low > held[0] or high > held[1] for (low, high), held in zip(sides, array_sides, strict=True)):
            raise InputError(f"the array_width {array_width} is less than the width {width}")
        if tuple(shape) != (needed := grid.array_shape(array_width, self.staggered)):
            raise InputError(
                f"the array has the shape {tuple(self.array.shape)}, but the block of {grid.block_shape} "
                f"with a halo of {array_width} needs {needed}, and at most one more axis, for components. "
                "See Grid.array_shape, and Field's array_width and component_axis"
            )

        pairs = [
            spread(pair, 2, "boundary", "side") for pair in spread(field.boundary, grid.ndim, "boundary")
        ]
        fills = [(_library_fill(low, self.cell), _library_fill(high, self.cell)) for low, high in pairs]
        self.handle = grid._handle.field(
            self.array,
            self.array.dtype,
            three(sides, (0, 0)),
            three(array_sides, (0, 0)),
            three(strides, 0),
            three(self.staggered, False),
            components,
            component_stride,
            three(fills, (_core.Fill(), _core.Fill())),
        )


def require_same_dtypes(grid: Grid, fields: Sequence[CheckedField], subject: str) -> None:
    """Collective. The library moves bytes, and compares only the elements' sizes."""
    dtypes = ", ".join(field.array.dtype for field in fields)
    if not grid._handle.same_on_all(dtypes):
        raise InputError(
            f"{subject}: the fields and their dtypes must be the same on all ranks; "
            f"rank {grid.rank} has ({dtypes}), and another differs"
        )
