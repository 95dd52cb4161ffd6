#include "multisplit/model/gridded_field.hpp"

namespace multigrain::multisplit {
namespace {

/// A point lies on another but for rounding.
constexpr double negligible_weight = 1e-9;

/// The interval of rising `coordinates` that holds `value`, and the weight of its upper end.
std::pair<Index, double> bracket(const std::vector<double>& coordinates, double value) {
  if (coordinates.size() < 2) return {0, 0};
  const Index low =
      std::upper_bound(coordinates.begin() + 1, coordinates.end() - 1, value) - coordinates.begin() - 1;
  return {low, std::clamp((value - coordinates[low]) / (coordinates[low + 1] - coordinates[low]), 0.0, 1.0)};
}

}  // namespace

unsigned GriddedField::axes() const {
  unsigned bits = 0;
  for (int axis = 0; axis < 3; ++axis) bits |= coordinates[axis].size() > 1 ? 1U << axis : 0;
  return bits;
}

std::pair<Index, double> GriddedField::locate(double time) const { return bracket(times, time); }

GriddedField::Frame GriddedField::read(Index frame, const Point& low, const Point& high) const {
  Frame result;
  result.fill_ = fill;
  FieldSource::Box box;
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double>& all = coordinates[axis];
    // With one more point at each end, to reach across a gap.
    box[axis] = {std::max<Index>(bracket(all, low[axis]).first - 1, 0),
                 std::min(bracket(all, high[axis]).first + 3, std::ssize(all))};
    result.coordinates_[axis].assign(all.begin() + box[axis].first, all.begin() + box[axis].second);
  }
  result.block_ = source->read(frame, box);
  return result;
}

double GriddedField::Frame::mean_of_corners(const Place& place) const {
  double total = 0, total_weight = 0;
  for (int corner = 0; corner < 8; ++corner) {
    Index at = block_.origin;
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const int upper = corner >> axis & 1;
      at += (place[axis].first + upper) * block_.strides[axis];
      weight *= upper != 0 ? place[axis].second : 1 - place[axis].second;
    }
    if (weight < negligible_weight || std::isnan(block_.values[at])) continue;
    total += weight * block_.values[at];
    total_weight += weight;
  }
  return total_weight > 0 ? total / total_weight : NAN;
}

/// For a place that lies on one of the field's points along `axis`: between the points on either side of it.
double GriddedField::Frame::across_gap(Place place, int axis) const {
  const std::vector<double>& all = coordinates_[axis];
  const auto [low, weight] = place[axis];
  const Index on = low + std::llround(weight);
  if (std::min(weight, 1 - weight) >= negligible_weight || on == 0 || on + 1 >= std::ssize(all)) return NAN;
  place[axis] = {on - 1, 0};
  const double before = mean_of_corners(place);
  place[axis] = {on, 1};
  return before + (mean_of_corners(place) - before) * (all[on] - all[on - 1]) / (all[on + 1] - all[on - 1]);
}

std::optional<double> GriddedField::Frame::find(const Point& point) const {
  Place place;
  for (int axis = 0; axis < 3; ++axis) place[axis] = bracket(coordinates_[axis], point[axis]);
  if (fill_ && std::isnan(*fill_)) {
    Place nearest = place;
    for (auto& [low, weight] : nearest) weight = std::round(weight);
    if (std::isnan(mean_of_corners(nearest))) return fill_;
  }
  double value = mean_of_corners(place);
  for (int axis = 0; axis < 3 && std::isnan(value) && !fill_; ++axis) value = across_gap(place, axis);
  return std::isnan(value) ? fill_ : value;
}

}  // namespace multigrain::multisplit
