#include "multisplit/model/gridded_field.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "common/spelling.hpp"

namespace multigrain::multisplit {
namespace {

constexpr Index most_points_on_an_axis = 100'000'000;
constexpr double most_values_in_a_frame = 0x1p32;

/// The interval of rising `coordinates` that holds `value`, and the weight of its upper end.
std::pair<Index, double> bracket(const std::vector<double>& coordinates, double value) {
  if (coordinates.size() < 2) return {0, 0};
  const Index low =
      std::upper_bound(coordinates.begin() + 1, coordinates.end() - 1, value) - coordinates.begin() - 1;
  return {low, std::clamp((value - coordinates[low]) / (coordinates[low + 1] - coordinates[low]), 0.0, 1.0)};
}

}  // namespace

GriddedField::GriddedField(const app::Entry& entry, const Mesh& mesh, const TimeUnits& units,
                           const std::string& length_units)
    : variable_(entry.at("variable").text()), fill_(entry.number_or("fill", 0)) {
  entry.allow_only({"file", "variable", "dimensions", "fill"});
  if (variable_.empty()) entry.at("variable").refuse("expected the name of a variable");
  const std::string path = entry.at("file").file_path();
  auto dimensions = entry.blame([&] {
    file_ = std::make_shared<NetcdfReader>(path);
    const app::Words variables = file_->variables();
    if (const auto found = app::find_name(variable_, variables)) variable_ = variables[*found];
    return field_dimensions(*file_, variable_);
  });
  if (const auto names = entry.find("dimensions"))
    warnings_ = name_axes(*names, *file_, variable_, dimensions);
  rank_ = dimensions.size();
  for (int n = 0; n < std::ssize(dimensions); ++n) {
    if (dimensions[n].length == 0) entry.refuse(path + ": the variable holds no values");
    if (dimensions[n].length == 1) continue;
    if (dimensions[n].length > most_points_on_an_axis)
      entry.refuse(fmt::format("{}: '{}' has over {} points; thin it out", path,
                               app::printable(dimensions[n].name), most_points_on_an_axis));
    if (dimensions[n].coordinate.empty()) {
      const std::string doubt =
          entry.blame([&] { return seek_coordinate(*file_, variable_, dimensions[n]); });
      if (!doubt.empty()) warnings_.push_back(doubt);
    }
    if (!dimensions[n].axis)
      entry.refuse(fmt::format(
          "cannot tell which axis the dimension '{0}' is; name it, as in dimensions = {{ x = \"{0}\" }}",
          app::printable(dimensions[n].name)));
    const int axis = *dimensions[n].axis;
    if (axes_[axis].dimension >= 0)
      entry.refuse(
          fmt::format("two dimensions stand for {}; tell them apart with 'dimensions'", field_axes[axis]));
    axes_[axis].dimension = n;
    entry.blame([&] {
      if (dimensions[n].coordinate.empty()) return spread_axis(axis, dimensions[n], mesh);
      read_axis(axis, dimensions[n], units, mesh);
      if (axis != time_axis) check_extent(axis, dimensions[n].coordinate, mesh, length_units);
    });
  }
}

Calendar GriddedField::calendar_of(const std::string& coordinate) {
  try {
    return parse_calendar(file_->text(coordinate, "calendar"));
  } catch (const InputError& error) {
    warnings_.push_back(fmt::format("{}: the calendar of '{}' is read as proleptic_gregorian, since {}",
                                    path(), app::printable(coordinate), error.what()));
    return Calendar::proleptic_gregorian;
  }
}

void GriddedField::spread_axis(int axis, const FieldDimension& dimension, const Mesh& mesh) {
  const std::string name = app::printable(dimension.name);
  if (axis == time_axis) file_->refuse("it needs a variable '" + name + "' that holds the times");
  Mesh spread = mesh;
  spread.cells[axis] = dimension.length;
  std::vector<double>& coordinates = axes_[axis].coordinates;
  coordinates.resize(dimension.length);
  for (Index n = 0; n < dimension.length; ++n) coordinates[n] = spread.coordinate(axis, n);
}

void GriddedField::read_axis(int axis, const FieldDimension& dimension, const TimeUnits& units,
                             const Mesh& mesh) {
  std::vector<double>& coordinates = axes_[axis].coordinates;
  const std::string& name = dimension.coordinate;
  coordinates = file_->read(name, {0}, {dimension.length});
  file_->unpack(name, coordinates);
  if (const std::string text = file_->text(name, "units"); axis == time_axis && !text.empty()) {
    const TimeUnits theirs = parse_time_units(text);
    const bool shifts = units.dated && theirs.dated && units.origin != theirs.origin;
    const Calendar calendar = shifts ? calendar_of(name) : Calendar::standard;
    for (double& time : coordinates) time = units.from(theirs, time, calendar);
  }
  if (axis == 2 && app::lower(file_->text(name, "positive")) == "down") {
    for (double& depth : coordinates) depth = mesh.high[2] - depth;
  }
  axes_[axis].reversed = coordinates.front() > coordinates.back();
  if (axes_[axis].reversed) std::reverse(coordinates.begin(), coordinates.end());
  for (std::size_t n = 1; n < coordinates.size(); ++n) {
    if (!(coordinates[n] > coordinates[n - 1]))
      file_->refuse("'" + app::printable(name) + "' must rise or fall throughout");
  }
}

void GriddedField::check_extent(int axis, const std::string& coordinate, const Mesh& mesh,
                                const std::string& length_units) {
  const std::vector<double>& coordinates = axes_[axis].coordinates;
  const std::string name = app::printable(coordinate), theirs = file_->text(coordinate, "units");
  const bool differ = lengths_differ(theirs, length_units);
  if (coordinates.front() > mesh.high[axis] || coordinates.back() < mesh.low[axis]) {
    file_->refuse(
        fmt::format("'{}' spans {} to {}{}, outside the grid's {} to {}; use the same coordinates in both",
                    name, coordinates.front(), coordinates.back(), differ ? " " + app::printable(theirs) : "",
                    mesh.low[axis], mesh.high[axis]));
  }
  if (differ)
    warnings_.push_back(
        fmt::format("{}: '{}' is marked '{}', but is read as {}; convert it, or set grid.units", path(), name,
                    app::printable(theirs), app::printable(length_units)));
}

unsigned GriddedField::axes() const {
  unsigned bits = 0;
  for (int axis = 0; axis < 3; ++axis) bits |= axes_[axis].dimension >= 0 ? 1U << axis : 0;
  return bits;
}

std::pair<Index, double> GriddedField::locate(double time) const { return bracket(times(), time); }

GriddedField::Span GriddedField::span_of(int axis, double low, double high) const {
  const std::vector<double>& all = axes_[axis].coordinates;
  return {bracket(all, low).first, std::min(bracket(all, high).first + 2, std::ssize(all))};
}

GriddedField::Block GriddedField::block_of(const std::array<Span, 4>& spans) const {
  Block block{std::vector<Index>(rank_, 0), std::vector<Index>(rank_, 1)};
  for (int axis = 0; axis < 4; ++axis) {
    const auto& [dimension, all, reversed] = axes_[axis];
    if (dimension < 0) continue;
    const auto [first, end] = spans[axis];
    block.start[dimension] = reversed ? std::ssize(all) - end : first;
    block.count[dimension] = end - first;
  }
  return block;
}

app::Words GriddedField::warnings(const Mesh& mesh, double start, double end) const {
  std::array<Span, 4> spans;
  for (int axis = 0; axis < 3; ++axis) spans[axis] = span_of(axis, mesh.low[axis], mesh.high[axis]);
  spans[time_axis] = span_of(time_axis, start, end);
  const Block used = block_of(spans);
  app::Words found = warnings_;
  if (std::string warning = file_->check_range(variable_, used.start, used.count); !warning.empty())
    found.push_back(std::move(warning));
  return found;
}

GriddedField::Frame GriddedField::read(Index frame, const Point& low, const Point& high) const {
  Frame result;
  result.fill_ = fill_;
  std::array<Span, 4> spans;
  spans[time_axis] = {frame, frame + 1};
  for (int axis = 0; axis < 3; ++axis) {
    spans[axis] = span_of(axis, low[axis], high[axis]);
    const auto all = axes_[axis].coordinates.begin();
    result.coordinates_[axis].assign(all + spans[axis].first, all + spans[axis].second);
  }
  const auto [start, count] = block_of(spans);
  if (std::accumulate(count.begin(), count.end(), 1.0, std::multiplies{}) > most_values_in_a_frame)
    file_->refuse("a rank's part of one frame has over 2^32 values; thin the field out, or use more ranks");
  for (int axis = 0; axis < 3; ++axis) {
    const int dimension = axes_[axis].dimension;
    if (dimension < 0) continue;
    Index stride = 1;
    for (std::size_t faster = dimension + 1; faster < rank_; ++faster) stride *= count[faster];
    result.strides_[axis] = axes_[axis].reversed ? -stride : stride;
    if (axes_[axis].reversed) result.origin_ += (count[dimension] - 1) * stride;
  }
  result.values_ = file_->read(variable_, start, count);
  file_->unpack(variable_, result.values_);
  return result;
}

double GriddedField::Frame::at(const Point& point) const {
  std::array<std::pair<Index, double>, 3> place;
  for (int axis = 0; axis < 3; ++axis) place[axis] = bracket(coordinates_[axis], point[axis]);
  double total = 0, total_weight = 0;
  for (int corner = 0; corner < 8; ++corner) {
    Index at = origin_;
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const int upper = corner >> axis & 1;
      at += (place[axis].first + upper) * strides_[axis];
      weight *= upper != 0 ? place[axis].second : 1 - place[axis].second;
    }
    // A point that lies on a missing value, but for rounding, takes nothing from the neighbours.
    if (weight < 1e-9 || std::isnan(values_[at])) continue;
    total += weight * values_[at];
    total_weight += weight;
  }
  return total_weight > 0 ? total / total_weight : fill_;
}

}  // namespace multigrain::multisplit
