#include <algorithm>
#include <cmath>

#include "pricer/plan/tables.hpp"

namespace multigrain::pricer {
namespace {

bool is_even(const std::vector<double>& points) {
  const double spacing = (points.back() - points[0]) / static_cast<double>(points.size() - 1);
  for (std::size_t i = 0; i < points.size(); ++i)
    if (!(std::abs(points[i] - points[0] - static_cast<double>(i) * spacing) <= 1e-6 * spacing)) return false;
  return true;
}

std::vector<Quad<double>> cells_of(const std::vector<double>& ratios,
                                   const std::vector<std::vector<double>>& values) {
  std::vector<Quad<double>> cells;
  for (std::size_t row = 0; row < values.size(); ++row) {
    for (std::size_t c = 0; c + 1 < ratios.size(); ++c) {
      const auto line = [&](const std::vector<double>& vols) {
        const double slope = (vols[c + 1] - vols[c]) / (ratios[c + 1] - ratios[c]);
        return std::pair{vols[c] - slope * ratios[c], slope};
      };
      const auto [intercept, slope] = line(values[row]);
      const auto [next_intercept, next_slope] = line(values[std::min(row + 1, values.size() - 1)]);
      cells.push_back({{intercept, slope, next_intercept - intercept, next_slope - slope}});
    }
  }
  return cells;
}

std::vector<double> transposed(const std::vector<Quad<double>>& cells, std::size_t columns) {
  std::vector<double> numbers;
  for (std::size_t first = 0; first < cells.size(); first += columns)
    for (int k = 0; k < 4; ++k)
      for (std::size_t c = 0; c < columns; ++c) numbers.push_back(cells[first + c][k]);
  numbers.resize(numbers.size() + most_block_rows);
  return numbers;
}

/// One more point at each end, as far out as its neighbour lies within.
std::vector<double> extended(std::vector<double> points) {
  points.push_back(2 * points.back() - points[points.size() - 2]);
  points.insert(points.begin(), 2 * points[0] - points[1]);
  return points;
}

/// The row of LocalVolPlan::search that starts at a column.
Quad<double> search_row(const std::vector<double>& ratios, int column) {
  const auto inner = [&](int spot) { return spot + 1 < std::ssize(ratios) ? ratios[spot] : HUGE_VAL; };
  return {{static_cast<double>(column), inner(column + 1), inner(column + 2), inner(column + 3)}};
}
}  // namespace

LocalVolPlan plan_local_vol(TableBlock& tables, LocalVol surface, double spot, const Grid& grid) {
  if (surface.spots.size() == 1) {
    surface.spots.push_back(2 * surface.spots[0] + 1);
    for (auto& row : surface.values) row.push_back(row[0]);
  }
  std::vector<double> ratios, logarithms;
  for (const double level : surface.spots) {
    ratios.push_back(level / spot);
    logarithms.push_back(std::log(level / spot));
  }
  const int columns = static_cast<int>(ratios.size()) + 1;
  if (std::max<Index>(std::ssize(surface.times), 9) * columns >= most_gathered_rows)
    throw InputError(
        "its local volatility has too many points; use fewer than 900,000 spots and 8 million values");
  LocalVolPlan plan{.columns = columns, .logarithmic = !is_even(ratios)};
  const bool searches = plan.logarithmic && !is_even(logarithms);
  const int buckets = searches ? std::max(8 * columns, 128) : columns;
  if (ratios[0] == 0) logarithms[0] = logarithms[1] - 1;
  std::vector<double> axis = plan.logarithmic ? logarithms : ratios;
  if (!searches) axis = extended(axis);
  const double width = (axis.back() - axis[0]) / buckets;
  const double per_unit = 1 / (width * (buckets - 1));
  plan.axis = tables.add_constants<LocalVolAxis>(
      {{-(axis[0] + width / 2) * per_unit, per_unit, buckets - 1.0, columns - 1.0}});

  ratios = extended(ratios);
  for (auto& row : surface.values) {
    row.push_back(row.back());
    row.insert(row.begin(), row.front());
  }
  const std::vector<Quad<double>> cells = cells_of(ratios, surface.values);
  plan.cells = tables.add_reals(cells);
  if (columns <= most_rows_in_registers)
    plan.transposed_cells = tables.add_numbers(transposed(cells, columns));

  if (searches) {
    // A search starts a bucket early, since rounding may put a price into the next.
    std::vector<Quad<double>> search{search_row(ratios, 0)};
    for (int bucket = 1; bucket < buckets; ++bucket) {
      const double edge = std::exp(axis[0] + (bucket - 1) * width);
      search.push_back(search_row(ratios, std::min(LocalVol::locate(ratios, edge).below, columns - 1)));
    }
    for (int column = 0; column < columns; ++column) search.push_back(search_row(ratios, column));
    plan.search = tables.add_reals(search);
  }

  plan.steps = tables.add_reals(grid.tabulate([&](const Step& step) {
    const LocalVol::Place place = LocalVol::locate(surface.times, step.middle());
    return LocalVolStep<double>{rounder(tables.single()) + place.below * columns, place.fraction};
  }));
  return plan;
}

}  // namespace multigrain::pricer
