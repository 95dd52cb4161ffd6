// How far a plate's figures are from those of an infinitely fine grid.
#pragma once

#include "jacobi/solver/extraction.hpp"

namespace multigrain::jacobi {

/// Collective. Solves the plate again on ever finer fitted grids of a bounded size, and gives an estimate to
/// each figure that settles on them. `conductors` are the extraction's. If any rank's observer
/// interrupts, it gives none, and returns false.
bool estimate_grid_errors(Figures& figures, const Plate& plate, const std::vector<Conductor>& conductors,
                          MPI_Comm comm, app::Observer& observer);

}  // namespace multigrain::jacobi
