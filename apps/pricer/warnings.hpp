// What a user should know before trusting a book's results.
#pragma once

#include "common/run.hpp"
#include "pricer/estimate/pricing.hpp"

namespace multigrain::pricer {

/// Warns of time steps that are too long, heavy tails, and a missed target error.
void warn_of_doubts(app::Run& run, const Book& book, const BookResult& result, const PricingOptions& options);

}  // namespace multigrain::pricer
