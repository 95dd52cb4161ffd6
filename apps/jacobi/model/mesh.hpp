// Where the nodes lie, in cells of the plate: evenly on the plate's own grid, and unevenly on a fitted one.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "jacobi/model/outline.hpp"

namespace multigrain::jacobi {

/// The nodes from `first` to before `last`, along one axis.
struct NodeRange {
  Index first = 0, last = 0;

  [[nodiscard]] bool empty() const { return last <= first; }
  [[nodiscard]] bool holds(const NodeRange& other) const {
    return other.empty() || (first <= other.first && other.last <= last);
  }
};

class Axis {
 public:
  /// Node i lies at i.
  explicit Axis(Index nodes) : nodes_(nodes) {}
  /// `places` rise from 0.
  explicit Axis(std::vector<double> places) : nodes_(std::ssize(places)), places_(std::move(places)) {}

  [[nodiscard]] Index nodes() const { return nodes_; }
  [[nodiscard]] bool even() const { return places_.empty(); }
  [[nodiscard]] double at(Index node) const { return even() ? static_cast<double>(node) : places_[node]; }
  [[nodiscard]] double length() const { return at(nodes_ - 1); }
  /// From a node to the next.
  [[nodiscard]] Span link(Index node) const { return {at(node), at(node + 1)}; }
  /// The part of the plate that is nearer to this node than to any other.
  [[nodiscard]] Span around(Index node) const {
    return {(at(std::max<Index>(node - 1, 0)) + at(node)) / 2,
            (at(node) + at(std::min(node + 1, nodes_ - 1))) / 2};
  }

  /// The inverse of at(), linear between the nodes.
  [[nodiscard]] double index_of(double place) const {
    if (even()) return place;
    const Index node = std::upper_bound(places_.begin() + 1, places_.end() - 1, place) - places_.begin() - 1;
    return static_cast<double>(node) + (place - at(node)) / (at(node + 1) - at(node));
  }

  /// The node that stands for a feature between two nodes. It is never the first or the last, since the
  /// feature does not touch the plate's edge there.
  [[nodiscard]] Index nearest_inner_node(double place) const {
    return std::clamp<Index>(std::llround(index_of(place)), 1, nodes_ - 2);
  }

  [[nodiscard]] NodeRange nodes_in(const Span& span) const {
    const auto node = [&](double index) { return static_cast<Index>(std::clamp<double>(index, 0, nodes_)); };
    return {node(std::ceil(index_of(span.low - Plate::slack))),
            node(std::floor(index_of(span.high + Plate::slack)) + 1)};
  }

  /// The same, or the nearest node if the span lies between two.
  [[nodiscard]] NodeRange nodes_for(const Span& span) const {
    const NodeRange inside = nodes_in(span);
    if (!inside.empty() || span.high < 0 || span.low > length()) return inside;
    const Index nearest = nearest_inner_node((span.low + span.high) / 2);
    return {nearest, nearest + 1};
  }

 private:
  Index nodes_;
  std::vector<double> places_;
};

struct Mesh {
  Axis x, y;

  static Mesh of(const Plate& plate) { return {Axis(plate.nx), Axis(plate.ny)}; }
  [[nodiscard]] const Axis& operator[](int axis) const { return axis == 0 ? x : y; }
  /// Whether it is a fitted grid, and not the plate's own.
  [[nodiscard]] bool fitted() const { return !x.even(); }
};

}  // namespace multigrain::jacobi
