#include "jacobi/model/outline.hpp"

#include <algorithm>
#include <cmath>

namespace multigrain::jacobi {
namespace {

/// With x along `axis`.
Point turned(Point point, int axis) { return axis == 0 ? point : Point{point.y, point.x}; }

/// Visits a shape, and gives the places, in order, where a line enters and leaves it.
class LineCrossings {
 public:
  /// `place` and `lengths` are in the plate's unit.
  LineCrossings(int axis, double place, Point lengths)
      : axis_(axis), place_(place), lengths_(turned(lengths, axis)) {}

  std::vector<double> operator()(const Rectangle& box) const {
    const Point low = turned({box.x0, box.y0}, axis_);
    const Point high = turned({box.x1, box.y1}, axis_);
    if (place_ < low.y || place_ > high.y) return {};
    return {low.x, high.x};
  }

  std::vector<double> operator()(const Circle& circle) const {
    const Point centre = turned({circle.x, circle.y}, axis_);
    const double rise = std::abs(place_ - centre.y);
    if (rise > circle.radius) return inverted_if(circle.inverted, {});
    const double half = std::sqrt((circle.radius - rise) * (circle.radius + rise));
    return inverted_if(circle.inverted, {centre.x - half, centre.x + half});
  }

  std::vector<double> operator()(const Polygon& polygon) const {
    std::vector<double> places;
    for (std::size_t i = 0; i < polygon.corners.size(); ++i) {
      const Point a = turned(polygon.corners[i], axis_);
      const Point b = turned(polygon.after(i), axis_);
      if ((a.y <= place_) != (b.y <= place_))
        places.push_back(std::lerp(a.x, b.x, (place_ - a.y) / (b.y - a.y)));
    }
    std::sort(places.begin(), places.end());
    return inverted_if(polygon.inverted, std::move(places));
  }

  std::vector<double> operator()(const Image& image) const {
    const auto [along, across] =
        axis_ == 0 ? std::pair{image.width, image.height} : std::pair{image.height, image.width};
    const auto line = static_cast<Index>(std::clamp<double>(place_ / lengths_.y * across, 0, across - 1));
    std::vector<double> places;
    for (Index i = 0; i <= along; ++i) {
      const bool dark = i < along && (axis_ == 0 ? image.dark(i, line) : image.dark(line, i));
      if (dark != (places.size() % 2 == 1)) places.push_back(lengths_.x * i / along);
    }
    return places;
  }

 private:
  static std::vector<double> inverted_if(bool inverted, std::vector<double> places) {
    if (!inverted) return places;
    places.insert(places.begin(), -HUGE_VAL);
    places.push_back(HUGE_VAL);
    return places;
  }

