#include "multisplit/files/forcing/listed_field.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netcdf.h>

#include <algorithm>
#include <numeric>

#include "multisplit/files/units/listed_times.hpp"

namespace multigrain::multisplit {
namespace {

using app::InputArray;

/// The library holds the names and attributes, on variables without dimensions. The values stay where they
/// are.
class ArrayReader final : public NetcdfReader {
 public:
  explicit ArrayReader(InputArray field)
      : NetcdfReader(listed_values, in_memory), arrays_(field.coordinates) {
    app::Words names;
    for (const InputArray& coordinate : arrays_) names.push_back(coordinate.name);
    field.attributes["coordinates"] = fmt::to_string(fmt::join(names, " "));
    field.name = listed_values;
    arrays_.push_back(std::move(field));
    for (const InputArray& array : arrays_) {
      int variable = 0;
      const nc_type type = array.type == InputArray::Type::float32 ? NC_FLOAT : NC_DOUBLE;
      check(nc_def_var(id(), array.name.c_str(), type, 0, nullptr, &variable));
      for (const auto& [key, text] : array.attributes)
        check(nc_put_att_text(id(), variable, key.c_str(), text.size(), text.data()));
    }
  }

  [[nodiscard]] std::vector<Dimension> dimensions(const std::string& variable) const override {
    const InputArray& array = arrays_.at(id_of(variable));
    std::vector<Dimension> found;
    for (std::size_t n = 0; n < array.shape.size(); ++n)
      found.push_back({array.dimensions[n], array.shape[n]});
    return found;
  }

  using NetcdfReader::read;
  [[nodiscard]] std::vector<double> read(const std::string& variable, const std::vector<Index>& start,
                                         const std::vector<Index>& count) const override {
    std::vector<double> values;
    values.reserve(std::accumulate(count.begin(), count.end(), Index{1}, std::multiplies{}));
    arrays_.at(id_of(variable)).for_each(start, count, [&](double value) { values.push_back(value); });
    return values;
  }

 private:
  std::vector<InputArray> arrays_;  ///< By the library's numbers for them.
};

/// Those that have coordinates, if they are as many as the axes. Otherwise the time comes first, if it is
/// given, and the others are the last of z, y and x, as when NumPy broadcasts.
app::Words names_of_axes(const app::Entry& entry, const std::vector<Index>& shape) {
  app::Words names;
  for (const char* axis : {"time", "z", "y", "x"})
    if (entry.find(axis)) names.emplace_back(axis);
  if (names.size() == shape.size()) return names;
  const std::size_t timed = entry.find("time") ? 1 : 0;
  if (shape.size() > 3 + timed)
    entry.refuse(
        fmt::format("expected the dimensions z, y and x, or fewer, not {}; for a field that changes, "
                    "put its times under 'time', beside the array under 'values'",
                    shape.size()));
  names = {"time", "z", "y", "x"};
  names.erase(names.begin() + static_cast<Index>(timed),
              names.end() - static_cast<Index>(shape.size() - timed));
  return names;
}

void set_coordinate(InputArray& field, const std::string& dimension, std::vector<double> points) {
  std::erase_if(field.coordinates, [&](const InputArray& other) { return other.name == dimension; });
  const Index count = std::ssize(points);
  InputArray& coordinate = field.coordinates.emplace_back(InputArray::of(std::move(points), {count}));
  coordinate.name = dimension;
  coordinate.dimensions = {dimension};
}

/// The points that `key` gives for the dimension of its name.
void set_coordinate(InputArray& field, const app::Entry& key, std::vector<double> points) {
  const std::string name = app::lower(key.key());
  const auto dimension = std::ranges::find(field.dimensions, name);
  if (dimension == field.dimensions.end())
    key.refuse(fmt::format("the values have the dimensions ({}); remove this key",
                           app::printable(fmt::to_string(fmt::join(field.dimensions, ", ")))));
  if (const Index length = field.shape[dimension - field.dimensions.begin()]; length != std::ssize(points))
    key.refuse(fmt::format("expected {} points, as the values of shape ({}) have along {}, not {}", length,
                           fmt::join(field.shape, ", "), name, points.size()));
  set_coordinate(field, name, std::move(points));
}

InputArray labelled(const app::Entry& entry) {
  for (const char* key : {"file", "variable"})
    if (entry.find(key)) entry.refuse(fmt::format("give 'values' or '{}', not both", key));
  InputArray field = entry.at("values").array();
  if (field.dimensions.empty()) field.dimensions = names_of_axes(entry, field.shape);
  for (const char* axis : axis_names)
    if (const auto key = entry.find(axis)) set_coordinate(field, *key, key->numbers());
  return field;
}

/// So that an array in another order, or a table of points, is not stretched over the grid in silence.
void fit_to_cells(const app::Entry& entry, const Mesh& mesh, const Geometry& geometry, InputArray& field) {
  const std::array<bool, 4> spread = spread_axes(entry);
  for (int axis = 0; axis < 3; ++axis) {
    const char* name = axis_names[axis];
    const auto dimension = std::ranges::find(field.dimensions, name);
    if (dimension == field.dimensions.end() || spread[axis] || entry.find(name)) continue;
    const Index length = field.shape[dimension - field.dimensions.begin()], cells = mesh.cells[axis];
    if (length == 1 || length == cells) continue;
    const bool has_faces = mesh.scheme != Scheme::central && (axis < 2 ? !geometry.centres : !geometry.sigma);
    // Along an axis of one cell, two values are more likely a table's columns.
    if (length != cells + 1 || !has_faces || cells == 1)
      entry.refuse(fmt::format(
          "values of shape ({}) over ({}) do not fit the grid, whose cells number {} along {}; reshape them, "
          "set "
          "grid.size, or put them under 'values', beside their positions under '{}' or spread = [\"{}\"]",
          fmt::join(field.shape, ", "), fmt::join(field.dimensions, ", "), cells, name, name, name));
    std::vector<double> faces(length, mesh.high[axis]);
    faces[0] = mesh.low[axis];
    for (Index n = 1; n < cells; ++n) faces[n] = mesh.coordinate(axis, n, -1);
    set_coordinate(field, name, std::move(faces));
  }
}

}  // namespace

std::unique_ptr<NetcdfReader> open_listed_field(const app::Entry& entry) {
  InputArray field = labelled(entry);
  return entry.blame([&] { return std::make_unique<ArrayReader>(std::move(field)); });
}

std::unique_ptr<NetcdfReader> open_listed_field(const app::Entry& entry, const Mesh& mesh,
                                                const Geometry& geometry, Timeline& timeline) {
  InputArray field = labelled(entry);
  const app::Entry values = entry.at("values");
  if (!values.is_array() || values.array().dimensions.empty()) fit_to_cells(entry, mesh, geometry, field);
  if (const auto key = entry.find("time"))
    set_coordinate(field, *key, times_of(key->list(), entry, timeline));
  return entry.blame([&] { return std::make_unique<ArrayReader>(std::move(field)); });
}

}  // namespace multigrain::multisplit
