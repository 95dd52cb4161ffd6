// The coefficients of the discrete equations, as expressions of a cell's indices and of time.
#pragma once

#include "multisplit/model/case.hpp"

namespace multigrain::multisplit {

struct Discretisation {
  explicit Discretisation(const Case& problem);

  /// When the solver corrects the flow, so that every cell conserves water.
  enum class Correction { never, once, each_step };
  /// It starts as `never` for a plain box, whose flow may need none.
  Correction correction = Correction::never;
  void correct_flow(const Case& problem);

  /// By axis, through each cell's low face: the volume per time that is given, over the mesh's cell_volume().
  std::array<Expr, 3> fluxes;
  /// By axis, the two components of Faces::rates.
  std::array<std::array<Expr, 2>, 3> face_rates;
  std::array<bool, 3> present{};
  /// Along x and y, each low face's flux for a unit difference of the potential that corrects the flow.
  std::array<Expr, 2> correction_weights;
  /// Each column's volume over the mesh's cell_volume(), and each cell's part of it, which is steady.
  Expr column_volume, volume_share;
  /// For each species that settles at a speed w which differs from cell to cell: w and d(w c)/dc, both times
  /// the cell's plan area over the mesh's.
  std::vector<Expr> settling_speeds;
  std::vector<int> place_of_speed;  ///< By species; -1 for a speed that is the same everywhere.

  std::vector<Expr> production;
  std::vector<Expr> jacobian;  ///< Of the production, row by row.
  std::vector<Expr> loads;
  /// By species: its rate of growth per unit of itself, where it is nearly absent.
  std::vector<Expr> growth_of_traces;
  /// By axis, on each cell's low face. A negative diffusivity is not a number, so no step can use one.
  std::array<Expr, 3> velocities, diffusivities;

  /// The case's own expressions, as the scheme evaluates them in one kind of place.
  struct Forcing {
    /// `fixed_rates` are the rate laws that hold time and a concentration in one function or threshold, at
    /// fixed concentrations. They are never evaluated by a step, but show when those laws have their pulses.
    enum class Place { cells, fixed_rates, faces, low_ghosts, high_ghosts };
    Place place = Place::cells;
    int axis = 0;
    std::vector<Expr> values;  ///< In cells: the load of each species, then the production of each.
  };
  std::vector<Forcing> forcing;
  /// Those of its values, and the rates of the point loads, that change with time.
  std::vector<Expr> timed_forcing;
};

/// The harmonic mean along the link between two centres, through each cell's low face. It is not a number
/// where the diffusivity is negative.
Expr mean_along_links(const Case& problem, Expr diffusivity, int axis);

/// Transport::reach, for arrays that have ghosts on the given axes.
Expr reach_of_cells(const Case& problem, const std::array<bool, 3>& ghosts);

/// A part that is the same in every cell, which the host works out for each step.
inline bool is_uniform(const Node& node) { return (node.varies & ~with_time) == 0; }
/// A uniform part, or one that is worked out beforehand for every cell.
inline bool is_prepared(const Node& node) {
  return is_uniform(node) || (node.varies & (with_time | with_species)) == 0;
}

}  // namespace multigrain::multisplit
