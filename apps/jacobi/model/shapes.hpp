// The shapes of electrodes and regions. They include their borders.
#pragma once

#include <multigrain/core/portable.hpp>

#include <cstdint>
#include <variant>
#include <vector>

namespace multigrain::jacobi {

struct Point {
  double x, y;
};

struct Rectangle {
  double x0, y0, x1, y1;
};

struct Circle {
  double x, y, radius;
  bool inverted = false;  ///< The shape is all that lies outside.
};

/// Where its sides cross, a point is inside if a ray from it crosses an odd number of them.
struct Polygon {
  std::vector<Point> corners;
  bool inverted = false;

  /// The side from corner `i` ends here.
  [[nodiscard]] const Point& after(std::size_t i) const { return corners[(i + 1) % corners.size()]; }
};

/// It is stretched over the whole plate. Its dark pixels, those that are not 0, are the shape.
struct Image {
  Index width = 0, height = 0;
  std::vector<std::uint8_t> pixels;  ///< From the top row down.

  std::uint8_t& at(Index column, Index row) { return pixels[row * width + column]; }
  /// `j` counts from the bottom, as y does.
  [[nodiscard]] bool dark(Index i, Index j) const { return pixels[(height - 1 - j) * width + i] != 0; }
};

using Shape = std::variant<Rectangle, Circle, Image, Polygon>;

constexpr Rectangle grown(const Rectangle& box, double by) {
  return {box.x0 - by, box.y0 - by, box.x1 + by, box.y1 + by};
}

Polygon polygon_of(const Rectangle& box);

/// `plate` is the area that an image is stretched over. It also bounds an inverted shape.
Rectangle bounds_of(const Shape& shape, const Rectangle& plate);

constexpr bool overlap(const Rectangle& a, const Rectangle& b) {
  return a.x0 <= b.x1 && b.x0 <= a.x1 && a.y0 <= b.y1 && b.y0 <= a.y1;
}

/// Whether they have a point in common, or come within `margin` of that.
bool overlap(const Shape& a, const Shape& b, const Rectangle& plate, double margin);

}  // namespace multigrain::jacobi
