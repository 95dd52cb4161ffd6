// A plate on a grid: which nodes are fixed and by what, and the weights of the links.
#pragma once

#include <map>
#include <set>
#include <span>

#include "jacobi/model/fitted_grid.hpp"

namespace multigrain::jacobi {

/// What fixes a node: an electrode's number, or one of these.
using Label = std::int32_t;
inline constexpr Label free_node = -1;
inline constexpr Label edge_node = -2;
inline constexpr Label off_plate = -3;

/// Pairs of electrodes at different potentials that claim one node, the earlier first.
using Conflicts = std::set<std::pair<Label, Label>>;

/// A shape holds the nodes inside it, and the nearest ones where it passes between them. So no chain of free
/// neighbours crosses a closed wall, however thin.
class Rasterizer {
 public:
  /// On the plate's own grid.
  explicit Rasterizer(const Plate& plate) : Rasterizer(plate, Mesh::of(plate)) {}
  Rasterizer(Plate plate, Mesh mesh);

  [[nodiscard]] const Plate& plate() const { return plate_; }
  [[nodiscard]] const Mesh& mesh() const { return mesh_; }
  [[nodiscard]] const Medium& medium() const { return medium_; }
  /// As Plate::hold().
  void hold(std::size_t terminal, double potential) { plate_.hold(terminal, potential); }

  /// Labels the nodes of row y from column x, on the plate or off it. Adds to `conflicts`, if given.
  void paint(Index x, Index y, std::span<Label> labels, Conflicts* conflicts = nullptr) const;
  /// As Medium::weigh().
  void weigh(Index x, Index y, const RowOfLinks& row) const;
  /// The two fixed edges that meet in an edge node. They are the same, but in a corner.
  [[nodiscard]] std::array<int, 2> edges_at(Index x, Index y) const;
  /// 0 for a free node. A corner has the mean of its two edges.
  [[nodiscard]] double potential(Label label, Index x, Index y) const;

 private:
  /// A shape that is painted by its crossings.
  struct Traced {
    Outline outline;
    /// By row, the columns of the nodes that stand for what passes between the rows.
    std::multimap<Index, Index> between_rows;
  };
  [[nodiscard]] Traced trace(const Shape& shape) const;

  Plate plate_;
  Mesh mesh_;
  Medium medium_;
  std::optional<FittedElectrodes> fitted_;
  std::map<Label, Image> resampled_;  ///< Takes the place of each image.
  std::map<Label, Traced> traced_;    ///< Of each polygon and inverted circle.
};

}  // namespace multigrain::jacobi
