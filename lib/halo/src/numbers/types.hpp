// From a Number, which is known at run time, to its type.
#pragma once

#include <multigrain/halo/number.hpp>

#include "numbers/arithmetic.hpp"

namespace multigrain::halo::detail {

/// Calls `use(T{})`. An unknown number counts as a byte.
template <class Use>
auto with_type_of(Number number, const Use& use) {
  switch (number) {
    case Number::float32:
      return use(float{});
    case Number::float64:
      return use(double{});
    case Number::complex64:
      return use(std::complex<float>{});
    case Number::complex128:
      return use(std::complex<double>{});
    case Number::int8:
      return use(std::int8_t{});
    case Number::int16:
      return use(std::int16_t{});
    case Number::int32:
      return use(std::int32_t{});
    case Number::int64:
      return use(std::int64_t{});
    case Number::uint16:
      return use(std::uint16_t{});
    case Number::uint32:
      return use(std::uint32_t{});
    case Number::uint64:
      return use(std::uint64_t{});
    default:
      return use(std::uint8_t{});
  }
}

inline Index bytes_of(Number number) {
  return with_type_of(number, [](auto zero) -> Index { return sizeof zero; });
}

inline Word word_of(Number number) {
  if (number == Number::float32 || number == Number::complex64) return Word::float32;
  if (number == Number::float64 || number == Number::complex128) return Word::float64;
  const Index bytes = bytes_of(number);
  return bytes == 1 ? Word::int8 : bytes == 2 ? Word::int16 : bytes == 4 ? Word::int32 : Word::int64;
}

}  // namespace multigrain::halo::detail
