// Prices a book, group by group, and estimates each trade's Greeks.
#pragma once

#include "pricer/estimate/quote_vegas.hpp"

namespace multigrain::pricer {

/// Why a figure has no honest error.
enum class Failure { none, overflow, unsettled, undefined };

/// A figure that is withheld is not a number, and neither is its error.
struct TradeResult {
  Estimate price;  ///< Of one unit.
  Index paths = 0;
  int steps = 0;
  double step_bias = 0;  ///< Its measured size, which the error includes.
  bool reached_target = true;
  bool has_poor_fit = false;        ///< The model of one of its assets misses the quotes.
  Failure failure = Failure::none;  ///< Of the price, or else of a Greek.
  Greeks greeks;
  std::vector<QuoteVega> quote_vegas = {};
};

struct BookResult {
  /// `broke_down` if a trade has a failure or a poor fit, or misses its target.
  app::Ending ending = app::Ending::finished;
  std::vector<TradeResult> trades;  ///< In the book's order. None if the observer ended the run.
};

/// Collective; every rank gets the same result. The ranks take equal shares, each on its `device`. Throws
/// InputError for a trade that is too large to plan, and for vegas by quote in a book without quotes.
BookResult price_book(const Book& book, const PricingOptions& options, MPI_Comm comm, app::Observer& observer,
                      Device device = Device::cpu);
/// The same, for a caller that shares out the work itself, restarts, or takes checkpoints.
BookResult price_book(const Book& book, const PricingOptions& options, RoundRunner& rounds);

/// The costliest of the book's price jobs on their coarsest steps, to calibrate on. The book has a trade.
Job typical_job(const Book& book, const PricingOptions& options);

}  // namespace multigrain::pricer
