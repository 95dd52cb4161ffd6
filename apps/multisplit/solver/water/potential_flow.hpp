// The horizontal flow that carries away what columns gain. Through a face it is the face's weight times the
// difference of a potential, which lib/multigrid solves for. That potential is 0 beyond the open sides, but
// for the inlet of a discharge.
//
// A flow is kept as those differences, its *slopes*, and each solve only adds to them. So it can be refined
// to the rounding of the fluxes themselves, and the last steps' flows give the first guess for the next.
#pragma once

#include <multigrain/multigrid/multigrid.hpp>

#include "multisplit/solver/water/column_grid.hpp"

namespace multigrain::multisplit {

/// Members that are not const are collective, as the constructor is.
class PotentialFlow {
 public:
  /// Sides are numbered 2 * axis, plus 1 for the high one.
  struct Sides {
    /// A bit for each side whose flow stays as it is given, where the water has another way out.
    unsigned held = 0;
    std::optional<int> inlet;  ///< Of a discharge.
  };

  /// The faces with a weight above 0 must stay the same. The grid must outlive this.
  PotentialFlow(ColumnGrid& grid, const Mesh& mesh, const FacePlanes& weights, const Plane& volumes,
                const Sides& sides, const multigrid::Options& options);

  void set_weights(const FacePlanes& weights);
  /// Whether water leads from the inlet to another open side.
  [[nodiscard]] bool passes_discharge() const { return passes_; }

  struct Demand {
    const Plane& surplus;  ///< What each column gains and must lose.
    const Plane& volumes;
    double discharge = 0;
    double tolerance = 0;  ///< For what remains of a surplus, over the volume. 0 goes on to the rounding.
  };
  /// Improves `slopes`, on the faces of the solved columns. A body of water with no way out keeps the sum of
  /// its surplus, shared by volume. False if some value is not a number.
  bool solve(const Demand& demand, FacePlanes& slopes);

  /// What a column gains by the flow.
  [[nodiscard]] double gain(const FacePlanes& slopes, Index n) const {
    const Index north = n + grid_.stride(1);
    return (weights_[0][n] * slopes[0][n] - weights_[0][n + 1] * slopes[0][n + 1]) +
           (weights_[1][n] * slopes[1][n] - weights_[1][north] * slopes[1][north]);
  }
  /// The sum over this rank's faces of the magnitudes of the fluxes, times the mesh's spacings.
  [[nodiscard]] double traffic(const FacePlanes& slopes) const;

 private:
  [[nodiscard]] bool is_closed(Index n) const;
  void close_faces(const Sides& sides);
  void make_solver();
  [[nodiscard]] multigrid::Operator links() const;
  double find_residual(const Demand& demand, const FacePlanes& slopes);
  void remove_residual(double reduction, FacePlanes& slopes);
  [[nodiscard]] double inflow(const FacePlanes& slopes) const;
  void refine_passage(const Plane& volumes);

  ColumnGrid& grid_;
  const Mesh& mesh_;
  multigrid::Options options_;
  std::optional<int> inlet_;
  FacePlanes weights_, open_;  ///< The latter is 0 on faces that keep their flow, else 1.
  ColumnGrid::Bodies bodies_;
  bool any_closed_ = false, passes_ = false;
  Plane residual_, potential_;
  std::vector<std::uint8_t> fixed_;
  Index first_node_ = 0;  ///< Of the solver, whose grid has a row of fixed nodes beyond each open side.
  std::optional<multigrid::Solver> solver_;
  bool solver_is_stale_ = false;
  FacePlanes passage_;  ///< The flow from the inlet to the other sides, for a unit of potential.
  double passage_inflow_ = 0;
  bool passage_is_stale_ = true;
};

}  // namespace multigrain::multisplit
