#include "multisplit/solver/time/scales.hpp"

#include <bitset>

#include "multisplit/model/geometry.hpp"
#include "multisplit/solver/time/cell_tree.hpp"

namespace multigrain::multisplit {
namespace {

/// For a guess that may be far too large. The integrator raises a size as soon as the solution outgrows it.
constexpr double discount = 1e-3;
/// An error in a species that cannot multiply stays as small as it was made. One that can may grow back from
/// almost nothing, and its error with it.
constexpr double depth_of_a_passive_species = 1e-20;
constexpr double depth_of_a_growing_species = 1e-100;
/// Each factor of 10 costs steps at the edge of a plume.
constexpr double largest_gain = 1e20;
/// Bounds on a rate over a shorter time are sharper.
constexpr int pieces_of_a_stretch = 16;

double largest_magnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  return largest;
}

struct Magnitude {
  double peak = 0;
  double integral = 0;
};

/// Of an expression of time, by a few points between each two switches.
Magnitude magnitude_in_time(const Case& problem, Expr value, std::span<const Switch> switches) {
  TimeTape tape(problem, {&value, 1});
  const int points = value.is_constant() || switches.size() > 100 ? 1 : 16;
  Magnitude found;
  double begin = problem.start;
  for (const Switch& next : switches) {
    const double width = (next.time - begin) / points;
    for (int n = 0; n < points; ++n) {
      const double size = largest_magnitude(tape.at(begin + (n + 0.5) * width));
      found = {std::max(found.peak, size), found.integral + size * width};
    }
    begin = next.time;
  }
  return found;
}

/// The same for the largest among some cells, which is looked at a few times only.
Magnitude magnitude_in_cells(const Workspace& workspace, Expr value, const Cells& cells,
                             std::span<const Switch> switches) {
  const Case& problem = workspace.problem;
  if (!value.varies(with_position)) return magnitude_in_time(problem, value, switches);
  const int points = value.varies(with_time) ? 5 : 1;
  const double width = (problem.end - problem.start) / points;
  Magnitude found;
  for (int n = 0; n < points; ++n) {
    const std::vector<double> values = workspace.values_in(cells, value, problem.start + (n + 0.5) * width);
    found = {std::max(found.peak, largest_magnitude(values)),
             found.integral + largest_magnitude(values) * width};
  }
  return found;
}

CaseEnclosure with_any_concentrations(const Case& problem, std::span<const Expr> roots) {
  CaseEnclosure tape(problem, roots);
  for (const int place : tape.inputs()) {
    if (tape.node(place).op == CaseOp::species) tape.set(place, {0, HUGE_VAL});
  }
  return tape;
}

/// Bounds the integral over the run of the largest positive value of a rate among this rank's cells.
double growth_over_run(const Workspace& workspace, Expr rate) {
  const Case& problem = workspace.problem;
  CaseEnclosure tape = with_any_concentrations(problem, {&rate, 1});
  const CaseEnclosure::Places places = tape.varying();
  const auto growth_over = [&](Interval times) {
    tape.enclose(times, 0, places);
    const Interval range = tape[tape.roots()[0]].value();
    return range.is_nan() ? HUGE_VAL : range.high > 0 ? range.high * times.width() : 0;
  };
  if (growth_over({problem.start, problem.end}) == 0) return 0;
  CellTree tree(workspace, tape, workspace.domain.owned());
  double total = 0;
  for (const Interval stretch : tree.stretches(problem)) {
    tree.load(stretch.low);
    tree.set_inputs(tree.whole(), tape);
    const auto edge = [&](double n) { return std::lerp(stretch.low, stretch.high, n / pieces_of_a_stretch); };
    for (int n = 0; n < pieces_of_a_stretch; ++n) total += growth_over({edge(n), edge(n + 1)});
  }
  return total;
}

}  // namespace

std::vector<double> expected_sizes(const Workspace& workspace, std::span<const double> initial,
                                   std::span<const Switch> switches, double trust) {
  const Case& problem = workspace.problem;
  const Subdomain& domain = workspace.domain;
  std::vector<double> sizes;
  for (int s = 0; s < problem.species_count(); ++s) {
    const Species& species = problem.species[s];
    double size = discount * magnitude_in_cells(workspace, species.load, domain.owned(), switches).integral;
    for (int face = 0; face < 6; ++face) {
      const int axis = face / 2, side = face % 2;
      const Index ghost = side == 0 ? -1 : problem.mesh.cells[axis];
      const Cells ghosts = domain.owned().layer(axis, ghost - domain.origin()[axis]);
      size =
          std::max(size, magnitude_in_cells(workspace, species.outside[axis][side], ghosts, switches).peak);
    }
    sizes.push_back(size);
  }
  const Expr cell_volume = plan_area(problem) * cell_length(problem, 2);
  for (const PointLoad& load : problem.point_loads) {
    const double volume =
        static_cast<double>(problem.mesh.cell_count()) *
        sampled(problem, cell_volume, problem.start, cell_of_location(problem, load.location), {1, 1, 1})[0];
    sizes[load.species] = std::max(
        sizes[load.species], discount * magnitude_in_time(problem, load.rate, switches).integral / volume);
  }

  double smallest = HUGE_VAL;
  for (int s = 0; s < problem.species_count(); ++s) {
    const double present = global_max(
        domain.comm(), largest_magnitude(initial.subspan(s * domain.owned_cells(), domain.owned_cells())));
    const double guess = global_max(domain.comm(), sizes[s]);
    if (present > 0 || guess > 0) smallest = std::min(smallest, std::max(present, guess));
    sizes[s] = std::max(present, trust * guess);
  }
  // A product of reactions.
  std::replace(sizes.begin(), sizes.end(), 0.0, trust * (smallest < HUGE_VAL ? discount * smallest : 1e-15));
  return sizes;
}

std::vector<double> depths_to_follow(const Case& problem, const Discretisation& discrete) {
  const int count = problem.species_count();
  std::vector<Expr> diagonal;
  for (int s = 0; s < count; ++s) diagonal.push_back(discrete.jacobian[s * count + s]);
  CaseEnclosure tape = with_any_concentrations(problem, diagonal);
  tape.enclose({problem.start, problem.end}, 0, tape.varying());

  std::vector<std::bitset<most_species>> fed_by(count);
  for (int s = 0; s < count; ++s) {
    for (int other = 0; other < count; ++other)
      fed_by[s][other] = !discrete.jacobian[s * count + other].is(0);
    fed_by[s][s] = !(tape[tape.roots()[s]].value().high <= 0);
  }
  for (int through = 0; through < count; ++through) {
    for (auto& sources : fed_by) {
      if (sources[through]) sources |= fed_by[through];
    }
  }
  std::vector<double> depths;
  for (int s = 0; s < count; ++s)
    depths.push_back(fed_by[s][s] ? depth_of_a_growing_species : depth_of_a_passive_species);
  return depths;
}

std::vector<double> gains_of_traces(const Workspace& workspace, const Discretisation& discrete) {
  const Case& problem = workspace.problem;
  std::vector<double> gains(problem.species.size(), 1);
  for (std::size_t s = 0; s < gains.size(); ++s) {
    if (problem.mesh.cell_count() > 1 && !problem.species[s].atol)
      gains[s] = std::min(std::exp(growth_over_run(workspace, discrete.growth_of_traces[s])), largest_gain);
  }
  global_max(workspace.domain.comm(), gains);
  return gains;
}

}  // namespace multigrain::multisplit
