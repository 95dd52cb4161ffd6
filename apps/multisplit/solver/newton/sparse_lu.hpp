// The symbolic part of the chemistry's factorisation, which is done once for all cells and steps.
#pragma once

#include <vector>

#include "multisplit/kernels/factors.hpp"

namespace multigrain::multisplit {

/// Which entries of a square matrix may differ from 0, row by row. Those on the diagonal always may.
using Pattern = std::vector<std::vector<bool>>;

/// An LU factorisation with pivots on the diagonal, in the order that Markowitz's rule gives to keep the fill
/// small (Management Science 3, 1957). Rows and columns keep their numbers.
struct SparseLu {
  explicit SparseLu(Pattern pattern);

  std::vector<SolveStep> steps;  ///< One for each entry of the factors, in the order of their storage.
  std::vector<DecomposeStep> decomposition;
  std::vector<EntryProduct> products;
};

/// The pattern of the inverse.
Pattern closure_of(Pattern pattern);

}  // namespace multigrain::multisplit
