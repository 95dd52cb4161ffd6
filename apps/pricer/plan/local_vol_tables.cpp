#include <algorithm>
#include <cmath>

#include "pricer/payoff/payoff.hpp"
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
  cells.resize(cells.size() + gathered_padding);
  return cells;
}

/// The row of LocalVolPlan::search that starts at a column.
Quad<double> search_row(const std::vector<double>& ratios, int column) {
  const auto inner = [&](int spot) { return spot + 1 < std::ssize(ratios) ? ratios[spot] : unreachable; };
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
  const int columns = static_cast<int>(ratios.size()) - 1;
  if (std::max<Index>(std::ssize(surface.times), 9) * columns >= most_gathered_rows)
    throw InputError(
        "its local volatility has too many points; use fewer than 900,000 spots and 8 million values");
  LocalVolPlan plan{.columns = columns, .buckets = columns, .logarithmic = !is_even(ratios)};
  const bool searches = plan.logarithmic && !is_even(logarithms);
  if (searches) plan.buckets = std::max(8 * columns, 128);
  if (ratios[0] == 0) logarithms[0] = logarithms[1] - 1;
  const std::vector<double>& axis = plan.logarithmic ? logarithms : ratios;
  const double per_unit = plan.buckets / (axis.back() - axis[0]);
  plan.axis =
      tables.add_reals<LocalVolAxis>({{-axis[0] * per_unit - 0.5, per_unit, ratios[0], ratios.back()}});
  plan.cells = tables.add_reals(cells_of(ratios, surface.values));

  if (searches) {
    // A search starts a bucket early, since rounding may put a price into the next.
    std::vector<Quad<double>> search{search_row(ratios, 0)};
    for (int bucket = 1; bucket < plan.buckets; ++bucket) {
      const double edge = std::exp(axis[0] + (bucket - 1) / per_unit);
      search.push_back(search_row(ratios, std::min(LocalVol::locate(ratios, edge).below, columns - 1)));
    }
    for (int column = 0; column < columns; ++column) search.push_back(search_row(ratios, column));
    plan.search = tables.add_reals(search);
  }

  plan.steps = tables.add_reals(grid.tabulate([&](const Step& step) {
    const LocalVol::Place place = LocalVol::locate(surface.times, step.middle());
    return LocalVolStep<double>{static_cast<double>(place.below * columns), place.fraction};
  }));
  return plan;
}

}  // namespace multigrain::pricer
