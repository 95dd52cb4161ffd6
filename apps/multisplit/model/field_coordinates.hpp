// Which axis each dimension of a NetCDF variable stands for, and which variable holds its coordinates.
#pragma once

#include "common/entry.hpp"
#include "multisplit/model/netcdf_reader.hpp"

namespace multigrain::multisplit {

inline const app::Words field_axes{"x", "y", "z", "time"};

struct FieldDimension {
  std::string name;
  Index length = 0;
  std::optional<int> axis;  ///< Among `field_axes`.
  std::string coordinate;   ///< Empty if it has none.
};

/// As far as their names, and the variables of those names, tell. Throws InputError.
std::vector<FieldDimension> field_dimensions(const NetcdfReader& file, const std::string& variable);

/// Applies a case's table `dimensions`, which names dimensions or their coordinates. Returns warnings.
app::Words name_axes(const app::Entry& names, const NetcdfReader& file, const std::string& variable,
                     std::vector<FieldDimension>& dimensions);

/// For a dimension without a coordinate. One in space spans the grid evenly, and this returns a warning if a
/// variable may hold its positions. Time, or one of no known axis, takes the only variable that claims to be
/// it.
std::string seek_coordinate(const NetcdfReader& file, const std::string& variable, FieldDimension& dimension);

/// False unless both units are known.
bool lengths_differ(const std::string& units, const std::string& other_units);

}  // namespace multigrain::multisplit
