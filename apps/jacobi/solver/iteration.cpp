#include "jacobi/solver/iteration.hpp"

#include <fmt/format.h>

#include "common/solver/poller.hpp"

namespace multigrain::jacobi {
namespace {

double epsilon_of(const Relaxation& field) { return field.kernel().single ? FLT_EPSILON : DBL_EPSILON; }

/// The loop of sweeps, in which the observer has its say.
class Iteration {
 public:
  Iteration(Relaxation& field, IterationState& state, const Goal& goal, app::Observer& observer)
      : field_(field), state_(state), observer_(observer) {
    if (state.tolerance != goal.tolerance || state.aim != goal.aim) state = state.unplanned();
    state.tolerance = goal.tolerance;
    state.aim = goal.aim;
  }

  /// Does what is left of the round, after which `later_sweeps` are expected. False if it was cut short.
  bool finish_round(const std::vector<Stage>& round, double later_sweeps = 0) {
    double expected = static_cast<double>(state_.round_start - first_sweep_) + later_sweeps;
    for (const Stage& stage : round) expected += static_cast<double>(stage.sweeps);
    Index start = state_.round_start;
    for (const Stage& stage : round) {
      if (!finish_stage(stage, start, expected)) return false;
      start += stage.sweeps;
    }
    return true;
  }

  [[nodiscard]] app::Ending ending() const { return poller_.ending(); }

 private:
  /// The stage began at sweep `start`. This run is expected to do `expected` sweeps in all.
  bool finish_stage(const Stage& stage, Index start, double expected) {
    const bool accelerated = field_.kernel().accelerated;
    const auto stop_at = static_cast<Index>(std::clamp(std::ceil(poller_.stop_at()), 0.0, 0x1p62));
    const Index end = start + stage.sweeps;
    Index& done = state_.sweeps;
    Chebyshev chebyshev(stage.low, epsilon_of(field_));
    for (Index s = start; accelerated && s < std::min(done, end); ++s) chebyshev.next();
    while (done < end) {
      if (!proceed()) return false;
      const int sweeps = static_cast<int>(std::min<Index>(std::min(end, stop_at) - done, field_.depth()));
      for (int s = 0; accelerated && s < sweeps; ++s) steps_.at(s) = chebyshev.next();
      field_.advance(sweeps, steps_);
      done += sweeps;
      if (reports_)
        observer_.progress(static_cast<double>(done - first_sweep_) / expected,
                           [&] { return fmt::format("sweep {}", done); });
    }
    return true;
  }

  /// Polls only now and then, since that takes a reduction and an exchange's sweeps may be short.
  bool proceed() {
    const auto position = static_cast<double>(state_.sweeps);
    if (++unpolled_ < stride_ && position < poller_.stop_at()) return true;
    const bool proceeds = poller_.proceed(position);
    // It grows by steps, because sweeps that were only queued on a GPU seem to take no time.
    stride_ = std::exchange(unpolled_, 0) * std::min(poller_.pace(), 2.0);
    return proceeds;
  }

