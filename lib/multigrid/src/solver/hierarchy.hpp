// The preconditioner: the levels, and a V-cycle over them. All calls but the accessors are collective.
#pragma once

#include <deque>

#include "solver/level.hpp"

namespace multigrain::multigrid::detail {

class Hierarchy {
 public:
  explicit Hierarchy(Context& context);

  [[nodiscard]] Level& finest() { return levels_.front(); }
  [[nodiscard]] const Level& finest() const { return levels_.front(); }

  /// Makes the coarse levels, once the finest has its operator. `anisotropy` is the typical
  /// log2(east / north), and `weights` are the caller's.
  void coarsen(double anisotropy, const double* weights);

  /// From the finest level's b to its z.
  void cycle();

  void add_statistics(Statistics& total) const;

 private:
  Context& context_;
  std::deque<Level> levels_;
  std::vector<Coarsening> plan_;  ///< From each level to the next.
};

}  // namespace multigrain::multigrid::detail