  int axis_;
  double place_;
  Point lengths_;
};

}  // namespace

Outline::Outline(Shape shape, const Plate& plate)
    : shape_(std::move(shape)), spacing_(plate.spacing()), lengths_{plate.width, plate.height()} {
  const Rectangle box = bounds_of(shape_, plate.area());
  extents_ = {Span{in_cells(box.x0), in_cells(box.x1)}, {in_cells(box.y0), in_cells(box.y1)}};
  if (const auto* circle = std::get_if<Circle>(&shape_)) {
    curved_ = true;
    bends_ = {(circle->y - circle->radius) / spacing_, (circle->y + circle->radius) / spacing_};
  } else if (const auto* polygon = std::get_if<Polygon>(&shape_)) {
    find_corners(*polygon);
  } else if (const auto* image = std::get_if<Image>(&shape_)) {
    find_corners(*image);
  } else {
    for (int axis = 0; axis < 2; ++axis) corners_.at(axis) = {extent(axis).low, extent(axis).high};
    bends_ = corners(1);
  }
  for (std::vector<double>* places : {&corners_.front(), &corners_.back(), &bends_}) {
    std::sort(places->begin(), places->end());
    places->erase(std::unique(places->begin(), places->end()), places->end());
  }
}

/// A place that is meant to lie on a node, or midway between two, does so exactly.
double Outline::in_cells(double length) const {
  const double place = length / spacing_;
  const double nearest = std::round(2 * place) / 2;
  return std::abs(place - nearest) <= Plate::slack ? nearest : place;
}

void Outline::find_corners(const Polygon& polygon) {
  constexpr double least_turn = 0.4;  // in radians; a polygon of 16 or more sides stands for a circle
  for (std::size_t i = 0; i < polygon.corners.size(); ++i) {
    const Point at = polygon.after(i);
    const Point in{at.x - polygon.corners[i].x, at.y - polygon.corners[i].y};
    const Point out{polygon.after(i + 1).x - at.x, polygon.after(i + 1).y - at.y};
    bends_.push_back(in_cells(at.y));
    curved_ |= in.x != 0 && in.y != 0;
    const bool repeated = in.x == 0 && in.y == 0;
    if (!repeated &&
        std::abs(std::atan2(in.x * out.y - in.y * out.x, in.x * out.x + in.y * out.y)) < least_turn)
      continue;
    corners_[0].push_back(in_cells(at.x));
    corners_[1].push_back(in_cells(at.y));
  }
}

void Outline::find_corners(const Image& image) {
  constexpr Index most_corners = 48;
  std::array changes{std::vector<bool>(image.width), std::vector<bool>(image.height)};
  for (Index j = 0; j < image.height; ++j)
    for (Index i = 0; i < image.width; ++i) {
      if (i > 0 && image.dark(i, j) != image.dark(i - 1, j)) changes[0][i] = true;
      if (j > 0 && image.dark(i, j) != image.dark(i, j - 1)) changes[1][j] = true;
    }
  for (const std::vector<bool>& along : changes) curved_ |= std::ranges::count(along, true) > most_corners;
  for (Index j = 0; j < image.height; ++j)
    if (changes[1][j]) bends_.push_back(in_cells(lengths_[1] * j / image.height));
  for (int axis = 0; axis < 2 && !curved_; ++axis) {
    const Index pixels = std::ssize(changes.at(axis));
    for (Index i = 0; i < pixels; ++i)
      if (changes.at(axis)[i]) corners_.at(axis).push_back(in_cells(lengths_.at(axis) * i / pixels));
  }
}

std::vector<Span> Outline::crossings(int axis, double place) const {
  const std::vector<double> places =
      std::visit(LineCrossings(axis, place * spacing_, {lengths_[0], lengths_[1]}), shape_);
  std::vector<Span> spans;
  for (std::size_t i = 0; i < places.size(); i += 2)
    spans.push_back({in_cells(places[i]), in_cells(places[i + 1])});
  return spans;
}

// Between its bends only a circle's width is not linear in the height.
std::vector<Span> Outline::mean_crossings(const Span& strip) const {
  const auto* circle = std::get_if<Circle>(&shape_);
  if (circle == nullptr) return crossings(0, (strip.low + strip.high) / 2);
  const double radius = circle->radius / spacing_;
  const auto angle_at = [&](double y) {
    return std::asin(std::clamp((y - circle->y / spacing_) / radius, -1.0, 1.0));
  };
  const double from = angle_at(strip.low);
  const double to = angle_at(strip.high);
  const double area = radius * radius * (to - from + std::sin(to - from) * std::cos(to + from));
  const double half = area > 0 ? area / strip.length() / 2 : 0;
  const double centre = circle->x / spacing_;
  if (circle->inverted) return {{-HUGE_VAL, centre - half}, {centre + half, HUGE_VAL}};
  if (half == 0) return {};
  return {{centre - half, centre + half}};
}

std::vector<Span> Outline::closed_crossings(int axis, double place) const {
  constexpr double reach = 2 * Plate::slack;
  const Span& across = extent(1 - axis);
  if (place < across.low - reach || place > across.high + reach) return {};
  // A shape without thickness lies between the two lines that are tried below.
  if (across.high - across.low <= 2 * reach) return {extent(axis)};
  std::vector<Span> spans = crossings(axis, place - reach);
  for (const Span& span : crossings(axis, place + reach)) spans.push_back(span);
  std::ranges::sort(spans, {}, &Span::low);
  std::vector<Span> joined;
  for (const Span& span : spans)
    if (!joined.empty() && span.low <= joined.back().high)
      joined.back().high = std::max(joined.back().high, span.high);
    else
      joined.push_back(span);
  return joined;
}

}  // namespace multigrain::jacobi
