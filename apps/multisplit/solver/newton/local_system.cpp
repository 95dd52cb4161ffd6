#include "multisplit/solver/newton/local_system.hpp"

namespace multigrain::multisplit {
namespace {

/// GMRES's least-squares problem, min |e1 - H c|, kept triangular by Givens rotations as H gains columns
/// (Saad and Schultz, SIAM J. Sci. Stat. Comput. 7, 1986).
class Hessenberg {
 public:
  using Column = std::array<double, krylov_depth + 1>;

  /// Returns the length of the residual.
  double append(Column column) {
    const int n = size_++;
    columns_[n] = column;
    for (int m = 0; m < n; ++m) rotate(m, column);
    const double length = std::hypot(column[n], column[n + 1]);
    rotations_[n] = {column[n] / length, column[n + 1] / length};
    rotate(n, column);
    rotate(n, right_);
    triangle_[n] = column;
    return std::abs(right_[n + 1]);
  }

  [[nodiscard]] Column solution() const {
    Column c{};
    for (int m = size_ - 1; m >= 0; --m) {
      c[m] = right_[m];
      for (int later = m + 1; later < size_; ++later) c[m] -= triangle_[later][m] * c[later];
      c[m] /= triangle_[m][m];
    }
    return c;
  }

  [[nodiscard]] Column residual(const Column& c) const {
    Column r{1};
    for (int n = 0; n < size_; ++n) {
      for (int m = 0; m <= n + 1; ++m) r[m] -= columns_[n][m] * c[n];
    }
    return r;
  }

 private:
  void rotate(int m, Column& column) const {
    const auto [cosine, sine] = rotations_[m];
    const double upper = cosine * column[m] + sine * column[m + 1];
    column[m + 1] = cosine * column[m + 1] - sine * column[m];
    column[m] = upper;
  }

