// The parts of the reader for ROMS and CROCO. Failures throw InputError.
#pragma once

#include "multisplit/files/ocean/ocean_model.hpp"

namespace multigrain::multisplit {

/// The name, if the files have such a variable.
std::string roms_variable(const ModelFiles& files, const std::string& name);
/// Of the first name that is a variable, or an attribute of the file as in CROCO. May be empty.
std::vector<double> roms_constants(const ModelFiles& files, const app::Words& names);

/// The faces of the levels along `axis`. `given_transform` is the case's, or 0.
TerrainLevels read_roms_levels(const ModelFiles& files, const ModelAxis& axis, int given_transform);

/// Where the cells lie among the rho points. The outermost of those are boundary values: the cells are the
/// points with u and v on all four faces.
class RomsCells {
 public:
  /// By the variables of the depth and the velocities.
  RomsCells(std::shared_ptr<const ModelFiles> files, std::string depth,
            const std::array<std::string, 2>& velocities);

  [[nodiscard]] const ModelFiles& files() const { return *files_; }
  [[nodiscard]] Index count(int axis) const { return count_[axis]; }
  [[nodiscard]] Index rho_points(int axis) const { return rho_[axis]; }
  /// Among the rho points.
  [[nodiscard]] Index first(int axis) const { return first_[axis]; }
  [[nodiscard]] Box all() const { return {{{0, count_[0]}, {0, count_[1]}, {0, 1}}}; }

  /// A variable's last two dimensions, whole.
  [[nodiscard]] ModelAxes whole_axes(const std::string& name) const;
  /// The same from the first cell on.
  [[nodiscard]] ModelAxes axes_of(const std::string& name) const;
  [[nodiscard]] ModelVariable variable(const std::string& name, const std::string& units = "") const {
    return {files_, name, axes_of(name), units};
  }
  /// Of all cells, from a variable that may also run along one axis alone.
  [[nodiscard]] std::vector<double> positions(const std::string& name) const;

 private:
  [[nodiscard]] std::vector<double> whole(const std::string& name) const;
  [[nodiscard]] bool faces_come_first(int axis) const;
  void find_cells(int axis, const std::string& velocity);

  std::shared_ptr<const ModelFiles> files_;
  std::string depth_;
  std::array<Index, 2> rho_{}, first_{}, count_{};
};

ModelGrid read_roms_grid(const RomsCells& cells);

}  // namespace multigrain::multisplit
