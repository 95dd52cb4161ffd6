// A solve's results, as text and for the record.
#pragma once

#include "common/run/driver.hpp"
#include "jacobi/solver/solver.hpp"

namespace multigrain::jacobi {

/// What the kernel's progress is counted in.
inline const char* step_of(const Kernel& kernel) { return kernel.multigrid ? "iteration" : "sweep"; }

/// `grid_error` tells whether that was asked for.
app::Report report_of(const Plate& plate, const Kernel& kernel, bool grid_error, const Results& results);

}  // namespace multigrain::jacobi
