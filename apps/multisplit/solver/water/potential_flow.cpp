#include "multisplit/solver/water/potential_flow.hpp"

namespace multigrain::multisplit {
namespace {

constexpr int most_refinements = 8;
/// More would be lost in the rounding of the potential.
constexpr double deepest_reduction = 1e-10;
/// From the last weights' passage. Its error only slows the refinement of the whole flow.
constexpr double passage_reduction = 1e-2;
/// A passage of older weights mostly serves, so it is refined only once this many passes have not sufficed.
constexpr int passes_with_stale_passage = 2;

}  // namespace

PotentialFlow::PotentialFlow(ColumnGrid& grid, const Mesh& mesh, const FacePlanes& weights,
                             const Plane& volumes, const Sides& sides, const multigrid::Options& options)
    : grid_(grid),
      mesh_(mesh),
      options_(options),
      inlet_(sides.inlet),
      weights_{grid.plane(), grid.plane()},
      open_{grid.plane(1), grid.plane(1)},
      bodies_(grid.find_bodies(weights, volumes)),
      any_closed_(std::ranges::count(bodies_.sides, 0U) > 0),
      residual_(grid.plane()),
      potential_(grid.plane()) {
  // The solver's last nodes may lie in the margin, and it reads the links that leave them.
  for (Plane& plane : weights_) plane.resize(plane.size() + grid.stride(1));
  close_faces(sides);
  set_weights(weights);
  if (!inlet_) return;
  const unsigned inlet = 1U << *inlet_;
  passes_ =
      std::ranges::any_of(bodies_.sides, [&](unsigned own) { return (own & inlet) != 0 && own != inlet; });
  passage_ = {grid.plane(), grid.plane()};
  grid.in_turn(grid.side_faces(grid.domain().solved(), *inlet_),
               [&](Index n) { passage_[*inlet_ / 2][n] = *inlet_ % 2 == 0 ? 1 : -1; });
}

bool PotentialFlow::is_closed(Index n) const {
  return bodies_.number[n] >= 0 && bodies_.sides[static_cast<Index>(bodies_.number[n])] == 0;
}

void PotentialFlow::close_faces(const Sides& sides) {
  const Cells& solved = grid_.domain().solved();
  for (int side = 0; side < 4; ++side) {
    const int axis = side / 2;
    // The flow between the ends of a periodic axis stays, since it leaves the sum of the water alone.
    if (mesh_.periodic(axis)) {
      grid_.in_turn(ColumnGrid::faces(solved, axis), [&](Index n) {
        open_[axis][n] = mesh_.wrapped(axis, grid_.cell_at(n)[axis]) == 0 ? 0 : 1;
      });
    }
    if ((sides.held >> side & 1) == 0) continue;
    grid_.in_turn(grid_.side_faces(solved, side), [&](Index n) {
      const auto body = static_cast<Index>(bodies_.number[n - side % 2 * grid_.stride(axis)]);
      if (body >= 0 && (bodies_.sides[body] & ~sides.held) != 0) open_[axis][n] = 0;
    });
  }
}

void PotentialFlow::set_weights(const FacePlanes& weights) {
  for (int axis = 0; axis < 2; ++axis) {
    grid_.each(ColumnGrid::faces(grid_.domain().solved(), axis),
               [&](Index n) { weights_[axis][n] = open_[axis][n] * weights[axis][n]; });
  }
  solver_is_stale_ = passage_is_stale_ = true;
}

multigrid::Operator PotentialFlow::links() const {
  const Index pitch = grid_.stride(1);
  return {.east = {&weights_[0][first_node_ + 1], pitch},
          .north = {&weights_[1][first_node_ + pitch], pitch},
          .fixed = {&fixed_[first_node_], pitch}};
}

void PotentialFlow::make_solver() {
  const Subdomain& domain = grid_.domain();
  halo::GridOptions whole;
  halo::Box nodes = domain.grid().owned();
  nodes.end[2] = 1;
  std::array<int, 3> first = domain.owned().begin;
  for (int axis = 0; axis < 2; ++axis) {
    const auto beyond = [&](int side) { return mesh_.open(axis, side) || mesh_.mirrored(axis) ? 1 : 0; };
    whole.cells[axis] = mesh_.cells[axis] + beyond(0) + beyond(1);
    if (nodes.begin[axis] == 0)
      first[axis] -= beyond(0);
    else
      nodes.begin[axis] += beyond(0);
    nodes.end[axis] = nodes.end[axis] == mesh_.cells[axis] ? whole.cells[axis] : nodes.end[axis] + beyond(0);
  }
  first_node_ = grid_.at(first[0], first[1]);
  // One node of each closed body is fixed too, which spares the solver its own search for them.
  fixed_.assign(residual_.size(), 1);
  grid_.each(domain.owned(), [&](Index n) {
    const CellIndex cell = grid_.cell_at(n);
    fixed_[n] = is_closed(n) && bodies_.first[static_cast<Index>(bodies_.number[n])] ==
                                    cell[0] + cell[1] * mesh_.cells[0]
                    ? 1
                    : 0;
  });
  solver_.emplace(halo::Grid(domain.comm(), whole, nodes), links(), options_);
}

/// Returns the largest over the volume.
double PotentialFlow::find_residual(const Demand& demand, const FacePlanes& slopes) {
  const Subdomain& domain = grid_.domain();
  grid_.each(domain.owned(), [&](Index n) { residual_[n] = demand.surplus[n] + gain(slopes, n); });
  if (any_closed_) {
    std::vector<double> sums(2 * bodies_.sides.size());  // of the residuals, and of the volumes
    const auto sums_of = [&](Index n) { return &sums[2 * static_cast<Index>(bodies_.number[n])]; };
    grid_.in_turn(domain.owned(), [&](Index n) {
      if (!is_closed(n)) return;
      sums_of(n)[0] += residual_[n];
      sums_of(n)[1] += demand.volumes[n];
    });
    global_sum(domain.comm(), sums);
    grid_.each(domain.owned(), [&](Index n) {
      if (is_closed(n)) residual_[n] -= demand.volumes[n] * sums_of(n)[0] / sums_of(n)[1];
    });
  }
  const double worst = grid_.largest(domain.owned(), [&](Index n) {
    const double rate = std::abs(residual_[n]) / demand.volumes[n];
    return bodies_.number[n] < 0 || residual_[n] == 0 ? 0 : rate < HUGE_VAL ? rate : HUGE_VAL;
  });
  return global_max(domain.comm(), worst);
}

void PotentialFlow::remove_residual(double reduction, FacePlanes& slopes) {
  if (!solver_)
    make_solver();
  else if (solver_is_stale_)
    solver_->update(links());
  solver_is_stale_ = false;
  grid_.each(grid_.whole(), [&](Index n) { potential_[n] = 0; });
  solver_->solve({&potential_[first_node_], grid_.stride(1)}, {&residual_[first_node_], grid_.stride(1)},
                 {.reduction = std::max(reduction, deepest_reduction)});
  grid_.exchange(potential_);
  for (int axis = 0; axis < 2; ++axis) {
    const Index stride = grid_.stride(axis);
    grid_.each(ColumnGrid::faces(grid_.domain().solved(), axis), [&](Index n) {
      slopes[axis][n] += open_[axis][n] * (potential_[n - stride] - potential_[n]);
    });
  }
}

/// Through the whole inlet.
double PotentialFlow::inflow(const FacePlanes& slopes) const {
  const int axis = *inlet_ / 2;
  double total = 0;
  grid_.in_turn(grid_.side_faces(grid_.domain().owned(), *inlet_),
                [&](Index n) { total += weights_[axis][n] * slopes[axis][n]; });
  global_sum(grid_.domain().comm(), std::span(&total, 1));
  return *inlet_ % 2 == 0 ? total : -total;
}

void PotentialFlow::refine_passage(const Plane& volumes) {
  const Plane none = grid_.plane();
  const bool is_first = passage_inflow_ == 0;
  for (int pass = 0; pass < (is_first ? 2 : 1); ++pass) {
    if (!std::isfinite(find_residual({none, volumes}, passage_))) return;
    remove_residual(is_first ? 0 : passage_reduction, passage_);
  }
  passage_inflow_ = inflow(passage_);
  passage_is_stale_ = false;
}

bool PotentialFlow::solve(const Demand& demand, FacePlanes& slopes) {
  const int refines_at = passage_inflow_ != 0 && demand.tolerance > 0 ? passes_with_stale_passage : 0;
  if (passes_ && passage_is_stale_ && refines_at > 0) passage_inflow_ = inflow(passage_);
  double before = HUGE_VAL;
  for (int pass = 0;; ++pass) {
    if (passes_) {
      if (passage_is_stale_ && pass == refines_at) refine_passage(demand.volumes);
      const double lack = (demand.discharge - inflow(slopes)) / passage_inflow_;
      for (int axis = 0; axis < 2; ++axis) {
        grid_.each(ColumnGrid::faces(grid_.domain().solved(), axis),
                   [&](Index n) { slopes[axis][n] += lack * passage_[axis][n]; });
      }
    }
    const double worst = find_residual(demand, slopes);
    if (!std::isfinite(worst)) return false;
    if (worst <= demand.tolerance || (pass > 2 && worst > 0.5 * before) || pass == most_refinements)
      return true;
    before = worst;
    // The solver reduces the largest residual, which need not be that of the smallest volume.
    remove_residual(0.5 * demand.tolerance / worst, slopes);
  }
}

double PotentialFlow::traffic(const FacePlanes& slopes) const {
  double total = 0;
  for (int axis = 0; axis < 2; ++axis) {
    total += mesh_.spacing(axis) * grid_.sum(grid_.owned_faces(axis), [&](Index n) {
      return std::abs(weights_[axis][n] * slopes[axis][n]);
    });
  }
  return total;
}

}  // namespace multigrain::multisplit
