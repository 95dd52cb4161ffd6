// A shape as the lines of a grid meet it. All places are in cells of the plate.
#pragma once

#include <array>

#include "jacobi/model/plate.hpp"

namespace multigrain::jacobi {

/// A stretch of a line. Its ends may be infinite.
struct Span {
  double low, high;

  [[nodiscard]] double length() const { return high - low; }
};

class Outline {
 public:
  Outline(Shape shape, const Plate& plate);

  /// Where the line along `axis`, at that place on the other axis, lies in the shape. In order, and apart.
  [[nodiscard]] std::vector<Span> crossings(int axis, double place) const;
  /// The same, but a line that runs along the border is inside.
  [[nodiscard]] std::vector<Span> closed_crossings(int axis, double place) const;
  /// The crossings along x of a thin strip that has none of bends() inside. They have the shape's area in it.
  [[nodiscard]] std::vector<Span> mean_crossings(const Span& strip) const;

  /// What it covers of `axis`.
  [[nodiscard]] const Span& extent(int axis) const { return extents_.at(axis); }
  /// The places of its sharp corners along `axis`, in order. An image with very many has none.
  [[nodiscard]] const std::vector<double>& corners(int axis) const { return corners_.at(axis); }
  /// The heights at which its border begins, ends or turns, however slightly. In order.
  [[nodiscard]] const std::vector<double>& bends() const { return bends_; }
  /// Whether its border runs anywhere but on the lines through corners().
  [[nodiscard]] bool curved() const { return curved_; }

 private:
  [[nodiscard]] double in_cells(double length) const;
  void find_corners(const Polygon& polygon);
  void find_corners(const Image& image);

  Shape shape_;
  double spacing_;
  std::array<double, 2> lengths_;  ///< Of the plate.
  std::array<Span, 2> extents_{};
  std::array<std::vector<double>, 2> corners_;
  std::vector<double> bends_;
  bool curved_ = false;
};

}  // namespace multigrain::jacobi
