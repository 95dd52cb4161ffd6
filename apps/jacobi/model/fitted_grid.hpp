// Grids that follow a plate's shapes, so that their error falls steadily as they are refined.
//
// On the plate's own grid a border jumps from node to node, and the error jumps with it. A fitted grid has
// lines through all sharp corners. Where a curved border cuts a link, only the part outside the electrode
// counts (Gibou, Fedkiw, Cheng and Kang's symmetric form of the scheme of Shortley and Weller).
#pragma once

#include <map>

#include "jacobi/model/medium.hpp"

namespace multigrain::jacobi {

/// A series of meshes, each of which halves every cell of the one before.
class FittedMeshes {
 public:
  explicit FittedMeshes(const Plate& plate);

  [[nodiscard]] double nodes(int level) const;
  [[nodiscard]] Mesh mesh(int level) const;
  /// How many more levels it takes until the cells are as small as the finest detail.
  [[nodiscard]] double levels_short(int level) const;
  /// About the size of its largest cells, in the plate's.
  [[nodiscard]] double cell(int level) const { return std::ldexp(coarsest_cell_, -level); }
  /// Whether some border runs between the lines.
  [[nodiscard]] bool curved() const { return curved_; }
  /// Whether a part of a curved shape may still lie unseen between the lines.
  [[nodiscard]] bool may_miss(int level) const { return cell(level) > smallest_unfitted_; }

 private:
  /// Unless it is off the plate, or within `clearance` of another.
  void add_line(int axis, double place, double clearance);
  /// Each is in cells.
  void add_wires(const std::vector<Circle>& wires);
  [[nodiscard]] double cells_between(int axis, std::size_t line, int level) const;

  std::array<std::vector<double>, 2> lines_;  ///< That all the meshes have.
  double coarsest_cell_ = 0;
  double finest_detail_ = HUGE_VAL;
  double smallest_unfitted_ = HUGE_VAL;
  bool curved_ = false;
};

/// A plate's electrodes on a fitted mesh.
class FittedElectrodes {
 public:
  static constexpr std::int32_t none = -1;

  FittedElectrodes(const Plate& plate, const Mesh& mesh);

  /// The number of the electrode that holds a node.
  [[nodiscard]] std::int32_t at(Index x, Index y) const { return numbers_[y * nx_ + x]; }
  /// Raises the weights of the links that an electrode shortens. The row starts at column x.
  void shorten(Index x, Index y, const RowOfLinks& row) const;

 private:
  void add_line(const Mesh& mesh, int axis, Index line, const Outline& outline, std::int32_t number);
  [[nodiscard]] Index link_at(int axis, Index x, Index y) const { return (2 * y + axis) * nx_ + x; }

  Index nx_;
  std::vector<std::int32_t> numbers_;
  /// By link_at(): the fractions that are covered from each end.
  std::map<Index, std::array<double, 2>> covered_;
};

}  // namespace multigrain::jacobi
