// A book's results as a table, as CSV, and for the run record.
#pragma once

#include "common/output/json.hpp"
#include "pricer/estimate/pricing.hpp"

namespace multigrain::pricer {

std::string as_table(const Book& book, const BookResult& result);

/// A row for each trade. Each Greek has two columns for every asset that a trade depends on.
std::string as_csv(const Book& book, const BookResult& result);

/// A row for each figure: a trade's price, or one of its Greeks for one of its own assets. Vegas by quote add
/// the columns `expiry` and `strike`.
std::string as_long_csv(const Book& book, const BookResult& result);

app::Json as_json(const Book& book, const BookResult& result);

// The assets that are fitted to quotes. Each is empty if there is nothing to say.

std::string fit_summary(const Market& market);
/// With every quote's error, and the fitted model as a book would state it.
app::Json fits_json(const Market& market);
/// One for each asset that misses a quote by more than its tolerance.
app::Words fit_warnings(const Market& market);

}  // namespace multigrain::pricer
