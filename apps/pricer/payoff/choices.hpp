// The choices that the command line, the book and the kernels all speak of.
#pragma once

namespace multigrain::pricer {

enum class Combination { basket, worst_of, best_of };

enum class Generator { philox, mrg32k3a, sobol };

enum class Greek { delta, gamma, vega, rho, theta };
inline constexpr int greek_count = 5;
constexpr bool is_per_asset(Greek greek) { return greek <= Greek::vega; }

struct GreekSet {
  static constexpr GreekSet all() { return {(1U << greek_count) - 1}; }
  [[nodiscard]] constexpr bool has(Greek greek) const { return (bits >> static_cast<int>(greek) & 1) != 0; }
  [[nodiscard]] constexpr bool only(Greek greek) const { return bits == 1U << static_cast<int>(greek); }
  [[nodiscard]] constexpr int count_before(Greek greek) const {
    int count = 0;
    for (int g = 0; g < static_cast<int>(greek); ++g) count += static_cast<int>(bits >> g & 1);
    return count;
  }
  [[nodiscard]] constexpr bool empty() const { return bits == 0; }
  constexpr void add(Greek greek) { bits |= 1U << static_cast<int>(greek); }

  unsigned bits = 0;
};

}  // namespace multigrain::pricer
