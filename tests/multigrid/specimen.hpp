// A problem on some ranks, and a plain serial check of its solutions.
#pragma once

#include "problems.hpp"

namespace multigrain::multigrid::test {

using problems::Problem;

struct Solution {
  Result result;
  std::vector<double> u;  ///< Of the whole grid, by rows.
  Statistics statistics;
};

struct Specimen {
  Problem problem;
  halo::Grid grid;
  problems::Arrays arrays;

  explicit Specimen(const Problem& given, MPI_Comm comm = MPI_COMM_WORLD);
  Specimen(const Problem& given, const halo::Grid& blocks);

  /// From the problem's own first guess.
  [[nodiscard]] Solution solve(const Goal& goal, const Options& options = {}) const;
  [[nodiscard]] Solution solve(Solver& solver, const Goal& goal) const;
  /// Every rank's block in one array.
  [[nodiscard]] std::vector<double> gathered(const std::vector<double>& block) const;
};

/// By the definition, in extended precision. Each floating piece's mean is first taken from f.
Residual residual_of(const Problem& problem, const std::vector<double>& u);

/// Each floating piece's nodes, found by flooding.
std::vector<std::vector<Index>> floating_pieces_of(const Problem& problem);

double largest_difference(const Problem& problem, const std::vector<double>& u,
                          const problems::ByNode<double>& exact);

bool same_bits(const std::vector<double>& a, const std::vector<double>& b);

/// Any size up to `most` a side, with weights over four decades, cut links and fixed nodes, all scattered.
Problem random_problem(Index seed, Index most);

}  // namespace multigrain::multigrid::test
