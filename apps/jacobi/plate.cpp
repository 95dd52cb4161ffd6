#include "jacobi/plate.hpp"

#include <algorithm>
#include <cmath>

namespace multigrain::jacobi {
namespace {

/// In cells. It keeps a node that lies on a border inside, whatever the rounding of decimal lengths.
constexpr double leeway = 1e-6;

/// Calls cover(first, last) for each run of nodes of one row that lies in a shape.
template <class Cover>
struct RowCutter {
  const Plate& plate;
  Index y;
  Index x0, x1;  ///< The columns that are asked for, on the plate.
  Cover cover;

  void between(double left, double right) const {
    const auto node = [&](double at) { return static_cast<Index>(std::clamp<double>(at, x0, x1)); };
    cover(node(std::ceil(left - leeway)), node(std::floor(right + leeway) + 1));
  }

  void operator()(const Rectangle& shape) const {
    const double h = plate.spacing();
    if (y >= shape.y0 / h - leeway && y <= shape.y1 / h + leeway) between(shape.x0 / h, shape.x1 / h);
  }

  void operator()(const Circle& shape) const {
    const double h = plate.spacing();
    const double radius = shape.radius / h + leeway;
    const double rise = std::abs(y - shape.y / h);
    if (rise > radius) return;
    const double half_chord = std::sqrt((radius - rise) * (radius + rise));
    between(shape.x / h - half_chord, shape.x / h + half_chord);
  }

  /// A node takes the pixel that it lies in. With one pixel for each node, that is its own.
  void operator()(const Mask& shape) const {
    const auto pixel = [](Index node, Index nodes, Index pixels) {
      return std::min(node * pixels / (nodes - 1), pixels - 1);
    };
    const Index row = shape.height - 1 - pixel(y, plate.ny, shape.height);
    for (Index x = x0; x < x1; ++x)
      if (shape.at(pixel(x, plate.nx, shape.width), row) != 0) cover(x, x + 1);
  }
};

}  // namespace

std::optional<Holder> Plate::paint(Index x, Index y, std::span<Holder> holders) const {
  const Index x0 = std::max<Index>(x, 0);
  const Index x1 = std::min(x + std::ssize(holders), nx);
  std::fill(holders.begin(), holders.end(), off_plate);
  if (y < 0 || y >= ny || x1 <= x0) return std::nullopt;
  std::fill(holders.begin() + (x0 - x), holders.begin() + (x1 - x),
            y == 0 || y == ny - 1 ? edge_node : free_node);
  if (x0 == 0) holders[-x] = edge_node;
  if (x1 == nx) holders[nx - 1 - x] = edge_node;

  std::optional<Holder> clash;
  for (Holder number = 0; number < std::ssize(electrodes); ++number) {
    const auto cover = [&](Index first, Index last) {
      for (Index i = first - x; i < last - x; ++i) {
        if (holders[i] >= 0 && electrodes[holders[i]].potential != electrodes[number].potential)
          clash = number;
        holders[i] = number;
      }
    };
    std::visit(RowCutter<decltype(cover)>{*this, y, x0, x1, cover}, electrodes[number].shape);
  }
  return clash;
}

double Plate::edge_potential(Index x, Index y) const {
  const double side = x == 0 ? edges.left : edges.right;
  const double end = y == 0 ? edges.bottom : edges.top;
  const bool on_side = x == 0 || x == nx - 1;
  const bool on_end = y == 0 || y == ny - 1;
  return on_side && on_end ? (side + end) / 2 : on_side ? side : end;
}

std::vector<double> Plate::potentials() const {
  std::vector<double> all{edges.left, edges.right, edges.bottom, edges.top};
  for (const Electrode& electrode : electrodes) all.push_back(electrode.potential);
  return all;
}

}  // namespace multigrain::jacobi
