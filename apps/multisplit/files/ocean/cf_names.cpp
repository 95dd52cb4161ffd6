#include "multisplit/files/ocean/cf_names.hpp"

#include <fmt/format.h>

#include "multisplit/files/forcing/terrain_levels.hpp"

namespace multigrain::multisplit {
namespace {

constexpr int cf_time = 3;

struct VelocityNames {
  std::array<const char*, 2> components;
  bool east_and_north = false;
};

/// Those of all levels come first.
constexpr VelocityNames velocity_standard_names[] = {
    {{"sea_water_x_velocity", "sea_water_y_velocity"}},
    {{"x_sea_water_velocity", "y_sea_water_velocity"}},
    {{"eastward_sea_water_velocity", "northward_sea_water_velocity"}, true},
    {{"barotropic_sea_water_x_velocity", "barotropic_sea_water_y_velocity"}},
    {{"barotropic_eastward_sea_water_velocity", "barotropic_northward_sea_water_velocity"}, true},
    {{"surface_sea_water_x_velocity", "surface_sea_water_y_velocity"}},
    {{"surface_eastward_sea_water_velocity", "surface_northward_sea_water_velocity"}, true},
    {{"surface_geostrophic_eastward_sea_water_velocity", "surface_geostrophic_northward_sea_water_velocity"},
     true}};

/// Of several, the one with the most dimensions.
std::string velocity_named(const NetcdfReader& file, const std::string& standard_name) {
  app::Words found = file.variables();
  std::erase_if(found,
                [&](const std::string& name) { return file.text(name, "standard_name") != standard_name; });
  const auto rank = [&](const std::string& name) { return file.dimensions(name).size(); };
  std::ranges::stable_sort(found, std::greater{}, rank);
  if (found.size() > 1 && rank(found[0]) == rank(found[1]))
    file.refuse(fmt::format("both '{}' and '{}' are {}; choose the velocities with flow.variables",
                            app::printable(found[0]), app::printable(found[1]), standard_name));
  return found.empty() ? "" : found[0];
}

bool is_projected(const NetcdfReader& file, const std::string& variable, int axis) {
  const std::string letter = axis == 0 ? "x" : "y";
  return file.text(variable, "standard_name") == "projection_" + letter + "_coordinate" ||
         app::lower(file.text(variable, "axis")) == letter || app::lower(variable) == letter;
}

std::optional<int> cf_axis_of(const NetcdfReader& file, const std::string& variable) {
  const std::string axis = app::lower(file.text(variable, "axis")),
                    meaning = file.text(variable, "standard_name"), name = app::lower(variable);
  if (meaning == "forecast_reference_time") return std::nullopt;
  if (has_origin(file.units(variable)) || axis == "t" || meaning == "time" || name == "time") return cf_time;
  if (axis == "z" || !file.text(variable, "positive").empty() || is_parametric(file, variable) ||
      meaning == "depth" || name == "depth" || name == "z")
    return 2;
  for (int along = 0; along < 2; ++along)
    if (is_geographic(file, variable, along) || is_projected(file, variable, along) ||
        meaning == (along == 0 ? "grid_longitude" : "grid_latitude"))
      return along;
  return std::nullopt;
}

/// A variable along the dimension alone that tells its axis: its own, if that does.
std::pair<std::string, std::optional<int>> cf_coordinate_of(const ModelFiles& files,
                                                            const std::string& dimension) {
  app::Words names = files.variables();
  std::stable_partition(names.begin(), names.end(),
                        [&](const std::string& name) { return name == dimension; });
  for (const std::string& name : names) {
    const NetcdfReader& file = *files.holder(name);
    const auto all = file.dimensions(name);
    if (all.size() != 1 || all[0].name != dimension) continue;
    if (const auto axis = cf_axis_of(file, name)) return {name, axis};
  }
  return {};
}

bool lies_in_plan(const NetcdfReader& file, const std::string& variable, const ModelAxes& axes) {
  auto dimensions = file.dimensions(variable);
  std::erase_if(dimensions, [](const auto& one) { return one.length == 1; });
  return !dimensions.empty() && std::ranges::all_of(dimensions, [&](const auto& one) {
    return one.name == axes[0].dimension || one.name == axes[1].dimension;
  });
}

}  // namespace

std::string find_by_standard_name(const ModelFiles& files, const app::Words& standard_names) {
  const app::Words variables = files.variables();
  for (const std::string& standard_name : standard_names) {
    app::Words found;
    for (const std::string& name : variables)
      if (files.holder(name)->text(name, "standard_name") == standard_name) found.push_back(name);
    if (found.size() > 1)
      files.first().refuse(fmt::format("both '{}' and '{}' are {}; choose one with flow.variables",
                                       app::printable(found[0]), app::printable(found[1]), standard_name));
    if (!found.empty()) return found[0];
  }
  return "";
}

CfVelocities find_velocities(const NetcdfReader& file, const std::array<std::string, 2>& given) {
  for (const auto& [components, east_and_north] : velocity_standard_names) {
    CfVelocities found{given, east_and_north, std::string_view(components[0]).starts_with("surface")};
    if (given[0].empty())
      found.names = {velocity_named(file, components[0]), velocity_named(file, components[1])};
    if (!found.names[0].empty() && !found.names[1].empty() &&
        file.text(found.names[0], "standard_name") == components[0])
      return found;
  }
  if (given[0].empty())
    file.refuse(
        "it has neither ROMS's u and v, nor two velocities with standard names such as "
        R"(eastward_sea_water_velocity; name them, as in flow.variables = { u = "uo", v = "vo" })");
  return {given};
}

CfAxes find_axes(const ModelFiles& files, const std::array<std::string, 2>& velocities) {
  const NetcdfReader& file = files.first();
  const std::string u = app::printable(velocities[0]);
  const auto dimensions = file.dimensions(velocities[0]), of_v = file.dimensions(velocities[1]);
  if (!std::ranges::is_permutation(dimensions, of_v, {}, &NetcdfReader::Dimension::name,
                                   &NetcdfReader::Dimension::name))
    file.refuse(fmt::format(
        "'{}' and '{}' lie on different points, and it is no ROMS or CROCO file; interpolate both "
        "to the cells' centres",
        u, app::printable(velocities[1])));
  std::array<ModelAxis, 4> axes;
  std::array<std::string, 4> coordinates;
  std::vector<ModelAxis> unknown;
  for (const auto& [name, length] : dimensions) {
    if (length == 0) file.refuse(fmt::format("'{}' holds no values", u));
    const auto [coordinate, axis] = cf_coordinate_of(files, name);
    if (axis && axes.at(*axis).dimension.empty()) {
      axes.at(*axis) = {name, length};
      coordinates.at(*axis) = coordinate;
    } else if (length > 1) {
      unknown.push_back({name, length});
    }
  }
  // The dimensions of a curvilinear grid need no coordinates. CF puts them last.
  for (int axis = 0; axis < 2; ++axis) {
    if (axes[axis].dimension.empty() && !unknown.empty()) {
      axes[axis] = unknown.back();
      unknown.pop_back();
    }
    if (axes[axis].length < 2)
      file.refuse(
          fmt::format("'{}' does not run along two horizontal axes; interpolate an unstructured mesh to a "
                      "grid, and read a section or a profile as a field in flow.u",
                      u));
  }
  if (!unknown.empty())
    file.refuse(
        fmt::format("cannot tell what the dimension '{}' of '{}' is; give it a coordinate of depths, sigma "
                    "levels or dates, or keep one index of it",
                    app::printable(unknown[0].dimension), u));
  // A cut at one time or one depth leaves a coordinate without a dimension.
  const app::Words listed = app::split(file.text(velocities[0], "coordinates"), ' ');
  for (const std::string& name : file.variables()) {
    const int axis = file.dimensions(name).empty() ? cf_axis_of(file, name).value_or(0) : 0;
    if (coordinates.at(axis).empty() &&
        (axis == cf_time || (axis == 2 && std::ranges::count(listed, name) > 0)))
      coordinates.at(axis) = name;
  }
  return {{axes[0], axes[1], axes[2]},
          {coordinates[0], coordinates[1], coordinates[2]},
          axes[cf_time].dimension,
          coordinates[cf_time]};
}

std::string find_land_mask(const ModelFiles& files, const ModelAxes& axes) {
  for (const std::string& name : files.variables()) {
    const NetcdfReader& file = *files.holder(name);
    const std::string meaning = file.text(name, "standard_name");
    // ROMS's mask keeps its attributes in the files that are made from it.
    const bool tells = meaning == "sea_binary_mask" || meaning == "land_binary_mask" || name == "mask_rho" ||
                       file.text(name, "option_1") == "water" ||
                       file.text(name, "flag_meanings") == "land water";
    if (tells && lies_in_plan(file, name, axes)) return name;
  }
  return "";
}

bool is_geographic(const NetcdfReader& file, const std::string& variable, int axis) {
  const std::string word = axis == 0 ? "longitude" : "latitude", name = app::lower(variable),
                    meaning = file.text(variable, "standard_name");
  std::string units = app::lower(file.units(variable));
  // ROMS has names of its own, such as grid_longitude_at_cell_center. CF's grid_longitude is a rotated one.
  if (!meaning.empty() && meaning.find(word + "_at_") == std::string::npos) return meaning == word;
  std::erase_if(units, [](char letter) { return letter == '_' || letter == ' ' || letter == 's'; });
  return units.starts_with(axis == 0 ? "degreee" : "degreen") ||
         ((name == word || name == word.substr(0, 3)) && (units.empty() || units.starts_with("deg")));
}

std::array<std::string, 2> find_positions(const ModelFiles& files, const ModelAxes& axes, bool geographic) {
  std::array<std::string, 2> found;
  for (const std::string& name : files.variables()) {
    const NetcdfReader& file = *files.holder(name);
    if (!lies_in_plan(file, name, axes)) continue;
    for (int axis = 0; axis < 2; ++axis) {
      const bool fits = geographic
                            ? is_geographic(file, name, axis)
                            : is_projected(file, name, axis) && conversion(file.units(name), "m").has_value();
      if (fits && found[axis].empty()) found[axis] = name;
    }
  }
  return found;
}

}  // namespace multigrain::multisplit
