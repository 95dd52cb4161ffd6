#include "multisplit/solver/newton/chemistry.hpp"

namespace multigrain::multisplit {
namespace {

Pattern pattern_of_jacobian(const Discretisation& discrete) {
  const std::size_t count = discrete.production.size();
  Pattern pattern(count, std::vector<bool>(count));
  for (std::size_t n = 0; n < count * count; ++n) pattern[n / count][n % count] = !discrete.jacobian[n].is(0);
  return pattern;
}

std::optional<SparseLu> sparse_lu_for(const Backend& backend, const Discretisation& discrete) {
  if (backend.holds_dense_factors() && discrete.production.size() <= most_dense_species) return std::nullopt;
  return SparseLu(pattern_of_jacobian(discrete));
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
    : Chemistry(workspace, discrete, sparse_lu_for(workspace.backend, discrete)) {}

Chemistry::Chemistry(Workspace& workspace, const Discretisation& discrete,
                     const std::optional<SparseLu>& sparse)
    : reactions_(workspace, discrete.production, results_for(sparse)),
      jacobian_(workspace, slopes_of_entries(discrete, sparse), results_for(sparse)),
      entries_(workspace.domain.blocks(workspace.backend,
                                       entries_in_cell(workspace.problem.species_count(), sparse))),
      factors_{.entries = entries_},
      exact_(!sparse || std::ranges::all_of(discrete.jacobian, [](Expr slope) { return slope.is(0); })) {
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

int Chemistry::most_entries(const Discretisation& discrete) {
  const int species = static_cast<int>(discrete.production.size());
  const int sparse = entries_in_cell(species, SparseLu(pattern_of_jacobian(discrete)));
  return species <= most_dense_species ? std::max(sparse, species * species) : sparse;
}

}  // namespace multigrain::multisplit
