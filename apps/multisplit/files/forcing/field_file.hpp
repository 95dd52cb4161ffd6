// Gridded fields from ESRI rasters, and from NetCDF variables over any of x, y, z and time, in any order.
#pragma once

#include "common/input/entry.hpp"
#include "multisplit/files/forcing/netcdf_reader.hpp"
#include "multisplit/files/units/units.hpp"
#include "multisplit/model/case.hpp"

namespace multigrain::multisplit {

/// The keys of a field.
inline const app::Words field_keys{
    "file",  "variable",   "dimensions",     "spread", "fill", "missing", "valid_range", "beyond",
    "units", "time_units", "position_units", "values", "x",    "y",       "z",           "time"};

/// A field in its file's unit. It has only the frames that the run needs, and none that is wholly missing.
struct StatedField : GriddedField {
  std::string units;       ///< May be empty.
  bool has_times = false;  ///< The file has more than one.
  unsigned spread = 0;     ///< Bit `axis` is set if its points span the grid evenly along that axis.
};

/// Its positions are converted to `length_units`, and its times put on `timeline`. Throws InputError.
StatedField read_field(const app::Entry& entry, const Mesh& mesh, const std::string& length_units,
                       Timeline& timeline, const Geometry& geometry = {});

/// The part of that for a NetCDF variable, whose points stay where the file has them.
StatedField read_netcdf_field(const app::Entry& entry, const Mesh& mesh, const std::string& length_units,
                              Timeline& timeline, const Geometry& geometry);

/// Why a field with these rising points along an axis cannot serve the grid, or nothing.
std::string objection_to_extent(const std::vector<double>& all, int axis, const Mesh& mesh,
                                const Geometry& geometry, bool holds);

/// Whether a table of a case stands for a field, and not for a series.
bool names_field(const app::Entry& entry);

/// The cells around a field's points along a horizontal axis.
struct FieldExtent {
  double low = 0, high = 0;
  Index cells = 0;
};
/// For x and y, where the field has coordinates along them. Throws InputError.
std::array<std::optional<FieldExtent>, 2> extent_of_field(const app::Entry& entry,
                                                          const std::string& length_units);

/// The file that a field's table names, or its own values. Throws InputError.
std::unique_ptr<NetcdfReader> open_field(const app::Entry& entry);

/// The variable that a field's table names, in the file's letter case.
std::string variable_of_field(const NetcdfReader& file, const app::Entry& entry);

// Which axis each dimension of a variable stands for, and which variable holds its coordinates.

inline const app::Words field_axes{"x", "y", "z", "time"};

struct FieldDimension {
  std::string name;
  Index length = 0;
  std::optional<int> axis;  ///< Among `field_axes`.
  std::string coordinate;   ///< Empty if it has none.
};

/// Those of `field_axes` that the key `spread` lists.
std::array<bool, 4> spread_axes(const app::Entry& source);

/// By the file's attributes, and by the keys `dimensions` and `spread` of `source`. Throws InputError.
std::vector<FieldDimension> field_dimensions(const NetcdfReader& file, const std::string& variable,
                                             const app::Entry& source, const std::string& length_units);

/// CF asks every time for an origin. The output of a case that has none names 1970, and has this attribute.
inline constexpr const char* nominal_origin = "multigrain_nominal_origin";

/// Of a coordinate, by `given_units` or else by its own, and by its calendar. Nothing if it states none.
/// Throws InputError.
std::optional<TimeUnits> time_units_of(const NetcdfReader& file, const std::string& coordinate,
                                       const std::string& given_units = "");

/// From a coordinate to the grid's positions. Throws InputError if it holds something else, such as
/// pressures, sigma levels, degrees or the numbers of cells.
Conversion to_positions(const NetcdfReader& file, const FieldDimension& dimension,
                        const std::string& length_units);

}  // namespace multigrain::multisplit
