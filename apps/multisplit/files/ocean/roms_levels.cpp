#include "multisplit/files/ocean/roms.hpp"

#include <fmt/format.h>

namespace multigrain::multisplit {
namespace {

int stated_transform(const ModelFiles& files, const ModelAxis& axis) {
  const NetcdfReader& file = files.first();
  const std::vector<double> stated = roms_constants(files, {"Vtransform"});
  if (stated.size() == 1 && (stated[0] == 1 || stated[0] == 2)) return static_cast<int>(stated[0]);
  const std::string kind = app::lower(app::trim(file.text("", "VertCoordType")));
  const std::string formula = file.has(axis.dimension) ? file.text(axis.dimension, "standard_name") : "";
  if (kind == "new" || kind == "sm09" || formula == "ocean_s_coordinate_g2") return 2;
  // CROCO names the newer transform, and is silent on the older.
  if (kind == "old" || formula.starts_with("ocean_s_coordinate") || !file.numbers("", "sc_w").empty())
    return 1;
  file.refuse("it does not state its Vtransform; set flow.vertical_transform to 1 or 2");
}

/// The faces around levels whose curve the file gives only by its parameters.
TerrainLevels stretched_faces(const ModelFiles& files, TerrainLevels centres) {
  const NetcdfReader& file = files.first();
  const std::vector<double> kind = roms_constants(files, {"Vstretching"}),
                            surface = roms_constants(files, {"theta_s"}),
                            bed = roms_constants(files, {"theta_b"});
  if (kind.size() != 1 || (kind[0] != 1 && kind[0] != 2 && kind[0] != 4) || surface.size() != 1 ||
      bed.size() != 1 || centres.s.empty())
    file.refuse(
        "its levels need 'Cs_w' or 'Cs_r', or else 's_rho', 'theta_s', 'theta_b' and a 'Vstretching' of 1, "
        "2 or 4; keep them in the file");
  centres.curve = centres.s;
  TerrainLevels faces = faces_of_levels(file, std::move(centres));
  for (double& point : faces.curve) point = stretching(static_cast<int>(kind[0]), surface[0], bed[0], point);
  return checked_faces(file, std::move(faces));
}

}  // namespace

std::vector<double> roms_constants(const ModelFiles& files, const app::Words& names) {
  for (const std::string& name : names) {
    if (const NetcdfReader* file = files.holder(name)) return file->read_coordinate(name);
    if (std::vector<double> values = files.first().numbers("", name); !values.empty()) return values;
  }
  return {};
}

TerrainLevels read_roms_levels(const ModelFiles& files, const ModelAxis& axis, int given_transform) {
  const NetcdfReader& file = files.first();
  if (const std::string& name = axis.dimension; file.has(name) && conversion(file.units(name), "m"))
    file.refuse("its staggered velocities lie at fixed depths; interpolate them to the cells' centres");
  const std::vector<double> critical = roms_constants(files, {"hc"}),
                            at_faces = roms_constants(files, {"Cs_w"});
  const bool faces = !at_faces.empty();
  TerrainLevels levels{.transform = given_transform != 0 ? given_transform : stated_transform(files, axis),
                       .s = faces ? roms_constants(files, {"sc_w", "s_w"})
                                  : roms_constants(files, {"sc_r", "sc_rho", "s_rho"}),
                       .curve = faces ? at_faces : roms_constants(files, {"Cs_r", "Cs_rho"})};
  const auto count = static_cast<double>(axis.length);
  for (auto k = std::ssize(levels.s); levels.s.size() < levels.curve.size(); ++k)
    levels.s.push_back((static_cast<double>(k) + (faces ? 0 : 0.5)) / count - 1);
  if (critical.size() != 1) file.refuse("its levels need 'hc'; keep that in the file");
  levels.critical_depth = critical[0];
  if (levels.curve.empty()) return stretched_faces(files, levels);
  if (std::ssize(levels.curve) != axis.length + (faces ? 1 : 0))
    file.refuse(
        "it holds only some of its levels; keep all, or name depth-averaged velocities in flow.variables");
  return faces ? checked_faces(file, levels) : faces_of_levels(file, levels);
}

}  // namespace multigrain::multisplit
