#pragma once

#include <multigrain/core/portable.hpp>

#include <bit>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace multigrain::io {

/// What NetCDF can store.
enum class Type { int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64, text };

/// The enumerator's name.
std::string_view name(Type type);
Index bytes_of(Type type);

template <class T>
concept Storable = std::is_arithmetic_v<T> && sizeof(T) <= 8 && !std::is_same_v<std::remove_cv_t<T>, bool>;

template <Storable T>
constexpr Type type_of() {
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::float32 : Type::float64;
  return static_cast<Type>(2 * std::countr_zero(sizeof(T)) + (std::is_signed_v<T> ? 0 : 1));
}

struct Dimension {
  std::string name;
  Index length = 0;
  friend bool operator==(const Dimension&, const Dimension&) = default;
};

/// A variable as a file declares it.
struct Declaration {
  std::string name;
  Type type = Type::float64;
  bool has_records = false;           ///< Its first dimension is then the unlimited one, which is not listed.
  std::vector<Dimension> dimensions;  ///< The last varies fastest.

  /// "float64 h(time, y = 30, x = 40)"
  [[nodiscard]] std::string text() const;
  friend bool operator==(const Declaration&, const Declaration&) = default;
};

/// A text, or numbers.
struct Attribute {
  std::string name;
  std::string text;
  std::vector<double> numbers;

  Attribute() = default;
  Attribute(std::string key, std::string value) : name(std::move(key)), text(std::move(value)) {}
  template <Storable T>
  Attribute(std::string key, T value) : name(std::move(key)), numbers{static_cast<double>(value)} {}
  Attribute(std::string key, std::vector<double> values) : name(std::move(key)), numbers(std::move(values)) {}
};

}  // namespace multigrain::io
