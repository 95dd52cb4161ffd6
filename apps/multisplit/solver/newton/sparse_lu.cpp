#include "multisplit/solver/newton/sparse_lu.hpp"

#include <algorithm>
#include <numeric>

namespace multigrain::multisplit {
namespace {

/// Adds what the elimination of `pivot` fills in among `rest`.
void fill_in(Pattern& pattern, int pivot, const std::vector<int>& rest) {
  for (const int row : rest) {
    if (!pattern[row][pivot]) continue;
    for (const int column : rest) {
      if (pattern[pivot][column]) pattern[row][column] = true;
    }
  }
}

/// Returns the order of the pivots, and leaves the pattern of the factors.
std::vector<int> eliminate_by_markowitz(Pattern& pattern) {
  std::vector<int> order, rest(pattern.size());
  std::iota(rest.begin(), rest.end(), 0);
  while (!rest.empty()) {
    std::vector<int> costs;
    for (const int candidate : rest) {
      int in_row = 0, in_column = 0;
      for (const int other : rest) {
        in_row += other != candidate && pattern[candidate][other] ? 1 : 0;
        in_column += other != candidate && pattern[other][candidate] ? 1 : 0;
      }
      costs.push_back(in_row * in_column);
    }
    const auto cheapest = rest.begin() + (std::ranges::min_element(costs) - costs.begin());
    order.push_back(*cheapest);
    rest.erase(cheapest);
    fill_in(pattern, order.back(), rest);
  }
  return order;
}

}  // namespace

// Rows and columns i, j and m count in the order of the pivots.
SparseLu::SparseLu(Pattern pattern) {
  const std::vector<int> order = eliminate_by_markowitz(pattern);
  const int size = static_cast<int>(order.size());
  std::vector entries(size, std::vector<int>(size, -1));
  const auto store = [&](int i, int j) {
    if (i != j && !pattern[order[i]][order[j]]) return;
    entries[i][j] = static_cast<int>(steps.size());
    steps.push_back({static_cast<std::int16_t>(order[i]), static_cast<std::int16_t>(order[j])});
  };
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < i; ++j) store(i, j);
  }
  for (int i = size - 1; i >= 0; --i) {
    for (int j = size - 1; j >= i; --j) store(i, j);
  }

  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      if (entries[i][j] < 0) continue;
      for (int m = 0; m < std::min(i, j); ++m) {
        if (entries[i][m] >= 0 && entries[m][j] >= 0) products.push_back({entries[i][m], entries[m][j]});
      }
      decomposition.push_back({.entry = entries[i][j],
                               .species = i == j ? order[i] : -1,
                               .pivot = j < i ? entries[j][j] : -1,
                               .products_end = static_cast<int>(products.size())});
    }
  }
}

Pattern closure_of(Pattern pattern) {
  std::vector<int> all(pattern.size());
  std::iota(all.begin(), all.end(), 0);
  for (const int pivot : all) {
    pattern[pivot][pivot] = true;
    fill_in(pattern, pivot, all);
  }
  return pattern;
}

}  // namespace multigrain::multisplit
