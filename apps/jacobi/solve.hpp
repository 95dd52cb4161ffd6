// When to sweep and when to stop. The sequence of sweeps depends on the plate and the goal alone, never on
// the ranks, the depth or the device.
#pragma once

#include "common/progress.hpp"
#include "jacobi/relaxation.hpp"

namespace multigrain::jacobi {

struct Outcome {
  Index iterations = 0;
  bool converged = false;  ///< A tolerance was asked for, and met.
  double error_bound = 0;
};

/// Collective. Does exactly that many sweeps.
void iterate(Relaxation& field, Index sweeps, app::Progress& progress);

/// Collective. Sweeps until the error's bound is within `tolerance`, or has stopped falling.
Outcome converge(Relaxation& field, double tolerance, app::Progress& progress);

/// About the lowest bound that the field's precision lets one prove.
double provable_error(const Relaxation& field);

}  // namespace multigrain::jacobi
