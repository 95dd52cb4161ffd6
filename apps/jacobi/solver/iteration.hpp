// When to sweep and when to stop. The sequence of sweeps depends on the plate and the goal alone, never on
// the ranks, the depth or the device.
#pragma once

#include "jacobi/solver/relaxation.hpp"

namespace multigrain::jacobi {

/// With the field, it decides every later sweep. A round is the sweeps between two checks of the error, or
/// all those of a fixed count. Multigrid counts its iterations as sweeps, and has a search direction if it
/// has done one in this round.
struct IterationState {
  Index sweeps = 0;
  Index round_start = 0;   ///< The sweeps before this round.
  double bound = 0;        ///< On the error then.
  double best = INFINITY;  ///< The earlier bound that the next must beat, to count as progress.
  int idle_rounds = 0;     ///< Since the last progress.
  /// The goal that the round was planned for; 0 for a fixed count. Under another, a new round starts.
  double tolerance = 0, aim = 0;

  /// The same count of sweeps, with nothing known of the error and no round begun.
  [[nodiscard]] IterationState unplanned() const { return {.sweeps = sweeps, .round_start = sweeps}; }
};

struct Goal {
  double tolerance = 0;    ///< For the error's bound.
  double aim = tolerance;  ///< For the error itself, which can fall far below what the precision can prove.
};

/// Collective. Aims at a millionth of the field's scale. Where the precision cannot prove that, it accepts a
/// bound that is still small beside the differences between the plate's potentials.
/// docs/drivers/jacobi-method.md has the figures.
Goal default_goal(Relaxation& field);

// These two are collective. They go on from `state`, and keep it up to date for the observer's checkpoints.

/// Sweeps until that many are done.
app::Ending iterate(Relaxation& field, IterationState& state, Index sweeps, app::Observer& observer);
/// Sweeps until the error's bound is within the tolerance. It breaks down if the bound stops falling.
app::Ending converge(Relaxation& field, IterationState& state, const Goal& goal, app::Observer& observer);

}  // namespace multigrain::jacobi
