#include "multisplit/files/forcing/field_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text/spelling.hpp"

namespace multigrain::multisplit {
namespace {

constexpr int axis_of_time = 3;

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
  if (has_origin(file.units(coordinate))) return 3;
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

/// Applies a case's table `dimensions`, which names dimensions or their coordinates.
void name_axes(const app::Entry& names, const NetcdfReader& file, std::vector<FieldDimension>& dimensions) {
  names.allow_only(field_axes);
  app::Words known;
  for (const FieldDimension& dimension : dimensions) known.push_back(dimension.name);
  for (int axis = axis_of_time; axis >= 0; --axis) {
    const auto entry = names.find(field_axes[axis]);
    if (!entry) continue;
    FieldDimension* dimension = dimension_named(entry->text(), file, dimensions);
    if (dimension == nullptr)
      entry->refuse(fmt::format("the variable has no dimension or coordinate '{}'; {}",
                                app::printable(entry->text()),
                                known.empty() ? "remove this key" : app::suggest(entry->text(), known)));
    dimension->axis = axis;
  }
}

bool states_lengths(const NetcdfReader& file, const std::string& variable, const std::string& length_units) {
  const std::string units = file.units(variable);
  return !units.empty() && conversion(units, length_units);
}

/// The variables along a dimension that the field lists as its coordinates, or that call themselves an axis.
app::Words possible_coordinates(const NetcdfReader& file, const std::string& variable,
                                const FieldDimension& dimension, const std::string& length_units) {
  const app::Words listed = listed_coordinates(file, variable, dimension.name);
  app::Words found = variables_along_only(file, dimension.name);
  std::erase_if(found, [&](const std::string& name) {
    if (name == variable || name == dimension.name) return true;
    const auto axis = axis_of_coordinate(file, name);
    if (axis && axis != dimension.axis.value_or(*axis)) return true;
    if (app::lower(name) == app::lower(dimension.name)) return false;
    // Data may have the attributes of a coordinate, as the depth of the bed has. T is often a temperature.
    if (std::count(listed.begin(), listed.end(), name) == 0)
      return !axis || ((!axis_called(name) || name == "T") && file.text(name, "axis").empty());
    // Programs also list labels, such as the numbers of sections.
    return !axis && (dimension.axis == axis_of_time || !states_lengths(file, name, length_units));
  });
  return found;
}

std::string spread_cure(int axis) {
  return fmt::format(R"(set spread = ["{}"] if its points span the grid evenly)", field_axes[axis]);
}

/// Gives a dimension the one variable that holds its positions, if its own holds none.
void seek_coordinate(const NetcdfReader& file, const std::string& variable, FieldDimension& dimension,
                     const std::string& length_units) {
  const bool has_own = !dimension.coordinate.empty();
  if (has_own && (dimension.coordinate != dimension.name || dimension.axis == axis_of_time ||
                  states_lengths(file, dimension.coordinate, length_units)))
    return;
  app::Words found = possible_coordinates(file, variable, dimension, length_units);
  const auto lacks_lengths = [&](const std::string& name) {
    return !states_lengths(file, name, length_units);
  };
  if (has_own || !std::all_of(found.begin(), found.end(), lacks_lengths)) std::erase_if(found, lacks_lengths);
  if (found.size() > 1)
    file.refuse(fmt::format("both '{}' and '{}' may hold the coordinates of '{}'; name one in 'dimensions'",
                            app::printable(found[0]), app::printable(found[1]),
                            app::printable(dimension.name)));
  if (found.size() == 1) {
    dimension.coordinate = found[0];
    if (!dimension.axis) dimension.axis = axis_of_coordinate(file, found[0]);
  }
  if (!dimension.coordinate.empty() || dimension.axis.value_or(axis_of_time) == axis_of_time) return;
  for (const std::string& name : listed_coordinates(file, variable, dimension.name)) {
    const std::string units = file.units(name);
    const bool horizontal = *dimension.axis != 2, angle = app::lower(units).starts_with("deg");
    if (angle
            ? horizontal
            : states_lengths(file, name, length_units) && (axis_of_coordinate(file, name) != 2) == horizontal)
      file.refuse(fmt::format(
          "the positions of '{}' are in '{}', which is {}; give it a coordinate in {}, or {}",
          app::printable(dimension.name), app::printable(name), angle ? "in degrees" : "not along one axis",
          app::printable(length_units), spread_cure(*dimension.axis)));
  }
}

}  // namespace

std::array<bool, 4> spread_axes(const app::Entry& source) {
  std::array<bool, 4> spread{};
  if (const auto key = source.find("spread"))
    for (const app::Entry& axis : key->is_list() ? key->list() : std::vector{*key})
      spread[axis.choice({"x", "y", "z"})] = true;
  return spread;
}

std::vector<FieldDimension> field_dimensions(const NetcdfReader& file, const std::string& variable,
                                             const app::Entry& source, const std::string& length_units) {
  std::vector<FieldDimension> found;
  for (const auto& [name, length] : source.blame([&] { return file.dimensions(variable); })) {
    const bool has_coordinate = file.has(name);
    found.push_back({.name = name,
                     .length = length,
                     .axis = has_coordinate ? axis_of_coordinate(file, name) : axis_called(name),
                     .coordinate = has_coordinate ? name : ""});
  }
  if (const auto names = source.find("dimensions")) name_axes(*names, file, found);
  const std::array<bool, 4> spread = spread_axes(source);
  for (FieldDimension& dimension : found) {
    if (dimension.length > 1 && !spread[dimension.axis.value_or(axis_of_time)])
      source.blame([&] { seek_coordinate(file, variable, dimension, length_units); });
    if (spread[dimension.axis.value_or(axis_of_time)]) dimension.coordinate.clear();
  }
  return found;
}

std::optional<TimeUnits> time_units_of(const NetcdfReader& file, const std::string& coordinate,
                                       const std::string& given_units) {
  std::string units = file.units(coordinate), calendar = file.text(coordinate, "calendar");
  if (calendar.empty()) calendar = file.text(coordinate, "calendar_type");  // as MOM writes it
  if (!file.text(coordinate, nominal_origin).empty()) units = units.substr(0, units.find(" since "));
  if (!given_units.empty()) units = given_units;
  if (app::trim(units).empty()) return std::nullopt;
  if (!has_origin(units)) return parse_time_units(units);
  const std::string name =
      given_units.empty() ? file.text(coordinate, "time_zone") : "";  // as FVCOM writes it
  const auto zone = name.empty() ? Zone{} : Zone::named(name);
  if (!zone) throw InputError(fmt::format("the time zone '{}' is not known", app::printable(name)));
  return parse_time_units(units, parse_calendar(calendar), *zone);
}

Conversion to_positions(const NetcdfReader& file, const FieldDimension& dimension,
                        const std::string& length_units) {
  const std::string& name = dimension.coordinate;
  const std::string units = file.units(name), meaning = app::lower(file.text(name, "standard_name"));
  const auto found = app::trim(units).empty() ? Conversion{} : conversion(units, length_units);
  // Without a unit, only its standard name can tell that it holds no lengths.
  const auto means = [&](const char* word) { return meaning.find(word) != std::string::npos; };
  const bool other_meaning = app::trim(units).empty() && !meaning.empty() && !means("projection_") &&
                             !means("depth") && !means("height") && !means("altitude") &&
                             !means("distance") && !axis_called(meaning);
  const bool parametric = !file.text(name, "formula_terms").empty();
  if (found && !other_meaning && !parametric) return *found;
  file.refuse(fmt::format("the coordinate '{}' holds {}, not positions in {}; convert it, or {}",
                          app::printable(name),
                          !found            ? "values in '" + app::printable(units) + "'"
                          : meaning.empty() ? "the terms of a formula"
                                            : "'" + app::printable(meaning) + "'",
                          app::printable(length_units), spread_cure(dimension.axis.value_or(0))));
}

}  // namespace multigrain::multisplit
