#pragma once

#include <multigrain/halo/boundary.hpp>
#include <multigrain/halo/grid.hpp>

#include <cstddef>
#include <type_traits>

namespace multigrain::halo {

/// The halo's width before and after the block, on one axis.
struct Sides {
  Index low = 0;
  Index high = 0;

  constexpr Sides(Index both = 0) : low(both), high(both) {}
  constexpr Sides(Index before, Index after) : low(before), high(after) {}
};

/// `2` for every side, `{2, 2, 0}` by axis, or `{{2, 1}, {0, 1}}` by side. Axes that the grid lacks are
/// ignored. A halo may be wider than the neighbouring blocks.
struct Width {
  std::array<Sides, 3> axes;

  constexpr Width(Index all = 1) : axes{all, all, all} {}
  constexpr Width(Sides x, Sides y, Sides z = 0) : axes{x, y, z} {}
  constexpr const Sides& operator[](int axis) const { return axes[axis]; }
};

/// `width`, `staggered`, `components` and `boundary` must be the same on all ranks. The memory layout is each
/// rank's own affair.
struct FieldOptions {
  Width width;  ///< Of the halo that is filled.
  /// In elements, by axis. All 0 means that they follow from `order` and `extents`.
  Triple strides{};
  /// The axes from the fastest to the slowest in memory: {0, 2, 1} stores (i, k, j).
  std::array<int, 3> order{0, 1, 2};
  /// On such an axis the values lie on cell faces, so a block of n cells has n + 1 of them inside its halo.
  /// The last belongs to the next block and is filled like a halo cell, except on a non-periodic edge.
  std::array<bool, 3> staggered{};
  /// Of the halo that the array holds, where that is wider than `width`. All 0 leaves it unstated: it is then
  /// `width`, and an array that has the size of a wider halo on two or more axes is refused.
  Width array_width = 0;
  /// The array's size along each axis, with its halo and any padding at the end. All 0 means no padding.
  Triple extents{};
  /// The values in each cell, as for the species n of q(i, j, k, n).
  Index components = 1;
  /// In elements. 0 means that each component follows the whole of the one before.
  Index component_stride = 0;
  /// What to write beyond the grid's non-periodic edges. By default, nothing.
  Boundary boundary{};
  /// view() takes it from the element's type, where that tells.
  Number number = Number::unknown;
};

/// Where a field's values lie in one rank's array.
struct Layout {
  Box box;  ///< All that the array holds, in local indices: the low halo is negative.
  Triple strides{};
  Index origin = 0;    ///< The position of local cell (0, 0, 0).
  Index elements = 0;  ///< The length that the array needs.
  Index component_stride = 0;

  /// The position in the array of a cell, given in local indices.
  [[nodiscard]] constexpr Index operator()(Index i, Index j = 0, Index k = 0, Index component = 0) const {
    return origin + i * strides[0] + j * strides[1] + k * strides[2] + component * component_stride;
  }
};

/// Not collective. Throws InputError if the options contradict each other.
Layout layout(const Grid& grid, const FieldOptions& options = {});

namespace detail {
class ForeignDevice;
}

/// One of the caller's arrays, which it goes on owning. An exchange checks it.
struct Field {
  void* data = nullptr;  ///< The first cell of the array's halo. Host, device or managed memory.
  std::size_t element_bytes = 0;
  FieldOptions options;
  Box owned;            ///< The block that it was made for.
  Index capacity = -1;  ///< In elements, if known.
  /// If set, as by opencl::view(), `data` is no address but a handle, and the array lies `offset` elements
  /// in.
  std::shared_ptr<const detail::ForeignDevice> device{};
  Index offset = 0;
};

template <class T>
Field view(T* data, const Grid& grid, const FieldOptions& options = {}) {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>, "halos are written, as bytes");
  Field field{.data = data, .element_bytes = sizeof(T), .options = options, .owned = grid.owned()};
  if (options.number == Number::unknown) field.options.number = number_of<T>;
  return field;
}

/// For a vector, span or Buffer. The exchange refuses one that is too short, or that fits a wider halo.
template <class Array>
requires requires(Array& array) { array.data() + array.size(); }
Field view(Array& array, const Grid& grid, const FieldOptions& options = {}) {
  Field field = view(array.data(), grid, options);
  field.capacity = static_cast<Index>(array.size());
  return field;
}

}  // namespace multigrain::halo
