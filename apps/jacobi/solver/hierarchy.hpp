// A block's problem as the multigrid library sees it. All members but statistics() are collective.
#pragma once

#include <multigrain/multigrid/multigrid.hpp>

#include "jacobi/solver/block.hpp"
#include "jacobi/solver/schedule.hpp"

namespace multigrain::jacobi {

/// What the operator makes of a residual, on a plate for which theory gives no formula.
struct Response {
  Spectrum spectrum;
  double reach = 0;  ///< With charge: about the largest potential, as it is stored.
};

class Hierarchy {
 public:
  /// For each node, while it solves. A weighted plate adds two weights, and a right-hand side.
  static double bytes_per_node(const Kernel& kernel) { return kernel.weighted ? 84 : 60; }

  /// Both must outlive it.
  Hierarchy(const halo::Grid& grid, Block& block, const multigrid::Options& options);

  enum class Start { afresh, along_the_stored_direction };
  /// Improves the block's field. The first solve with charge needs it at its start, unless response() has
  /// run.
  multigrid::Result solve(const multigrid::Goal& goal, Start start);
  /// Puts the iterate (age 0) or the search direction (age 1) into the block, in place of the other. During a
  /// solve or after it; before, there is no direction, and it returns false.
  bool store(int age);
  /// From the block, for a start along it.
  void take_direction();
  /// It takes one solve, and another for a plate with charge. Multigrid's field is their scratch array, so
  /// that goes back to its start.
  Response response();

  [[nodiscard]] multigrid::Statistics statistics() const { return solver_.statistics(); }

 private:
  /// Gives the solver the block's charge, or none.
  void take_source();

  MPI_Comm comm_;
  Block& block_;
  multigrid::Options options_;
  multigrid::Solver solver_;
  bool has_iterate_ = false, has_charge_ = false;  ///< What the solver holds.
};

}  // namespace multigrain::jacobi
