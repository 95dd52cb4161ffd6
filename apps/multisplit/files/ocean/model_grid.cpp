#include "multisplit/files/ocean/model_grid.hpp"

#include <numbers>
#include <numeric>

namespace multigrain::multisplit {
namespace {

/// The sphere that most ocean models use.
constexpr double earth_radius_m = 6'371'000;
constexpr double radians_in_a_degree = std::numbers::pi / 180;

}  // namespace

std::array<double, 2> ModelGrid::step(Index cell, int axis) const {
  const std::vector<double>&x = centres.along[0], &y = centres.along[1];
  // In the plane that touches the sphere at the cell, which holds at a pole and across the date line too.
  const auto offset = [&](Index other) -> std::array<double, 2> {
    if (!centres.geographic) return {x[other] - x[cell], y[other] - y[cell]};
    const double turn = radians_in_a_degree * (x[other] - x[cell]), own = radians_in_a_degree * y[cell],
                 theirs = radians_in_a_degree * y[other];
    return {earth_radius_m * std::cos(theirs) * std::sin(turn),
            earth_radius_m *
                (std::sin(theirs) * std::cos(own) - std::cos(theirs) * std::sin(own) * std::cos(turn))};
  };
  const Index index = axis == 0 ? cell % cells[0] : cell / cells[0], stride = axis == 0 ? 1 : cells[0];
  const Index before = index > 0 ? 1 : 0, after = index + 1 < cells[axis] ? 1 : 0;
  const auto from = offset(cell - before * stride), to = offset(cell + after * stride);
  const auto steps = static_cast<double>(before + after);
  return {(to[0] - from[0]) / steps, (to[1] - from[1]) / steps};
}

bool ModelGrid::complete_centres() {
  for (std::vector<double>& values : centres.along) {
    const auto extend = [&](Index first, Index stride, Index count) {
      for (Index n = 2, at = first + 2 * stride; n < count; ++n, at += stride)
        if (std::isnan(values[at])) values[at] = 2 * values[at - stride] - values[at - 2 * stride];
    };
    const auto [columns, rows] = cells;
    for (Index row = 0; row < rows; ++row) {
      extend(row * columns, 1, columns);
      extend((row + 1) * columns - 1, -1, columns);
    }
    for (Index column = 0; column < columns; ++column) {
      extend(column, columns, rows);
      extend((rows - 1) * columns + column, -columns, rows);
    }
    if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return false;
  }
  return true;
}

void ModelGrid::measure_lengths() {
  for (Index cell = 0; cell < cells[0] * cells[1]; ++cell) {
    const auto a = step(cell, 0), b = step(cell, 1);
    const double along_x = std::hypot(a[0], a[1]), along_y = std::hypot(b[0], b[1]);
    // A row at a pole has no width.
    lengths[0].push_back(std::max(along_x, 1e-4 * along_y));
    lengths[1].push_back(std::max(along_y, 1e-4 * along_x));
  }
}

double ModelGrid::skew() const {
  double total = 0, count = 0;
  for (Index cell = 0; cell < cells[0] * cells[1]; ++cell) {
    const auto a = step(cell, 0), b = step(cell, 1);
    const double cosine = (a[0] * b[0] + a[1] * b[1]) / (std::hypot(a[0], a[1]) * std::hypot(b[0], b[1]));
    if (std::isnan(cosine)) continue;
    total += std::abs(cosine);
    ++count;
  }
  return total / count;
}

std::vector<double> faces_around(const std::vector<double>& centres) {
  std::vector<double> faces{1.5 * centres[0] - 0.5 * centres[1]};
  for (std::size_t n = 1; n < centres.size(); ++n) faces.push_back(std::midpoint(centres[n - 1], centres[n]));
  faces.push_back(2 * centres.back() - faces.back());
  return faces;
}

bool rises(const std::vector<double>& values) {
  return std::ranges::adjacent_find(values, [](double a, double b) { return !(a < b); }) == values.end();
}

}  // namespace multigrain::multisplit
