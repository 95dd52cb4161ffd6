// The keys of a case file that shape the grid: its extent and spacing, its bed, and its surface.
#pragma once

#include "multisplit/files/case/quantities.hpp"

namespace multigrain::multisplit {

/// `grid.x`, `.y`, `.z` and `.sigma`, for the cells that the mesh has. A list of faces sets their number,
/// unless `is_sized`. The case's times must be known.
void read_axes(const app::Entry& grid, const std::optional<app::Entry>& definitions, bool is_sized,
               CaseFile& problem);

/// `grid.depth`, `grid.dry_depth` and `flow.level`. Offers expressions the names i, j and sigma.
void read_bed_and_surface(const app::Entry& grid, const app::Entry& flow, Quantities& quantities,
                          CaseFile& problem);

}  // namespace multigrain::multisplit
