// A case's bed, which may come from a raster: `grid.depth`, or `grid.bed` for its elevation.
#pragma once

#include "multisplit/files/case/quantities.hpp"

namespace multigrain::multisplit {

/// Whichever of the two the table has.
std::optional<app::Entry> bed_key(const app::Entry& grid);

/// Gives the mesh the extent of the bed's raster along each axis that [grid] leaves out, and, unless it
/// `is_sized`, cells as large as the raster's.
void fit_grid_to_bed(const app::Entry& grid, const std::optional<app::Entry>& definitions, bool is_sized,
                     CaseFile& problem);

/// It is not a number wherever a field that it uses has no data.
Expr read_depth(const app::Entry& grid, Quantities& quantities, const Case& problem);

}  // namespace multigrain::multisplit
