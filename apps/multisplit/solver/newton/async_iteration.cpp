#include "multisplit/solver/newton/async_iteration.hpp"

#include <multigrain/meter/timer.hpp>

namespace multigrain::multisplit {
namespace {

/// A rank that runs ahead repeats its work for each late neighbour, so it is allowed many more.
constexpr int most_async_updates = 300;
constexpr int most_failed_checks = 10;

}  // namespace

// A second border in flight would only queue on a slow link, in front of a newer one.
AsyncIteration::AsyncIteration(LocalSystem& system)
    : system_(system),
      stream_(system.workspace().backend.stream()),
      relay_(system.workspace().domain.grid(), {system.workspace().domain.view(system.state())},
             {.in_flight = 1}),
      vote_(system.workspace().domain.comm()) {}

meter::Activity AsyncIteration::activity() const {
  meter::Activity activity{.wait_s = wait_s_};
  return activity += relay_.statistics();
}

std::vector<Index> AsyncIteration::versions() const {
  std::vector<Index> held;
  for (const halo::Source& source : relay_.sources()) held.push_back(source.version);
  return held;
}

IterationOutcome AsyncIteration::solve(double tolerance) {
  int evaluations = 0;
  for (int check = 1;; ++check) {
    const VoteResult end = iterate_until_vote(tolerance, evaluations);
    // The vote rests on borders that may be out of date, so it proves nothing by itself. The last evaluation
    // stands only if the drain, which counts as one version, brings nothing new.
    std::vector<Index> expected = versions();
    for (Index& version : expected) ++version;
    relay_.drain(stream_, halo::RimState::unchanged);
    if (!end.diverged && !(end.evaluated_owners_values && versions() == expected)) {
      system_.evaluate();
      ++evaluations;
    }
    std::array<double, 2> largest{end.diverged ? HUGE_VAL : system_.norms().peak,
                                  static_cast<double>(evaluations)};
    {
      const meter::PhaseTimer timer(wait_s_);
      global_max(system_.workspace().domain.comm(), largest);
    }
    if (largest[0] <= tolerance || largest[0] == HUGE_VAL || check == most_failed_checks)
      return {largest[0] <= tolerance, static_cast<int>(largest[1])};
  }
}

/// Waits for no rank. A rank casts a ballot whenever it is content with the borders that it has, and votes
/// yes if its state has not changed since its last one.
AsyncIteration::VoteResult AsyncIteration::iterate_until_vote(double tolerance, int& evaluations) {
  bool stale = true, unsent = false, changed = false, gave_up = false;
  double first_peak = 0;
  std::vector<Index> overwritten;  // the versions of the overlap that the last update changed
  std::optional<Waiting> waiting;
  for (int updates = 0;;) {
    stale = relay_.collect(stream_) > 0 || stale;
    if (stale && !gave_up) {
      waiting.reset();
      ++evaluations;
      const double peak = system_.evaluate().peak;
      // A rank that starts content may yet be reached by a neighbour's large update.
      if (first_peak == 0) first_peak = std::max(peak, 1e4 * tolerance);
      gave_up = peak >= diverged_growth * first_peak || updates == most_async_updates;
      stale = peak > tolerance && !gave_up;
      if (stale) {
        system_.update_state(tolerance);
        overwritten = versions();
        ++updates;
        unsent = !relay_.publish(stream_);
        changed = true;
      }
    }
    if (stale && !gave_up && !vote_.open()) continue;
    if (unsent) {
      unsent = !relay_.publish(stream_, halo::RimState::unchanged);
      changed = true;
    }
    if (!waiting) waiting.emplace();
    const meter::PhaseTimer timer(wait_s_);
    const bool yes = !vote_.open() && !std::exchange(changed, false);
    const auto tally = vote_.poll(yes, gave_up ? 1 : 0);
    if (!tally || !(tally->unanimous || tally->largest > 0)) continue;
    return {.diverged = tally->largest > 0,
            .evaluated_owners_values =
                !stale && !gave_up &&
                std::equal(overwritten.begin(), overwritten.end(), versions().begin(), std::less{})};
  }
}

}  // namespace multigrain::multisplit
