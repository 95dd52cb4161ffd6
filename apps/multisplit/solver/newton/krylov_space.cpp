#include "multisplit/solver/newton/krylov_space.hpp"

#include <cmath>

namespace multigrain::multisplit {

double KrylovSpace::extend(std::span<const double> products) {
  const int n = size_++;
  Column& newest = stored_[n + 1];
  double remainder = products[0];
  for (int m = 0; m <= n; ++m) {
    newest[m] = products[1 + m];
    for (int earlier = 0; earlier < m; ++earlier) newest[m] -= stored_[m][earlier] * newest[earlier];
    newest[m] /= stored_[m][m];
    remainder -= newest[m] * newest[m];
  }
  const bool exhausted = !(remainder > 1e-12 * products[0]);
  newest[n + 1] = exhausted ? 0 : std::sqrt(remainder);
  novelty_ = exhausted ? 0 : std::sqrt(remainder / products[0]);

  Column column{};
  double squares = 0;
  for (int m = 0; m <= n + 1; ++m) {
    double& image = images_[n][m] = newest[m];
    for (int earlier = 0; earlier < n; ++earlier) image -= stored_[n][earlier] * images_[earlier][m];
    image /= stored_[n][n];
    squares += image * image;
    column[m] = (m == n ? 1 : 0) - image;
  }
  gain_ = std::sqrt(squares);

  for (int m = 0; m < n; ++m) rotate(m, column);
  const double length = std::hypot(column[n], column[n + 1]);
  rotations_[n] = {column[n] / length, column[n + 1] / length};
  rotate(n, column);
  rotate(n, right_);
  triangle_[n] = column;
  return std::abs(right_[n + 1]);
}

KrylovSpace::Column KrylovSpace::orthogonalise() {
  Column weights = weights_of(stored_[size_], size_);
  for (int m = 0; m < size_; ++m) {
    weights[m] = -weights[m];
    stored_[size_][m] = 0;
  }
  return weights;
}

// With the residual, x becomes v[0] + K x. Its part along the newest q comes from the newest v alone.
KrylovSpace::Column KrylovSpace::solution(bool with_residual) const {
  Column x{};
  for (int m = size_ - 1; m >= 0; --m) {
    x[m] = stored_[0][0] * right_[m];
    for (int later = m + 1; later < size_; ++later) x[m] -= triangle_[later][m] * x[later];
    x[m] /= triangle_[m][m];
  }
  if (!with_residual) return weights_of(x, size_);

  const double of_newest = x[size_ - 1] / stored_[size_ - 1][size_ - 1];
  Column rest = stored_[0];
  for (int m = 0; m < size_; ++m) {
    for (int n = 0; n < size_; ++n) rest[m] += images_[n][m] * x[n];
    rest[m] -= of_newest * stored_[size_][m];
  }
  Column weights = weights_of(rest, size_);
  weights[size_] = of_newest;
  return weights;
}

KrylovSpace::Column KrylovSpace::weights_of(Column coordinates, int count) const {
  Column weights{};
  for (int n = count - 1; n >= 0; --n) {
    weights[n] = coordinates[n] / stored_[n][n];
    for (int m = 0; m < n; ++m) coordinates[m] -= weights[n] * stored_[n][m];
  }
  return weights;
}

void KrylovSpace::rotate(int m, Column& column) const {
  const auto [cosine, sine] = rotations_[m];
  const double upper = cosine * column[m] + sine * column[m + 1];
  column[m + 1] = cosine * column[m + 1] - sine * column[m];
  column[m] = upper;
}

}  // namespace multigrain::multisplit
