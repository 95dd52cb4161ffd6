#pragma once

#include "multisplit/model/switches.hpp"
#include "multisplit/solver/newton/splitting.hpp"
#include "multisplit/solver/space/sources.hpp"
#include "multisplit/solver/time/breakdown.hpp"
#include "multisplit/solver/time/forcing_bound.hpp"
#include "multisplit/solver/time/fronts.hpp"
#include "multisplit/solver/time/step_control.hpp"
#include "multisplit/solver/water/water.hpp"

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
  std::vector<double> sizes;       ///< They follow the magnitudes, and set the default atol.
  std::vector<double> peak_sizes;  ///< The largest sizes so far.
  std::vector<double> magnitudes;  ///< The largest in the newest state.
  std::vector<double> lowest;
  std::vector<double> initial_masses;
  /// This rank's part of the budget terms, by past state, species and term. The integrator advances them with
  /// the state's own formula, which is why the budget closes.
  std::vector<double> masses;
};

/// Implicit, error-controlled steps. Members are collective unless they only give a value.
class Integrator {
 public:
  /// Does not communicate. The arguments must outlive it. `water` is null unless the flow is corrected in
  /// each step.
  Integrator(LocalSystem& system, Sources& sources, Splitting& splitting, const Discretisation& discrete,
             Water* water);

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
  [[nodiscard]] Combination interpolation(double time) const;
  [[nodiscard]] std::vector<double> absolute_tolerances() const;
  /// A species' largest atol so far.
  [[nodiscard]] double loosest_tolerance(int species) const;
  /// The mass of each species in the newest state.
  [[nodiscard]] std::vector<double> masses_in_water() const;

  static constexpr int vectors = history_depth + 1;

 private:
  enum class StepStatus { accepted, unsolved, inaccurate };

  /// A step to try.
  struct Plan {
    double size = 0;
    Interval times;  ///< Over which it takes the forcing, clear of the switches on either side.
    bool lands = false;
    Fronts::Lookahead fronts;
    std::array<StepControl::Estimator, 3> estimators{};
    StepControl::Errors forcing_errors{};
  };

  /// Those of Predict.
  using StartWeights = std::array<Past::Weights, 2>;

  /// The longest step towards `target` that the control, the fronts and the forcing allow.
  Plan plan_step(double target);
  void set_size(Plan& plan, double size, double target) const;
  bool balance_water(double end, double size, const Formula& formula);
  [[nodiscard]] std::optional<StartWeights> likely_start(const Plan& plan, int failures) const;
  StepStatus attempt(const Plan& plan, int failures);
  [[nodiscard]] double first_step() const;
  [[nodiscard]] double last_switch() const;
  [[nodiscard]] bool has_just_jumped() const;
  [[nodiscard]] Past past_states(int count) const;
  bool solve(double time, double gamma);
  [[nodiscard]] bool undershoots(std::span<const double> extremes) const;
  [[nodiscard]] double rest_after_leap(std::span<const double> extremes) const;
  void record_extremes(std::span<const double> extremes);
  void record_budget(const StepControl::Corrector& corrector);
  void record_jumps(std::span<const Fronts::Jump> jumps);
  [[nodiscard]] bool stalled();
  bool raise_sizes();

  LocalSystem& system_;
  Sources& sources_;
  Splitting& splitting_;
  const Discretisation& discrete_;
  Water* water_;
  const Case& case_;
  std::vector<Switch> switches_;
  std::size_t next_switch_ = 0;
  RankForcing forcing_;
  std::optional<ForcingBound> forcing_bound_;
  Fronts fronts_;
  std::vector<Window> windows_;
  std::vector<double> depths_;            ///< See depths_to_follow().
  std::vector<double> gains_;             ///< See gains_of_traces().
  std::array<Storage, vectors> history_;  ///< The last takes the state of the step under way.
  Progress progress_;
  std::optional<StartWeights> prepared_;    ///< With which the last step has left the system's state and psi.
  std::vector<double> tried_magnitudes_;    ///< Of the last step that was solved.
  std::vector<double> resting_magnitudes_;  ///< Before the steps came near the rounding of the time.
  bool forced_ = false;                     ///< The forcing has held back one of the watched steps.
  double longest_step_ = 0;
  Index watched_steps_ = 0;
  double watched_time_ = 0;
};

}  // namespace multigrain::multisplit
