#pragma once

#include "multisplit/solver/newton/local_system.hpp"

namespace multigrain::multisplit {

/// Anderson acceleration of the outer iteration (Walker and Ni, SIAM J. Numer. Anal. 49, 2011): the next
/// state is the combination of the last few results whose updates cancel best over the whole grid.
class Anderson {
 public:
  static constexpr int depth = 5;
  static constexpr int most_vectors = 2 * depth;

  explicit Anderson(LocalSystem& system) : system_(system) {}

  void forget() { count_ = 0; }

  /// Collective. Moves the owned state on. `scale` is a vector that stays the same until forget().
  /// Adds the time spent waiting for other ranks to `wait_s`.
  void advance(const Combination& update, const Array& scale, double& wait_s);

 private:
  using Row = std::array<double, depth>;
  [[nodiscard]] Row shortest_combination(int size) const;

  LocalSystem& system_;
  std::array<Storage, depth> updates_, results_;  ///< Rings, whose members are made when first needed.
  std::array<Row, depth> products_{};
  int count_ = 0;
};

}  // namespace multigrain::multisplit
