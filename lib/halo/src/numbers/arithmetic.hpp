// What the host and the devices do with the words that they copy.
#pragma once

#include <multigrain/core/portable.hpp>

namespace multigrain::halo::detail {

/// What a copy does with each word.
enum class Operation : std::uint8_t { copy, negate, add, subtract, set };

/// The types of arithmetic. Integers wrap around, so one type serves with and without a sign.
enum class Word : std::uint8_t { int8, int16, int32, int64, float32, float64 };

/// Calls `use(T{})`.
template <class Use>
MULTIGRAIN_INLINE void with_type_of(Word word, const Use& use) {
  switch (word) {
    case Word::int8:
      return use(std::uint8_t{});
    case Word::int16:
      return use(std::uint16_t{});
    case Word::int32:
      return use(std::uint32_t{});
    case Word::int64:
      return use(std::uint64_t{});
    case Word::float32:
      return use(float{});
    case Word::float64:
      return use(double{});
  }
}

constexpr Index bytes_of(Word word) {
  return word == Word::float32 ? 4 : word == Word::float64 ? 8 : Index{1} << static_cast<int>(word);
}

MULTIGRAIN_INLINE bool reads_target(Operation operation) {
  return operation == Operation::add || operation == Operation::subtract;
}

/// The target's new value. For `set`, `from` is the constant.
template <class T>
MULTIGRAIN_INLINE T combined(Operation operation, T from, T to) {
  return static_cast<T>(operation == Operation::negate     ? -from
                        : operation == Operation::add      ? to + from
                        : operation == Operation::subtract ? to - from
                                                           : from);
}

}  // namespace multigrain::halo::detail
