#include "multisplit/solver/integrator.hpp"

#include "multisplit/model/forcing_parts.hpp"
#include "multisplit/solver/scales.hpp"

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

constexpr double first_step_share = 1e-4;
/// The forcing asks for no step under this part of the time between two switches, since it may have a pole in
/// a branch that no cell takes.
constexpr double shortest_forced_step = 1e-9;
constexpr int most_failures = 50;
constexpr int oldest_factors = 25;
constexpr Index watch_interval = 5000;

}  // namespace

Integrator::Integrator(LocalSystem& system, Sources& sources, Splitting& splitting,
                       std::span<const Expr> roots)
    : system_(system),
      sources_(sources),
      splitting_(splitting),
      case_(system.workspace().problem),
      switches_(find_switches(case_, roots)),
      forcing_error_(case_,
                     case_.solver.test_forcing ? forcing_in_time(*case_.graph, roots) : std::vector<Expr>{},
                     switches_) {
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
  for (std::size_t n = 0; n < initial.size(); ++n) {
    double& lowest = progress.lowest[n / workspace.domain.owned_cells()];
    lowest = std::min(lowest, initial[n]);
  }
  for (double& lowest : progress.lowest) lowest = global_min(workspace.domain.comm(), lowest);
  progress.control.start_afresh(first_step_share * std::min(case_.max_step, switches_[0].time - case_.start));
  resume(std::move(progress));
}

