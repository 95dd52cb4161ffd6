#include "packing/regions.hpp"

#include <algorithm>

#include "boundary/fill.hpp"

namespace multigrain::halo::detail {
namespace {

using Segments = std::array<std::vector<Segment>, 3>;

/// One axis of one field.
class FieldAxis {
 public:
  FieldAxis(const Grid& grid, const FieldOptions& field, int axis)
      : boundary_(field.boundary),
        axis_(axis),
        cells_(grid.cells(axis)),
        periodic_(grid.periodic(axis)),
        extra_(axis < grid.dimensions() && field.staggered[axis] ? 1 : 0),
        width_(axis < grid.dimensions() ? field.width[axis] : Sides{}) {}

  /// All of the receiver's that have a source, ascending.
  [[nodiscard]] std::vector<Segment> segments(const Box& receiver) const {
    const Index begin = receiver.begin[axis_];
    const Index end = receiver.end[axis_] + extra_;
    const std::array bounds{begin - width_.low, begin, owned_end(receiver), end, end + width_.high};
    const std::array zones{Segment::halo, Segment::owned, Segment::shared_face, Segment::halo};
    std::vector<Segment> found;
    found.reserve(zones.size());
    for (int zone = 0; zone < 4; ++zone)
      for (Index first = bounds[zone]; first < bounds[zone + 1];) {
        Segment segment{
            .zone = zones[zone], .at = first - begin, .count = bounds[zone + 1] - first, .source = first};
        if (trace(segment)) found.push_back(segment);
        first += segment.count;
      }
    return found;
  }

  /// Cuts the segment down to the values whose sources the sender owns. False if there are none.
  bool clip(Segment& segment, const Box& sender) const {
    if (segment.imposed_by >= 0) return false;
    const Index to_first = sender.begin[axis_] - segment.source;
    const Index to_last = owned_end(sender) - 1 - segment.source;
    if (segment.step == 0) return to_first <= 0 && to_last >= 0;
    const Index skipped = std::max<Index>(segment.step > 0 ? to_first : -to_last, 0);
    segment.count = std::min(segment.count, (segment.step > 0 ? to_last : -to_first) + 1) - skipped;
    segment.at += skipped;
    segment.source += skipped * segment.step;
    return segment.count > 0;
  }

 private:
  [[nodiscard]] Index owned_end(const Box& box) const {
    return box.end[axis_] + (!periodic_ && box.end[axis_] == cells_ ? extra_ : 0);
  }

  /// Follows the first value to its source, and shortens the segment to those that go the same way. False if
  /// they lie beyond a side without a fill.
  bool trace(Segment& segment) const {
    Index& source = segment.source;
    const auto limit = [&](Index count) { segment.count = std::min(segment.count, count); };
    if (periodic_) {
      source = (source % cells_ + cells_) % cells_;
      limit(cells_ - source);
      return true;
    }
    const Index last = cells_ - 1 + extra_;
    while (source < 0 || source > last) {
      const int side = source < 0 ? 0 : 1;
      if (side == 0 && segment.step > 0) limit(-source);
      if (side == 1 && segment.step < 0) limit(source - last);
      switch (boundary_(axis_, side).kind) {
        case Fill::Kind::none:
          return false;
        case Fill::Kind::zero_gradient:
          source = side * last;
          segment.step = 0;
          return true;
        case Fill::Kind::mirror:
          source = 2 * side * cells_ + extra_ - 1 - source;
          segment.step = -segment.step;
          segment.reflected[side] = !segment.reflected[side];
          break;
        default:
          segment.imposed_by = side;
          return true;
      }
    }
    limit(segment.step > 0 ? last - source + 1 : source + 1);
    return true;
  }

  const Boundary& boundary_;
  int axis_;
  Index cells_;
  bool periodic_;
  Index extra_;
  Sides width_;
};

std::vector<Region> halo_regions(const Segments& along, bool corners) {
  std::vector<Region> found;
  for (const Segment& z : along[2])
    for (const Segment& y : along[1])
      for (const Segment& x : along[0]) {
        const std::array zones{x.zone, y.zone, z.zone};
        if (std::count(zones.begin(), zones.end(), Segment::owned) == 3) continue;
        if (corners || std::count(zones.begin(), zones.end(), Segment::halo) < 2) found.push_back({x, y, z});
      }
  return found;
}

}  // namespace

std::vector<Region> sent_regions(const Grid& grid, const FieldOptions& field, bool corners, const Box& sender,
                                 const Box& receiver, Repeats repeats) {
  if (sender.empty() || receiver.empty()) return {};
  Segments along;
  for (int axis = 0; axis < 3; ++axis) {
    const FieldAxis line(grid, field, axis);
    for (Segment segment : line.segments(receiver)) {
      if (!line.clip(segment, sender)) continue;
      const Index pieces = repeats == Repeats::apart && segment.step == 0 ? segment.count : 1;
      segment.count /= pieces;
      for (Index piece = 0; piece < pieces; ++piece, ++segment.at) along[axis].push_back(segment);
    }
    if (along[axis].empty()) return {};
  }
  return halo_regions(along, corners);
}

Box source_box(const Region& region) {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    const Segment& segment = region[axis];
    const Index last = segment.source + (segment.count - 1) * segment.step;
    box.begin[axis] = std::min(segment.source, last);
    box.end[axis] = std::max(segment.source, last) + 1;
  }
  return box;
}

std::vector<ImposedRegion> imposed_regions(const Grid& grid, const FieldOptions& field, bool corners,
                                           const Box& receiver) {
  if (receiver.empty()) return {};
  Segments along;
  for (int axis = 0; axis < 3; ++axis) along[axis] = FieldAxis(grid, field, axis).segments(receiver);
  std::vector<ImposedRegion> found;
  for (Region region : halo_regions(along, corners)) {
    int axis = 2;
    while (axis >= 0 && region[axis].imposed_by < 0) --axis;
    if (axis < 0) continue;
    // This fill overwrites what those of the earlier axes would give.
    for (int earlier = 0; earlier < axis; ++earlier) {
      Segment& segment = region[earlier];
      if (!grid.periodic(earlier))
        segment = {.at = segment.at, .count = segment.count, .source = receiver.begin[earlier] + segment.at};
    }
    found.push_back({region, &field.boundary(axis, region[axis].imposed_by)});
  }
  return found;
}

std::vector<bool> flipped_numbers(const Field& field, const Region& region) {
  std::vector<bool> flipped;
  for (int axis = 0; axis < 3; ++axis)
    for (const int side : {0, 1}) {
      if (!region[axis].reflected[side]) continue;
      const Fill& mirror = field.options.boundary(axis, side);
      flipped.resize(numbers_in_cell(field));
      for (int n = 0; n < std::ssize(flipped); ++n)
        if (mirror.flips_all || std::count(mirror.flipped.begin(), mirror.flipped.end(), n) > 0)
          flipped[n] = !flipped[n];
    }
  return flipped;
}

}  // namespace multigrain::halo::detail
