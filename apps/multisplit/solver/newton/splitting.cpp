#include "multisplit/solver/newton/splitting.hpp"

#include <multigrain/meter/timer.hpp>

namespace multigrain::multisplit {
namespace {

/// Most steps end within these, and then acceleration would only cost passes over memory.
constexpr int plain_iterations = 3;

/// The iterations within which the residual must halve. Over a long step it stays level until the flow has
/// carried it out of the grid, by a cell for each Krylov vector.
Index patience(const Mesh& mesh) {
  return 40 + std::min<Index>((mesh.cells[0] + mesh.cells[1]) / krylov_depth, 260);
}

}  // namespace

Splitting::Splitting(LocalSystem& system)
    : system_(system), stream_(system.workspace().backend.stream()), anderson_(system) {}

void Splitting::connect(const halo::ExchangeOptions& options) {
  const Subdomain& domain = system_.workspace().domain;
  if (!domain.exchanges()) return;
  system_.workspace().backend.drain();
  const halo::Field state = domain.view(system_.state());
  of_state_.emplace(domain.grid(), std::vector{state}, options);
  of_start_.emplace(
      domain.grid(), std::vector{state, domain.view(system_.psi())},
      halo::ExchangeOptions{.variant = of_state_->variant(), .transport = of_state_->transport()});
  if (system_.workspace().problem.solver.iteration == Iteration::async) async_.emplace(system_);
}

void Splitting::share_start() {
  if (of_start_) of_start_->run(stream_);
}

void Splitting::take_largest(std::span<double> values) {
  const meter::PhaseTimer timer(wait_s_);
  global_max(system_.workspace().domain.comm(), values);
  ++reductions_.calls;
  reductions_.values += std::ssize(values);
}

IterationOutcome Splitting::solve(double tolerance, const Array& scale) {
  return async_ ? async_->solve(tolerance) : solve_sync(tolerance, scale);
}

IterationOutcome Splitting::solve_sync(double tolerance, const Array& scale) {
  anderson_.forget();
  double least = HUGE_VAL, goal = HUGE_VAL;
  const auto allowed = static_cast<int>(patience(system_.workspace().problem.mesh));
  for (int iteration = 1, deadline = allowed;; ++iteration) {
    double peak = system_.evaluate().peak;
    take_largest({&peak, 1});
    least = std::min(least, peak);
    if (peak <= tolerance) return {true, iteration};
    if (peak < goal) {
      goal = peak / 2;
      deadline = iteration + allowed;
    }
    if (peak >= diverged_growth * least || iteration == deadline) return {false, iteration};
    if (accelerates(iteration))
      anderson_.advance(system_.newton_update(local_aim * tolerance), scale, wait_s_);
    else
      system_.update_state(tolerance);
    if (of_state_) of_state_->run(stream_);
  }
}

bool Splitting::accelerates(Index iteration) const {
  return iteration > plain_iterations && system_.workspace().problem.solver.anderson;
}

void Splitting::rehearse(Index iterations, const std::function<void()>& work) {
  halo::Rehearsal& rehearsal = *system_.workspace().domain.grid().rehearsal();
  for (Index iteration = 1;; ++iteration) {
    work();
    rehearsal.reduce(sizeof(double));
    if (iteration >= iterations) return;
    if (accelerates(iteration)) rehearsal.reduce(Anderson::depth * sizeof(double));
    if (of_state_) of_state_->run(stream_);
  }
}

meter::Activity Splitting::activity() const {
  meter::Activity activity{.wait_s = wait_s_};
  if (of_state_) (activity += of_state_->statistics()) += of_start_->statistics();
  if (async_) activity += async_->activity();
  return activity;
}

}  // namespace multigrain::multisplit
