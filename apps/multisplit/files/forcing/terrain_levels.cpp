#include "multisplit/files/forcing/terrain_levels.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/text/words.hpp"
#include "multisplit/files/units/units.hpp"

namespace multigrain::multisplit {

double TerrainLevels::share(std::size_t point, double depth) const {
  if (transform == 0 || depth <= 0) return s[point];
  return std::lerp(
      curve[point], s[point],
      critical_depth / (transform == 1 ? std::max(depth, critical_depth) : critical_depth + depth));
}

// Song and Haidvogel (1994), and Shchepetkin's forms of 2005 and 2010.
double stretching(int kind, double theta_s, double theta_b, double s) {
  const double a = std::max(theta_s, 1e-6), b = std::max(theta_b, 1e-6);
  if (kind == 1)
    return std::lerp(std::sinh(a * s) / std::sinh(a), std::tanh(a * (s + 0.5)) / (2 * std::tanh(a / 2)) - 0.5,
                     theta_b);
  const double upper = -std::pow(std::sinh(a * s / 2) / std::sinh(a / 2), 2);
  if (kind == 4) return std::expm1(b * upper) / -std::expm1(-b);
  if (theta_s <= 0) return s;
  return theta_b > 0 ? std::lerp(std::sinh(b * (s + 1)) / std::sinh(b) - 1, upper, 1 - s * s) : upper;
}

std::string formula_term(const NetcdfReader& file, const std::string& coordinate, const std::string& term) {
  const app::Words words =
      absl::StrSplit(file.text(coordinate, "formula_terms"), absl::ByAnyChar(": ,\t\n"), absl::SkipEmpty());
  for (std::size_t n = 0; n + 1 < words.size(); n += 2)
    if (app::lower(words[n]) == app::lower(term)) return words[n + 1];
  return "";
}

bool is_parametric(const NetcdfReader& file, const std::string& coordinate) {
  return !file.text(coordinate, "formula_terms").empty() ||
         file.text(coordinate, "standard_name").starts_with("ocean_");
}

std::vector<double> read_metres(const NetcdfReader& file, const std::string& variable) {
  const std::string units = file.units(variable);
  const auto convert = app::trim(units).empty() ? Conversion{} : conversion(units, "m");
  if (!convert)
    file.refuse(
        fmt::format("'{}' is in '{}'; expected a length", app::printable(variable), app::printable(units)));
  std::vector<double> values = file.read_coordinate(variable);
  std::ranges::transform(values, values.begin(), *convert);
  return values;
}

TerrainLevels read_terrain_levels(const NetcdfReader& file, const std::string& coordinate) {
  const std::string formula = file.text(coordinate, "standard_name"), name = app::printable(coordinate);
  TerrainLevels levels{.s = file.read_coordinate(coordinate)};
  const auto term = [&](const char* key, std::size_t count) {
    const std::string variable = formula_term(file, coordinate, key);
    std::vector<double> values;
    if (file.has(variable))
      values =
          key == std::string_view("depth_c") ? read_metres(file, variable) : file.read_coordinate(variable);
    if (values.size() != count || std::ranges::any_of(values, [](double one) { return std::isnan(one); }))
      file.refuse(fmt::format(
          "the levels '{}' need the term '{}' of their formula_terms; keep its variable in the file", name,
          key));
    return values;
  };

  if (formula == "ocean_sigma_coordinate") {
    if (app::lower(file.text(coordinate, "positive")) == "down")
      for (double& s : levels.s) s = -std::abs(s);
    levels.curve = levels.s;
  } else if (formula == "ocean_s_coordinate_g1" || formula == "ocean_s_coordinate_g2") {
    levels.transform = formula.back() - '0';
    levels.curve = term("C", levels.s.size());
  } else if (formula == "ocean_s_coordinate") {
    levels.transform = 1;
    const double a = term("a", 1)[0], b = term("b", 1)[0];
    for (const double s : levels.s) levels.curve.push_back(stretching(1, a, b, s));
  } else {
    file.refuse(
        fmt::format("the levels '{}' are of the kind '{}'; expected ocean_sigma_coordinate or an "
                    "ocean_s_coordinate; interpolate them to depths",
                    name, app::printable(formula)));
  }
  if (levels.transform != 0) levels.critical_depth = term("depth_c", 1)[0];
  if (!std::ranges::all_of(levels.s, [](double s) { return s > -1.001 && s < 0.001; }))
    file.refuse(fmt::format("the {} '{}' must lie between -1 at the bed and 0 at the surface; convert it",
                            formula, name));
  return levels;
}

}  // namespace multigrain::multisplit
