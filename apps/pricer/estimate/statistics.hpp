// From sums of moments to estimates and their errors.
#pragma once

#include "pricer/engine/tally.hpp"
#include "pricer/plan/job.hpp"

namespace multigrain::pricer {

struct Estimate {
  double value = 0;
  double std_error = 0;
};

/// All in money.
struct ColumnStatistics {
  double value = 0;
  double sampling_error = 0;
  double rounding_error = 0;  ///< What more paths cannot reduce.
  double uncontrolled_error = 0;
  double deviation = 0;  ///< Of one path's result.

  [[nodiscard]] Estimate estimate() const;
};

/// Throws Error if a path gave no finite result.
ColumnStatistics summarise(const Job& job, const Tally& tally, int column, Index paths);

}  // namespace multigrain::pricer