  int size_ = 0;
  std::array<Column, krylov_depth> columns_{}, triangle_{};
  std::array<std::array<double, 2>, krylov_depth> rotations_{};
  Column right_{1};
};

}  // namespace

LocalSystem::LocalSystem(Workspace& workspace, const Discretisation& discrete)
    : workspace_(workspace),
      coefficients_(workspace, discrete),
      reactions_(workspace, discrete.production, CompiledProgram::Results::kept),
      jacobian_(workspace, discrete.jacobian, CompiledProgram::Results::stored_if_any),
      jacobian_varies_((variation(discrete.jacobian) & (with_time | with_species)) != 0 ||
                       coefficients_.vertical_varies()),
      state_(workspace.domain.vector(workspace.backend)),
      psi_(workspace.domain.vector(workspace.backend)),
      linearised_(workspace.domain.vector(workspace.backend)),
      inverse_(workspace.domain.blocks(workspace.backend)),
      absolute_tolerances_(workspace.problem.species_count(), workspace.backend.memory()),
      tolerance_{workspace.problem.solver.rtol, absolute_tolerances_.data()} {
  basis(0);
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
  if (time == std::exchange(time_, time)) return;
  workspace_.set_time(time);
  coefficients_.set_time(time);
  reactions_.set_time(time);
}

void LocalSystem::combine(const Combination& combination, const Array& output, const Cells& cells) const {
  workspace_.backend.run(
      Combine{.combination = combination, .output = output, .species = workspace_.problem.species_count()},
      cells);
}

void LocalSystem::update_state(double tolerance) {
  combine(newton_update(local_aim * tolerance).add(1, state_), state_, workspace_.domain.solved());
}

void LocalSystem::factor() {
  ++counts_.factorisations;
  jacobian_.set_time(time_);
  coefficients_.set_state(state_);
  factors_ = {.inverse = inverse_, .vertical = coefficients_.hold_vertical(), .gamma = gamma_};
  horizontal_rate_ = workspace_.backend.run(Factor{.transport = coefficients_.transport(),
                                                   .factors = factors_,
                                                   .jacobian = jacobian_.program(),
                                                   .state = state_},
                                            workspace_.domain.solved())[0];
  combine(Combination().add(1, state_), linearised_, workspace_.domain.owned());
}

const LocalSystem::ResidualNorms& LocalSystem::evaluate() {
  ++counts_.residuals;
  coefficients_.set_state(state_);
  const auto results = workspace_.backend.run(Residual{.transport = coefficients_.transport(),
                                                       .factors = factors_,
                                                       .reactions = reactions_.program(),
                                                       .tolerance = tolerance_,
                                                       .gamma = gamma_,
                                                       .state = state_,
                                                       .psi = psi_,
                                                       .correction = correction()},
                                              workspace_.domain.solved());
  norms_.length = std::sqrt(results.front());
  norms_.peak = std::isfinite(norms_.length) ? std::sqrt(results.back()) : HUGE_VAL;
  norms_.reacted.assign(results.begin() + 1, results.end() - 1);
  for (double& mass : norms_.reacted) mass *= workspace_.problem.mesh.cell_volume();
  return norms_;
}

// Solves (I - K) x = correction, with K = P^-1 gamma H. The basis is orthogonal but not normalised, and a new
// vector is made orthogonal only if the iteration goes on: both save passes over memory.
Combination LocalSystem::newton_update(double target) {
  // Where K contracts, adding the linear residual to x is a further iteration for nothing.
  const bool contracts = gamma_ * horizontal_rate_ < 1;
  if (horizontal_rate_ == 0 || norms_.length == 0) return Combination().add(1, correction());
  // The matrix leaves out the limiter, so a close solution would be wasted on that scheme.
  const double reduction =
      std::clamp(target / norms_.peak, coefficients_.transport().limited ? 0.1 : 0.003, 0.5);

  KrylovStep step{.transport = coefficients_.transport(),
                  .factors = factors_,
                  .tolerance = tolerance_,
                  .gamma = gamma_,
                  .state = state_};
  Hessenberg least_squares;
  Hessenberg::Column lengths{norms_.length};
  for (int n = 0;; ++n) {
    ++counts_.krylov_iterations;
    step.newest = basis(n);
    step.image = basis(n + 1);
    step.basis[step.size++] = step.newest.data;
    const auto products = workspace_.backend.run(step, workspace_.domain.solved());

    Hessenberg::Column projections{}, column{};
    double remainder = products[0];
    for (int m = 0; m <= n; ++m) {
      projections[m] = products[1 + m] / (lengths[m] * lengths[m]);
      remainder -= projections[m] * products[1 + m];
      column[m] = (m == n ? 1 : 0) - projections[m] * lengths[m] / lengths[n];
    }
    const bool exhausted = !(remainder > 1e-12 * products[0]);
    lengths[n + 1] = exhausted ? 0 : std::sqrt(remainder);
    column[n + 1] = -lengths[n + 1] / lengths[n];
    const double gain = contracts ? std::sqrt(products[0]) / lengths[n] : 1;

    if (least_squares.append(column) * gain > reduction && !exhausted && n + 1 < krylov_depth) {
      Combination orthogonal = Combination().add(1, step.image);
      for (int m = 0; m <= n; ++m) orthogonal.add(-projections[m], basis(m));
      combine(orthogonal, step.image, workspace_.domain.solved());
      continue;
    }

    const Hessenberg::Column weights = least_squares.solution();
    const Hessenberg::Column residual = contracts ? least_squares.residual(weights) : Hessenberg::Column{};
    const double of_image = contracts ? lengths[0] * weights[n] / lengths[n] : 0;
    Combination update;
    for (int m = 0; m <= n; ++m)
      update.add(lengths[0] * (weights[m] + residual[m]) / lengths[m] - of_image * projections[m], basis(m));
    return contracts ? update.add(of_image, step.image) : update;
  }
}

}  // namespace multigrain::multisplit
