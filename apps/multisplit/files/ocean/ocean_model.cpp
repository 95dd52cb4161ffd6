#include "multisplit/files/ocean/ocean_model.hpp"

namespace multigrain::multisplit {
namespace {

constexpr const char* lacks_levels =
    "its levels do not rise from the bed to the surface; keep all of them, or name depth-averaged velocities "
    "in flow.variables";

}  // namespace

void check_columns(const NetcdfReader& file, Index along_x, Index along_y) {
  if (static_cast<double>(along_x) * static_cast<double>(along_y) > 5e7)
    file.refuse("its grid has over 50,000,000 columns; cut out the region of the spill");
}

void extend_downwards(std::vector<double>& values, const Box& box) {
  const Index columns = points_in(plan_of(box));
  for (Index n = std::ssize(values) - columns - 1; n >= 0; --n)
    if (std::isnan(values[n])) values[n] = values[n + columns];
}

TerrainLevels faces_of_levels(const NetcdfReader& file, TerrainLevels centres) {
  const std::vector<double> faces =
      centres.s.size() > 1 ? faces_around(centres.s) : std::vector{centres.s[0] - 0.5, centres.s[0] + 0.5};
  const std::size_t last = faces.size() - 1;
  const double slack = last > 1 ? 0.6 : 0.1;  // of a level
  if (faces[0] + 1 > slack * (faces[1] - faces[0]) || -faces[last] > slack * (faces[last] - faces[last - 1]))
    file.refuse(lacks_levels);
  centres.s = faces;
  centres.curve = last > 1 ? faces_around(centres.curve) : faces;
  for (std::vector<double>* values : {&centres.s, &centres.curve}) {
    values->front() = -1;
    values->back() = 0;
  }
  return checked_faces(file, std::move(centres));
}

TerrainLevels checked_faces(const NetcdfReader& file, TerrainLevels faces) {
  for (std::vector<double>* values : {&faces.s, &faces.curve}) {
    if (values->size() != faces.s.size() ||
        !(std::abs(values->front() + 1) + std::abs(values->back()) < 1e-3))
      file.refuse(lacks_levels);
    values->front() = -1;
    values->back() = 0;
  }
  // Packing can make the curve's thinnest levels equal.
  if (!rises(faces.s) || !std::ranges::is_sorted(faces.curve) || !(faces.critical_depth >= 0))
    file.refuse(lacks_levels);
  return faces;
}

}  // namespace multigrain::multisplit
