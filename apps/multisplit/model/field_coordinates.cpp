#include "multisplit/model/field_coordinates.hpp"

#include <fmt/format.h>

#include <algorithm>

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

/// The variables along a dimension that claim to be an axis, and the same one as the dimension if that is
/// known.
app::Words plain_coordinates(const NetcdfReader& file, const std::string& variable,
                             const FieldDimension& dimension, const app::Words& listed) {
  app::Words found = variables_along_only(file, dimension.name);
  std::erase_if(found, [&](const std::string& name) {
    if (name == variable || length_symbol(file.text(name, "units")) == "degrees") return true;
    const auto axis = axis_of_coordinate(file, name);
    if (app::lower(name) == app::lower(dimension.name)) return !axis && !dimension.axis;
    // Data may have the attributes of a coordinate, as the depth of the bed has. T is often a temperature.
    const bool claims_axis = std::count(listed.begin(), listed.end(), name) > 0 ||
                             (axis_called(name) && name != "T") || !file.text(name, "axis").empty();
    return !claims_axis || !axis || axis != dimension.axis.value_or(*axis);
  });
  return found;
}

/// The dimension that `name` stands for. If it is that of a variable along one, that becomes its coordinate.
FieldDimension* dimension_named(const std::string& name, const NetcdfReader& file,
                                std::vector<FieldDimension>& dimensions) {
  for (const bool exactly : {true, false}) {
    const auto fits = [&](const std::string& other) {
      return exactly ? other == name : app::lower(other) == app::lower(name);
    };
    for (FieldDimension& dimension : dimensions)
      if (fits(dimension.name)) return &dimension;
    for (FieldDimension& dimension : dimensions) {
      for (const std::string& other : variables_along_only(file, dimension.name)) {
        if (!fits(other)) continue;
        dimension.coordinate = other;
        return &dimension;
      }
    }
  }
  return nullptr;
}

}  // namespace

std::vector<FieldDimension> field_dimensions(const NetcdfReader& file, const std::string& variable) {
  std::vector<FieldDimension> found;
  for (const auto& [name, length] : file.dimensions(variable)) {
    const bool has_coordinate = file.has(name);
    found.push_back({.name = name,
                     .length = length,
                     .axis = has_coordinate ? axis_of_coordinate(file, name) : axis_called(name),
                     .coordinate = has_coordinate ? name : ""});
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
    if (FieldDimension* dimension = dimension_named(name, file, dimensions))
      dimension->axis = axis;
    else
      warnings.push_back(fmt::format("{}: '{}' has no dimension '{}', so dimensions.{} has no effect{}",
                                     file.path(), app::printable(variable), app::printable(name),
                                     field_axes[axis],
                                     known.empty() ? "" : "; " + app::suggest(name, known)));
  }
  return warnings;
}

std::string seek_coordinate(const NetcdfReader& file, const std::string& variable,
                            FieldDimension& dimension) {
  const app::Words listed = listed_coordinates(file, variable, dimension.name);
  app::Words candidates = plain_coordinates(file, variable, dimension, listed);
  if (!dimension.axis || field_axes[*dimension.axis] == "time") {
    if (candidates.size() != 1) return "";
    dimension.coordinate = candidates[0];
    if (!dimension.axis) dimension.axis = axis_of_coordinate(file, dimension.coordinate);
    return "";
  }
  // Programs also list labels, such as the numbers of layers, which have no units.
  for (const std::string& name : listed)
    if (!length_symbol(file.text(name, "units")).empty()) candidates.push_back(name);
  if (candidates.empty()) return "";
  const std::string& other = candidates[0];
  const std::string name = app::printable(dimension.name);
  const bool usable =
      file.dimensions(other).size() == 1 && length_symbol(file.text(other, "units")) != "degrees";
  return fmt::format("{}: '{}' is spread evenly over the grid, without regard to '{}'; {}", file.path(), name,
                     app::printable(other),
                     usable ? fmt::format("if that holds its positions, set dimensions = {{ {} = \"{}\" }}",
                                          field_axes[*dimension.axis], app::printable(other))
                            : fmt::format("give it a variable {0}({0}) in the grid's units", name));
}

bool lengths_differ(const std::string& units, const std::string& other_units) {
  const std::string_view one = length_symbol(units), other = length_symbol(other_units);
  return !one.empty() && !other.empty() && one != other;
}

}  // namespace multigrain::multisplit
