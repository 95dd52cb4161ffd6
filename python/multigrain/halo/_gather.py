"""A field as one whole. In the library's whole array, axis 0 is the fastest and the components come last."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from multigrain._arguments import agreement, whole_number
from multigrain._arrays import Array, current_stream
from multigrain.errors import InputError
from multigrain.halo._field import CheckedField, Field, require_same_dtypes
from multigrain.halo._grid import Grid, Width


def _whole_array(grid: Grid, field: CheckedField, root: int) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """With the field's order of axes, and as the library's bytes. Empty on the other ranks."""
    if grid.rank != whole_number(root, "root", most=grid.size - 1):
        return np.empty(0), np.empty(0, np.uint8)
    axes = zip(grid.shape, field.staggered, grid.periodic, strict=True)
    shape = [cells + (staggered and not periodic) for cells, staggered, periodic in axes]
    whole = np.empty((*shape, *field.cell.shape), field.cell.dtype, order="F")
    as_bytes = whole.ravel(order="F").view(np.uint8)
    return whole if field.component_axis is None else np.moveaxis(whole, -1, field.component_axis), as_bytes


def gather(grid: Grid, field: Field | Array, *, width: Width = 1, root: int = 0) -> NDArray[Any] | None:
    """Collective. The whole field without halos, as a NumPy array on `root`; None on the other ranks."""
    with agreement(grid._handle.agree, "halo gather"):
        checked = CheckedField(grid, field, width)
        whole, as_bytes = _whole_array(grid, checked, root)
    require_same_dtypes(grid, [checked], "halo gather")
    grid._handle.gather(checked.handle, as_bytes, root, current_stream(checked.array))
    return whole if grid.rank == root else None


def scatter(
    grid: Grid, field: Field | Array, whole: ArrayLike | None, *, width: Width = 1, root: int = 0
) -> None:
    """Collective. Copies `whole`, which counts on `root` alone, into the owned cells."""
    with agreement(grid._handle.agree, "halo scatter"):
        checked = CheckedField(grid, field, width)
        ordered, as_bytes = _whole_array(grid, checked, root)
        if grid.rank == root:
            try:
                if np.shape(whole) != ordered.shape:
                    raise ValueError(f"it has the shape {np.shape(whole)}, not {ordered.shape}")
                if np.ma.is_masked(whole):
                    raise ValueError("its mask would be lost; pass its filled()")
                np.copyto(ordered, np.asarray(whole), casting="safe")
            except (TypeError, ValueError) as error:
                raise InputError(f"the whole array does not suit the field: {error}") from None
    require_same_dtypes(grid, [checked], "halo scatter")
    grid._handle.scatter(checked.handle, as_bytes, root, current_stream(checked.array))
