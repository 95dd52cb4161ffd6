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

/// Calls `use(i, fetch(i))` for each of the lane's own assets. A GPU fetches two before it uses either, since
/// the compiler will not move a load of the scratch above a store.
template <class T, class Fetch, class Use>
MULTIGRAIN_INLINE void for_own_assets(const Path<T>& path, Fetch fetch, Use use) {
  const Index count = path.own_assets();
  Index i = 0;
  if constexpr (lanes::is_scalar<T>) {
    MULTIGRAIN_ROLLED
    for (; i + 1 < count; i += 2) {
      const auto first = fetch(i);
      const auto second = fetch(i + 1);
      use(i, first);
      use(i + 1, second);
    }
  }
  MULTIGRAIN_ROLLED
  for (; i < count; ++i) use(i, fetch(i));
}

template <class T>
MULTIGRAIN_INLINE Index first_slot_of(const Path<T>& path, Index own) {
  return path.plan.slots.log_ratio + own * path.plan.slots.per_asset;
}

/// What an asset needs for a chunk.
template <class T>
struct AssetChunk {
  LognormalSteps<Scalar<T>> steps;
  Quad<T> normals;
  T exponent;
};

template <class T>
MULTIGRAIN_INLINE AssetChunk<T> fetch_asset(const Path<T>& path, int chunk, Index i) {
  return {path.read(path.plan.lognormal, path.row(chunk, i)), path.quad(i),
          path.value(first_slot_of(path, i))};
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
        path, [&](Index i) { return fetch_asset(path, chunk, i); },
        [&](Index i, AssetChunk<T> asset) {
          const Quad<T> values = advance_lognormal(asset.exponent, asset.steps, asset.normals);
          path.value(first_slot_of(path, i)) = asset.exponent;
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
