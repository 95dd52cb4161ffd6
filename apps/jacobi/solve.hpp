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

struct Goal {
  double tolerance = 0;    ///< For the error's bound.
  double aim = tolerance;  ///< For the error itself, which can fall far below what the precision can prove.
};

/// Aims at a millionth of the largest potential (rounded up to a power of 2), and accepts a bound of up to 5%
/// of it where the precision can prove no better.
Goal default_goal(const Relaxation& field);

/// Collective. Sweeps until the error's bound is within the tolerance, or has stopped falling.
Outcome converge(Relaxation& field, const Goal& goal, app::Progress& progress);

}  // namespace multigrain::jacobi
