#include "pricer/book/correlation_file.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <functional>

#include "common/csv.hpp"
#include "common/spelling.hpp"
#include "pricer/book/book.hpp"
#include "pricer/book/correlation_names.hpp"

namespace multigrain::pricer {
namespace {
/// For each label, the asset that it names; or 0, 1, 2... if there are no labels.
std::vector<int> order_of(const app::Words& labels, const Market& market, const std::string& file) {
  std::vector<int> order;
  for (const std::string& label : labels) {
    const int asset = find_asset(market, label, file + ": ");
    if (std::count(order.begin(), order.end(), asset) > 0)
      throw InputError(fmt::format("{}: '{}' stands twice", file, app::printable(label)));
    order.push_back(asset);
  }
  while (order.size() < market.assets.size()) order.push_back(static_cast<int>(order.size()));
  return order;
}

/// For a header that a note parts from the numbers.
void find_header_among_titles(app::CsvTable& table, const Market& market) {
  const auto names_all = [&](const app::Words& cells) {
    return std::all_of(market.assets.begin(), market.assets.end(),
                       [&](const Asset& asset) { return app::find_name(asset.name, cells).has_value(); });
  };
  const auto found = std::find_if(table.titles.rbegin(), table.titles.rend(), names_all);
  if (found != table.titles.rend() && !names_all(table.header)) table.header = *found;
}

/// As R writes it: the header opens with a label, and has no cell above the rows' labels.
bool lacks_corner(const app::CsvTable& table) {
  return !table.header.empty() && !table.header[0].empty() &&
         table.rows[0].cells.size() == table.header.size() + 1 &&
         std::any_of(table.rows.begin(), table.rows.end(), [&](const app::CsvRow& row) {
           return app::lower(row.cells[0]) == app::lower(table.header[0]);
         });
}

/// Cuts a table with further columns or further assets down to the market's, with the rows' labels in front.
/// Its header must name them all.
void keep_only_assets(app::CsvTable& table, const Market& market) {
  app::Words names;
  for (const Asset& asset : market.assets) names.push_back(asset.name);
  const app::Words& first = table.rows[0].cells;
  if (first.size() > table.header.size() + 1) return;
  if (first.size() <= names.size() + 1 && table.to_number(first.back())) return;
  if (lacks_corner(table)) table.header.insert(table.header.begin(), "");
  std::vector<std::size_t> kept;
  for (std::size_t column = 0; column < table.header.size(); ++column)
    if (app::find_name(table.header[column], names)) kept.push_back(column);
  if (kept.size() != names.size()) return;

  const std::size_t label = kept.front() > 0 ? 0 : first.size() - 1;
  const auto names_asset = [&](const app::CsvRow& row) {
    return label < row.cells.size() && app::find_name(row.cells[label], names).has_value();
  };
  if (label != kept.back() && std::any_of(table.rows.begin(), table.rows.end(), names_asset)) {
    std::erase_if(table.rows, std::not_fn(names_asset));
    kept.insert(kept.begin(), label);
  } else if (first.size() > table.header.size()) {
    return;
  }
  const auto cut = [&](app::Words& cells) {
    app::Words chosen;
    for (const std::size_t column : kept) chosen.push_back(column < cells.size() ? cells[column] : "");
    cells = std::move(chosen);
  };
  cut(table.header);
  for (app::CsvRow& row : table.rows) cut(row.cells);
}
}  // namespace

Matrix read_correlation_file(const std::string& path, const Market& market,
                             std::vector<std::string>& warnings) {
  app::CsvTable table = app::read_csv(path);
  const std::size_t n = market.assets.size();
  find_header_among_titles(table, market);
  keep_only_assets(table, market);
  if (table.rows.size() == n + 1 && table.header.size() < n) table.take_header_from_rows();
  if (table.rows.size() != n)
    throw InputError(
        fmt::format("{}: expected {} rows, one for each asset, not {}", path, n, table.rows.size()));
  const std::size_t skipped = table.rows[0].cells.size() > n ? 1 : 0;

  app::Words across;
  app::Words down;
  if (table.header.size() >= std::max<std::size_t>(n, 2))
    across.assign(table.header.end() - n, table.header.end());
  for (const app::CsvRow& row : table.rows) {
    if (row.cells.size() != n + skipped)
      table.refuse(row, fmt::format("expected {} correlations, one for each asset", n));
    if (skipped == 1) down.push_back(row.cells[0]);
  }
  if (across.empty() && down.empty()) across = names_around_matrix(table, market, warnings);
  const std::vector<int> columns = order_of(across.empty() ? down : across, market, path);
  const std::vector<int> rows = down.empty() ? columns : order_of(down, market, path);
  Matrix matrix(static_cast<int>(n));
  for (std::size_t i = 0; i < n; ++i)
    for (std::size_t j = 0; j < n; ++j)
      matrix(rows[i], columns[j]) = table.number(table.rows[i], j + skipped);
  return matrix;
}

}  // namespace multigrain::pricer
