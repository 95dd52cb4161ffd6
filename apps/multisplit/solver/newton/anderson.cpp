#include "multisplit/solver/newton/anderson.hpp"

#include <multigrain/meter/timer.hpp>

#include <numeric>

namespace multigrain::multisplit {

void Anderson::advance(const Combination& update, const Array& scale, double& wait_s) {
  static_assert(depth <= Products::capacity);
  Workspace& workspace = system_.workspace();
  const Cells& owned = workspace.domain.owned();
  const int slot = count_ % depth;
  const int size = std::min(++count_, depth);
  if (updates_[slot].memory.size() == 0) {
    updates_[slot] = workspace.domain.vector(workspace.backend);
    results_[slot] = workspace.domain.vector(workspace.backend);
  }
  system_.combine(update, updates_[slot], owned);
  system_.combine(Combination().add(1, system_.state()).add(1, updates_[slot]), results_[slot], owned);

  Products kernel{.size = size,
                  .tolerance = system_.tolerance(),
                  .state = scale,
                  .species = workspace.problem.species_count()};
  for (int n = 0; n < size; ++n) kernel.vectors[n] = updates_[(slot + n) % size].array.data;
  Row sums{};
  std::copy_n(workspace.backend.run(kernel, owned).begin(), size, sums.begin());
  {
    const meter::PhaseTimer timer(wait_s);
    global_sum(workspace.domain.comm(), sums);
  }
  for (int n = 0; n < size; ++n)
    products_[slot][(slot + n) % size] = products_[(slot + n) % size][slot] = sums[n];

  const Row weights = shortest_combination(size);
  double lag = 0, squares = 0;
  Combination next{.is_mean = true};
  for (int n = 0; n < size; ++n) {
    next.add(weights[n], results_[n]);
    lag += weights[n] * ((slot - n + size) % size);
    squares += weights[n] * products_[slot][n];  // at the minimum, every row gives the sum's square
  }
  constexpr double cancelled = 0.25;  // of the newest update; a mean of `depth` orthogonal ones leaves 0.45
  // Updates that a flow carries along are nearly orthogonal. Their shortest combination is their mean, which
  // would hold the state back. So the mix must lie ahead of the newest result, or cancel a swing.
  const bool helps = lag < 0 || squares < cancelled * cancelled * products_[slot][slot];
  if (!helps) next = Combination().add(1, results_[slot]);
  system_.combine(next, system_.state(), owned);
}

/// The weights sum to 1, and are in proportion to the solution of products * x = 1. That matrix is positive
/// definite; a slightly heavier diagonal keeps the weights of nearly dependent updates bounded.
Anderson::Row Anderson::shortest_combination(int size) const {
  auto matrix = products_;
  Row x{};
  for (int n = 0; n < size; ++n) {
    matrix[n][n] *= 1 + 1e-8;
    x[n] = 1;
  }
  for (int pivot = 0; pivot < size; ++pivot) {
    for (int row = 0; row < size; ++row) {
      const double multiple = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
      for (int column = pivot; column < size; ++column)
        matrix[row][column] -= multiple * matrix[pivot][column];
      x[row] -= multiple * x[pivot];
    }
  }
  for (int n = 0; n < size; ++n) x[n] /= matrix[n][n];
  const double total = std::accumulate(x.begin(), x.end(), 0.0);
  for (double& weight : x) weight /= total;
  return x;
}

}  // namespace multigrain::multisplit
