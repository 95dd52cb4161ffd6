#include "multisplit/model/gridded_field.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "common/spelling.hpp"

namespace multigrain::multisplit {
namespace {

const app::Words field_axes{"x", "y", "z", "time"};
constexpr Index most_points_on_an_axis = 100'000'000;
constexpr double most_values_in_a_frame = 0x1p32;

/// The interval of rising `coordinates` that holds `value`, and the weight of its upper end.
std::pair<Index, double> bracket(const std::vector<double>& coordinates, double value) {
  if (coordinates.size() < 2) return {0, 0};
  const Index low =
      std::upper_bound(coordinates.begin() + 1, coordinates.end() - 1, value) - coordinates.begin() - 1;
  return {low, std::clamp((value - coordinates[low]) / (coordinates[low + 1] - coordinates[low]), 0.0, 1.0)};
}

/// What the CF conventions let a coordinate's other attributes say.
std::optional<int> axis_by_convention(const NetcdfReader& file, const std::string& coordinate) {
  if (!file.has(coordinate)) return std::nullopt;
  const auto attribute = [&](const char* name) { return app::lower(file.text(coordinate, name)); };
  if (attribute("standard_name") == "projection_x_coordinate") return 0;
  if (attribute("standard_name") == "projection_y_coordinate") return 1;
  if (attribute("positive") == "up" || attribute("positive") == "down") return 2;
  if (attribute("units").find(" since ") != std::string::npos) return 3;
  return std::nullopt;
}

}  // namespace

GriddedField::GriddedField(const app::Entry& entry, const Mesh& mesh, const TimeUnits& units)
    : variable_(entry.at("variable").text()), fill_(entry.number_or("fill", 0)) {
  entry.allow_only({"file", "variable", "dimensions", "fill"});
  if (variable_.empty()) entry.at("variable").refuse("expected the name of a variable");
  const std::string path = entry.at("file").file_path();
  const auto dimensions = entry.blame([&] {
    file_ = std::make_shared<NetcdfReader>(path);
    const app::Words variables = file_->variables();
    if (const auto found = app::find_name(variable_, variables)) variable_ = variables[*found];
    return file_->dimensions(variable_);
  });
  rank_ = dimensions.size();
  for (int n = 0; n < std::ssize(dimensions); ++n) {
    if (dimensions[n].length == 0) entry.refuse(path + ": the variable holds no values");
    if (dimensions[n].length == 1) continue;
    if (dimensions[n].length > most_points_on_an_axis)
      entry.refuse(fmt::format("{}: '{}' has over {} points; thin it out", path,
                               app::printable(dimensions[n].name), most_points_on_an_axis));
    const int axis = axis_of(dimensions[n], entry);
    if (axes_[axis].dimension >= 0)
      entry.refuse(
          fmt::format("two dimensions stand for {}; tell them apart with 'dimensions'", field_axes[axis]));
    axes_[axis].dimension = n;
    entry.blame([&] { read_axis(axis, dimensions[n], mesh, units); });
  }
}

int GriddedField::axis_of(const NetcdfReader::Dimension& dimension, const app::Entry& entry) const {
  if (const auto names = entry.find("dimensions")) {
    names->allow_only(field_axes);
    for (int axis = 0; axis < 4; ++axis) {
      if (const auto name = names->find(field_axes[axis]); name && name->text() == dimension.name)
        return axis;
    }
  }
  const std::string name = app::lower(dimension.name);
  const std::string declared =
      file_->has(dimension.name) ? app::lower(file_->text(dimension.name, "axis")) : "";
  for (int axis = 0; axis < 4; ++axis) {
    const std::string letter = field_axes[axis].substr(0, 1);
    if (declared == letter || name == letter || name == field_axes[axis]) return axis;
  }
  if (const auto axis = axis_by_convention(*file_, dimension.name)) return *axis;
  entry.refuse(fmt::format(
      "cannot tell which axis the dimension '{0}' is; name it, as in dimensions = {{ x = \"{0}\" }}",
      app::printable(dimension.name)));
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

void GriddedField::read_axis(int axis, const NetcdfReader::Dimension& dimension, const Mesh& mesh,
                             const TimeUnits& units) {
  std::vector<double>& coordinates = axes_[axis].coordinates;
  const std::string name = app::printable(dimension.name);
  if (!file_->has(dimension.name)) {
    if (axis == time_axis) file_->refuse("it needs a variable '" + name + "' that holds the times");
    Mesh spread = mesh;
    spread.cells[axis] = dimension.length;
    coordinates.resize(dimension.length);
    for (Index n = 0; n < dimension.length; ++n) coordinates[n] = spread.coordinate(axis, n);
    return;
  }
  coordinates = file_->read(dimension.name, {0}, {dimension.length});
  file_->unpack(dimension.name, coordinates);
  if (const std::string text = file_->text(dimension.name, "units"); axis == time_axis && !text.empty()) {
    const TimeUnits theirs = parse_time_units(text);
    const bool shifts = units.dated && theirs.dated && units.origin != theirs.origin;
    const Calendar calendar = shifts ? calendar_of(dimension.name) : Calendar::standard;
    for (double& time : coordinates) time = units.from(theirs, time, calendar);
  }
  if (axis == 2 && app::lower(file_->text(dimension.name, "positive")) == "down") {
    for (double& depth : coordinates) depth = mesh.high[2] - depth;
  }
  axes_[axis].reversed = coordinates.front() > coordinates.back();
  if (axes_[axis].reversed) std::reverse(coordinates.begin(), coordinates.end());
  for (std::size_t n = 1; n < coordinates.size(); ++n) {
    if (!(coordinates[n] > coordinates[n - 1])) file_->refuse("'" + name + "' must rise or fall throughout");
  }
  if (axis != time_axis && (coordinates.front() > mesh.high[axis] || coordinates.back() < mesh.low[axis])) {
    file_->refuse(
        fmt::format("'{}' spans {} to {}, outside the grid's {} to {}; use the same coordinates in both",
                    name, coordinates.front(), coordinates.back(), mesh.low[axis], mesh.high[axis]));
  }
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
