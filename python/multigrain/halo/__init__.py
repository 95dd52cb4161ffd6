"""Halo exchange on NumPy and CuPy arrays, in place. Axis n of a grid is axis n of its arrays."""

from multigrain._core import Pending
from multigrain.halo._exchange import Exchange, Statistics
from multigrain.halo._field import Boundary, Field
from multigrain.halo._fill import Fill
from multigrain.halo._gather import gather, scatter
from multigrain.halo._grid import Box, Grid, Width

__all__ = [
    "Boundary",
    "Box",
    "Exchange",
    "Field",
    "Fill",
    "Grid",
    "Pending",
    "Statistics",
    "Width",
    "gather",
    "scatter",
]
