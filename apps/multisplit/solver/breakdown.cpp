#include "multisplit/solver/breakdown.hpp"

#include <multigrain/core/wire.hpp>

namespace multigrain::multisplit {
namespace {

struct Suspect {
  bool bad_rate = false;
  double movement = -1;
  Point place{};
  int species = 0;

  bool operator<(const Suspect& other) const {
    return std::pair(bad_rate, movement) < std::pair(other.bad_rate, other.movement);
  }
};

}  // namespace

Breakdown locate_breakdown(LocalSystem& system, const Storage& previous, double time,
                           const std::vector<double>& absolute_tolerances, const std::string& cause) {
  Workspace& workspace = system.workspace();
  const Case& problem = workspace.problem;
  const Subdomain& domain = workspace.domain;
  Formula production(workspace, problem.each(&Species::production), Formula::Results::stored);
  production.set_time(time);
  workspace.backend.run(
      Evaluate{.program = production.program(), .output = system.psi(), .state = system.state()},
      domain.owned());
  const auto rates = domain.download(workspace.backend, system.psi());
  system.combine(Blend().add(1, system.state()).add(1, system.correction()), system.psi(), domain.owned());
  const auto after = domain.download(workspace.backend, system.psi());
  const auto before = domain.download(workspace.backend, previous);
  const auto water = workspace.owned_values(problem.water, time);

  Suspect worst;
  for (Index n = 0; n < std::ssize(rates); ++n) {
    const int species = static_cast<int>(n / domain.owned_cells());
    const double movement = std::abs(after[n] - before[n]) /
                            (absolute_tolerances[species] + problem.solver.rtol * std::abs(before[n]));
    const Suspect suspect{!std::isfinite(rates[n]), std::isnan(movement) ? HUGE_VAL : movement,
                          problem.mesh.centre(domain.cell_at(n)), species};
    if (water[n % domain.owned_cells()] != 0) worst = std::max(worst, suspect);
  }
  Suspect overall;
  for (const std::string& bytes : gather_all(domain.comm(), wire::pack(worst))) {
    wire::unpack(bytes, worst);
    overall = std::max(overall, worst);
  }
  return {overall.bad_rate ? "a reaction rate is not a finite number" : cause, overall.place,
          overall.species};
}

}  // namespace multigrain::multisplit
