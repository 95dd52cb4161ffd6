// What a calibration needs in order to share a plate's rows among unlike ranks.
#pragma once

#include <multigrain/balance/calibration.hpp>

#include "jacobi/solver/relaxation.hpp"

namespace multigrain::jacobi {

/// With trials on bare plates of the plate's width. A step is one sweep, or one iteration of multigrid.
balance::Workload workload_of_rows(const Plate& plate, const Options& options, MPI_Comm comm);

app::MemoryNeed memory_for_rows(const Plate& plate, const Options& options, Index rows);

}  // namespace multigrain::jacobi
