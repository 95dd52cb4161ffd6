#pragma once

#include <multigrain/core/compiler_check.hpp>
#include <multigrain/core/portable.hpp>

#include <array>

// Not multigrain itself: a program that uses that whole namespace may have a Box of its own.
namespace multigrain::index_space {

/// One number for each axis.
using Triple = std::array<Index, 3>;

/// A Triple whose missing numbers are 1, not 0.
struct BoxEnd : Triple {
  constexpr BoxEnd() : Triple{} {}
  constexpr BoxEnd(Index x, Index y = 1, Index z = 1) : Triple{x, y, z} {}
  constexpr BoxEnd(const Triple& all) : Triple(all) {}
};

/// The cells with begin <= index < end on every axis. An axis that the grid lacks spans [0, 1), and may be
/// left out: `Box{{-1, 0}, {0, 16}}` has 16 cells. `Box{}` has none.
struct Box {
  Triple begin{};
  BoxEnd end{};

  [[nodiscard]] constexpr Index size(int axis) const {
    return end[axis] > begin[axis] ? end[axis] - begin[axis] : 0;
  }
  [[nodiscard]] constexpr Index cells() const { return size(0) * size(1) * size(2); }
  [[nodiscard]] constexpr bool empty() const { return size(0) == 0 || size(1) == 0 || size(2) == 0; }
  [[nodiscard]] constexpr bool contains(const Triple& cell) const {
    for (int axis = 0; axis < 3; ++axis)
      if (cell[axis] < begin[axis] || cell[axis] >= end[axis]) return false;
    return true;
  }
  friend bool operator==(const Box&, const Box&) = default;
};

constexpr Box intersect(Box a, const Box& b) {
  for (int axis = 0; axis < 3; ++axis) {
    if (b.begin[axis] > a.begin[axis]) a.begin[axis] = b.begin[axis];
    if (b.end[axis] < a.end[axis]) a.end[axis] = b.end[axis];
  }
  return a;
}

}  // namespace multigrain::index_space

// For `auto [x, y, z] = box.end`.
template <>
struct std::tuple_size<multigrain::index_space::BoxEnd> : std::tuple_size<multigrain::index_space::Triple> {};
template <std::size_t axis>
struct std::tuple_element<axis, multigrain::index_space::BoxEnd>
    : std::tuple_element<axis, multigrain::index_space::Triple> {};
