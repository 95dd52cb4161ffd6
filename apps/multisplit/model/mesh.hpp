// The grid as a box of cells, and the way they are coupled. A Geometry may bend it, and give it a bed.
#pragma once

#include <multigrain/core/portable.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace multigrain::multisplit {

/// `limited` and `upwind` are finite volumes. `central` puts nodes on the boundaries.
enum class Scheme { limited, upwind, central };

enum class BoundaryKind { no_flux, fixed, outflow, periodic };

/// Indices, or counts of cells, along x, y and z.
using CellIndex = std::array<Index, 3>;
using Point = std::array<double, 3>;

inline constexpr std::array<const char*, 3> axis_names{"x", "y", "z"};

struct Mesh {
  CellIndex cells{1, 1, 1};
  Point low{0, 0, 0};
  Point high{1, 1, 1};
  Scheme scheme = Scheme::limited;
  std::array<std::array<BoundaryKind, 2>, 3> boundary{};  ///< By axis, then low and high side.
  /// For an axis with unevenly spaced cells: the positions of all their faces, rising from `low` to `high`.
  /// Otherwise empty. Not for the central scheme.
  std::array<std::vector<double>, 3> edges;

  /// Also sets the axis's cells and extent.
  void set_edges(int axis, std::vector<double> rising) {
    cells[axis] = std::ssize(rising) - 1;
    low[axis] = rising.front();
    high[axis] = rising.back();
    edges[axis] = std::move(rising);
  }

  [[nodiscard]] Index cell_count() const { return cells[0] * cells[1] * cells[2]; }
  [[nodiscard]] bool periodic(int axis) const { return boundary[axis][0] == BoundaryKind::periodic; }
  /// Water and matter can cross this side, and a ghost cell holds the value outside.
  [[nodiscard]] bool open(int axis, int side) const {
    return boundary[axis][side] == BoundaryKind::fixed || boundary[axis][side] == BoundaryKind::outflow;
  }
  [[nodiscard]] bool open(int axis) const { return open(axis, 0) || open(axis, 1); }
  [[nodiscard]] bool on_nodes(int axis) const { return scheme == Scheme::central && cells[axis] > 1; }
  [[nodiscard]] bool mirrored(int axis) const { return on_nodes(axis) && !periodic(axis); }
  /// Whether anything can move along the axis.
  [[nodiscard]] bool couples(int axis) const { return cells[axis] > 1 || open(axis); }

  /// The mean, if the cells are uneven.
  [[nodiscard]] double spacing(int axis) const {
    return (high[axis] - low[axis]) / static_cast<double>(cells[axis] - (mirrored(axis) ? 1 : 0));
  }
  /// Of the cell that holds a position.
  [[nodiscard]] double width(int axis, double position) const {
    const Index cell = nearest(axis, position);
    return edges[axis].empty() ? spacing(axis) : edges[axis][cell + 1] - edges[axis][cell];
  }
  /// The unit in which the solver counts volumes. Every cell has it if the grid is a plain box.
  [[nodiscard]] double cell_volume() const { return spacing(0) * spacing(1) * spacing(2); }
  /// The part of a whole cell that `index` stands for: half for a node on a boundary.
  [[nodiscard]] double share(int axis, Index index) const {
    return mirrored(axis) && (index == 0 || index == cells[axis] - 1) ? 0.5 : 1.0;
  }

  [[nodiscard]] double volume(const CellIndex& cell) const {
    return cell_volume() * share(0, cell[0]) * share(1, cell[1]) * share(2, cell[2]);
  }
  /// Or the point that many half cells from it.
  [[nodiscard]] Point centre(const CellIndex& cell, const std::array<int, 3>& shift = {}) const {
    return {coordinate(0, cell[0], shift[0]), coordinate(1, cell[1], shift[1]),
            coordinate(2, cell[2], shift[2])};
  }

  [[nodiscard]] Index wrapped(int axis, Index index) const {
    return periodic(axis) ? (index % cells[axis] + cells[axis]) % cells[axis] : index;
  }

  /// The position `half_cells` from the centre of a cell. The ghosts of finite volumes lie on the boundary.
  [[nodiscard]] double coordinate(int axis, Index index, int half_cells = 0) const {
    const double steps = static_cast<double>(wrapped(axis, index + half_cells / 2)) + 0.5 * (half_cells % 2);
    if (on_nodes(axis)) return low[axis] + steps * spacing(axis);
    if (const std::vector<double>& faces = edges[axis]; !faces.empty()) {
      const double place = std::clamp(steps + 0.5, 0.0, static_cast<double>(cells[axis]));
      const Index cell = std::min(static_cast<Index>(place), cells[axis] - 1);
      return std::lerp(faces[cell], faces[cell + 1], place - static_cast<double>(cell));
    }
    return std::clamp(low[axis] + (steps + 0.5) * spacing(axis), low[axis], high[axis]);
  }

  /// Of all cells along an axis.
  [[nodiscard]] std::vector<double> centres(int axis) const {
    std::vector<double> all(cells[axis]);
    for (Index n = 0; n < cells[axis]; ++n) all[n] = coordinate(axis, n);
    return all;
  }

  /// The inverse of coordinate(): whole at the centres of cells.
  [[nodiscard]] double fractional_index(int axis, double position) const {
    if (const std::vector<double>& faces = edges[axis]; !faces.empty()) {
      const Index cell = std::upper_bound(faces.begin() + 1, faces.end() - 1, position) - faces.begin() - 1;
      return static_cast<double>(cell) - 0.5 + (position - faces[cell]) / (faces[cell + 1] - faces[cell]);
    }
    return (position - low[axis]) / spacing(axis) - (on_nodes(axis) ? 0.0 : 0.5);
  }
  /// The cell that holds `position`.
  [[nodiscard]] Index nearest(int axis, double position) const {
    return std::clamp<Index>(std::llround(fractional_index(axis, position)), 0, cells[axis] - 1);
  }
};

}  // namespace multigrain::multisplit
