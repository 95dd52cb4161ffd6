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
  /// One that the variable lists, but that cannot serve: it is in degrees, has further dimensions, or has
  /// rivals.
  std::string unused_coordinate;
};

/// As far as the file tells. Throws InputError.
std::vector<FieldDimension> field_dimensions(const NetcdfReader& file, const std::string& variable);

/// Applies a case's table `dimensions`, which names dimensions or their coordinates. Returns warnings.
app::Words name_axes(const app::Entry& names, const NetcdfReader& file, const std::string& variable,
                     std::vector<FieldDimension>& dimensions);

/// False unless both units are known.
bool lengths_differ(const std::string& units, const std::string& other_units);

}  // namespace multigrain::multisplit
