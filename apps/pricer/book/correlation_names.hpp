#pragma once

#include "common/csv.hpp"
#include "pricer/book/market.hpp"

namespace multigrain::pricer {

/// For a matrix without labels: the assets' names in the order that a remark, title or note lists them,
/// whatever parts them there. Empty for the book's order, with a warning if a row puts that in doubt.
app::Words names_around_matrix(const app::CsvTable& table, const Market& market, app::Words& warnings);

}  // namespace multigrain::pricer
