// What an ocean model's files hold, whatever their convention, in metres and seconds.
#pragma once

#include "multisplit/files/forcing/terrain_levels.hpp"
#include "multisplit/files/ocean/model_files.hpp"
#include "multisplit/files/ocean/model_grid.hpp"

namespace multigrain::multisplit {

struct OceanModel {
  ModelGrid grid;
  ModelAxes cells;  ///< Where the variables at the cells' centres have them.

  /// The faces of the levels, from the lowest up. These are heights; if there are none, the levels are those
  /// of `terrain`, whose points are faces too.
  std::vector<double> fixed_levels;
  TerrainLevels terrain{.s = {-1, 0}, .curve = {-1, 0}};

  BoxReader depth;  ///< NaN on land. Without `has_depth` it only tells the land.
  bool has_depth = true;
  std::optional<ModelVariable> level, wet_mask;
  /// Where the bed is no deeper than this, `level` counts from the bed.
  double level_from_bed_within = -HUGE_VAL;
  /// Along the grid's axes, for boxes that span all levels.
  std::array<BoxReader, 2> velocity;
  std::array<std::string, 2> velocity_names;
  bool staggered = false;  ///< A velocity's point i is the low face of cell i, and not its centre.
  std::array<std::array<bool, 2>, 2> walls{};  ///< By axis and side: the model lets no water through there.

  [[nodiscard]] Index levels() const {
    return std::ssize(fixed_levels.empty() ? terrain.s : fixed_levels) - 1;
  }
};

/// What a case's [flow] adds to the files.
struct ModelKeys {
  std::array<std::string, 2> velocity;  ///< Names of variables, or nothing.
  std::string level, depth, mask;
  std::string time_units;
  std::optional<bool> east_and_north;  ///< The velocities point there, and not along the grid.
  int transform = 0;
  bool missing_is_dry = false;
};

/// ROMS and CROCO are known by the dimension of u.
bool is_roms(const ModelFiles& files, const ModelKeys& keys);

// These list the records too, and throw InputError.
OceanModel read_roms(const std::shared_ptr<ModelFiles>& files, const ModelKeys& keys);
OceanModel read_cf(const std::shared_ptr<ModelFiles>& files, const ModelKeys& keys);

/// Throws InputError if they are more than each rank can hold the positions of.
void check_columns(const NetcdfReader& file, Index along_x, Index along_y);

/// Gives each missing value the one above it, for the fixed level that the bed cuts.
void extend_downwards(std::vector<double>& values, const Box& box);

/// From the rising centres of all the levels, gives their faces. Throws InputError if some are left out.
TerrainLevels faces_of_levels(const NetcdfReader& file, TerrainLevels centres);
/// Makes the ends exact. Throws InputError unless they rise from the bed to the surface.
TerrainLevels checked_faces(const NetcdfReader& file, TerrainLevels faces);

}  // namespace multigrain::multisplit
