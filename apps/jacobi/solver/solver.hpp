// The library's entry. All calls are collective, and ranks without nodes take part in checkpoints too.
#pragma once

#include "jacobi/solver/extraction.hpp"
#include "jacobi/solver/iteration.hpp"

namespace multigrain::jacobi {

/// The same on every rank, and for every layout.
struct Results {
  app::Ending ending = app::Ending::finished;
  Index iterations = 0;
  bool converged = false;  ///< A tolerance was to be met, and is.
  double error_bound = 0;  ///< On the largest distance from the exact discrete solution.
  Readings readings;
  Figures figures;  ///< The readings again, and what follows from the extraction, with the grid's errors.
};

/// Throws InputError, on every rank, for a plate or options that it cannot solve.
Results solve(Plate plate, const Options& options, MPI_Comm comm, app::Observer& observer);

/// The same in steps, for a caller that restarts, times the sweeps, or wants the whole field.
class Solver {
 public:
  /// `observer` must outlive it. The solves of the extraction happen here. If they are interrupted, so is
  /// run().
  Solver(Plate plate, const Options& options, MPI_Comm comm, app::Observer& observer);

  app::Ending run();
  /// After run(). It leaves the field fit for for_each_band(), but no longer for a checkpoint.
  Results results();

  /// A checkpoint holds these two, and a restart sets them before run().
  [[nodiscard]] Relaxation& field() { return field_; }
  [[nodiscard]] IterationState& state() { return state_; }
  /// False if an interruption has left the floating potentials unknown. The field is then not worth a
  /// checkpoint, and must not take one.
  [[nodiscard]] bool knows_potentials() const { return std::isfinite(extraction_.floating_error); }
  /// After run(). None for a count of sweeps, or unless knows_potentials().
  [[nodiscard]] const std::optional<Goal>& goal() const { return goal_; }
  /// Of the whole plate.
  [[nodiscard]] Index free_nodes() const { return free_nodes_; }

 private:
  app::Observer& observer_;
  Options options_;
  Extraction extraction_;
  Relaxation field_;
  Index free_nodes_;
  std::optional<Goal> goal_;
  IterationState state_;
  app::Ending ending_ = app::Ending::finished;
  double error_bound_ = 0;  ///< With a goal.
};

}  // namespace multigrain::jacobi
