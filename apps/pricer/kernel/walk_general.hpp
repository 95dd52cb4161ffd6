// Any model and any schedule, a step at a time. A path walks the same random numbers once for each scenario,
// and its columns are weighted sums of the values of the scenarios and of their twins: finite differences,
// for Greeks, and differences between fine and coarse steps.
#pragma once

#include "pricer/kernel/coarse_walks.hpp"
#include "pricer/kernel/correlate.hpp"
#include "pricer/kernel/mixture.hpp"
#include "pricer/kernel/twins.hpp"

namespace multigrain::pricer {

/// Returns the path's weight.
template <class Measure, class T, class Followers>
MULTIGRAIN_INLINE T walk_scenario(const Path<T>& path, const Scenario& scenario, const Trades<T>& trades,
                                  Followers& followers, bool feeds_controls) {
  const Plan& plan = path.plan;
  Noise<T> noise(path);
  Measure measure(path, scenario, noise);
  const bool coarse = plan.has_coarse && scenario.is_coarse != 0;
  start_walk(path, scenario, trades, coarse);
  Crossing<T, Scalar<T>> crossing{};
  const auto take_steps = [&](int chunk, int count) MULTIGRAIN_INLINE_LAMBDA {
    MULTIGRAIN_STEPS_OF_CHUNK
    for (int j = 0; j < 4; ++j) {
      const int step = 4 * chunk + j;
      if (j > 0 && j >= count) break;
      if (coarse) {
        if (!merge_step(path, measure, scenario, step)) continue;
        use_merged_normals(path, scenario, step);
      }
      take_step(path, measure, scenario, trades, followers, crossing, step, coarse);
      if constexpr (requires { followers.follow(measure, step); }) followers.follow(measure, step);
    }
  };
  MULTIGRAIN_ROLLED
  for (int chunk = 0; chunk < plan.chunks; ++chunk) {
    noise.draw(chunk);
    if (plan.signs != 0) noise.draw_signs(chunk);
    correlate(path);
    if (feeds_controls) trades.feed_controls(chunk);
    const int left = plan.steps - 4 * chunk;
    if constexpr (shape::has_whole_chunks) {
      if (left >= 4) {
        take_steps(chunk, 4);
        continue;
      }
    }
    take_steps(chunk, left);
    if constexpr (shape::has_whole_chunks) break;
  }
  return measure.weight();
}

/// Under a mixture, the weight serves as the control.
template <class Measure, class Followers, class T, class Sink>
MULTIGRAIN_INLINE void walk_general(const Path<T>& path, Sink& sink) {
  const Plan& plan = path.plan;
  const Slots& slots = plan.slots;
  const bool plain = !plan.has_terms;
  const auto add_terms = [&](TermRange terms, int trade, const T& value) {
    MULTIGRAIN_ROLLED
    for (int k = terms.first; k < terms.end; ++k)
      path.indexed_value(slots.sums + path.read(plan.term_columns, k) + trade) +=
          path.number(plan.term_weights, k) * value;
  };
  const int sums = plain ? 0 : plan.columns;
  MULTIGRAIN_ROLLED
  for (int column = 0; column < sums; ++column) path.indexed_value(slots.sums + column) = T{};
  MULTIGRAIN_ROLLED
  for (int s = 0; s <= plan.other_scenarios; ++s) {
    const Scenario scenario = shaped(s == 0 ? plan.base : path.read(plan.scenarios, s - 1), 0);
    const Path<T> own = path.in_scenario(s);
    const Trades<T> trades(own, scenario.trades);
    Followers followers(own, scenario);
    const T weight = walk_scenario<Measure>(own, scenario, trades, followers,
                                            s == 0 && plan.moments.controlled && !Measure::tilted);
    if (plain) return trades.settle(sink);

    MULTIGRAIN_ROLLED
    for (int t = 0; t < plan.trades; ++t) {
      T value = weight * trades.value(t);
      if (s == 0) {
        path.indexed_value(slots.base + 2 * t) = value;
        path.indexed_value(slots.base + 2 * t + 1) = Measure::tilted ? weight : trades.control(t);
      } else {
        value -= path.indexed_value(slots.base + 2 * t);
      }
      add_terms(scenario.terms, t, value);
    }
    followers.settle([&](TermRange terms, int t, const T& value) {
      add_terms(terms, t, value - path.indexed_value(slots.base + 2 * t));
    });
  }
  MULTIGRAIN_ROLLED
  for (int column = 0; column < plan.columns; ++column)
    sink.add(column, path.indexed_value(slots.sums + column),
             path.indexed_value(slots.base + 2 * (column % plan.trades) + 1));
}

}  // namespace multigrain::pricer
