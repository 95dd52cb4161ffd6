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
  /// Improves the block's field.
  multigrid::Result solve(const multigrid::Goal& goal, Start start);
  /// Puts the iterate and the search direction into the block, during a solve or after it.
  void store();
  /// It takes one solve, and another for a plate with charge. Multigrid's field is their scratch array, so
  /// that goes back to its start.
  Response response();

  [[nodiscard]] multigrid::Statistics statistics() const { return solver_.statistics(); }

 private:
  MPI_Comm comm_;
  Block& block_;
  multigrid::Options options_;
  multigrid::Solver solver_;
  enum class Holds { nothing, iterate, direction } holds_ = Holds::nothing;  ///< That the block lacks.
};

}  // namespace multigrain::jacobi
