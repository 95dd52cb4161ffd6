// Prices a book: chooses each group's steps, runs paths until there are enough, then estimates the Greeks.
#pragma once

#include <optional>

#include "pricer/estimate/ledger.hpp"
#include "pricer/plan/job_builder.hpp"

namespace multigrain::pricer {

inline constexpr Index default_paths = Index{1} << 20;
inline constexpr Index most_paths = Index{1} << 37;

struct PricingOptions {
  Sampling sampling;
  /// Rounded up to whole antithetic pairs, or to a whole number of points in each Sobol scramble.
  Index paths = default_paths;
  /// If set, `paths` is the most that may be spent on reaching it.
  std::optional<double> target_error;
  /// For trades whose steps are not exact. If not set, it is chosen to keep their bias below the error.
  std::optional<double> steps_per_year;
  GreekSet greeks;
};

struct TradeResult {
  Estimate price;  ///< Of one unit.
  Index paths = 0;
  int steps = 0;
  double step_bias = 0;  ///< An estimate of its size.
  bool reached_target = true;
  /// By Greek, then by asset of the underlying; one entry for rho and theta. Empty where it was not wanted.
  std::array<std::vector<Estimate>, greek_count> greeks;
};

struct BookResult {
  std::vector<TradeResult> trades;  ///< In the book's order.
};

/// The costliest of the book's price jobs on their coarsest steps, to calibrate on. The book has a trade.
Job typical_job(const Book& book, const PricingOptions& options);

/// Hears what fraction of the book is done, and which trade is in hand.
using ProgressListener = std::function<void(double, const Trade&)>;

/// Collective; every rank gets the same result.
BookResult price_book(const Book& book, const PricingOptions& options, Simulator& simulator,
                      const ProgressListener& listener = {});
/// The same, going on from what `ledger` holds. Throws Ledger::CutShort if that ends the run early.
BookResult price_book(const Book& book, const PricingOptions& options, Ledger& ledger,
                      const ProgressListener& listener = {});

}  // namespace multigrain::pricer
