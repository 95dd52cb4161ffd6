// Kernels that treat each unknown by itself. All their vectors have the state's layout, and each is read or
// written once: memory bandwidth is the limit.
#pragma once

#include "multisplit/kernels/columns.hpp"

namespace multigrain::multisplit {

inline constexpr int highest_order = 5;

/// The states that a step of the highest order looks back on.
inline constexpr int history_depth = highest_order + 1;

/// Calls `visit(lane, species, offset)` for the tile's rows.
template <class Tile, class Visit>
MULTIGRAIN_INLINE void each_unknown(Tile& tile, const Array& layout, int species, Visit&& visit) {
  for (int k = tile.k_begin; k < tile.k_end; ++k) {
    for (int s = 0; s < species; ++s) {
      const Index at = layout.offset(tile.j, k, s);
      tile.each([&](const auto& lane) { visit(lane, s, at); });
    }
  }
}

/// Calls `visit(species, k_begin, k_end)` so as to cover the tile: in the order of memory on the CPU, and
/// species by species on the GPU, where each sum or peak costs a reduction over the warp.
template <class Tile, class Visit>
MULTIGRAIN_INLINE void by_species(Tile& tile, int species, Visit&& visit) {
  const int together = Tile::on_gpu ? tile.k_end - tile.k_begin : 1;
  for (int k = tile.k_begin; k < tile.k_end; k += together) {
    for (int s = 0; s < species; ++s) visit(s, k, k + together);
  }
}

/// A weighted sum of vectors.
struct Combination {
  static constexpr int capacity = round_up(krylov_depth + 2, 4);
  std::array<const double*, capacity> vectors{};
  std::array<double, capacity> weights{};
  int size = 0;
  /// The weights sum to 1. Working on differences from the first vector then keeps a common value exactly.
  bool is_mean = false;

  Combination& add(double weight, const Array& vector) {
    vectors[size] = vector.data;
    weights[size++] = weight;
    return *this;
  }
};

/// output = combination, which may hold the output.
struct Combine : WaterKernel {
  Combination combination;
  Array output;
  int species = 0;

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    each_unknown(tile, output, species, [&](const auto& lane, int, Index at) {
      // In fours, so that a GPU thread has several loads in flight.
      using Real = typename Tile::Real;
      const Real base = combination.is_mean ? lane.load(combination.vectors[0] + at) : Real{};
      Real total = base;
      for (int first = 0; first < combination.size; first += 4) {
        Real values[4];
        MULTISPLIT_UNROLL
        for (int n = 0; n < 4; ++n)
          values[n] = first + n < combination.size ? lane.load(combination.vectors[first + n] + at) : Real{};
        MULTISPLIT_UNROLL
        for (int n = 0; n < 4; ++n) total += combination.weights[first + n] * (values[n] - base);
      }
      lane.store(output.data + at, total);
    });
  }
};

/// Sums: the weighted products of the first vector with each.
struct Products : WaterKernel {
  static constexpr int capacity = 6;
  std::array<const double*, capacity> vectors{};
  int size = 0;
  Tolerance tolerance;
  Array state;
  int species = 0;

  [[nodiscard]] MULTIGRAIN_INLINE static int sums() { return capacity; }

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    typename Tile::Real products[capacity]{};
    each_unknown(tile, state, species, [&](const auto& lane, int s, Index at) {
      const auto weight = tolerance.weight(s, lane.fetch(state.data + at));
      const auto scaled = lane.fetch(vectors[0] + at) * weight * weight;
      MULTISPLIT_UNROLL
      for (int n = 0; n < capacity; ++n) {
        if (n < size) products[n] += lane.keep(scaled * lane.fetch(vectors[n] + at));
      }
    });
    MULTISPLIT_UNROLL
    for (int n = 0; n < capacity; ++n) tile.sum(n, products[n]);
  }
};

/// Past states, the newest first, and weights for them.
struct Past {
  using Weights = std::array<double, history_depth>;
  /// Those that a formula does not use repeat the newest, which is then in the cache.
  std::array<const double*, history_depth> states{};

  /// How far ahead the CPU asks for them, since its prefetchers stop at each page.
  static constexpr int lead = 256;

  template <bool prefetches, class Lane, class Real>
  MULTIGRAIN_INLINE void fetch(const Lane& lane, Index at, Real (&values)[history_depth]) const {
    MULTISPLIT_UNROLL
    for (int n = 0; n < history_depth; ++n) {
      if (prefetches) lane.prefetch(states[n] + at + lead);
      values[n] = lane.fetch(states[n] + at);
    }
  }

