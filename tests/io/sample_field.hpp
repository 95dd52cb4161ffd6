// Fields in many layouts, whose values follow from their global indices.
#pragma once

#include <multigrain/core/buffer.hpp>
#include <multigrain/halo/halo.hpp>

#include <vector>

namespace multigrain::test {

struct FieldCase {
  const char* name;
  halo::GridOptions grid;
  halo::FieldOptions field;
};

inline const std::vector<FieldCase> field_cases{
    {"a line with idle ranks", {.cells = {2}}, {}},
    {"no halo", {.cells = {7, 5}}, {.width = 0}},
    {"an uneven halo", {.cells = {6, 5, 7}}, {.width = {{2, 1}, {0, 3}, {1, 0}}}},
    {"stored as (k, i, j)", {.cells = {6, 5, 7}}, {.width = 2, .order = {2, 0, 1}}},
    {"padded", {.cells = {6, 5}}, {.width = 1, .array_width = 2, .extents = {16, 12}}},
    {"components last", {.cells = {4, 5, 3}}, {.components = 3}},
    {"components first", {.cells = {6, 5}}, {.strides = {3, 24}, .components = 3, .component_stride = 1}},
    {"staggered",
     {.cells = {6, 5, 2}, .periodic = {false, true, false}},
     {.staggered = {true, true, false}}}};

/// An array on either device, which holds `untouched` but where it has been filled.
template <class T>
class SampleField {
 public:
  static constexpr T untouched = 99;

  SampleField(const halo::Grid& grid, const halo::FieldOptions& options, Memory memory = Memory::host)
      : grid_(grid),
        options_(options),
        layout_(halo::layout(grid, options)),
        array_(layout_.elements, memory) {
    for (int axis = 0; axis < grid.dimensions(); ++axis)
      points_[axis] = grid.cells(axis) + (options.staggered[axis] && !grid.periodic(axis) ? 1 : 0);
    set(std::vector<T>(layout_.elements, untouched));
  }

  [[nodiscard]] Buffer<T>& array() { return array_; }
  [[nodiscard]] halo::Field view() { return halo::view(array_, grid_, options_); }

  /// The whole field counts up from `first`.
  [[nodiscard]] std::vector<T> whole(int first = 100) const {
    std::vector<T> values(points_[0] * points_[1] * points_[2] * options_.components);
    for (Index n = 0; n < std::ssize(values); ++n) values[n] = static_cast<T>(first + n);
    return values;
  }

  /// What the array holds if its owned points are those of whole().
  [[nodiscard]] std::vector<T> filled(int first = 100) const {
    std::vector<T> values(layout_.elements, untouched);
    halo::Box box = grid_.owned();
    if (box.empty()) return values;
    for (int axis = 0; axis < 3; ++axis)
      if (box.end[axis] == grid_.cells(axis)) box.end[axis] = points_[axis];
    for (Index n = 0; n < options_.components; ++n)
      for (Index k = box.begin[2]; k < box.end[2]; ++k)
        for (Index j = box.begin[1]; j < box.end[1]; ++j)
          for (Index i = box.begin[0]; i < box.end[0]; ++i)
            values[layout_(i - box.begin[0], j - box.begin[1], k - box.begin[2], n)] =
                static_cast<T>(first + i + points_[0] * (j + points_[1] * (k + points_[2] * n)));
    return values;
  }

  void fill(int first = 100) { set(filled(first)); }

  [[nodiscard]] std::vector<T> held() const {
    std::vector<T> values(array_.size());
    copy(values.data(), array_.data());
    return values;
  }

 private:
  void set(const std::vector<T>& values) { copy(array_.data(), values.data()); }

  void copy(T* to, const T* from) const {
    if (array_.memory() == Memory::host) {
      std::copy_n(from, array_.size(), to);
    } else if (array_.size() > 0) {
      gpu::copy(to, from, array_.bytes(), nullptr);
      gpu::synchronize(nullptr);
    }
  }

  halo::Grid grid_;
  halo::FieldOptions options_;
  halo::Layout layout_;
  Buffer<T> array_;
  halo::Triple points_{1, 1, 1};
};

}  // namespace multigrain::test
