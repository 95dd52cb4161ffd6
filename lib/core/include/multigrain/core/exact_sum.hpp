#pragma once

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

 private:
  // 32 bits in each 64-bit word leave room to put off carries. The last three words count +inf, -inf and NaN.
  static constexpr int digits = 68;
  void carry();

  std::array<std::int64_t, digits + 3> words_{};
  int uncarried_ = 0;
};

}  // namespace multigrain
