#pragma once

#include <array>
#include <cmath>

#include "multisplit/kernels/columns.hpp"

namespace multigrain::multisplit {

/// GMRES's least-squares problem, min |e1 - H c|, kept triangular by Givens rotations as H gains columns
/// (Saad and Schultz, SIAM J. Sci. Stat. Comput. 7, 1986).
class Hessenberg {
 public:
  using Column = std::array<double, krylov_depth + 1>;

  /// Returns the length of the residual.
  double append(Column column) {
    const int n = size_++;
    columns_[n] = column;
    for (int m = 0; m < n; ++m) rotate(m, column);
    const double length = std::hypot(column[n], column[n + 1]);
    rotations_[n] = {column[n] / length, column[n + 1] / length};
    rotate(n, column);
    rotate(n, right_);
    triangle_[n] = column;
    return std::abs(right_[n + 1]);
  }

  [[nodiscard]] Column solution() const {
    Column c{};
    for (int m = size_ - 1; m >= 0; --m) {
      c[m] = right_[m];
      for (int later = m + 1; later < size_; ++later) c[m] -= triangle_[later][m] * c[later];
      c[m] /= triangle_[m][m];
    }
    return c;
  }

  [[nodiscard]] Column residual(const Column& c) const {
    Column r{1};
    for (int n = 0; n < size_; ++n) {
      for (int m = 0; m <= n + 1; ++m) r[m] -= columns_[n][m] * c[n];
    }
    return r;
  }

 private:
  void rotate(int m, Column& column) const {
    const auto [cosine, sine] = rotations_[m];
    const double upper = cosine * column[m] + sine * column[m + 1];
    column[m + 1] = cosine * column[m + 1] - sine * column[m];
    column[m] = upper;
  }

  int size_ = 0;
  std::array<Column, krylov_depth> columns_{}, triangle_{};
  std::array<std::array<double, 2>, krylov_depth> rotations_{};
  Column right_{1};
};

}  // namespace multigrain::multisplit
