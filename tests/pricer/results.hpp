// Ways to stop a run and to judge its result, which need no file.
#pragma once

#include <gtest/gtest.h>

#include "pricer/estimate/pricing.hpp"

namespace multigrain::pricer {

struct StopAt : app::Observer {
  explicit StopAt(double position) : paths(position) {}
  [[nodiscard]] app::Pauses pauses() const override { return {.stop_at = paths}; }

  double paths;
};

inline GreekSet greek_set(std::initializer_list<Greek> greeks) {
  GreekSet set;
  for (const Greek which : greeks) set.add(which);
  return set;
}

/// The sums of a job's moments over its first `paths` paths.
inline std::vector<double> moment_sums_of(const Job& job, Engine& engine, Index paths) {
  MomentSums sums(job.plan);
  engine.begin(job);
  engine.simulate({0, tiles_for(job.plan, paths), paths});
  engine.collect(sums);
  std::vector<double> values;
  for (const ExactSum& sum : sums.values) values.push_back(sum.value());
  return values;
}

inline const Estimate& greek(const TradeResult& result, Greek which, int asset = 0) {
  return result.greeks[static_cast<int>(which)].at(asset);
}

/// Within four standard errors, plus the accuracy of the expected value.
inline testing::AssertionResult agrees(const Estimate& estimate, double expected, double accuracy = 1e-9) {
  if (std::abs(estimate.value - expected) <= 4 * estimate.std_error + accuracy)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << estimate.value << " +- " << estimate.std_error << " is not "
                                     << expected;
}

/// Every figure of a result, in one list.
inline std::vector<double> figures_of(const BookResult& result) {
  std::vector<double> figures;
  for (const TradeResult& trade : result.trades) {
    figures.insert(figures.end(),
                   {trade.price.value, trade.price.std_error, static_cast<double>(trade.paths)});
    for (const auto& estimates : trade.greeks)
      for (const Estimate& estimate : estimates)
        figures.insert(figures.end(), {estimate.value, estimate.std_error});
    for (const QuoteVega& vega : trade.quote_vegas)
      figures.insert(figures.end(), {vega.estimate.value, vega.estimate.std_error});
  }
  return figures;
}

inline double normal_cdf(double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }

/// Black's undiscounted call.
inline double black(double forward, double strike, double variance) {
  const double d = (std::log(forward / strike) + variance / 2) / std::sqrt(variance);
  return forward * normal_cdf(d) - strike * normal_cdf(d - std::sqrt(variance));
}

/// A call at 100 on the geometric mean at i / n years (Kemna and Vorst, 1990), for a spot of 100, a
/// volatility of 20%, a yield of 1% and a rate of 5%.
inline double geometric_asian(int n) {
  const double variance = 0.04 * (n + 1) * (2 * n + 1) / (6.0 * n * n);
  return std::exp(-0.05) * black(100 * std::exp(0.02 * (n + 1) / (2.0 * n) + variance / 2), 100, variance);
}

}  // namespace multigrain::pricer
