#pragma once

#include <multigrain/meter/meter.hpp>

#include "multisplit/solver/anderson.hpp"

namespace multigrain::multisplit {

/// Multisplitting Newton: each rank solves its subdomain's Newton system with its neighbours' values frozen,
/// keeps the owned part of the result, and exchanges borders, until the whole system's residual is small.
/// All members are collective, but for those that only give a value.
class Splitting {
 public:
  struct Outcome {
    bool converged = false;
    int iterations = 0;  ///< Evaluations of the residual, on the rank that made the most.
  };

  /// Does not communicate; call connect() next.
  explicit Splitting(LocalSystem& system);
  void connect(const halo::ExchangeOptions& options);

  /// Fills the overlap and halo of the state and of psi.
  void share_start();
  /// Iterates until no correction exceeds `tolerance`. The system's last evaluation is then of the final
  /// state. `scale` is a vector near the solution.
  Outcome solve(double tolerance, const Array& scale);

  /// Replaces each value by its largest over the ranks.
  void take_largest(std::span<double> values);

  [[nodiscard]] meter::Activity activity() const;
  /// Absent if there is nothing to exchange.
  [[nodiscard]] const std::optional<halo::Exchange>& exchange() const { return of_state_; }

 private:
  struct Ballot {
    bool hopeless = false;                 ///< Some rank gave up.
    bool evaluated_owners_values = false;  ///< The last evaluation saw no cell that its owner did not send.
  };

  Outcome solve_in_step(double tolerance, const Array& scale);
  Outcome solve_freely(double tolerance);
  Ballot iterate_until_vote(double tolerance, int& evaluations);
  [[nodiscard]] std::vector<Index> versions() const;
  void update_state(double tolerance);

  LocalSystem& system_;
  gpu::StreamHandle stream_;
  std::optional<halo::Exchange> of_start_, of_state_;
  std::optional<halo::Relay> relay_;
  std::optional<halo::Vote> vote_;
  Anderson anderson_;
  double wait_s_ = 0;
};

}  // namespace multigrain::multisplit
