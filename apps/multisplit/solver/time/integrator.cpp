#include "multisplit/solver/time/integrator.hpp"

#include "multisplit/solver/time/scales.hpp"

namespace multigrain::multisplit {
namespace {

/// The part of the tolerance that one step may use in any cell, since the errors of steps add up.
constexpr double step_share = 0.3;
/// The part of a step's tolerance that is left to the iteration.
constexpr double iteration_share = 0.1;
/// The default atol is this part of rtol times the size of a species.
constexpr double absolute_share = 0.01;
/// A size that is too large spoils the answer, whereas one that is too small costs a few steps as it grows.
constexpr double trust_in_guesses = 1e-9;

/// A size falls only with a species that is below this part of its peak, so a plume that merely spreads keeps
/// the tolerance of its edges.
constexpr double fallen_share = 1.0 / 64;
/// The limiter and the norms square a value, or the reciprocal of its tolerance.
constexpr double smallest_size = 1e-130;

/// As a part of the time since the last switch.
constexpr double shortest_resting_step = 1e-9;

constexpr double first_step_share = 1e-4;
constexpr int most_failures = 50;
constexpr int oldest_factors = 25;
constexpr Index watch_interval = 5000;

}  // namespace

Integrator::Integrator(LocalSystem& system, Sources& sources, Splitting& splitting,
                       const Discretisation& discrete, Water* water)
    : system_(system),
      sources_(sources),
      splitting_(splitting),
      discrete_(discrete),
      water_(water),
      case_(system.workspace().problem),
      switches_(find_switches(case_, discrete.timed_forcing)),
      forcing_(system.workspace(), discrete),
      fronts_(system.workspace(), system.coefficients().volumes(), forcing_, splitting),
      windows_(find_windows(case_)),
      depths_(depths_to_follow(case_, discrete)),
      tried_magnitudes_(case_.species_count()) {
  for (Storage& state : history_) state = system.workspace().domain.vector(system.workspace().backend);
}

void Integrator::start(std::span<const double> initial) {
  const Workspace& workspace = system_.workspace();
  const int count = case_.species_count();
  workspace.domain.upload(workspace.backend, initial, history_[0]);
  Progress progress{
      .control = {.epoch = case_.start},
      .sizes = expected_sizes(workspace, initial, switches_, trust_in_guesses),
      .lowest = std::vector<double>(count),
      .initial_masses = masses_in_water(),
      .masses = std::vector<double>(static_cast<std::size_t>(history_depth) * count * budget_terms)};
  progress.peak_sizes = progress.magnitudes = progress.sizes;
  for (std::size_t n = 0; n < initial.size(); ++n) {
    double& lowest = progress.lowest[n / workspace.domain.owned_cells()];
    lowest = std::min(lowest, initial[n]);
  }
  for (double& lowest : progress.lowest) lowest = global_min(workspace.domain.comm(), lowest);
  gains_ = gains_of_traces(workspace, discrete_);
  for (int s = 0; s < count; ++s) {
    if (progress.lowest[s] == 0) progress.sizes[s] = std::max(progress.sizes[s] / gains_[s], smallest_size);
  }
  progress.control.start_afresh(first_step_share * std::min(case_.max_step, switches_[0].time - case_.start));
  resume(std::move(progress));
}

void Integrator::resume(Progress progress) {
  progress_ = std::move(progress);
  progress_.control.order = std::min(progress_.control.order, case_.solver.max_order);
  watched_time_ = time();
  resting_magnitudes_ = progress_.magnitudes;
  if (gains_.empty()) gains_ = gains_of_traces(system_.workspace(), discrete_);
  forcing_bound_.emplace(case_, forcing_, splitting_, switches_.size());
  while (!finished() && switches_[next_switch_].time <= time()) ++next_switch_;
  system_.set_absolute_tolerances(absolute_tolerances());
  system_.set_step(progress_.factor_gamma > 0 ? progress_.factor_time : time(), progress_.factor_gamma);
  if (progress_.factor_gamma == 0) return;
  splitting_.share_start();
  system_.factor();
}

std::vector<double> Integrator::absolute_tolerances() const {
  std::vector<double> tolerances;
  for (int s = 0; s < case_.species_count(); ++s)
    tolerances.push_back(
        case_.species[s].atol.value_or(absolute_share * case_.solver.rtol * progress_.sizes[s]));
  return tolerances;
}

double Integrator::loosest_tolerance(int species) const {
  return case_.species[species].atol.value_or(absolute_share * case_.solver.rtol *
                                              progress_.peak_sizes[species]);
}

std::vector<double> Integrator::masses_in_water() const {
  const Subdomain& domain = system_.workspace().domain;
  const std::vector<double> values = domain.download(system_.workspace().backend, history_[0]);
  std::vector<ExactSum> sums(case_.species_count());
  for (Index n = 0; n < domain.owned_cells(); ++n) {
    const CellIndex cell = domain.cell_at(n);
    for (int s = 0; s < case_.species_count(); ++s)
      sums[s].add(system_.coefficients().volumes().measure(cell, s, 0) *
                  values[s * domain.owned_cells() + n]);
  }
  global_sum(domain.comm(), sums);
  std::vector<double> masses(sums.size());
  std::transform(sums.begin(), sums.end(), masses.begin(), [](const ExactSum& sum) { return sum.value(); });
  return masses;
}

Combination Integrator::interpolation(double at) const {
  const StepControl& control = progress_.control;
  const int points = std::min(control.order + 1, control.known);
  const Past::Weights weights = control.interpolation((at - control.epoch) - control.elapsed, points);
  Combination combination;
  for (int n = 0; n < points; ++n) combination.add(weights[n], history_[n]);
  return combination;
}

double Integrator::first_step() const {
  return first_step_share * std::min(case_.max_step, switches_[next_switch_].time - time());
}

/// Of all cells, or of a front that a step has landed on.
double Integrator::last_switch() const {
  return std::max(progress_.control.epoch, next_switch_ > 0 ? switches_[next_switch_ - 1].time : case_.start);
}

bool Integrator::has_just_jumped() const {
  if (progress_.control.elapsed != 0 || progress_.control.known == 1) return false;
  return next_switch_ == 0 || switches_[next_switch_ - 1].time != time() || switches_[next_switch_ - 1].jumps;
}

std::optional<Breakdown> Integrator::advance() {
  StepControl& control = progress_.control;
  if (has_just_jumped()) control.start_afresh(first_step());
  const bool crawls = stalled() && !raise_sizes();
  const double next_switch = switches_[next_switch_].time;
  double target = next_switch;
  for (int failures = 1;; ++failures) {
    const Plan plan = plan_step(target);
    if (plan.fronts.undecided) return Breakdown{undecided_comparison, *plan.fronts.undecided};
    const StepControl before = control;
    const StepStatus status = crawls ? StepStatus::inaccurate : attempt(plan, failures);
    if (status == StepStatus::accepted) {
      if (!plan.lands) return {};
      control.epoch = target;
      control.elapsed = 0;
      if (target == next_switch) ++next_switch_;
      return {};
    }
    if (!crawls) fronts_.take_back(history_);
    ++(status == StepStatus::unsolved ? progress_.unsolved_steps : progress_.rejected_steps);
    // Where a shorter step would cross one switch of a front at most, landing on it is cheaper.
    const double front = plan.fronts.first;
    if (!crawls && front <= plan.times.high && time() + control.step < plan.fronts.second &&
        front + 4 * clearance(front) < target && front - 4 * clearance(front) > last_switch()) {
      control = before;
      failures = 0;
      if (front - clearance(front) > time()) {
        target = front;
      } else {
        control = {.epoch = front};
        control.start_afresh(first_step());
      }
      continue;
    }
    const bool too_short = control.step < 1e-13 * control.elapsed || control.step < 1e-250;
    if (failures < most_failures && !too_short && !crawls) continue;
    if (!crawls && raise_sizes()) {
      control.step = before.step;
      failures = 0;
      continue;
    }
    return locate_breakdown(
        system_, discrete_, history_[crawls ? 1 : 0], plan.times.high, absolute_tolerances(),
        crawls ? "the steps have collapsed, as when a rate jumps with a concentration (if "
                 "they must be this short, lower time.max_step)"
        : status == StepStatus::unsolved ? "the iteration does not converge at any usable step"
                                         : "the solution changes too abruptly for any usable step");
  }
}

/// A species that appears abruptly cannot be followed from a tiny size, since no step is shorter than the
/// rounding of the time. This moves such sizes towards what the species has been or is likely to be, and is
/// false if none has room left.
bool Integrator::raise_sizes() {
  const Workspace& workspace = system_.workspace();
  const std::vector<double> guesses =
      expected_sizes(workspace, workspace.domain.download(workspace.backend, history_[0]), switches_, 1);
  bool raised = false;
  for (int s = 0; s < case_.species_count(); ++s) {
    double& size = progress_.sizes[s];
    double room = std::max(guesses[s], progress_.peak_sizes[s]);
    if (tried_magnitudes_[s] > 1024 * progress_.magnitudes[s] ||
        resting_magnitudes_[s] < loosest_tolerance(s))
      room = std::max(room, 16 * tried_magnitudes_[s] / (absolute_share * case_.solver.rtol));
    if (case_.species[s].atol || room <= 2 * size) continue;
    size = std::min(1024 * size, room);
    progress_.peak_sizes[s] = std::max(progress_.peak_sizes[s], size);
    raised = true;
  }
  if (raised) system_.set_absolute_tolerances(absolute_tolerances());
  return raised;
}

/// A rate that jumps with a concentration can hold the steps tiny without ever failing outright. True if they
/// have long been a thousandth of what they were, at a pace that would take a million of them, and not for
/// the forcing's sake.
bool Integrator::stalled() {
  const StepControl& control = progress_.control;
  longest_step_ = std::max(longest_step_, control.gaps[0]);
  if (++watched_steps_ % watch_interval != 0) return false;
  const double advance = time() - std::exchange(watched_time_, time());
  const double pace = advance / watch_interval;
  return !std::exchange(forced_, false) && pace < 1e-3 * longest_step_ && 1e6 * pace < case_.end - time() &&
         advance < 0.1 * control.elapsed;
}

void Integrator::set_size(Plan& plan, double size, double target) const {
  const StepControl& control = progress_.control;
  plan.lands = size == (target - control.epoch) - control.elapsed;
  // The time advances by exactly the step that the formula takes, even where it is near the rounding.
  const double exact = (control.elapsed + size) - control.elapsed;
  plan.size = exact > 0 ? exact : size;
  const double earliest = last_switch() + clearance(last_switch());
  const double end =
      std::max(earliest, std::min(control.epoch + (control.elapsed + size), target - clearance(target)));
  plan.times = {std::min(std::max(time(), earliest), end), end};
}

Integrator::Plan Integrator::plan_step(double target) {
  StepControl& control = progress_.control;
  const double remaining = (target - control.epoch) - control.elapsed;
  const double begin = next_switch_ > 0 ? switches_[next_switch_ - 1].time : case_.start,
               end = switches_[next_switch_].time;
  // The forcing asks for no shorter step, since it may have a pole.
  const double shortest = clearance(std::max(4 * std::abs(time()), 1e-3 * (case_.end - case_.start)));
  for (int failures = 1;; ++failures) {
    // After a step cut short by a switch, the history is too short to carry a long one.
    const double size =
        std::min({control.step, case_.max_step, control.known > 1 ? 10 * control.gaps[0] : HUGE_VAL});
    Plan plan;
    set_size(plan, remaining <= 1.001 * size ? remaining : std::min(size, remaining / 2), target);
    plan.fronts = fronts_.look_ahead(plan.times, {begin + clearance(begin), end - clearance(end)},
                                     control.elapsed == 0);
    if (plan.fronts.limit < plan.times.high)
      set_size(plan, (plan.fronts.limit - control.epoch) - control.elapsed, target);
    plan.estimators = control.estimators(plan.size, case_.solver.max_order);
    if (plan.size > shortest)
      plan.forcing_errors = forcing_bound_->of_step(control, plan.size, plan.times, plan.estimators);
    forced_ = forced_ || plan.forcing_errors[1] > 0.01 || plan.fronts.first <= plan.times.high;
    if (plan.forcing_errors[1] <= 1) return plan;
    ++progress_.rejected_steps;
    control.reject(plan.size, plan.forcing_errors, failures);
    control.step = std::max(control.step, shortest / 2);
  }
}

Past Integrator::past_states(int count) const {
  Past past;
  for (int n = 0; n < history_depth; ++n) past.states[n] = history_[n < count ? n : 0].array.data;
  return past;
}

/// False if the step must be cut.
bool Integrator::balance_water(double end, double size, const Formula& formula) {
  using enum Water::Outcome;
  const Water::Outcome outcome = water_ != nullptr ? water_->begin_step(end, formula) : balanced;
  if (outcome == swollen) progress_.factor_gamma = 0;
  if (outcome == balanced || outcome == swollen) return true;
  if (outcome == hurried)
    progress_.control.shorten(size, 0.7);
  else if (outcome == drains && progress_.control.order > 1)
    progress_.control.reject_undershoot(size);
  else
    progress_.control.reject_unsolved(size);
  return false;
}

/// Most steps keep the size and the order of the one before. Nothing where a breakdown may follow, whose
/// place is found from the system's state.
std::optional<Integrator::StartWeights> Integrator::likely_start(const Plan& plan, int failures) const {
  const StepControl& control = progress_.control;
  if (plan.lands || failures > 1 || control.order == 1 || (watched_steps_ + 1) % watch_interval == 0 ||
      plan.size < shortest_resting_step * control.elapsed)
    return std::nullopt;
  StepControl next = control;
  next.accept(plan.size, {HUGE_VAL, 0, HUGE_VAL});
  const double size = (next.elapsed + control.step) - next.elapsed;
  return StartWeights{next.estimators(size, case_.solver.max_order)[1].prediction, next.corrector(size).psi};
}

Integrator::StepStatus Integrator::attempt(const Plan& plan, int failures) {
  StepControl& control = progress_.control;
  Workspace& workspace = system_.workspace();
  const int count = case_.species_count();
  const double size = plan.size, end = plan.times.high;
  const StepControl::Corrector corrector = control.corrector(size);
  const auto& estimators = plan.estimators;

  const std::optional<StartWeights> prepared = std::exchange(prepared_, std::nullopt);
  const std::vector<Fronts::Jump> jumps = fronts_.cross(plan.times, control, history_);
  system_.set_step(end, corrector.gamma);
  const Formula formula{corrector.gamma, std::span(corrector.psi).first(control.order)};
  if (!balance_water(end, size, formula)) return StepStatus::inaccurate;
  const StartWeights start{estimators[1].prediction, corrector.psi};
  if (prepared != start || !jumps.empty()) {
    workspace.backend.run(Predict{.past = past_states(estimators[1].points),
                                  .weights = start,
                                  .state = system_.state(),
                                  .psi = system_.psi(),
                                  .species = count},
                          workspace.domain.owned());
  }
  if (water_ != nullptr) water_->weigh_past(history_, formula, system_.psi());
  sources_.set_ghosts(end, system_.state());
  sources_.add_loads(end, corrector.gamma, system_.psi());
  if (!solve(end, corrector.gamma)) {
    // Old factors get the blame first.
    if (progress_.factor_age == 1 || !system_.jacobian_varies()) control.reject_unsolved(size);
    progress_.factor_gamma = 0;
    return StepStatus::unsolved;
  }

  const std::optional<StartWeights> next = likely_start(plan, failures);
  sources_.measure_boundaries(system_.state(), system_.vertical_correction());
  const auto peaks = workspace.backend.run(
      EstimateErrors{
          .past = past_states(std::max(estimators[1].points, estimators[2].points)),
          .weights = {estimators[0].prediction, estimators[1].prediction, estimators[2].prediction},
          .tolerance = system_.tolerance(),
          .state = system_.state(),
          .correction = system_.correction(),
          .output = history_.back(),
          .wetness = water_ != nullptr ? water_->wetness() : Array{},
          .psi = next ? system_.psi().array : Array{},
          .next_weights = next.value_or(StartWeights{}),
          .species = count},
      workspace.domain.owned());
  std::vector<double> largest(peaks.begin(), peaks.end());
  largest.push_back(rest_after_leap(std::span(largest).subspan(3)));
  splitting_.take_largest(largest);
  StepControl::Errors errors = plan.forcing_errors;
  for (int n = 0; n < 3; ++n) {
    const double of_state =
        estimators[n].points > 0 ? largest[n] * estimators[n].factor / step_share : HUGE_VAL;
    errors[n] = std::max(of_state, errors[n]);
  }
  const auto extremes = std::span(largest).subspan(3);
  for (int s = 0; s < count; ++s) tried_magnitudes_[s] = std::max(extremes[2 * s], extremes[2 * s + 1]);
  if (errors[1] > 1) {
    control.reject(size, errors, failures);
    return StepStatus::inaccurate;
  }
  if (largest.back() > 0) {
    control.shorten(size, 1 - largest.back());
    return StepStatus::inaccurate;
  }
  if (control.order > 1 && undershoots(extremes)) {
    control.reject_undershoot(size);
    return StepStatus::inaccurate;
  }

  record_jumps(jumps);
  record_budget(corrector);
  record_extremes(extremes);
  if (size > shortest_resting_step * control.elapsed) resting_magnitudes_ = progress_.magnitudes;
  std::rotate(history_.begin(), history_.end() - 1, history_.end());
  if (water_ != nullptr) water_->accept_step();
  control.accept(size, errors);
  control.step = std::min(control.step, case_.max_step);
  ++progress_.steps;
  prepared_ = next;
  return StepStatus::accepted;
}

bool Integrator::solve(double at, double gamma) {
  splitting_.share_start();
  // Stiff species converge at the rate of the mismatch in gamma. Many species make factors dear, and so worth
  // a few more iterations.
  const int count = case_.species_count();
  const double allowed_drift = std::min(0.2, 0.005 * count * count);
  if (!(std::abs(gamma / progress_.factor_gamma - 1) <= allowed_drift) ||
      (system_.jacobian_varies() && progress_.factor_age >= oldest_factors)) {
    system_.factor();
    progress_.factor_time = at;
    progress_.factor_gamma = gamma;
    progress_.factor_age = 0;
  }
  const auto [converged, iterations] = splitting_.solve(iteration_share * step_share, history_[0]);
  progress_.outer_iterations += iterations;
  if (++progress_.factor_age == 1) progress_.usual_iterations = std::max(iterations, 2);
  if (iterations > progress_.usual_iterations)
    progress_.factor_age = std::max(progress_.factor_age, oldest_factors);
  return converged;
}

/// Only the first-order formula keeps the bounds of the limited scheme, so a step that sinks towards -atol is
/// taken again at a lower order. A species that passes -atol even so is meant to be negative.
bool Integrator::undershoots(std::span<const double> extremes) const {
  for (int s = 0; s < case_.species_count(); ++s) {
    const double depth = extremes[2 * s + 1], deepest = -progress_.lowest[s],
                 tolerance = loosest_tolerance(s);
    if (case_.species[s].nonnegative && deepest <= tolerance && depth > std::max(0.5 * tolerance, deepest))
      return true;
  }
  return false;
}

/// A step sees the reactions at its end alone, so no cell may leap over a window of theirs that the tolerance
/// can resolve. This is the peak of Leaps on this rank.
double Integrator::rest_after_leap(std::span<const double> extremes) const {
  Workspace& workspace = system_.workspace();
  double rest = 0;
  for (const auto& [s, low, high] : windows_) {
    const double reach = std::max({progress_.magnitudes[s], extremes[2 * s], extremes[2 * s + 1]});
    const double level = std::max(-low, high);
    if (level > reach || high - low < absolute_tolerances()[s] + absolute_share * case_.solver.rtol * level)
      continue;
    const Leaps leaps{.before = history_[0],
                      .after = history_.back(),
                      .of_species = s,
                      .middle = (low + high) / 2,
                      .half_width = (high - low) / 2};
    rest = std::max(rest, workspace.backend.run(leaps, workspace.domain.owned())[0]);
  }
  return rest;
}

void Integrator::record_extremes(std::span<const double> extremes) {
  bool changed = false;
  for (int s = 0; s < case_.species_count(); ++s) {
    progress_.lowest[s] = std::min(progress_.lowest[s], -extremes[2 * s + 1]);
    double &size = progress_.sizes[s], &peak = progress_.peak_sizes[s];
    const double old_size = size, magnitude = tried_magnitudes_[s];
    // In whole doublings, so that the tolerance seldom depends on the layout.
    while (2 * peak <= magnitude) peak *= 2;
    // Cells that change their sign need a tolerance at 0.
    const double gain = progress_.lowest[s] < -loosest_tolerance(s) ? 1 : gains_[s];
    while (2 * size <= std::min(magnitude, peak / gain)) size *= 2;
    if (magnitude > 0 && magnitude < std::min(progress_.magnitudes[s], fallen_share * peak)) {
      while (size > std::max({2 * magnitude, depths_[s] * peak, smallest_size})) size /= 2;
    }
    progress_.magnitudes[s] = magnitude;
    changed = changed || (size != old_size && !case_.species[s].atol);
  }
  if (changed) system_.set_absolute_tolerances(absolute_tolerances());
}

/// The budget's past follows the states' onto the new branches.
void Integrator::record_jumps(std::span<const Fronts::Jump> jumps) {
  const Past::Weights ages = progress_.control.ages(0);
  const std::size_t per_state = progress_.masses.size() / history_depth;
  for (const Fronts::Jump& jump : jumps) {
    for (int age = 0; age < progress_.control.known; ++age) {
      progress_.masses[age * per_state + jump.species * budget_terms + (jump.is_load ? loaded : reacted)] -=
          jump.rate * (jump.delay + ages[age]);
    }
  }
}

/// Every term is that of the linear system which the last correction solves. Rates at the state alone, or at
/// the corrected one, would multiply its error by the stiffness.
void Integrator::record_budget(const StepControl::Corrector& corrector) {
  const std::vector<Sources::BoundaryRates> crossing = sources_.boundary_rates();
  const std::vector<double> loads = sources_.load_rates();
  const double gamma = corrector.gamma;
  std::vector<double>& masses = progress_.masses;
  const std::size_t per_state = masses.size() / history_depth;
  std::vector<double> newest(masses.begin(), masses.begin() + per_state);
  for (std::size_t s = 0; s < loads.size(); ++s) {
    const double by_reactions = system_.norms().unexplained[s] - gamma * crossing[s].by_correction;
    const std::array<double, budget_terms> gains{gamma * crossing[s].inflow, gamma * crossing[s].outflow,
                                                 gamma * loads[s],
                                                 case_.species[s].production.is(0) ? 0 : by_reactions};
    for (int term = 0; term < budget_terms; ++term) {
      const std::size_t at = s * budget_terms + term;
      double gain = gains[term];
      for (int age = 1; age < history_depth; ++age)
        gain += corrector.psi[age] * (masses[age * per_state + at] - masses[at]);
      newest[at] += gain;
    }
  }
  masses.resize(masses.size() - per_state);
  masses.insert(masses.begin(), newest.begin(), newest.end());
}

}  // namespace multigrain::multisplit
