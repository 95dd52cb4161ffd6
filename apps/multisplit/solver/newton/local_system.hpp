#pragma once

#include "multisplit/solver/newton/chemistry.hpp"
#include "multisplit/solver/space/coefficients.hpp"

namespace multigrain::multisplit {

/// Local solves aim at this part of the tolerance, since the linear model is not exact.
inline constexpr double local_aim = 0.5;
/// An outer iteration is given up when its residual has grown this many times.
inline constexpr double diverged_growth = 100;

struct IterationOutcome {
  bool converged = false;
  int iterations = 0;  ///< Evaluations of the residual, on the rank that made the most.
};

/// A subdomain's equations state - gamma f(time, state) = psi, with the values around it frozen.
/// No member communicates.
class LocalSystem {
 public:
  /// What one rank knows of the distance from the solution.
  struct ResidualNorms {
    double peak = 0;    ///< The largest correction, in tolerances; infinite if any is not a number.
    double length = 0;  ///< The root of the sum of their squares.
    /// By species, the mass in the step to state + correction that the state's transport does not explain.
    std::vector<double> unexplained;
  };
  struct Counts {
    Index residuals = 0;
    Index krylov_iterations = 0;
    Index factorisations = 0;

    [[nodiscard]] Index passes() const { return residuals + krylov_iterations + factorisations; }
  };

  LocalSystem(Workspace& workspace, const Discretisation& discrete);

  void set_absolute_tolerances(const std::vector<double>& by_species);
  /// Brings all coefficients to `time`.
  void set_step(double time, double gamma);

  /// Linearises the chemistry about the state, and factors it together with the vertical lines.
  void factor();
  /// Whether the factors can go stale by more than a change of gamma.
  [[nodiscard]] bool jacobian_varies() const { return jacobian_varies_; }

  /// Evaluates the equations, and leaves in correction() the preconditioner's solution for their residual.
  /// All that the preconditioner leaves out only dissipates, so its size stands for the error of the state.
  const ResidualNorms& evaluate();
  [[nodiscard]] const ResidualNorms& norms() const { return norms_; }

  /// The Newton update for the last evaluation, by GMRES, close enough to bring the peak to about `target`.
  /// It has room for one more term.
  Combination newton_update(double target);
  /// Adds that update to the solved cells of the state.
  void update_state(double tolerance);
  void combine(const Combination& combination, const Array& output, const Cells& cells) const;

  [[nodiscard]] Workspace& workspace() const { return workspace_; }
  [[nodiscard]] const Coefficients& coefficients() const { return coefficients_; }
  [[nodiscard]] Coefficients& coefficients() { return coefficients_; }
  [[nodiscard]] const Tolerance& tolerance() const { return tolerance_; }
  [[nodiscard]] const Storage& state() const { return state_; }
  [[nodiscard]] const Storage& psi() const { return psi_; }
  /// Its owned cells are free for other use between steps.
  [[nodiscard]] const Storage& correction() const { return basis_[0]; }
  [[nodiscard]] VerticalCorrection vertical_correction() const {
    return {factors_.vertical, correction(), factors_.gamma / gamma_};
  }
  /// The state at the last factor().
  [[nodiscard]] const Storage& linearised() const { return linearised_; }
  [[nodiscard]] const Counts& counts() const { return counts_; }

  /// The most that it makes, beside the factors.
  static constexpr int most_vectors = 3 + krylov_depth + 1;

 private:
  const Array& basis(int index);
  [[nodiscard]] Columns columns() const { return {coefficients_.transport(), factors_, state_}; }
  Factor factor_kernel();
  Residual residual_kernel();
  /// Starts the one that makes the next vector of the basis.
  void start_krylov_step();

  Workspace& workspace_;
  Coefficients coefficients_;
  Chemistry chemistry_;
  bool jacobian_varies_;
  Storage state_, psi_, linearised_;
  std::array<Storage, krylov_depth + 1> basis_;  ///< Each is made when first needed.
  Buffer<double> absolute_tolerances_;
  Tolerance tolerance_;
  ColumnFactors factors_;
  double time_ = NAN;
  double gamma_ = 0;
  Backend::Pending factored_;
  std::vector<Backend::Pending> krylov_steps_;  ///< Those started since the last evaluation.
  /// The Krylov steps that followed the first evaluations of the last time step.
  std::array<int, 4> usual_steps_{};
  int evaluation_ = -1;  ///< An index of those.
  ResidualNorms norms_;
  Counts counts_;
};

}  // namespace multigrain::multisplit
