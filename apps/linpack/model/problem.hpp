// What a Linpack run is asked to solve, and what comes of it.
#pragma once

#include <multigrain/core/portable.hpp>

#include <optional>
#include <string>
#include <vector>

namespace multigrain::linpack {

/// How ranks are numbered in the process grid.
enum class Mapping { row_major, column_major };

struct ProcessGrid {
  int p = 1;  ///< Process rows.
  int q = 1;  ///< Process columns.

  [[nodiscard]] Index ranks() const { return Index{p} * q; }
};

/// A x = b, with A of order n in blocks of nb × nb.
struct Problem {
  static constexpr Index largest_n = Index{1} << 30;
  static constexpr Index largest_nb = Index{1} << 16;
  static constexpr int longest_side = 1 << 20;  ///< Of the process grid.

  Index n = 1;
  Index nb = 1;
  ProcessGrid grid;
  Mapping mapping = Mapping::row_major;

  /// The benchmark's count of floating-point operations.
  [[nodiscard]] double operations() const {
    const auto order = static_cast<double>(n);
    return order * order * (2 * order / 3 + 1.5);
  }
  [[nodiscard]] std::string in_words() const {
    return "N = " + std::to_string(n) + " in blocks of " + std::to_string(nb) + ", on " +
           std::to_string(grid.p) + " x " + std::to_string(grid.q) + " ranks";
  }
};

/// Every combination of these is solved. An empty list leaves the choice to the solver.
struct Series {
  std::vector<Index> sizes;
  std::vector<Index> blocks;
  std::vector<ProcessGrid> grids;
  Mapping mapping = Mapping::row_major;
  double threshold = 16;  ///< A scaled residual below it passes. With 0 or less, nothing is checked.
};

/// The maximum norms of A x − b, A, x and b.
struct Norms {
  double residual = 0, a = 0, x = 0, b = 0;

  [[nodiscard]] double scaled_residual(Index n) const {
    constexpr double unit_roundoff = 0x1p-53;
    return residual / (unit_roundoff * (a * x + b) * static_cast<double>(n));
  }
};

struct Result {
  Problem problem;
  double solve_s = 0;
  std::optional<Norms> norms;  ///< If the solution was checked.

  [[nodiscard]] double gflops() const { return 1e-9 * problem.operations() / solve_s; }
  /// Never true of a residual that is not a number.
  [[nodiscard]] bool passes(double threshold) const {
    return norms && norms->scaled_residual(problem.n) < threshold;
  }
};

}  // namespace multigrain::linpack
