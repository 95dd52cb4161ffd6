#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <type_traits>

namespace multigrain::halo {

/// What an element is made of: one such number, or several side by side. An exchange copies bytes, and needs
/// to know this only to flip signs, to add, or to convert a fill's values.
enum class Number {
  unknown,
  float32,
  float64,
  complex64,
  complex128,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64
};

/// Known for integers, float and double, their complex types, and arrays of these. Specialise it for a struct
/// whose members have one type, or give FieldOptions::number.
template <class T>
inline constexpr Number number_of = [] {
  if (!std::is_integral_v<T> || std::is_same_v<T, bool> || sizeof(T) > 8) return Number::unknown;
  constexpr int doublings = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
  return static_cast<Number>(static_cast<int>(std::is_signed_v<T> ? Number::int8 : Number::uint8) +
                             doublings);
}();
template <>
inline constexpr Number number_of<float> = Number::float32;
template <>
inline constexpr Number number_of<double> = Number::float64;
template <>
inline constexpr Number number_of<std::complex<float>> = Number::complex64;
template <>
inline constexpr Number number_of<std::complex<double>> = Number::complex128;
template <class T, std::size_t count>
inline constexpr Number number_of<std::array<T, count>> = number_of<T>;
template <class T, std::size_t count>
inline constexpr Number number_of<T[count]> = number_of<T>;

}  // namespace multigrain::halo
