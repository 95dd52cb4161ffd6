// How far a plate's figures are from those of an infinitely fine grid.
#pragma once

#include "jacobi/solver/extraction.hpp"

namespace multigrain::jacobi {

/// Collective. Solves the plate again on ever finer fitted grids of a bounded size, and gives an estimate to
/// each figure that settles on them. `conductors` are the extraction's.
void estimate_grid_errors(Figures& figures, const Plate& plate, const std::vector<Conductor>& conductors,
                          MPI_Comm comm);

}  // namespace multigrain::jacobi
