#pragma once

#include <span>

#include "multisplit/kernels/columns.hpp"

namespace multigrain::multisplit {

/// The small matrices of GMRES for (I - K) x = v[0] (Saad and Schultz, SIAM J. Sci. Stat. Comput. 7, 1986).
/// The stored vectors v need be neither normalised nor orthogonal, which saves passes over memory: the
/// orthonormal basis q exists only as their coordinates in it.
class KrylovSpace {
 public:
  /// A number for each vector.
  using Column = std::array<double, krylov_depth + 1>;

  /// `length` is that of v[0].
  explicit KrylovSpace(double length) { stored_[0][0] = length; }

  /// Takes in v[n + 1] = K v[n], by its products with itself and then with v[0] to v[n]. Returns the length
  /// of the residual over that of v[0].
  double extend(std::span<const double> products);

  /// How far the newest vector stands out of the others' span, as a sine. 0 if that is only rounding.
  [[nodiscard]] double novelty() const { return novelty_; }
  /// The length of K q[n].
  [[nodiscard]] double gain() const { return gain_; }

  /// The weights of the older vectors which, added to the newest, make it orthogonal. From now on it is so.
  Column orthogonalise();

  /// The weights of the vectors in x, with or without the linear residual added to it.
  [[nodiscard]] Column solution(bool with_residual) const;

 private:
  /// Of the first `count` stored vectors, for a point in their span.
  [[nodiscard]] Column weights_of(Column coordinates, int count) const;
  void rotate(int m, Column& column) const;

  int size_ = 0;
  std::array<Column, krylov_depth + 1> stored_{};  ///< The coordinates of each v.
  std::array<Column, krylov_depth> images_{};      ///< Those of each K q.
  /// Those of each (I - K) q, kept triangular by Givens rotations.
  std::array<Column, krylov_depth> triangle_{};
  std::array<std::array<double, 2>, krylov_depth> rotations_{};
  Column right_{1};
  double novelty_ = 1, gain_ = 0;
};

}  // namespace multigrain::multisplit
