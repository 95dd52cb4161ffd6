// The problem: div(permittivity grad u) = -(charge density) on a grid of nodes, of which the edges and the
// electrodes are held at given potentials.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "jacobi/model/shapes.hpp"

namespace multigrain::jacobi {

struct Electrode {
  std::string name;
  double potential = 0;
  Shape shape;
  bool floating = false;  ///< It has no net charge, and the solver finds its potential.
};

/// A part of the plate with one relative permittivity, or one charge density over the permittivity of vacuum.
struct Region {
  double value = 1;
  Shape shape;
};

struct Probe {
  std::string name;
  double x = 0, y = 0;
};

/// An edge without a potential is insulating: no flux passes it.
struct Edges {
  static constexpr int count = 4;
  static constexpr std::array<const char*, count> names{"left", "right", "bottom", "top"};

  std::optional<double> left = 0, right = 0, bottom = 0, top = 0;

  /// In the order of `names`.
  [[nodiscard]] std::optional<double>& operator[](int side) {
    return *std::array{&left, &right, &bottom, &top}[side];
  }
  [[nodiscard]] const std::optional<double>& operator[](int side) const {
    return *std::array{&left, &right, &bottom, &top}[side];
  }
  /// The two edges that end on that one.
  static constexpr std::array<int, 2> neighbours(int side) {
    return side < 2 ? std::array{2, 3} : std::array{0, 1};
  }
};

/// The *terminals* of a plate are its four edges, and then its electrodes.
struct Plate {
  static constexpr Index fewest_nodes = 3;
  static constexpr Index most_nodes = Index{1} << 30;
  static constexpr double least_permittivity = 1e-6, most_permittivity = 1e6;
  /// In cells. It keeps a point that lies on a border inside, whatever the rounding of decimal lengths.
  static constexpr double slack = 1e-6;

  Index nx = 1025, ny = 1025;  ///< Nodes, edges included.
  double width = 1;
  Edges edges{.top = 1};
  std::vector<Electrode> electrodes;  ///< A later one covers an earlier one, and any covers an edge.
  std::vector<Probe> probes;
  std::string name = "plate";  ///< Messages about it start with this.
  // In each list, a later region covers an earlier one. Elsewhere is empty vacuum.
  std::vector<Region> dielectrics;
  std::vector<Region> charges;

  [[nodiscard]] double spacing() const { return width / static_cast<double>(nx - 1); }
  [[nodiscard]] double height() const { return spacing() * static_cast<double>(ny - 1); }
  [[nodiscard]] Rectangle area() const { return {0, 0, width, height()}; }
  [[nodiscard]] bool contains(double x, double y) const {
    return overlap(grown(area(), slack * spacing()), {x, y, x, y});
  }
  /// Whether two electrodes overlap or touch as they are drawn.
  [[nodiscard]] bool in_contact(std::size_t a, std::size_t b) const {
    return overlap(electrodes[a].shape, electrodes[b].shape, area(), 4 * slack * spacing());
  }
  /// Whether every free node is simply the mean of its four neighbours.
  [[nodiscard]] bool uniform() const {
    return dielectrics.empty() && charges.empty() && edges.left && edges.right && edges.bottom && edges.top;
  }
  /// Those that are given: of the edges that do not insulate, and the electrodes that do not float.
  [[nodiscard]] std::vector<double> potentials() const;

  [[nodiscard]] std::size_t terminals() const { return Edges::count + electrodes.size(); }
  /// Sets a terminal's potential. An insulating edge stays so.
  void hold(std::size_t terminal, double potential);
  /// For messages, as in "electrode[1] 'core'".
  [[nodiscard]] std::string label_of(std::size_t electrode) const;
};

/// Throws InputError for a plate that has no solution, whose numbers are out of range, or whose grid is too
/// coarse for a curved layer.
void check_plate(const Plate& plate);

}  // namespace multigrain::jacobi
