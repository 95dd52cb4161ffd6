// Walks on coarser steps that follow the base step by step, so that the random numbers are drawn only once.
// They give the bits that they would as scenarios of their own. A GPU's kernel for any shape has none:
// there the scratch that they take costs more than they save.
#pragma once

#include "pricer/kernel/step.hpp"

namespace multigrain::pricer {

template <class T>
class CoarseWalks : public AssetsAlone<T> {
 public:
  MULTIGRAIN_INLINE CoarseWalks(const Path<T>& path, const Scenario& base) : AssetsAlone<T>(path, base) {
    for_each([&](int walk, const Path<T>& own, const Scenario& scenario) MULTIGRAIN_INLINE_LAMBDA {
      start_walk(own, scenario, Trades<T>(own, scenario.trades), true);
      crossings_[walk] = Crossing<T, Scalar<T>>{};
    });
  }

  /// After the base's step. Each walk overwrites the step's normals, so all gather them first.
  template <class Measure>
  MULTIGRAIN_INLINE void follow(Measure& measure, int step) {
    bool ends[most_coarse_walks] = {};
    for_each([&](int walk, const Path<T>& own, const Scenario& scenario)
                 MULTIGRAIN_INLINE_LAMBDA { ends[walk] = merge_step(own, measure, scenario, step); });
    for_each([&](int walk, const Path<T>& own, const Scenario& scenario) MULTIGRAIN_INLINE_LAMBDA {
      if (!ends[walk]) return;
      use_merged_normals(own, scenario, step);
      AssetsAlone<T> assets(own, scenario);
      take_step(own, measure, scenario, Trades<T>(own, scenario.trades), assets, crossings_[walk], step,
                true);
    });
  }

  /// Calls `add(terms, trade, value)` for each trade of each walk.
  template <class Add>
  MULTIGRAIN_INLINE void settle(Add add) const {
    for_each([&](int /*walk*/, const Path<T>& own, const Scenario& scenario) MULTIGRAIN_INLINE_LAMBDA {
      MULTIGRAIN_ROLLED
      for (int t = 0; t < own.plan.trades; ++t)
        add(scenario.terms, t, Trades<T>(own, scenario.trades).value(t));
    });
  }

 private:
  template <class Visit>
  MULTIGRAIN_INLINE void for_each(Visit visit) const {
    const Path<T>& base = this->path_;
    MULTIGRAIN_FOR_EACH(base.plan, coarse_walks, [&](int walk) MULTIGRAIN_INLINE_LAMBDA {
      Path<T> own = base.in_scenario(1 + walk);
      own.skip(0, (1 + walk) * base.plan.slots.per_walk);
      visit(walk, own, shaped(base.read(base.plan.scenarios, walk), 0));
    });
  }

  Crossing<T, Scalar<T>> crossings_[most_coarse_walks];
};

}  // namespace multigrain::pricer
