// A step takes the forcing at its end alone, so the change of the solution cannot show what the forcing did
// on the way. This puts the step's formula to the forcing itself, whose integral quadrature knows better.
#pragma once

#include "multisplit/model/sampler.hpp"
#include "multisplit/model/switches.hpp"
#include "multisplit/solver/step_control.hpp"

namespace multigrain::multisplit {

/// It remembers nothing of earlier steps, so a restart gets the same errors. Does not communicate.
class ForcingError {
 public:
  /// `forcing` holds expressions of time alone, which are smooth between the switches.
  ForcingError(const Case& problem, std::span<const Expr> forcing, std::span<const Switch> switches);

  /// For a step of `size` that takes its forcing at `end`, and for the orders that have an estimator.
  StepControl::Errors of_step(const StepControl& control, double size, double end,
                              const std::array<StepControl::Estimator, 3>& estimators);

 private:
  /// Adds the integral of each expression over [begin, begin + width] to its sum.
  void integrate(double begin, double width, std::span<double> sums);

  TimeTape tape_;
  double rtol_;
  double longest_piece_ = 0;  ///< Of quadrature, so that a long step cannot hide a short pulse.
  std::vector<double> tolerances_;
  std::vector<double> integrals_;  ///< By expression: over the step, then back to each older state.
};

}  // namespace multigrain::multisplit
