#include "multisplit/files/ocean/roms.hpp"

#include <fmt/format.h>

namespace multigrain::multisplit {

std::string roms_variable(const ModelFiles& files, const std::string& name) {
  if (files.holder(name) == nullptr)
    files.first().refuse(
        fmt::format("it has no variable '{}'; if the grid has a file of its own, name that in flow.grid_file",
                    app::printable(name)));
  return name;
}

RomsCells::RomsCells(std::shared_ptr<const ModelFiles> files, std::string depth,
                     const std::array<std::string, 2>& velocities)
    : files_(std::move(files)), depth_(std::move(depth)) {
  for (int axis = 0; axis < 2; ++axis) rho_[axis] = whole_axes(depth_)[axis].length;
  check_columns(files_->first(), rho_[0], rho_[1]);
  for (int axis = 0; axis < 2; ++axis) find_cells(axis, velocities[axis]);
}

ModelAxes RomsCells::whole_axes(const std::string& name) const {
  const NetcdfReader& file = *files_->holder(roms_variable(*files_, name));
  const auto all = file.dimensions(name);
  if (all.size() < 2) file.refuse(fmt::format("expected '{}' over eta and xi", app::printable(name)));
  return {{{all.back().name, all.back().length}, {all.end()[-2].name, all.end()[-2].length}}};
}

std::vector<double> RomsCells::whole(const std::string& name) const {
  const ModelAxes axes = whole_axes(name);
  return ModelVariable(files_, name, axes).read(0, {{{0, axes[0].length}, {0, axes[1].length}, {0, 1}}});
}

ModelAxes RomsCells::axes_of(const std::string& name) const {
  ModelAxes axes = whole_axes(name);
  for (int axis = 0; axis < 2; ++axis) axes[axis] = {axes[axis].dimension, rho_[axis], first_[axis]};
  return axes;
}

std::vector<double> RomsCells::positions(const std::string& name) const {
  const bool is_list = files_->holder(roms_variable(*files_, name))->dimensions(name).size() < 2;
  return ModelVariable(files_, name, axes_of(is_list ? depth_ : name)).read(0, all());
}

/// With as many faces as rho points, each face normally follows the point of its index. The positions or
/// the masks tell if it comes before it.
bool RomsCells::faces_come_first(int axis) const {
  const Index stride = axis == 0 ? 1 : rho_[0];
  for (const std::string what : {"lon", "lat", "x", "y", "mask"}) {
    const std::string of_faces = what + (axis == 0 ? "_u" : "_v");
    if (files_->holder(of_faces) == nullptr || files_->holder(what + "_rho") == nullptr) continue;
    const std::vector<double> faces = whole(of_faces), points = whole(what + "_rho");
    if (faces.size() != points.size() || std::ssize(points) != rho_[0] * rho_[1]) continue;
    const auto misfit = [&](Index n, Index other) {
      const double between = what == "mask" ? points[n] * points[other] : (points[n] + points[other]) / 2;
      return std::fmax(std::abs(faces[n] - between), 0);
    };
    double if_before = 0, if_after = 0;
    for (Index n = 0; n < std::ssize(points); ++n) {
      if (const Index index = n / stride % rho_[axis]; index == 0 || index == rho_[axis] - 1) continue;
      if_before += misfit(n, n - stride);
      if_after += misfit(n, n + stride);
    }
    if (if_before < 0.2 * if_after || if_after < 0.2 * if_before) return if_before < if_after;
  }
  return false;
}

void RomsCells::find_cells(int axis, const std::string& velocity) {
  const ModelAxes axes = whole_axes(velocity);
  const Index faces = axes[axis].length;
  if (std::abs(faces - rho_[axis]) > 1 || axes[1 - axis].length != rho_[1 - axis] || faces < 2)
    files_->first().refuse(fmt::format(
        "'{}' has {} x {} points, which are not the faces of the {} x {} of '{}'; cut all "
        "variables and the grid alike, to 3 x 3 points or more",
        app::printable(velocity), axes[0].length, axes[1].length, rho_[0], rho_[1], app::printable(depth_)));
  first_[axis] = faces > rho_[axis] || (faces == rho_[axis] && faces_come_first(axis)) ? 0 : 1;
  count_[axis] = faces - 1;
}

}  // namespace multigrain::multisplit
