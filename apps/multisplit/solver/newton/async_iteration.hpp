#pragma once

#include <multigrain/meter/meter.hpp>

#include "multisplit/solver/newton/local_system.hpp"

namespace multigrain::multisplit {

/// The outer iteration in which no rank waits for another's borders. Construction and solve() are collective.
class AsyncIteration {
 public:
  explicit AsyncIteration(LocalSystem& system);

  /// As Splitting::solve.
  IterationOutcome solve(double tolerance);
  [[nodiscard]] meter::Activity activity() const;

 private:
  struct VoteResult {
    bool diverged = false;                 ///< Some rank gave up.
    bool evaluated_owners_values = false;  ///< The last evaluation saw no cell that its owner did not send.
  };

  VoteResult iterate_until_vote(double tolerance, int& evaluations);
  [[nodiscard]] std::vector<Index> versions() const;

  LocalSystem& system_;
  gpu::StreamHandle stream_;
  halo::Relay relay_;
  halo::Vote vote_;
  double wait_s_ = 0;
};

}  // namespace multigrain::multisplit
