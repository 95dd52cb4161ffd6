#pragma once

#include "common/csv.hpp"
#include "pricer/book/market.hpp"

namespace multigrain::pricer {

/// For a matrix without labels: the assets' names in the order that a remark, title or note lists them,
/// whatever parts them there. Empty if none does. Throws InputError if one leaves the order in doubt.
app::Words names_around_matrix(const app::CsvTable& table, const Market& market);

}  // namespace multigrain::pricer
