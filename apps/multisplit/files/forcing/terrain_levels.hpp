// Vertical coordinates that follow the bed: appendix D of the CF conventions.
#pragma once

#include "multisplit/files/forcing/netcdf_reader.hpp"

namespace multigrain::multisplit {

/// Points at z = level + (depth + level) * share, where the share lies between `s` and `curve`.
struct TerrainLevels {
  int transform = 0;             ///< ROMS's Vtransform, or 0 for plain sigma.
  double critical_depth = 0;     ///< In metres.
  std::vector<double> s, curve;  ///< Within -1 at the bed and 0 at the surface.

  /// For a depth in metres.
  [[nodiscard]] double share(std::size_t point, double depth) const;
};

/// The curve C(s) for ROMS's Vstretching 1, 2 or 4.
double stretching(int kind, double theta_s, double theta_b, double s);

/// The variable that a coordinate's attribute `formula_terms` gives for a term, or nothing.
std::string formula_term(const NetcdfReader& file, const std::string& coordinate, const std::string& term);

/// Whether its values are the terms of a formula, and no heights.
bool is_parametric(const NetcdfReader& file, const std::string& coordinate);

/// In the file's order. Throws InputError for a formula that is not known, or whose terms are missing.
TerrainLevels read_terrain_levels(const NetcdfReader& file, const std::string& coordinate);

/// All values of a variable, unpacked. One that states no unit is in metres. Throws InputError.
std::vector<double> read_metres(const NetcdfReader& file, const std::string& variable);

}  // namespace multigrain::multisplit
