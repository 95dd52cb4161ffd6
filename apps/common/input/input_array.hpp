// An array that a caller has in memory, as a value of an input.
#pragma once

#include <multigrain/core/portable.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace multigrain::app {

/// A view of numbers with any strides. NaN marks a gap.
struct InputArray {
  enum class Type { float64, float32, uint8 };

  std::shared_ptr<const void> data;  ///< Points to the first value, and keeps them all alive.
  Type type = Type::float64;
  std::vector<Index> shape;
  std::vector<Index> strides;  ///< In bytes.
  /// Set if the values are dates, as seconds since 1970 on the clocks of this zone. It may be empty.
  std::optional<std::string> zone;

  // What a variable of a NetCDF file has too. All may be empty.
  std::string name;
  std::vector<std::string> dimensions;
  std::map<std::string, std::string> attributes;
  std::vector<InputArray> coordinates;

  /// The last axis of `values` varies fastest.
  static InputArray of(std::vector<double> values, const std::vector<Index>& shape) {
    const auto owner = std::make_shared<const std::vector<double>>(std::move(values));
    InputArray array{.data = {owner, owner->data()}, .shape = shape, .strides = shape};
    Index stride = sizeof(double);
    for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) array.strides[axis] = stride;
    return array;
  }

  /// The value that many bytes from the first.
  [[nodiscard]] double at(Index offset) const {
    return type == Type::float64   ? load<double>(offset)
           : type == Type::float32 ? load<float>(offset)
                                   : load<std::uint8_t>(offset);
  }

  /// Calls `visit` with each value of a block, the last axis fastest.
  template <class Visit>
  void for_each(std::span<const Index> start, std::span<const Index> count, Visit visit) const {
    Index offset = 0;
    for (std::size_t axis = 0; axis < start.size(); ++axis) offset += start[axis] * strides[axis];
    walk(0, offset, count, visit);
  }

 private:
  template <class T>
  [[nodiscard]] double load(Index offset) const {
    T value;
    std::memcpy(&value, static_cast<const std::byte*>(data.get()) + offset, sizeof value);
    return value;
  }

  template <class Visit>
  void walk(std::size_t axis, Index offset, std::span<const Index> count, Visit& visit) const {
    if (axis == count.size()) return visit(at(offset));
    for (Index n = 0; n < count[axis]; ++n, offset += strides[axis]) {
      if (axis + 1 == count.size())
        visit(at(offset));
      else
        walk(axis + 1, offset, count, visit);
    }
  }
};

}  // namespace multigrain::app
