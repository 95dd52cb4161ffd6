#include "solver/stopping.hpp"

#include <multigrain/core/detail/agreement.hpp>
#include <multigrain/core/wire.hpp>

#include <algorithm>
#include <array>
#include <cfloat>

namespace multigrain::multigrid::detail {

void check_goal(MPI_Comm comm, const Goal& goal) {
  const std::array numbers{goal.largest, goal.scaled, goal.reduction,
                           static_cast<double>(goal.max_iterations)};
  multigrain::detail::require_same(comm, wire::pack(numbers), "multigrid: the goal");
  if (!std::ranges::all_of(numbers, [](double number) { return number >= 0; }))
    throw InputError("multigrid: the goal's tolerances and max_iterations must be 0 or more");
}

StoppingRule::StoppingRule(const Goal& goal, const Measures& first)
    : tolerance_{std::max(goal.largest, goal.reduction * first.residual.largest), goal.scaled},
      max_iterations_(goal.max_iterations),
      best_(first.residual) {}

bool StoppingRule::met(const Residual& residual) const {
  return residual.largest <= tolerance_.largest || residual.scaled <= tolerance_.scaled;
}

std::optional<Ending> StoppingRule::judge(int iterations, const Measures& measures) {
  const Residual& now = measures.residual;
  if (met(now)) return Ending::converged;
  if (now.largest < 0.7 * best_.largest || now.scaled < 0.7 * best_.scaled) {
    best_ = {std::min(best_.largest, now.largest), std::min(best_.scaled, now.scaled)};
    best_at_ = iterations;
  }
  // Conjugate gradients lower the error's energy, and its residual may rise for a while. But rounding u
  // leaves a scaled residual of a few units in its last place, and there is no more to wait for.
  const bool rounded = now.scaled <= 32 * DBL_EPSILON * measures.largest_value;
  if (iterations - best_at_ >= (rounded ? 2 : 100)) return Ending::stalled;
  if (iterations >= max_iterations_) return Ending::out_of_iterations;
  return std::nullopt;
}

}  // namespace multigrain::multigrid::detail
