#pragma once

#include <multigrain/meter/meter.hpp>

#include "multisplit/solver/newton/anderson.hpp"
#include "multisplit/solver/newton/async_iteration.hpp"

namespace multigrain::multisplit {

/// Multisplitting Newton: each rank solves its subdomain's Newton system with its neighbours' values frozen,
/// keeps the owned part of the result, and exchanges borders, until the whole system's residual is small.
/// All members are collective, but for those that only give a value.
class Splitting {
 public:
  /// Of take_largest(), so far.
  struct Reductions {
    Index calls = 0, values = 0;
  };

  /// Does not communicate; call connect() next.
  explicit Splitting(LocalSystem& system);
  void connect(const halo::ExchangeOptions& options);

  /// Fills the overlap and halo of the state and of psi.
  void share_start();
  /// Iterates until no correction exceeds `tolerance`. The system's last evaluation is then of the final
  /// state. `scale` is a vector near the solution.
  IterationOutcome solve(double tolerance, const Array& scale);
  /// On a rehearsed subdomain: communicates as a synchronous solve of so many iterations does, and calls
  /// `work` in place of each one's arithmetic.
  void rehearse(Index iterations, const std::function<void()>& work);

  /// Replaces each value by its largest over the ranks.
  void take_largest(std::span<double> values);

  [[nodiscard]] meter::Activity activity() const;
  [[nodiscard]] const Reductions& reductions() const { return reductions_; }
  /// Absent if there is nothing to exchange.
  [[nodiscard]] const std::optional<halo::Exchange>& exchange() const { return of_state_; }

 private:
  IterationOutcome solve_sync(double tolerance, const Array& scale);
  [[nodiscard]] bool accelerates(Index iteration) const;

  LocalSystem& system_;
  gpu::StreamHandle stream_;
  std::optional<halo::Exchange> of_start_, of_state_;
  std::optional<AsyncIteration> async_;
  Anderson anderson_;
  double wait_s_ = 0;
  Reductions reductions_;
};

}  // namespace multigrain::multisplit
