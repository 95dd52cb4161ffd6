#pragma once

#include "multisplit/model/switches.hpp"
#include "multisplit/solver/breakdown.hpp"
#include "multisplit/solver/forcing_error.hpp"
#include "multisplit/solver/sources.hpp"
#include "multisplit/solver/splitting.hpp"
#include "multisplit/solver/step_control.hpp"

namespace multigrain::multisplit {

/// The terms of a species' budget that add up over time, in the order of Progress::masses.
enum BudgetTerm { inflow, outflow, loaded, reacted, budget_terms };

/// All that a restart needs besides the fields. It is the same on every rank, except for `masses`.
struct Progress {
  StepControl control;

  double factor_time = 0;   ///< Of the last factorisation.
  double factor_gamma = 0;  ///< 0 if the next step must factor anew.
  int factor_age = 0;
  int usual_iterations = 0;  ///< With fresh factors.

  Index steps = 0;
  Index rejected_steps = 0;
  Index unsolved_steps = 0;
  Index outer_iterations = 0;

  // By species.
  std::vector<double> sizes;  ///< About the largest magnitude so far, which sets the default atol.
  std::vector<double> lowest;
  std::vector<double> initial_masses;
  /// This rank's part of the budget terms, by past state, species and term. The integrator advances them with
  /// the state's own formula, which is why the budget closes.
  std::vector<double> masses;
};

/// Implicit, error-controlled steps. Members are collective unless they only give a value.
class Integrator {
 public:
  /// `roots` are all the expressions of the discretised case.
  Integrator(LocalSystem& system, Sources& sources, Splitting& splitting, std::span<const Expr> roots);

  /// `initial` holds the owned values, species by species.
  void start(std::span<const double> initial);
  /// Goes on from a checkpoint, whose fields have been put in past() and in the system's state, which gets
  /// the linearised one.
  void resume(Progress progress);

  /// Takes one step, with as many tries as it needs. Returns why it could not, if so.
  std::optional<Breakdown> advance();

  [[nodiscard]] double time() const { return progress_.control.time(); }
  [[nodiscard]] bool finished() const { return next_switch_ == switches_.size(); }
  [[nodiscard]] const Progress& progress() const { return progress_; }
  /// 0 is the newest.
  [[nodiscard]] const Storage& past(int age) const { return history_[age]; }
  /// The state at a time within the last step.
  [[nodiscard]] Blend interpolation(double time) const;
  [[nodiscard]] std::vector<double> absolute_tolerances() const;
  /// The mass of each species in the newest state.
  [[nodiscard]] std::vector<double> masses_in_water() const;

  static constexpr int vectors = history_depth + 1;

 private:
  enum class Verdict { accepted, unsolved, inaccurate, undershoots };

  Verdict attempt(int failures);
  [[nodiscard]] double choose_step() const;
  [[nodiscard]] double last_switch() const;
  [[nodiscard]] double forcing_time(double size) const;
  [[nodiscard]] Past past_states(int count) const;
  bool solve(double time, double gamma);
  [[nodiscard]] bool undershoots(std::span<const double> extremes) const;
  void record_extremes(std::span<const double> extremes);
  void record_budget(const StepControl::Corrector& corrector, const std::vector<double>& loads);
  [[nodiscard]] bool stalled();
  bool raise_guessed_sizes();

  LocalSystem& system_;
  Sources& sources_;
  Splitting& splitting_;
  const Case& case_;
  std::vector<Switch> switches_;
  std::size_t next_switch_ = 0;
  ForcingError forcing_error_;
  std::array<Storage, vectors> history_;  ///< The last takes the state of the step under way.
  Progress progress_;
  double tried_time_ = 0;
  double longest_step_ = 0;
  Index watched_steps_ = 0;
  double watched_time_ = 0;
};

}  // namespace multigrain::multisplit