  Relaxation& field_;
  IterationState& state_;
  app::Observer& observer_;
  app::Poller poller_{observer_, [this](std::span<double> values) { field_.take_largest(values); }};
  double stride_ = 1, unpolled_ = 0;  ///< In exchanges.
  Index first_sweep_ = state_.sweeps;
  bool reports_ = rank_of(field_.grid().comm()) == 0;
  Steps steps_;
};

void start_round(Relaxation& field, IterationState& state) {
  state.round_start = state.sweeps;
  state.bound = field.error_bound();
  // One block cannot tell the plate's error, so in a rehearsal the first round suffices.
  if (field.grid().rehearsal() != nullptr) state.bound = state.sweeps == 0 ? DBL_MAX : 0;
}

/// The rate is known, so one cycle and one global check usually suffice. The first cycle is long enough to
/// bring the error itself to the aim, from whatever field it starts.
void converge_in_cycles(Relaxation& field, IterationState& at, const Goal& goal, Iteration& iteration) {
  const Spectrum spectrum = field.spectrum();
  const double unit = field.scale();
  const double aim = std::max(goal.aim, 8 * epsilon_of(field) * unit);
  const auto is_first = [&] { return std::isinf(at.best); };
  while (at.bound > (is_first() ? goal.aim : goal.tolerance) && at.bound < 0.7 * at.best) {
    // A plate's own start is within a unit of the solution. A checkpoint's field need not be.
    const double error = at.round_start == 0 ? unit : at.bound;
    const double reduction = std::max(2 * error / aim, 10.0);
    if (!iteration.finish_round(spectrum.cycle(is_first() ? reduction : std::min(reduction, 100.0)))) return;
    at.best = at.bound;
    start_round(field, at);
  }
}

/// The slowest mode falls by a factor e in 1 / lowest sweeps. Electrodes speed that up, so check more often.
void converge_plainly(Relaxation& field, IterationState& at, const Goal& goal, Iteration& iteration) {
  constexpr int checks_per_e = 8;
  const double lowest = field.spectrum().lowest();
  const Stage stage{.sweeps = round_up(static_cast<Index>(std::ceil(1 / lowest / checks_per_e)), 96)};
  while (at.bound > goal.aim && at.idle_rounds < 3 * checks_per_e) {
    if (at.idle_rounds == 0) at.best = at.bound;
    const double error = std::min(at.bound, field.scale());
    if (!iteration.finish_round({stage}, std::max(std::log(error / goal.aim), 0.0) / lowest)) return;
    start_round(field, at);
    at.idle_rounds = at.bound < 0.9 * at.best ? 0 : at.idle_rounds + 1;
  }
}

/// Multigrid, until the bound is within `aim`, the residual stops falling, or that many iterations are done.
app::Ending cycle(Relaxation& field, IterationState& state, double aim, Index most_iterations,
                  app::Observer& observer) {
  app::Poller poller(observer, [&](std::span<double> values) { field.take_largest(values); });
  const Index earlier = state.sweeps;
  const Index left = std::min<Index>(most_iterations - earlier, 10'000);
  const double residual = field.residual_for(aim);
  const bool reports = rank_of(field.grid().comm()) == 0;
  double first = 0;
  const auto proceed = [&](const multigrid::Progress& now) {
    state.sweeps = earlier + now.iterations;
    if (now.iterations == 0) first = now.residual.largest;
    const double fraction =
        std::log(first / now.residual.largest) / std::log(first / std::max(residual, DBL_EPSILON * first));
    if (reports)
      observer.progress(std::fmin(std::fmax(fraction, 0), 1),
                        [&] { return fmt::format("iteration {}", state.sweeps); });
    return poller.proceed(static_cast<double>(state.sweeps));
  };
  const auto start =
      earlier > state.round_start ? Hierarchy::Start::along_the_stored_direction : Hierarchy::Start::afresh;
  state.sweeps =
      earlier +
      field.cycle({.largest = residual, .max_iterations = static_cast<int>(left), .proceed = proceed}, start)
          .iterations;
  return poller.ending();
}

}  // namespace

app::Ending iterate(Relaxation& field, IterationState& state, Index sweeps, app::Observer& observer) {
  if (field.kernel().multigrid) return cycle(field, state, 0, sweeps, observer);
  Iteration iteration(field, state, {}, observer);
  const double lowest = field.kernel().accelerated ? field.spectrum().lowest() : 1;
  iteration.finish_round({{lowest, sweeps - state.round_start}});
  return iteration.ending();
}

app::Ending converge(Relaxation& field, IterationState& state, const Goal& goal, app::Observer& observer) {
  app::Ending ending = app::Ending::finished;
  if (field.kernel().multigrid) {
    ending = cycle(field, state, goal.aim, std::numeric_limits<Index>::max(), observer);
    state.bound = field.error_bound();
  } else {
    Iteration iteration(field, state, goal, observer);
    if (state.sweeps == state.round_start) start_round(field, state);
    (field.kernel().accelerated ? converge_in_cycles : converge_plainly)(field, state, goal, iteration);
    ending = iteration.ending();
  }
  if (ending != app::Ending::finished) return ending;
  return state.bound <= goal.tolerance ? app::Ending::finished : app::Ending::broke_down;
}

Goal default_goal(Relaxation& field) {
  const double scale = field.scale();
  std::vector<double> levels = field.block().plate().potentials();
  std::sort(levels.begin(), levels.end());
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  const double span = field.block().charged() ? scale : levels.back() - levels.front();
  double least_step = INFINITY;
  for (std::size_t i = 1; i < levels.size(); ++i)
    least_step = std::min(least_step, levels[i] - levels[i - 1]);

  double heaviest = 1;
  for (const Region& region : field.block().plate().dielectrics) heaviest = std::max(heaviest, region.value);
  const double provable =
      std::max(8 * epsilon_of(field) * field.spectrum().gain() * scale * heaviest, 4 * field.loss());
  const double aim = std::min(1e-6 * scale, std::max(1e-4 * least_step, provable));
  // Plain sweeps stall at an error as large as its bound. Chebyshev's leave one that is far below it.
  const double useful = field.kernel().accelerated ? 0.05 : 1e-3;
  // A field that charge makes is measured against itself, not against the steps between fixed potentials. It
  // may also be too slight to show beside the offset, which no iteration mends.
  const bool by_charge = field.charge_dominates();
  const double largest = by_charge ? useful * span + 2 * field.block().encoding().offset_loss()
                                   : std::min(useful * span, 5 * useful * least_step);
  return {.tolerance = std::max(aim, std::min(provable, largest)), .aim = aim};
}

}  // namespace multigrain::jacobi
