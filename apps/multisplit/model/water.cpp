#include "multisplit/model/water.hpp"

#include "multisplit/model/sampler.hpp"

namespace multigrain::multisplit {

bool is_water(const Case& problem, const std::array<Index, 3>& cell) {
  double water = 1;
  if (!problem.water.is(1))
    sample(problem, problem.water, problem.start, cell, {.end = {1, 1, 1}}, {.data = &water});
  return water != 0;
}

std::array<Index, 3> cell_of_site(const Case& problem, const Site& site) {
  std::array<Index, 3> cell{};
  for (int axis = 0; axis < 3; ++axis) cell[axis] = problem.mesh.nearest(axis, site.at[axis]);
  if (!is_water(problem, cell))
    site.entry.refuse("on this grid that cell is land; move the point into the water");
  return cell;
}

std::optional<Index> first_wet_slab(const Case& problem, int axis) {
  if (problem.water.is_constant()) return problem.water.is(0) ? std::nullopt : std::optional<Index>(0);
  const auto& cells = problem.mesh.cells;
  const Index across = cells[1 - axis];
  Cells slab{.end = {1, 1, static_cast<int>(cells[2])}};
  slab.end[1 - axis] = static_cast<int>(across);
  std::vector<double> water(across * cells[2]);
  for (std::array<Index, 3> origin{}; origin[axis] < cells[axis]; ++origin[axis]) {
    sample(problem, problem.water, problem.start, origin, slab,
           {.data = water.data(), .y_stride = 1, .z_stride = across});
    if (std::find(water.begin(), water.end(), 1.0) != water.end()) return origin[axis];
  }
  return {};
}

}  // namespace multigrain::multisplit
