// What is known of a caller's array, held against its description. An array with a wider halo than stated
// looks like one that is padded at the end, but its cells lie elsewhere, so that size is ambiguous.
#include "grid/field_check.hpp"

#include <multigrain/core/error.hpp>
#include <multigrain/core/gpu.hpp>

#include <algorithm>
#include <string>

#include "boundary/fill.hpp"
#include "grid/foreign_device.hpp"

namespace multigrain::halo::detail {
namespace {

/// Whether a halo that is wider by as much on both sides, or of one width on both, takes `excess` more cells.
bool is_wider_halo(const Sides& width, Index excess) {
  const Index halo = width.low + width.high + excess;
  return excess > 0 && (excess % 2 == 0 || (halo % 2 == 0 && halo / 2 > width.low && halo / 2 >= width.high));
}

/// The arrays that would hold a field with a wider halo on two or more axes.
class WiderArrays {
 public:
  WiderArrays(const Grid& grid, const Field& field, const Layout& stated)
      : dimensions_(grid.dimensions()), width_(field.options.width), box_(stated.box) {}

  [[nodiscard]] bool include_extents(const Triple& extents) const {
    int wider = 0;
    for (int axis = 0; axis < dimensions_; ++axis)
      wider += is_wider_halo(width_[axis], extents[axis] - box_.size(axis)) ? 1 : 0;
    return wider >= 2;
  }

  /// Nearly any length is the product of some extents. So widths that differ by axis are tried only up to 8
  /// more cells on each side, and wider ones only where the widened axes share them.
  [[nodiscard]] bool include_length(Index length) const {
    if (dimensions_ < 2 || length <= box_.cells()) return false;
    constexpr Index most_excess = 2 * 8;
    const auto fits = [&](const Triple& extents) {
      return product(extents) == length && include_extents(extents);
    };
    for (Index z = 0; z <= (dimensions_ == 3 ? most_excess : 0); ++z)
      for (Index y = 0; y <= most_excess; ++y)
        for (Index x = 0; x <= most_excess; ++x)
          if (fits({box_.size(0) + x, box_.size(1) + y, box_.size(2) + z})) return true;
    for (const int kept_axis : {-1, 0, 1, 2}) {
      if (kept_axis >= 0 && dimensions_ == 2) break;
      for (Index width = 1; product(widened(width, kept_axis)) <= length; ++width)
        if (fits(widened(width, kept_axis))) return true;
    }
    return false;
  }

 private:
  static Index product(const Triple& extents) { return extents[0] * extents[1] * extents[2]; }

  [[nodiscard]] Triple widened(Index width, int kept_axis) const {
    Triple extents{box_.size(0), box_.size(1), box_.size(2)};
    for (int axis = 0; axis < dimensions_; ++axis)
      if (axis != kept_axis) extents[axis] += 2 * width - width_[axis].low - width_[axis].high;
    return extents;
  }

  int dimensions_;
  Width width_;
  Box box_;
};

/// Of a whole array of that length and with those strides; 0 on an axis where there is none.
Triple extents_from_strides(const Triple& strides, Index length) {
  Triple extents{};
  for (int axis = 0; axis < 3; ++axis) {
    if (strides[axis] <= 0) continue;
    if (length % strides[axis] != 0) return {};
    Index next = length;
    for (const Index other : strides)
      if (other > strides[axis]) next = std::min(next, other);
    extents[axis] = next / strides[axis];
  }
  return extents;
}

/// Where nothing is written, it does not matter where the cells lie.
bool fills_cells(const Grid& grid, const Layout& stated) { return stated.box != grid.block(); }

bool has_size_of_wider_halo(const Grid& grid, const Field& field, const Layout& stated) {
  const FieldOptions& options = field.options;
  const WiderArrays wider(grid, field, stated);
  if (options.extents != Triple{}) return wider.include_extents(options.extents);
  if (field.capacity < 0) return false;
  const bool components_last =
      stated.component_stride > *std::max_element(stated.strides.begin(), stated.strides.end());
  const Index length = components_last ? field.capacity / options.components : field.capacity;
  return options.strides == Triple{} ? wider.include_length(length)
                                     : wider.include_extents(extents_from_strides(options.strides, length));
}

void check_array(const Grid& grid, const Field& field, const Layout& stated) {
  if (field.capacity >= 0 && field.capacity < stated.elements)
    throw InputError("the array has " + std::to_string(field.capacity) +
                     " elements, but the block and its halo need " + std::to_string(stated.elements));
  if (field.offset < 0 || field.offset > Index{1} << 48)
    throw InputError("its offset must be from 0 to 2^48");
  if (field.device) field.device->check_array(field.data, bytes_needed(field, stated));
  if (field.data == nullptr) throw InputError("its address is null, or it is a Fortran array with gaps");
  if (!states_array_width(grid, field.options) && fills_cells(grid, stated) &&
      has_size_of_wider_halo(grid, field, stated))
    throw InputError(
        "the array has the size of a wider halo than `width`. Give the halo that it was allocated with as "
        "`array_width`; if the rest is padding at the end, that is `width` again");
  if (const auto device = gpu::device_of(field.data); device && *device != gpu::current())
    throw InputError("the array is on GPU " + std::to_string(*device) + ", but GPU " +
                     std::to_string(gpu::current()) + " is current; call cudaSetDevice first");
}

}  // namespace

bool states_array_width(const Grid& grid, const FieldOptions& options) {
  const auto& axes = options.array_width.axes;
  return std::any_of(axes.begin(), axes.begin() + grid.dimensions(),
                     [](const Sides& sides) { return sides.low != 0 || sides.high != 0; });
}

Layout checked_layout(const Grid& grid, const Field& field, std::size_t number, bool for_adding) {
  try {
    if (field.owned != grid.owned()) throw InputError("it is a view on another grid");
    if (field.element_bytes == 0) throw InputError("its elements have no bytes");
    Layout stated = layout(grid, field.options);
    if (!grid.owned().empty()) check_array(grid, field, stated);
    if (for_adding) require_number(field, "a reverse exchange");
    check_fills(grid, field);
    stated.origin += field.offset;
    return stated;
  } catch (const InputError& error) {
    throw InputError("halo field " + std::to_string(number) + " on rank " + std::to_string(grid.rank()) +
                     ": " + error.what());
  }
}

}  // namespace multigrain::halo::detail
