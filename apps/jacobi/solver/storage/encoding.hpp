#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

namespace multigrain::jacobi {

/// How potentials are stored: less an offset, divided by a power of two so that none exceeds 1, and lifted by
/// a tiny constant. Free nodes start at the offset.
///
/// From a start at zero, the front of the solution would run through the denormals. Many processors are slow
/// on them, flushing them is not possible in double precision on a GPU, and they would make the sweeps'
/// deferred division inexact. A constant solves Laplace's equation, so the lift moves zero away from them at
/// no cost, and is taken off again on the way out.
class Encoding {
 public:
  Encoding(const std::vector<double>& potentials, bool single, double offset = 0)
      : single_(single), offset_(offset), lift_(single ? 0x1p-64 : 0x1p-500) {
    double largest = 0;
    for (const double potential : potentials) largest = std::max(largest, std::abs(potential - offset));
    if (largest == 0) largest = std::abs(offset);
    if (largest > 0) unit_ = std::ldexp(1.0, static_cast<int>(std::ceil(std::log2(largest))));
    for (const double potential : potentials)
      loss_ = std::max(loss_, std::abs(decode(encode(potential)) - potential) + 2 * lift_ * unit_);
    if (offset != 0) loss_ += DBL_EPSILON * (std::abs(offset) + unit_);  // taking it off, and adding it again
  }

  /// Takes another offset, for potentials that the same unit suits.
  void move_to(double offset) { offset_ = offset; }

  [[nodiscard]] double encode(double potential) const {
    return rounded((potential - offset_) / unit_ + lift_);
  }
  [[nodiscard]] double decode(double stored) const { return offset_ + above_offset(stored); }
  [[nodiscard]] double above_offset(double stored) const { return rounded(stored - lift_) * unit_; }

  [[nodiscard]] double offset() const { return offset_; }
  /// The difference of potential that a stored 1 stands for.
  [[nodiscard]] double unit() const { return unit_; }
  /// The most by which storing the fixed potentials changes the solution.
  [[nodiscard]] double loss() const { return loss_; }

 private:
  [[nodiscard]] double rounded(double value) const { return single_ ? static_cast<float>(value) : value; }

  bool single_;
  double offset_;
  double lift_;
  double unit_ = 1;
  double loss_ = 0;
};

}  // namespace multigrain::jacobi
