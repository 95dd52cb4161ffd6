#pragma once

#include <multigrain/core/box.hpp>

#include <array>

namespace multigrain::halo {

using index_space::Box;
using index_space::BoxEnd;
using index_space::intersect;
using index_space::Triple;

/// Up to six boxes that do not overlap, none of them empty.
struct Rim {
  std::array<Box, 6> boxes{};
  int count = 0;

  [[nodiscard]] const Box* begin() const { return boxes.data(); }
  [[nodiscard]] const Box* end() const { return boxes.data() + count; }
  [[nodiscard]] int size() const { return count; }
  [[nodiscard]] bool empty() const { return count == 0; }
};

}  // namespace multigrain::halo
