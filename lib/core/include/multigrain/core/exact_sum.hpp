#pragma once

#include <multigrain/core/portable.hpp>

#include <array>
#include <cstdint>
#include <span>

namespace multigrain {

/// A sum of doubles without rounding, so that its bits do not depend on the order or grouping of the terms.
/// It is a fixed-point number that spans the whole range of double.
class ExactSum {
 public:
  void add(double term);
  void add(const ExactSum& other);

  /// The sum, rounded once to nearest. Infinities and NaNs among the terms propagate as in IEEE addition.
  [[nodiscard]] double value() const;

  /// The state as integers. Adding the words of up to 2^30 sums, one by one, adds the sums.
  [[nodiscard]] std::span<std::int64_t> words();

  static constexpr int word_count = 71;

  /// Calls `add_to_word(index, amount)` for what `term` adds to words(), so that a GPU can keep a sum with
  /// integer atomics. Words that start at 0 have room for 2^30 terms.
  template <class Add>
  MULTIGRAIN_INLINE static void spread(double term, Add add_to_word) {
    std::uint64_t bits = 0;
    __builtin_memcpy(&bits, &term, sizeof bits);
    const int exponent = static_cast<int>(bits >> 52 & 0x7ff);
    const std::uint64_t fraction = bits & ((1ULL << 52) - 1);
    const std::int64_t sign = bits >> 63 ? -1 : 1;
    if (exponent == 0x7ff) return add_to_word(digits + (fraction != 0 ? 2 : sign < 0 ? 1 : 0), 1);

    const std::uint64_t significand = fraction | (exponent > 0 ? 1ULL << 52 : 0);
    const int position = exponent > 0 ? exponent - 1 : 0;
    const int digit = position / 32;
    const int shift = position % 32;
    const std::uint64_t above = significand >> (32 - shift);
    add_to_word(digit, sign * static_cast<std::int64_t>(significand << shift & 0xffffffff));
    add_to_word(digit + 1, sign * static_cast<std::int64_t>(above & 0xffffffff));
    add_to_word(digit + 2, sign * static_cast<std::int64_t>(above >> 32));
  }

 private:
  // 32 bits in each 64-bit word leave room to put off carries. The last three words count +inf, -inf and NaN.
  static constexpr int digits = word_count - 3;
  void carry();

  std::array<std::int64_t, word_count> words_{};
  int uncarried_ = 0;
};

}  // namespace multigrain
