// Gaussian elimination on links and leaks, as Grassmann, Taksar and Heyman do for Markov chains. A pivot is
// the sum of what is left of its row, so it does not cancel, and that of a floating piece's last node is
// exactly 0.
#include "solver/dense_inverse.hpp"

#include <algorithm>

namespace multigrain::multigrid::detail {

std::vector<double> dense_inverse(const Stencils& stencils, int points) {
  const Index nx = stencils.nx;
  const Index n = nx * stencils.ny;
  const auto band_end = [&](Index row) { return std::min(n, row + nx + 2); };
  const auto stored = [&](int quantity, Index node) {
    return Nodes<float>{stencils.of(quantity), stencils.frame, 1}(node % nx, node / nx);
  };

  std::vector<double> links(n * n);  // above the diagonal
  std::vector<double> leaks(n);
  for (Index i = 0; i < n; ++i) {
    leaks[i] = stored(leak, i);
    const Index steps[] = {1, nx, nx + 1, nx - 1};
    for (int quantity = east; quantity < quantity_count(points); ++quantity)
      if (const double link = stored(quantity, i); link != 0)
        links[i * n + i + steps[quantity - east]] += link;
  }

  // A = (I - M') D (I - M). The rows of `links` become those of M.
  std::vector<double> inverse_pivots(n);
  for (Index i = 0; i < n; ++i) {
    double* const row = &links[i * n];
    double pivot = leaks[i];
    for (Index j = i + 1; j < band_end(i); ++j) pivot += row[j];
    inverse_pivots[i] = pivot > 0 && stored(inverse, i) > 0 ? 1 / pivot : 0;
    for (Index j = i + 1; j < band_end(i); ++j) {
      const double multiplier = row[j] * inverse_pivots[i];
      leaks[j] += multiplier * leaks[i];
      for (Index k = j + 1; k < band_end(i); ++k) links[j * n + k] += multiplier * row[k];
      row[j] = multiplier;
    }
  }

  // The inverse X is symmetric, and (I - M) X is lower triangular with the diagonal 1 / D.
  std::vector<double> x(n * n);
  for (Index i = n - 1; i >= 0; --i) {
    for (Index j = i + 1; j < band_end(i); ++j)
      for (Index k = i + 1; k < n; ++k) x[i * n + k] += links[i * n + j] * x[j * n + k];
    for (Index k = i + 1; k < n; ++k) x[k * n + i] = x[i * n + k];
    x[i * n + i] = inverse_pivots[i];
    for (Index j = i + 1; j < band_end(i); ++j) x[i * n + i] += links[i * n + j] * x[j * n + i];
  }
  return x;
}

}  // namespace multigrain::multigrid::detail
