#pragma once

#include "jacobi/model/plate.hpp"

namespace multigrain::jacobi {

/// How potentials are stored: less an offset, divided by a power of two so that no fixed one exceeds 1, and
/// lifted by a tiny constant. Free nodes start at the offset. With charge, the divisor is at least a rough
/// guess at the potential that it makes, so the field stays well within the range of single precision.
///
/// From a start at zero, the front of the solution would run through the denormals. Many processors are slow
/// on them, flushing them is not possible in double precision on a GPU, and they would make the sweeps'
/// deferred division inexact. A constant solves Laplace's equation, so the lift moves zero away from them at
/// no cost, and is taken off again on the way out.
class Encoding {
 public:
  Encoding(const Plate& plate, bool single, double offset = 0);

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
  /// The unit that the fixed potentials alone would need. 0 if they are all at the offset.
  [[nodiscard]] double span() const { return span_; }
  /// Whether a stored size is more than the lift's doing.
  [[nodiscard]] bool tells_from_zero(double stored) const { return stored > 0x1p16 * lift_; }
  /// The part of loss() that comes from taking the offset off, and adding it again.
  [[nodiscard]] double offset_loss() const { return offset_loss_; }
  /// The most by which storing the fixed potentials changes the solution.
  [[nodiscard]] double loss() const { return loss_; }

 private:
  [[nodiscard]] double rounded(double value) const { return single_ ? static_cast<float>(value) : value; }

  bool single_;
  double offset_;
  double lift_;
  double unit_ = 1, span_ = 0;
  double loss_ = 0, offset_loss_ = 0;
};

}  // namespace multigrain::jacobi
