#include "multisplit/model/field_coordinates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/spelling.hpp"

namespace multigrain::multisplit {
namespace {

/// The usual spelling, or nothing if it is not a known unit of position.
std::string_view length_symbol(const std::string& units) {
  static const app::Words spellings[] = {{"m", "meter", "meters", "metre", "metres"},
                                         {"km", "kilometer", "kilometers", "kilometre", "kilometres"},
                                         {"cm", "centimeter", "centimeters", "centimetre", "centimetres"},
                                         {"mm", "millimeter", "millimeters", "millimetre", "millimetres"},
                                         {"ft", "foot", "feet"},
                                         {"mi", "mile", "miles"}};
  const std::string word = app::lower(app::trim(units));
  if (word.starts_with("deg") || word.starts_with("°")) return "degrees";
  for (const app::Words& names : spellings)
    if (std::count(names.begin(), names.end(), word) > 0) return names[0];
  return "";
}

std::optional<int> axis_called(const std::string& name) {
  const std::string word = app::lower(name);
  for (int axis = 0; axis < 4; ++axis)
    if (word == field_axes[axis] || word == field_axes[axis].substr(0, 1)) return axis;
  return std::nullopt;
}

/// What the CF conventions let a coordinate's other attributes say.
std::optional<int> axis_by_convention(const NetcdfReader& file, const std::string& coordinate) {
  const auto attribute = [&](const char* name) { return app::lower(file.text(coordinate, name)); };
  if (attribute("standard_name") == "projection_x_coordinate") return 0;
  if (attribute("standard_name") == "projection_y_coordinate") return 1;
  if (attribute("positive") == "up" || attribute("positive") == "down") return 2;
  if (attribute("units").find(" since ") != std::string::npos) return 3;
  return std::nullopt;
}

std::optional<int> axis_of_coordinate(const NetcdfReader& file, const std::string& coordinate) {
  const auto named = axis_called(coordinate), declared = axis_called(file.text(coordinate, "axis"));
  if (named && declared) return std::min(named, declared);
  return named ? named : declared ? declared : axis_by_convention(file, coordinate);
}

bool runs_along(const NetcdfReader& file, const std::string& variable, const std::string& dimension) {
  const auto all = file.dimensions(variable);
  return std::any_of(all.begin(), all.end(), [&](const auto& one) { return one.name == dimension; });
}

app::Words variables_along_only(const NetcdfReader& file, const std::string& dimension) {
  app::Words found = file.variables();
  std::erase_if(found, [&](const std::string& name) {
    return file.dimensions(name).size() != 1 || !runs_along(file, name, dimension);
  });
  return found;
}

/// Those in the variable's attribute `coordinates` that vary along a dimension.
app::Words listed_coordinates(const NetcdfReader& file, const std::string& variable,
                              const std::string& dimension) {
  const app::Words variables = file.variables();
  std::string names = file.text(variable, "coordinates");
  std::replace(names.begin(), names.end(), ',', ' ');
  app::Words listed;
  for (const std::string& name : app::split(names, ' ')) {
    if (const auto found = app::find_name(name, variables);
        found && runs_along(file, variables[*found], dimension))
      listed.push_back(variables[*found]);
  }
  return listed;
}

/// The variable with the dimension's name; or the only one that is plainly an axis; or the only one listed.
std::string coordinate_along(const NetcdfReader& file, const std::string& variable,
                             const std::string& dimension, const app::Words& listed) {
  if (file.has(dimension)) return dimension;
  app::Words candidates = variables_along_only(file, dimension);
  std::erase(candidates, variable);
  if (const auto found = app::find_name(dimension, candidates)) return candidates[*found];
  const auto own_axis = axis_called(dimension);
  app::Words plain, others;
  for (const std::string& name : candidates) {
    const auto axis = axis_of_coordinate(file, name);
    const bool is_listed = std::count(listed.begin(), listed.end(), name) > 0;
    // Data may have the attributes of a coordinate, as the depth of the bed along x has.
    const bool claims_axis = is_listed || axis_called(name) || !file.text(name, "axis").empty();
    if (!claims_axis || (axis && own_axis && axis != own_axis) ||
        length_symbol(file.text(name, "units")) == "degrees")
      continue;
    (axis ? plain : others).push_back(name);
  }
  const app::Words& best = plain.empty() ? others : plain;
  return best.size() == 1 ? best[0] : "";
}

/// Whether `name` is that of the dimension, or of a variable along it, which then becomes its coordinate.
bool take_name(const std::string& name, const NetcdfReader& file, FieldDimension& dimension) {
  const app::Words along = variables_along_only(file, dimension.name);
  const auto found = app::find_name(name, along);
  if (found) dimension.coordinate = along[*found];
  return found.has_value();
}

}  // namespace

std::vector<FieldDimension> field_dimensions(const NetcdfReader& file, const std::string& variable) {
  std::vector<FieldDimension> found;
  for (const auto& [name, length] : file.dimensions(variable)) {
    const app::Words listed = listed_coordinates(file, variable, name);
    app::Words passed_over = listed;
    for (const std::string& other : variables_along_only(file, name))
      if (other != variable && axis_called(other) && !axis_called(name)) passed_over.push_back(other);
    FieldDimension dimension{
        .name = name, .length = length, .coordinate = coordinate_along(file, variable, name, listed)};
    if (!dimension.coordinate.empty())
      dimension.axis = axis_of_coordinate(file, dimension.coordinate);
    else if (!passed_over.empty())
      dimension.unused_coordinate = passed_over[0];
    if (!dimension.axis) dimension.axis = axis_called(name);
    found.push_back(std::move(dimension));
  }
  return found;
}

app::Words name_axes(const app::Entry& names, const NetcdfReader& file, const std::string& variable,
                     std::vector<FieldDimension>& dimensions) {
  names.allow_only(field_axes);
  app::Words known, warnings;
  for (const FieldDimension& dimension : dimensions) known.push_back(dimension.name);
  for (int axis = 3; axis >= 0; --axis) {
    const auto entry = names.find(field_axes[axis]);
    if (!entry) continue;
    const std::string& name = entry->text();
    auto found = app::find_name(name, known);
    for (int n = 0; n < std::ssize(dimensions) && !found; ++n)
      if (take_name(name, file, dimensions[n])) found = n;
    if (!found) {
      warnings.push_back(fmt::format("{}: '{}' has no dimension '{}', so dimensions.{} has no effect{}",
                                     file.path(), app::printable(variable), app::printable(name),
                                     field_axes[axis],
                                     known.empty() ? "" : "; " + app::suggest(name, known)));
      continue;
    }
    FieldDimension& dimension = dimensions[*found];
    // As z(distance), the level of the bed, is no coordinate if that dimension is x.
    const bool misleads = app::lower(dimension.coordinate) != app::lower(dimension.name) &&
                          app::lower(dimension.coordinate) != app::lower(name) &&
                          dimension.axis.value_or(axis) != axis;
    if (misleads) dimension.unused_coordinate = std::exchange(dimension.coordinate, "");
    dimension.axis = axis;
  }
  return warnings;
}

bool lengths_differ(const std::string& units, const std::string& other_units) {
  const std::string_view one = length_symbol(units), other = length_symbol(other_units);
  return !one.empty() && !other.empty() && one != other;
}

}  // namespace multigrain::multisplit