void Integrator::resume(Progress progress) {
  progress_ = std::move(progress);
  progress_.control.order = std::min(progress_.control.order, case_.solver.max_order);
  watched_time_ = time();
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

std::vector<double> Integrator::masses_in_water() const {
  const Subdomain& domain = system_.workspace().domain;
  const std::vector<double> values = domain.download(system_.workspace().backend, history_[0]);
  std::vector<ExactSum> sums(case_.species_count());
  for (Index n = 0; n < domain.owned_cells(); ++n) {
    const double volume = case_.mesh.volume(domain.cell_at(n));
    for (std::size_t s = 0; s < sums.size(); ++s) sums[s].add(volume * values[s * domain.owned_cells() + n]);
  }
  global_sum(domain.comm(), sums);
  std::vector<double> masses(sums.size());
  std::transform(sums.begin(), sums.end(), masses.begin(), [](const ExactSum& sum) { return sum.value(); });
  return masses;
}

Blend Integrator::interpolation(double at) const {
  const StepControl& control = progress_.control;
  const int points = std::min(control.order + 1, control.known);
  const Past::Weights weights = control.interpolation((at - control.epoch) - control.elapsed, points);
  Blend blend;
  for (int n = 0; n < points; ++n) blend.add(weights[n], history_[n]);
  return blend;
}

std::optional<Breakdown> Integrator::advance() {
  StepControl& control = progress_.control;
  if (next_switch_ > 0 && switches_[next_switch_ - 1].jumps && switches_[next_switch_ - 1].time == time() &&
      control.elapsed == 0) {
    control.start_afresh(first_step_share * std::min(case_.max_step, switches_[next_switch_].time - time()));
  }
  const bool crawls = stalled() && !raise_guessed_sizes();
  for (int failures = 1;; ++failures) {
    const Verdict verdict = crawls ? Verdict::inaccurate : attempt(failures);
    if (verdict == Verdict::accepted) return {};
    ++(verdict == Verdict::unsolved ? progress_.unsolved_steps : progress_.rejected_steps);
    const bool too_short = control.step < 1e-13 * control.elapsed || control.step < 1e-250;
    if (failures < most_failures && !too_short && !crawls) continue;
    if (!crawls && raise_guessed_sizes()) {
      failures = 0;
      continue;
    }
    return locate_breakdown(
        system_, history_[crawls ? 1 : 0], tried_time_, absolute_tolerances(),
        crawls ? "the steps have collapsed, as when a rate jumps with a concentration (if "
                 "they must be this short, lower time.max_step)"
        : verdict == Verdict::unsolved ? "the iteration does not converge at any usable step"
                                       : "the solution changes too abruptly for any usable step");
  }
}

/// A species that appears abruptly, at no known switch, cannot be followed from a tiny size. This moves such
/// sizes towards their whole guesses, and is false if none has room left.
bool Integrator::raise_guessed_sizes() {
  const Workspace& workspace = system_.workspace();
  const std::vector<double> guesses =
      expected_sizes(workspace, workspace.domain.download(workspace.backend, history_[0]), switches_, 1);
  bool raised = false;
  for (int s = 0; s < case_.species_count(); ++s) {
    double& size = progress_.sizes[s];
    if (case_.species[s].atol || guesses[s] <= 2 * size) continue;
    size = std::min(1024 * size, guesses[s]);
    raised = true;
  }
  if (raised) system_.set_absolute_tolerances(absolute_tolerances());
  return raised;
}

/// A rate that jumps with a concentration can hold the steps tiny without ever failing outright. True if they
/// have long been a thousandth of what they were, at a pace that would take a million of them.
bool Integrator::stalled() {
  const StepControl& control = progress_.control;
  longest_step_ = std::max(longest_step_, control.gaps[0]);
  if (++watched_steps_ % watch_interval != 0) return false;
  const double advance = time() - std::exchange(watched_time_, time());
  const double pace = advance / watch_interval;
  return pace < 1e-3 * longest_step_ && 1e6 * pace < case_.end - time() && advance < 0.1 * control.elapsed;
}

double Integrator::choose_step() const {
  const StepControl& control = progress_.control;
  const double remaining = (switches_[next_switch_].time - control.epoch) - control.elapsed;
  // After a step cut short by a switch, the history is too short to carry a long one.
  const double size =
      std::min({control.step, case_.max_step, control.known > 1 ? 10 * control.gaps[0] : HUGE_VAL});
  return remaining <= 1.001 * size ? remaining : std::min(size, remaining / 2);
}

double Integrator::last_switch() const {
  return next_switch_ > 0 ? switches_[next_switch_ - 1].time : case_.start;
}

/// The end of the step, but clear of the switches on either side.
double Integrator::forcing_time(double size) const {
  const double before = last_switch();
  const double after = switches_[next_switch_].time;
  const double end = progress_.control.epoch + (progress_.control.elapsed + size);
  return std::max(before + clearance(before), std::min(end, after - clearance(after)));
}

Past Integrator::past_states(int count) const {
  Past past{.size = count};
  for (int n = 0; n < count; ++n) past.states[n] = history_[n].array.data;
  return past;
}

Integrator::Verdict Integrator::attempt(int failures) {
  StepControl& control = progress_.control;
  Workspace& workspace = system_.workspace();
  const int count = case_.species_count();
  const double size = choose_step();
  const bool lands = size == (switches_[next_switch_].time - control.epoch) - control.elapsed;
  const StepControl::Corrector corrector = control.corrector(size);
  const auto estimators = control.estimators(size, case_.solver.max_order);

  tried_time_ = forcing_time(size);
  StepControl::Errors errors{};
  if (size > shortest_forced_step * (switches_[next_switch_].time - last_switch()))
    errors = forcing_error_.of_step(control, size, tried_time_, estimators);
  if (errors[1] > 1) {
    control.reject(size, errors, failures);
    return Verdict::inaccurate;
  }

  system_.set_step(tried_time_, corrector.gamma);
  workspace.backend.run(Predict{.past = past_states(estimators[1].points),
                                .weights = {estimators[1].prediction, corrector.psi},
                                .state = system_.state(),
                                .psi = system_.psi(),
                                .species = count},
                        workspace.domain.owned());
  sources_.set_ghosts(tried_time_, system_.state());
  const std::vector<double> loads = sources_.add_loads(tried_time_, corrector.gamma, system_.psi());
  if (!solve(tried_time_, corrector.gamma)) {
    // Old factors get the blame first.
    if (progress_.factor_age == 1 || !system_.jacobian_varies()) control.reject_unsolved(size);
    progress_.factor_gamma = 0;
    return Verdict::unsolved;
  }

  const auto peaks = workspace.backend.run(
      Conclude{.past = past_states(std::max(estimators[1].points, estimators[2].points)),
               .weights = {estimators[0].prediction, estimators[1].prediction, estimators[2].prediction},
               .tolerance = system_.tolerance(),
               .state = system_.state(),
               .correction = system_.correction(),
               .output = history_.back(),
               .species = count},
      workspace.domain.owned());
  std::vector<double> largest(peaks.begin(), peaks.end());
  splitting_.take_largest(largest);
  for (int n = 0; n < 3; ++n) {
    const double of_state =
        estimators[n].points > 0 ? largest[n] * estimators[n].factor / step_share : HUGE_VAL;
    errors[n] = std::max(of_state, errors[n]);
  }
  const auto extremes = std::span(largest).subspan(3);
  if (errors[1] > 1) {
    control.reject(size, errors, failures);
    return Verdict::inaccurate;
  }
  if (control.order > 1 && undershoots(extremes)) {
    control.reject_undershoot(size);
    return Verdict::undershoots;
  }

  record_budget(corrector, loads);
  record_extremes(extremes);
  std::rotate(history_.begin(), history_.end() - 1, history_.end());
  control.accept(size, errors);
  control.step = std::min(control.step, case_.max_step);
  ++progress_.steps;
  if (lands) {
    control.epoch = switches_[next_switch_++].time;
    control.elapsed = 0;
  }
  return Verdict::accepted;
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
  const std::vector<double> tolerances = absolute_tolerances();
  for (int s = 0; s < case_.species_count(); ++s) {
    const double depth = extremes[2 * s + 1], deepest = -progress_.lowest[s];
    if (case_.species[s].nonnegative && deepest <= tolerances[s] &&
        depth > std::max(0.5 * tolerances[s], deepest))
      return true;
  }
  return false;
}

void Integrator::record_extremes(std::span<const double> extremes) {
  bool grown = false;
  for (int s = 0; s < case_.species_count(); ++s) {
    progress_.lowest[s] = std::min(progress_.lowest[s], -extremes[2 * s + 1]);
    // In whole doublings, so that the tolerance seldom depends on the layout.
    for (; 2 * progress_.sizes[s] <= std::max(extremes[2 * s], extremes[2 * s + 1]); grown = true)
      progress_.sizes[s] *= 2;
  }
  if (grown) system_.set_absolute_tolerances(absolute_tolerances());
}

void Integrator::record_budget(const StepControl::Corrector& corrector, const std::vector<double>& loads) {
  const std::vector<double> crossing = sources_.boundary_rates(system_.state());
  std::vector<double>& masses = progress_.masses;
  const std::size_t per_state = masses.size() / history_depth;
  std::vector<double> newest(masses.begin(), masses.begin() + per_state);
  for (std::size_t s = 0; s < loads.size(); ++s) {
    const std::array<double, budget_terms> gains{
        corrector.gamma * crossing[2 * s], corrector.gamma * crossing[2 * s + 1], corrector.gamma * loads[s],
        case_.species[s].production.is(0) ? 0 : system_.defect().reacted[s]};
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
