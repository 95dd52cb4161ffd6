#include "multisplit/solver/newton/local_system.hpp"

#include "multisplit/solver/newton/krylov_space.hpp"

namespace multigrain::multisplit {
namespace {

/// So many of the first Krylov vectors are left as they come, if each stands out of the others' span by this
/// sine at least. Their products then keep enough digits.
constexpr int most_raw_vectors = 3;
constexpr double least_raw_novelty = 0.03;

}  // namespace

LocalSystem::LocalSystem(Workspace& workspace, const Discretisation& discrete)
    : workspace_(workspace),
      coefficients_(workspace, discrete),
      chemistry_(workspace, discrete),
      jacobian_varies_((variation(discrete.jacobian) & (with_time | with_species)) != 0 ||
                       coefficients_.vertical_varies()),
      state_(workspace.domain.vector(workspace.backend)),
      psi_(workspace.domain.vector(workspace.backend)),
      linearised_(workspace.domain.vector(workspace.backend)),
      absolute_tolerances_(workspace.problem.species_count(), workspace.backend.memory()),
      tolerance_{workspace.problem.solver.rtol, absolute_tolerances_.data()},
      factors_(chemistry_.factors({}, 0)) {
  basis(0);
  const Cells& solved = workspace.domain.solved();
  workspace.backend.prepare(factor_kernel(), solved);
  workspace.backend.prepare(residual_kernel(), solved);
  workspace.backend.prepare(KrylovStep{.columns = columns()}, solved);
}

const Array& LocalSystem::basis(int index) {
  if (basis_[index].memory.size() == 0) basis_[index] = workspace_.domain.vector(workspace_.backend);
  return basis_[index];
}

void LocalSystem::set_absolute_tolerances(const std::vector<double>& by_species) {
  workspace_.backend.copy(absolute_tolerances_.data(), by_species.data(), absolute_tolerances_.bytes());
}

void LocalSystem::set_step(double time, double gamma) {
  gamma_ = gamma;
  evaluation_ = -1;
  if (time == std::exchange(time_, time)) return;
  workspace_.set_time(time);
  coefficients_.set_time(time);
  chemistry_.reactions().set_time(time);
}

void LocalSystem::combine(const Combination& combination, const Array& output, const Cells& cells) const {
  workspace_.backend.run(
      Combine{.combination = combination, .output = output, .species = workspace_.problem.species_count()},
      cells);
}

void LocalSystem::update_state(double tolerance) {
  combine(newton_update(local_aim * tolerance).add(1, state_), state_, workspace_.domain.solved());
}

Factor LocalSystem::factor_kernel() {
  return {.columns = columns(), .jacobian = chemistry_.jacobian().program(), .linearised = linearised_};
}

Residual LocalSystem::residual_kernel() {
  return {.columns = columns(),
          .reactions = chemistry_.reactions().program(),
          .tolerance = tolerance_,
          .gamma = gamma_,
          .psi = psi_,
          .correction = correction()};
}

void LocalSystem::factor() {
  ++counts_.factorisations;
  chemistry_.jacobian().set_time(time_);
  coefficients_.set_state(state_);
  factors_ = chemistry_.factors(coefficients_.hold_vertical(), gamma_);
  factored_ = workspace_.backend.start(factor_kernel(), workspace_.domain.solved());
}

const LocalSystem::ResidualNorms& LocalSystem::evaluate() {
  ++counts_.residuals;
  Backend& backend = workspace_.backend;
  coefficients_.set_state(state_);
  const Backend::Pending residual = backend.start(residual_kernel(), workspace_.domain.solved());

  // One time step is much like the last, so the device need not stand idle while the host decides.
  krylov_steps_.clear();
  evaluation_ = std::min<int>(evaluation_ + 1, usual_steps_.size() - 1);
  const int likely = std::min(std::exchange(usual_steps_[evaluation_], 0), most_raw_vectors);
  if (backend.waits_are_dear(workspace_.domain.owned_cells() * workspace_.problem.species_count())) {
    while (std::ssize(krylov_steps_) < likely) start_krylov_step();
  }

  const auto results = backend.results(residual);
  norms_.length = std::sqrt(results.front());
  norms_.peak = std::isfinite(norms_.length) ? std::sqrt(results.back()) : HUGE_VAL;
  norms_.unexplained.assign(results.begin() + 1, results.end() - 1);
  for (double& mass : norms_.unexplained) mass *= workspace_.problem.mesh.cell_volume();
  return norms_;
}

void LocalSystem::start_krylov_step() {
  const int n = static_cast<int>(krylov_steps_.size());
  KrylovStep step{.columns = columns(),
                  .tolerance = tolerance_,
                  .gamma = gamma_,
                  .newest = basis(n),
                  .image = basis(n + 1),
                  .size = n + 1};
  for (int m = 0; m <= n; ++m) step.basis[m] = basis(m).data;
  krylov_steps_.push_back(workspace_.backend.start(step, workspace_.domain.solved()));
}

// Solves (I - K) x = correction, with K = P^-1 (E + gamma H).
Combination LocalSystem::newton_update(double target) {
  static_assert(most_raw_vectors <= Backend::kept_results + 1);
  const auto bounds = workspace_.backend.results(factored_);
  const double bound = gamma_ * bounds[0] + (chemistry_.has_exact_factors() ? 0 : bounds[1]);
  if (bound == 0 || norms_.length == 0) return Combination().add(1, correction());
  // Where K contracts, adding the linear residual to x is a further iteration for nothing.
  const bool contracts = bound < 1;
  // The matrix leaves out the limiter, so a close solution would be wasted on that scheme.
  const double reduction =
      std::clamp(target / norms_.peak, coefficients_.transport().limited ? 0.1 : 0.003, 0.5);
  const auto of_basis = [&](const KrylovSpace::Column& weights, int count) {
    Combination sum;
    for (int m = 0; m < count; ++m) sum.add(weights[m], basis(m));
    return sum;
  };

  KrylovSpace space(norms_.length);
  for (int size = 1;; ++size) {
    ++counts_.krylov_iterations;
    usual_steps_[evaluation_] = size;
    if (std::ssize(krylov_steps_) < size) start_krylov_step();
    const double residual = space.extend(workspace_.backend.results(krylov_steps_[size - 1]));
    if (!(residual * (contracts ? space.gain() : 1) > reduction) || space.novelty() == 0 ||
        size == krylov_depth)
      return of_basis(space.solution(contracts), contracts ? size + 1 : size);
    if (size <= most_raw_vectors && space.novelty() >= least_raw_novelty) continue;
    combine(of_basis(space.orthogonalise(), size).add(1, basis(size)), basis(size),
            workspace_.domain.solved());
    krylov_steps_.resize(size);
  }
}

}  // namespace multigrain::multisplit
