#include "multisplit/files/ocean/roms.hpp"

#include <fmt/format.h>

namespace multigrain::multisplit {
namespace {

void read_metrics(const RomsCells& cells, ModelGrid& grid) {
  for (int axis = 0; axis < 2; ++axis) {
    std::vector<double>& lengths = grid.lengths[axis] =
        cells.variable(axis == 0 ? "pm" : "pn").read(0, cells.all());
    // Land may lack them.
    const auto known = std::ranges::find_if(lengths, [](double metric) { return metric > 0; });
    if (known == lengths.end()) cells.files().first().refuse("'pm' and 'pn' must be above 0");
    for (double last = *known; double& length : lengths) length = 1 / (last = length > 0 ? length : last);
  }
}

void check_metrics(const NetcdfReader& file, const ModelGrid& grid) {
  for (int axis = 0; axis < 2; ++axis) {
    double by_centres = 0, by_metrics = 0;
    for (Index n = 0; n < std::ssize(grid.lengths[axis]) && grid.cells[axis] > 1; ++n) {
      const auto [east, north] = grid.step(n, axis);
      if (std::isnan(east + north)) continue;
      by_centres += std::hypot(east, north);
      by_metrics += grid.lengths[axis][n];
    }
    if (by_centres > 1.5 * by_metrics)
      file.refuse(
          fmt::format("its points are {:.2g} times as far apart as '{}' says; cut it without a stride",
                      by_centres / by_metrics, axis == 0 ? "pm" : "pn"));
  }
}

/// Makes a grid on a plane rectilinear, if its lines run along x and y.
void straighten(ModelGrid& grid) {
  std::array<std::vector<double>, 2> faces;
  for (int axis = 0; axis < 2; ++axis) {
    const std::vector<double>&lengths = grid.lengths[axis], &centres = grid.centres.along[axis];
    const Index stride = axis == 0 ? 1 : grid.cells[0];
    faces[axis] = {centres.empty() ? 0 : centres[0] - lengths[0] / 2};
    for (Index n = 0; n < grid.cells[axis]; ++n)
      faces[axis].push_back(faces[axis].back() + lengths[n * stride]);
    for (Index n = 0; n < std::ssize(lengths); ++n) {
      const Index index = n / stride % grid.cells[axis];
      const double low = faces[axis][index], width = faces[axis][index + 1] - low;
      if (!(std::abs(lengths[n] - width) < 1e-4 * width) ||
          (!centres.empty() && !(std::abs(centres[n] - low - width / 2) < 0.05 * width)))
        return;
    }
  }
  grid.faces = std::move(faces);
}

}  // namespace

ModelGrid read_roms_grid(const RomsCells& cells) {
  const ModelFiles& files = cells.files();
  ModelGrid grid{.cells = {cells.count(0), cells.count(1)}};
  const std::array<std::string, 2> systems[] = {
      {"lon_rho", "lat_rho"}, {"nav_lon_rho", "nav_lat_rho"}, {"x_rho", "y_rho"}};
  for (const auto& names : systems) {
    if (files.holder(names[0]) == nullptr) continue;
    Centres centres{{cells.positions(names[0]), cells.positions(names[1])}, names[0] != "x_rho"};
    // A run on a plane may have a longitude and a latitude of 0 everywhere.
    if (centres.geographic && centres.along[0].front() == centres.along[0].back() &&
        centres.along[1].front() == centres.along[1].back() && centres.along[0].size() > 1)
      continue;
    grid.centres = std::move(centres);
    break;
  }
  const bool placed = !grid.centres.along[0].empty();
  if (placed && files.holder("pm") == nullptr && std::ranges::min(grid.cells) > 1 && grid.complete_centres())
    grid.measure_lengths();
  else
    read_metrics(cells, grid);
  if (placed) check_metrics(files.first(), grid);
  if (!grid.centres.geographic) straighten(grid);
  if (!grid.rectilinear() && (!placed || !grid.complete_centres()))
    files.first().refuse(
        "its cells need positions, in lon_rho and lat_rho or x_rho and y_rho; name a file with them in "
        "flow.grid_file");
  return grid;
}

}  // namespace multigrain::multisplit
