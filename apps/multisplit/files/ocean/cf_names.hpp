// Which variables and dimensions of a CF file are which. Failures throw InputError.
#pragma once

#include "multisplit/files/ocean/model_files.hpp"

namespace multigrain::multisplit {

// Standard names, with their aliases, from the most fitting on.
inline const app::Words surface_names{"sea_surface_height_above_geoid",
                                      "sea_surface_height_above_mean_sea_level",
                                      "sea_surface_height_above_sea_level",
                                      "sea_surface_height_above_geopotential_datum",
                                      "sea_surface_height",
                                      "sea_surface_elevation",
                                      "water_surface_height_above_reference_datum"};
inline const app::Words bed_names{"sea_floor_depth_below_geoid", "sea_floor_depth_below_mean_sea_level",
                                  "sea_floor_depth_below_sea_level",
                                  "sea_floor_depth_below_geopotential_datum", "sea_floor_depth"};

/// Empty if there is none.
std::string find_by_standard_name(const ModelFiles& files, const app::Words& standard_names);

struct CfVelocities {
  std::array<std::string, 2> names;
  std::optional<bool> east_and_north;  ///< Or along the grid. Absent if the file does not say.
  bool at_surface = false;
};
/// Those that are `given`, or else by their standard names.
CfVelocities find_velocities(const NetcdfReader& file, const std::array<std::string, 2>& given);

struct CfAxes {
  ModelAxes axes;
  std::array<std::string, 3> coordinates;  ///< The variables along them, where there are any.
  std::string time_dimension, time_coordinate;
};
CfAxes find_axes(const ModelFiles& files, const std::array<std::string, 2>& velocities);

/// A variable over the horizontal axes that says it tells land from water, or nothing.
std::string find_land_mask(const ModelFiles& files, const ModelAxes& axes);

/// Whether it holds longitudes, for axis 0, or latitudes.
bool is_geographic(const NetcdfReader& file, const std::string& variable, int axis);
/// The variables over the horizontal axes that hold the longitude and the latitude, or else x and y.
std::array<std::string, 2> find_positions(const ModelFiles& files, const ModelAxes& axes, bool geographic);

}  // namespace multigrain::multisplit
