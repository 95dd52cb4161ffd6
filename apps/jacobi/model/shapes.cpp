#include "jacobi/model/shapes.hpp"

#include <algorithm>
#include <cmath>

namespace multigrain::jacobi {
namespace {

/// Whether a dark pixel in or beside `box` passes `test`, which is given the pixel's area.
template <class Test>
bool any_dark_pixel(const Image& image, const Rectangle& plate, const Rectangle& box, Test test) {
  const double across = plate.x1 / static_cast<double>(image.width);
  const double up = plate.y1 / static_cast<double>(image.height);
  const auto pixel = [](double place, Index count) {
    return static_cast<Index>(std::clamp(place, 0.0, static_cast<double>(count - 1)));
  };
  for (Index j = pixel(box.y0 / up, image.height); j <= pixel(box.y1 / up, image.height); ++j)
    for (Index i = pixel(box.x0 / across, image.width); i <= pixel(box.x1 / across, image.width); ++i)
      if (image.dark(i, j) && test(Rectangle{i * across, j * up, (i + 1) * across, (j + 1) * up}))
        return true;
  return false;
}

bool contains(const Polygon& polygon, Point point) {
  bool inside = polygon.inverted;
  for (std::size_t i = 0; i < polygon.corners.size(); ++i) {
    const Point a = polygon.corners[i];
    const Point b = polygon.after(i);
    if ((a.y <= point.y) != (b.y <= point.y) && point.x < std::lerp(a.x, b.x, (point.y - a.y) / (b.y - a.y)))
      inside = !inside;
  }
  return inside;
}

double distance_to_side(Point point, Point a, Point b) {
  const Point along{b.x - a.x, b.y - a.y};
  const double square = along.x * along.x + along.y * along.y;
  const double foot =
      square > 0 ? std::clamp(((point.x - a.x) * along.x + (point.y - a.y) * along.y) / square, 0.0, 1.0) : 0;
  return std::hypot(a.x + foot * along.x - point.x, a.y + foot * along.y - point.y);
}

bool comes_within(const Polygon& polygon, Point point, double reach) {
  for (std::size_t i = 0; i < polygon.corners.size(); ++i)
    if (distance_to_side(point, polygon.corners[i], polygon.after(i)) <= reach) return true;
  return contains(polygon, point);
}

bool sides_cross(const Polygon& one, const Polygon& other) {
  const auto parts = [](Point a, Point b, Point c, Point d) {
    const auto turn = [&](Point p) { return (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x); };
    return turn(c) * turn(d) < 0;
  };
  for (std::size_t i = 0; i < one.corners.size(); ++i)
    for (std::size_t j = 0; j < other.corners.size(); ++j)
      if (parts(one.corners[i], one.after(i), other.corners[j], other.after(j)) &&
          parts(other.corners[j], other.after(j), one.corners[i], one.after(i)))
        return true;
  return false;
}

/// `other` is a polygon or a circle.
bool meets(const Polygon& polygon, const Shape& other, double margin) {
  if (const auto* circle = std::get_if<Circle>(&other)) {
    if (!circle->inverted) return comes_within(polygon, {circle->x, circle->y}, circle->radius + margin);
    return polygon.inverted || std::ranges::any_of(polygon.corners, [&](Point corner) {
             return std::hypot(corner.x - circle->x, corner.y - circle->y) >= circle->radius - margin;
           });
  }
  const auto reaches = [&](const Polygon& from, const Polygon& to) {
    return std::ranges::any_of(from.corners, [&](Point corner) { return comes_within(to, corner, margin); });
  };
  const auto& second = std::get<Polygon>(other);
  return reaches(polygon, second) || reaches(second, polygon) || sides_cross(polygon, second);
}

bool meets(const Shape& shape, const Rectangle& box, const Rectangle& plate) {
  if (const auto* rectangle = std::get_if<Rectangle>(&shape)) return overlap(*rectangle, box);
  if (const auto* image = std::get_if<Image>(&shape))
    return any_dark_pixel(*image, plate, box, [&](const Rectangle& pixel) { return overlap(pixel, box); });
  if (const auto* circle = std::get_if<Circle>(&shape); circle != nullptr && !circle->inverted)
    return std::hypot(circle->x - std::clamp(circle->x, box.x0, box.x1),
                      circle->y - std::clamp(circle->y, box.y0, box.y1)) <= circle->radius;
  return meets(polygon_of(box), shape, 0);
}

}  // namespace

Polygon polygon_of(const Rectangle& box) {
  return {{{box.x0, box.y0}, {box.x1, box.y0}, {box.x1, box.y1}, {box.x0, box.y1}}};
}

Rectangle bounds_of(const Shape& shape, const Rectangle& plate) {
  if (const auto* rectangle = std::get_if<Rectangle>(&shape)) return *rectangle;
  if (const auto* circle = std::get_if<Circle>(&shape); circle != nullptr && !circle->inverted)
    return grown({circle->x, circle->y, circle->x, circle->y}, circle->radius);
  const auto* polygon = std::get_if<Polygon>(&shape);
  if (polygon == nullptr || polygon->inverted) return plate;
  const auto [left, right] = std::ranges::minmax(polygon->corners, {}, &Point::x);
  const auto [bottom, top] = std::ranges::minmax(polygon->corners, {}, &Point::y);
  return {left.x, bottom.y, right.x, top.y};
}

bool overlap(const Shape& a, const Shape& b, const Rectangle& plate, double margin) {
  if (!overlap(grown(bounds_of(a, plate), margin), bounds_of(b, plate))) return false;
  for (const auto& [one, other] : {std::pair{&a, &b}, {&b, &a}})
    if (const auto* rectangle = std::get_if<Rectangle>(one))
      return meets(*other, grown(*rectangle, margin), plate);
  for (const auto& [one, other] : {std::pair{&a, &b}, {&b, &a}})
    if (const auto* image = std::get_if<Image>(one))
      return any_dark_pixel(
          *image, plate, grown(bounds_of(*other, plate), margin),
          [&, &shape = *other](const Rectangle& pixel) { return meets(shape, grown(pixel, margin), plate); });
  for (const auto& [one, other] : {std::pair{&a, &b}, {&b, &a}})
    if (const auto* polygon = std::get_if<Polygon>(one)) return meets(*polygon, *other, margin);
  auto first = std::get<Circle>(a);
  auto second = std::get<Circle>(b);
  if (first.inverted) std::swap(first, second);
  const double apart = std::hypot(first.x - second.x, first.y - second.y);
  if (second.inverted) return first.inverted || apart + first.radius + margin >= second.radius;
  return apart <= first.radius + second.radius + margin;
}

}  // namespace multigrain::jacobi