  /// The weights sum to 1, so working on differences from the newest state keeps a steady value exactly.
  template <class Real>
  MULTIGRAIN_INLINE static Real combine(const Weights& weights, const Real (&values)[history_depth]) {
    Real total = values[0];
    MULTISPLIT_UNROLL
    for (int n = 1; n < history_depth; ++n)
      total = multiply_add(weights[n] - Real{}, values[n] - values[0], total);
    return total;
  }
};

/// Starts a step: the predicted state, and the part psi of the BDF formula that is known.
struct Predict : WaterKernel {
  Past past;
  std::array<Past::Weights, 2> weights{};  ///< Of the state, and of psi.
  Array state, psi;
  int species = 0;

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    each_unknown(tile, state, species, [&](const auto& lane, int, Index at) {
      typename Tile::Real values[history_depth];
      past.fetch<!Tile::on_gpu>(lane, at, values);
      lane.store(state.data + at, Past::combine(weights[0], values));
      lane.store(psi.data + at, Past::combine(weights[1], values));
    });
  }
};

/// Ends a step: output = state + correction. Peaks: its weighted distance from three predictions, then for
/// each species the largest value and the largest negated value.
/// Given `psi`, it also does the work of Predict for the next step, while the past states are at hand.
struct EstimateErrors : WaterKernel {
  Past past;
  std::array<Past::Weights, 3> weights{};
  Tolerance tolerance;
  Array state, correction, output;
  /// By column, a factor on the distances, which falls to 0 as it dries. Null if none can.
  Array wetness;
  Array psi;
  std::array<Past::Weights, 2> next_weights{};
  int species = 0;

  [[nodiscard]] MULTIGRAIN_INLINE int peaks() const { return 3 + 2 * species; }

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    Real distances[3]{};
    by_species(tile, species, [&](int s, int k_begin, int k_end) {
      Real highest{}, lowest{};
      for (int k = k_begin; k < k_end; ++k) {
        const Index at = state.offset(tile.j, k, s);
        tile.each([&](const auto& lane) {
          const Real value = lane.keep(lane.load(state.data + at) + lane.fetch(correction.data + at));
          Real weight = tolerance.weight(s, value);
          if (wetness.data != nullptr) weight *= lane.fetch(wetness.row(tile.j, 0));
          weight = lane.keep(weight);
          if (!Tile::on_gpu) lane.prefetch(output.data + at + Past::lead);
          Real values[history_depth];
          past.fetch<!Tile::on_gpu>(lane, at, values);
          MULTISPLIT_UNROLL
          for (int n = 0; n < 3; ++n)
            distances[n] =
                larger(magnitude(value - Past::combine(weights[n], values)) * weight, distances[n]);
          highest = larger(value, highest);
          lowest = larger(-value, lowest);
          lane.store(output.data + at, value);
          if (psi.data == nullptr) return;
          Real next[history_depth]{value};
          MULTISPLIT_UNROLL
          for (int n = 1; n < history_depth; ++n) next[n] = values[n - 1];
          lane.store(state.data + at, Past::combine(next_weights[0], next));
          lane.store(psi.data + at, Past::combine(next_weights[1], next));
        });
      }
      tile.peak(3 + 2 * s, highest);
      tile.peak(4 + 2 * s, lowest);
    });
    MULTISPLIT_UNROLL
    for (int n = 0; n < 3; ++n) tile.peak(n, distances[n]);
  }
};

/// Peak: the part of a step that is left when the first cell that leaps over a range of one species reaches
/// its middle. 0 if none does.
struct Leaps : WaterKernel {
  Array before, after;
  int of_species = 0;
  double middle = 0, half_width = 0;

  [[nodiscard]] MULTIGRAIN_INLINE static int peaks() { return 1; }

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    Real left{};
    for (int k = tile.k_begin; k < tile.k_end; ++k) {
      const Index at = before.offset(tile.j, k, of_species);
      tile.each([&](const auto& lane) {
        const Real from = lane.fetch(before.data + at) - middle, to = lane.fetch(after.data + at) - middle;
        const Real clearance = -larger(-larger(from, to), -larger(-from, -to));
        left = larger(lane.keep(clearance > half_width ? to / (to - from) : Real{}), left);
      });
    }
    tile.peak(0, left);
  }
};

}  // namespace multigrain::multisplit
