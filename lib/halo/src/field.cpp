#include <multigrain/core/error.hpp>
#include <multigrain/halo/field.hpp>

#include <algorithm>
#include <string>

namespace multigrain::halo {
namespace {

constexpr Index longest_array = Index{1} << 56;

Box stored_box(const Grid& grid, const FieldOptions& options) {
  Box box = grid.block();
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const Sides& width = options.width[axis];
    if (std::min(width.low, width.high) < 0 || std::max(width.low, width.high) > Index{1} << 40)
      throw InputError("the halo width along axis " + std::to_string(axis) + " must be from 0 to 2^40");
    box.begin[axis] -= width.low;
    box.end[axis] += width.high + (options.staggered[axis] ? 1 : 0);
  }
  return box;
}

/// `order` may leave out the axes that the grid lacks: {1, 0} reads as {1, 0, 0}.
Triple dense_strides(const Box& box, const std::array<int, 3>& order, int dimensions) {
  Triple strides{};
  Index next = 1;
  int placed = 0;
  for (const int axis : order) {
    if (placed == dimensions || (axis >= dimensions && axis < 3)) continue;
    if (axis < 0 || axis >= 3 || strides[axis] != 0) break;
    strides[axis] = next;
    ++placed;
    if (__builtin_mul_overflow(next, std::max<Index>(box.size(axis), 1), &next) || next > longest_array)
      throw InputError("the array would be too long for any memory");
  }
  if (placed < dimensions) throw InputError("the memory order must name each axis once, counting from 0");
  return strides;
}

/// The distance from the first element to just past the last. Throws if two cells would share an element.
Index checked_length(const Box& box, const Triple& strides) {
  std::array<int, 3> axes{0, 1, 2};
  std::sort(axes.begin(), axes.end(), [&](int a, int b) { return strides[a] < strides[b]; });
  Index length = 1;
  for (const int axis : axes) {
    const Index steps = box.size(axis) - 1;
    if (steps == 0) continue;
    if (strides[axis] < length)
      throw InputError("the stride along axis " + std::to_string(axis) + " is " +
                       std::to_string(strides[axis]) + " elements, and must be at least " +
                       std::to_string(length) + " to hold the block and its halo");
    if (strides[axis] > (longest_array - length) / steps)
      throw InputError("the array would be too long for any memory");
    length += steps * strides[axis];
  }
  return length;
}

}  // namespace

Layout layout(const Grid& grid, const FieldOptions& options) {
  Layout result{.box = stored_box(grid, options), .strides = options.strides};
  if (options.strides == Triple{})
    result.strides = dense_strides(result.box, options.order, grid.dimensions());
  if (result.box.empty()) return result;
  result.elements = checked_length(result.box, result.strides);
  for (int axis = 0; axis < 3; ++axis) result.origin -= result.box.begin[axis] * result.strides[axis];
  return result;
}

}  // namespace multigrain::halo
