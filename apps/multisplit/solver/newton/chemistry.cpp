#include "multisplit/solver/newton/chemistry.hpp"

namespace multigrain::multisplit {
namespace {

/// Exact factors take a solve for each species. Up to so many entries, that is the work of a few of the
/// Krylov iterations that they save.
constexpr int most_cheap_entries = 64;

Pattern pattern_of_jacobian(const Discretisation& discrete) {
  const std::size_t count = discrete.production.size();
  Pattern pattern(count, std::vector<bool>(count));
  for (std::size_t n = 0; n < count * count; ++n) pattern[n / count][n % count] = !discrete.jacobian[n].is(0);
  return pattern;
}

bool has_no_slopes(const Discretisation& discrete) {
  return std::ranges::all_of(discrete.jacobian, [](Expr slope) { return slope.is(0); });
}

bool move_alike(const Species& a, const Species& b) {
  if (a.mobile != b.mobile || a.settles() != b.settles()) return false;
  return !a.settles() || (a.settling.id == b.settling.id && a.deposition == b.deposition);
}

/// Whether sparse factors are to be exact: see factors.hpp.
bool factors_fill_in(const Case& problem, const Discretisation& discrete) {
  if (problem.mesh.cells[2] == 1 || has_no_slopes(discrete)) return false;
  const Pattern depends = closure_of(pattern_of_jacobian(discrete));
  Index entries = 0;
  for (int s = 0; s < problem.species_count(); ++s) {
    entries += std::ranges::count(depends[s], true);
    for (int t = 0; t < s; ++t) {
      if (depends[s][t] && depends[t][s] && !move_alike(problem.species[s], problem.species[t])) return true;
    }
  }
  return entries <= most_cheap_entries;
}

SparseLu sparse_lu_of(const Case& problem, const Discretisation& discrete) {
  const Pattern pattern = pattern_of_jacobian(discrete);
  return SparseLu(factors_fill_in(problem, discrete) ? closure_of(pattern) : pattern);
}

std::optional<SparseLu> sparse_lu_for(const Workspace& workspace, const Discretisation& discrete) {
  if (workspace.backend.holds_dense_factors() && discrete.production.size() <= most_dense_species)
    return std::nullopt;
  return sparse_lu_of(workspace.problem, discrete);
}

/// The Jacobian's, in the order of the factors' entries.
std::vector<Expr> slopes_of_entries(const Discretisation& discrete, const std::optional<SparseLu>& sparse) {
  if (!sparse) return discrete.jacobian;
  std::vector<Expr> slopes;
  for (const SolveStep step : sparse->steps)
    slopes.push_back(discrete.jacobian[step.row * discrete.production.size() + step.column]);
  return slopes;
}

int entries_in_cell(int species, const std::optional<SparseLu>& sparse) {
  return sparse ? static_cast<int>(sparse->steps.size()) + species : species * species;
}

CompiledProgram::Results results_for(const std::optional<SparseLu>& sparse) {
  return sparse ? CompiledProgram::Results::stored : CompiledProgram::Results::kept;
}

}  // namespace

Chemistry::Chemistry(Workspace& workspace, const Discretisation& discrete)
    : Chemistry(workspace, discrete, sparse_lu_for(workspace, discrete)) {}

Chemistry::Chemistry(Workspace& workspace, const Discretisation& discrete,
                     const std::optional<SparseLu>& sparse)
    : reactions_(workspace, discrete.production, results_for(sparse)),
      jacobian_(workspace, slopes_of_entries(discrete, sparse), results_for(sparse)),
      entries_(workspace.domain.blocks(workspace.backend,
                                       entries_in_cell(workspace.problem.species_count(), sparse))),
      factors_{.entries = entries_, .fills_in = sparse && factors_fill_in(workspace.problem, discrete)},
      exact_(!sparse || factors_.fills_in || has_no_slopes(discrete)) {
  for (int s = 0; s < workspace.problem.species_count(); ++s) {
    if (workspace.problem.species[s].settles()) factors_.settles.add(s);
  }
  if (!sparse) {
    const Pattern inverse = closure_of(pattern_of_jacobian(discrete));
    for (std::size_t n = 0; n < discrete.jacobian.size(); ++n)
      factors_.coupled |= (inverse[n / inverse.size()][n % inverse.size()] ? 1U : 0U) << n;
    return;
  }
  std::vector<SolveStep> steps = sparse->steps;
  const auto idle = static_cast<std::int16_t>(workspace.problem.species_count());
  steps.insert(steps.end(), 2UL * SolveStep::batch, {idle, idle});
  steps_ = workspace.backend.upload(steps);
  decomposition_ = workspace.backend.upload(sparse->decomposition);
  products_ = workspace.backend.upload(sparse->products);
  factors_.step_count = static_cast<int>(sparse->steps.size());
  factors_.steps = steps_.data();
  factors_.decomposition = decomposition_.data();
  factors_.products = products_.data();
}

ColumnFactors Chemistry::factors(const Faces& vertical, double gamma) const {
  ColumnFactors all = factors_;
  all.vertical = vertical;
  all.gamma = gamma;
  return all;
}

int Chemistry::most_entries(const Case& problem, const Discretisation& discrete) {
  const int species = static_cast<int>(discrete.production.size());
  const int sparse = entries_in_cell(species, sparse_lu_of(problem, discrete));
  return species <= most_dense_species ? std::max(sparse, species * species) : sparse;
}

}  // namespace multigrain::multisplit
