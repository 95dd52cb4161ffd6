// When a solve ends.
#pragma once

#include <multigrain/multigrid/multigrid.hpp>

#include <optional>

namespace multigrain::multigrid::detail {

/// Of one iterate.
struct Measures {
  Residual residual;
  double largest_value = 0;  ///< Of |u|, over the free nodes.
};

/// Collective. Throws InputError unless the goal is valid, and the same on all ranks.
void check_goal(MPI_Comm comm, const Goal& goal);

class StoppingRule {
 public:
  StoppingRule(const Goal& goal, const Measures& first);

  [[nodiscard]] bool met(const Residual& residual) const;
  /// For each iterate in turn. Nothing if the solve should go on.
  std::optional<Ending> judge(int iterations, const Measures& measures);

 private:
  Residual tolerance_;
  int max_iterations_;
  Residual best_;
  int best_at_ = 0;  ///< The iteration that last lowered either norm markedly.
};

}  // namespace multigrain::multigrid::detail
