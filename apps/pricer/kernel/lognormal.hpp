// Exact steps of lognormal assets, a chunk at a time, and the level that they make together.
#pragma once

#include "pricer/kernel/path.hpp"

namespace multigrain::pricer {

/// An asset's part of the level at each step of a chunk. `exponent` moves on to the last.
template <class T, class R>
MULTIGRAIN_INLINE Quad<T> advance_lognormal(T& exponent, const LognormalSteps<R>& steps,
                                            const Quad<T>& normals) {
  Quad<T> values;
  MULTIGRAIN_UNROLL
  for (int j = 0; j < 4; ++j) {
    exponent = lanes::fma(lanes::splat<T>(steps.deviation[j]), normals[j], exponent);
    values[j] = steps.median[j] * exp2(exponent);
  }
  return values;
}

/// What an asset needs for a chunk.
template <class T>
struct AssetChunk {
  LognormalSteps<Scalar<T>> steps;
  Quad<T> normals;
  T exponent;
};

/// Steps through a lane's own assets.
template <class T>
struct OwnAsset {
  MULTIGRAIN_INLINE OwnAsset(const Path<T>& path, int chunk)
      : scratch(path), index(path.member()), steps(path.rows(path.plan.lognormal) + path.row(chunk, 0)) {
    scratch.skip(0, path.plan.slots.log_ratio);
  }

  [[nodiscard]] MULTIGRAIN_INLINE bool exists() const { return scratch.plan.assets > index; }

  MULTIGRAIN_INLINE void next() {
    scratch.skip(1, scratch.plan.slots.per_asset);
    index += scratch.team();
    steps += scratch.team();
  }

  [[nodiscard]] MULTIGRAIN_INLINE AssetChunk<T> fetch() const {
    return {load(steps), scratch.quad(0), scratch.value(0)};
  }

  /// Returns the asset's parts of the levels.
  [[nodiscard]] MULTIGRAIN_INLINE Quad<T> advance(AssetChunk<T> fetched) const {
    const Quad<T> values = advance_lognormal(fetched.exponent, fetched.steps, fetched.normals);
    scratch.value(0) = fetched.exponent;
    return values;
  }

  Path<T> scratch;  ///< Starts at the asset's own slots.
  int index;
  const LognormalSteps<Scalar<T>>* steps;
};

/// Calls `use(own, fetch(own))` for each of the lane's own assets. A GPU fetches two before it uses either,
/// since the compiler will not move a load of the scratch above a store.
template <class T, class Fetch, class Use>
MULTIGRAIN_INLINE void for_own_assets(const Path<T>& path, int chunk, Fetch fetch, Use use) {
  OwnAsset<T> own(path, chunk);
  int left = path.own_assets();
  if constexpr (lanes::is_scalar<T>) {
    MULTIGRAIN_ROLLED
    for (; left > 1; left -= 2, own.next()) {
      const OwnAsset<T> earlier = own;
      own.next();
      const auto first = fetch(earlier);
      const auto second = fetch(own);
      use(earlier, first);
      use(own, second);
    }
  }
  MULTIGRAIN_ROLLED
  for (; left > 0; --left, own.next()) use(own, fetch(own));
}

// A best_of is minus the worst_of of minus its parts.

template <class T>
MULTIGRAIN_INLINE T empty_level(const Plan& plan) {
  return lanes::splat<T>(plan.combination == Combination::basket ? 0 : 1e30F);
}

template <class R>
MULTIGRAIN_INLINE R level_sign(const Plan& plan) {
  return plan.combination == Combination::best_of ? -1 : 1;
}

/// Advances every asset, with the correlated normals in the scratch, and returns the underlying's levels.
template <class T>
MULTIGRAIN_SHARED_STAGE Quad<T> advance_underlying(const Path<T>& path, int chunk) {
  const Plan& plan = path.plan;
  const T empty = empty_level<T>(plan);
  Quad<T> levels{{empty, empty, empty, empty}};
  const auto combine_all = [&](auto combine) {
    for_own_assets(
        path, chunk, [](const OwnAsset<T>& own) { return own.fetch(); },
        [&](const OwnAsset<T>& own, const AssetChunk<T>& fetched) {
          const Quad<T> values = own.advance(fetched);
          MULTIGRAIN_UNROLL
          for (int j = 0; j < 4; ++j) levels[j] = combine(levels[j], values[j]);
        });
    MULTIGRAIN_UNROLL
    for (T& level : levels.of_step) path.merge_over_team(level, combine);
  };
  if (plan.combination == Combination::basket) {
    combine_all([](const T& a, const T& b) { return a + b; });
  } else {
    combine_all([](const T& a, const T& b) { return min(a, b); });
    MULTIGRAIN_UNROLL
    for (int j = 0; j < 4; ++j) levels[j] *= level_sign<Scalar<T>>(plan);
  }
  return levels;
}

}  // namespace multigrain::pricer
