// The kernels of the Newton iteration for y - gamma f(y) = psi.
//
// The Newton matrix is P - gamma H: H is the horizontal transport, and P holds the chemistry blocks and the
// vertical lines. P is block tridiagonal in each column and is solved exactly, so the Krylov method iterates
// on P^-1 gamma H alone and no Jacobian is stored beside P's factors. Each kernel forms its right-hand side
// on the way up a column and takes its norms on the way down: one pass over memory, whose bandwidth is the
// limit.
#pragma once

#include "multisplit/kernels/transport.hpp"

namespace multigrain::multisplit {

inline constexpr int krylov_depth = 10;

/// The block LU factors of P, as they were when last made.
struct ColumnFactors {
  Array inverse;  ///< Of each level's pivot block, row by row; 0 on land.
  Faces vertical;
  double gamma = 0;
};

/// One level of a strip's factors, and of the vector x that is solved for.
template <class Tile>
class FactorLevel {
 public:
  using Real = typename Tile::Real;

  MULTIGRAIN_INLINE FactorLevel(const ColumnFactors& factors, const Transport& transport, const Array& x,
                                int j, int k)
      : line_(factors.vertical, 2, transport.reach, x, j, k),
        inverse_(factors.inverse.row(j, k)),
        x_(x.row(j, k)),
        pitch_(x.component_stride),
        settling_(transport.settling),
        immobile_(transport.immobile),
        gamma_(factors.gamma),
        count_(species_in<Tile>(transport.species)),
        has_land_(transport.has_land),
        at_low_mirror_(k == factors.vertical.mirror_low),
        at_high_mirror_(k == factors.vertical.mirror_high) {}

  /// Such a lane's part of x stays 0.
  template <class Lane>
  [[nodiscard]] MULTIGRAIN_INLINE bool all_land(const Lane& lane) const {
    return has_land_ && lane.is_zero(line_.reach_at(lane, 0));
  }

  /// One species' line of I - P, without the chemistry.
  template <class Lane>
  [[nodiscard]] MULTIGRAIN_INLINE Coupling<Real> link(const Lane& lane, int species) const {
    if ((immobile_ >> species & 1) != 0) return {Real{}, Real{}, Real{}, Real{}, Real{}};
    auto link = coupling(lane, line_);
    if (at_low_mirror_ || at_high_mirror_) link = folded(link, at_low_mirror_, at_high_mirror_);
    if (settling_ != nullptr) {
      const Settling& own = settling_[species];
      link.loss +=
          settling_share(own, line_.reach_at(lane, -1), Real{} + 1.0) * settling_scale<0>(lane, line_, own);
      link.high +=
          settling_share(own, Real{} + 1.0, line_.reach_at(lane, 1)) * settling_scale<1>(lane, line_, own);
    }
    return {gamma_ * link.low, gamma_ * link.loss, gamma_ * link.high, Real{}, Real{}};
  }

  /// The sweeps hop between short rows of many arrays, which hardware prefetchers do not follow, and a GPU
  /// thread would otherwise wait for memory several times on each level.
  template <class Lane>
  MULTIGRAIN_INLINE void prefetch_next(const Lane& lane) const {
    for (int entry = 0; entry < count() * count(); ++entry)
      lane.prefetch(inverse_ + (count() * count() + entry) * pitch_);
    prefetch(lane, x_ + line_.state_stride);
  }
  template <class Lane>
  MULTIGRAIN_INLINE void prefetch(const Lane& lane, const double* rows) const {
    for (int s = 0; s < count(); ++s) lane.prefetch(rows + s * pitch_);
  }

  /// For the downward sweep, which finds its column still in the cache on a CPU, but not on a GPU.
  template <class Lane>
  MULTIGRAIN_INLINE void prefetch_below(const Lane& lane, const double* rows) const {
    if (!Lane::prefetches_twice) return;
    for (int entry = 1; entry <= count() * count(); ++entry) lane.prefetch(inverse_ - entry * pitch_);
    prefetch(lane, x_ - line_.state_stride);
    prefetch(lane, rows - line_.state_stride);
  }

  /// A level of the upward sweep of P x = right.
  template <class Lane>
  MULTIGRAIN_INLINE void eliminate(const Lane& lane, bool lowest, PerSpecies<Tile>& right) const {
    if (!lowest) {
      for (int s = 0; s < count(); ++s)
        right[s] += link(lane, s).low * lane.load(x_ + s * pitch_ - line_.state_stride);
    }
    for (int s = 0; s < count(); ++s) lane.store(x_ + s * pitch_, row_times(lane, s, right));
  }

  /// A level of the downward sweep. Calls `finish(species, value)` for each element of the solution.
  template <class Lane, class Finish>
  MULTIGRAIN_INLINE void substitute(const Lane& lane, bool highest, Finish&& finish) const {
    PerSpecies<Tile> above;
    for (int s = 0; s < count(); ++s)
      above[s] = highest ? Real{} : link(lane, s).high * lane.load(x_ + s * pitch_ + line_.state_stride);
    // All loads come before the first store, so that the GPU has them in flight together.
    PerSpecies<Tile> solution;
    for (int s = 0; s < count(); ++s) solution[s] = lane.load(x_ + s * pitch_) + row_times(lane, s, above);
    for (int s = 0; s < count(); ++s) finish(s, lane.keep(solution[s]));
    for (int s = 0; s < count(); ++s) lane.store(x_ + s * pitch_, solution[s]);
  }

 private:
  [[nodiscard]] MULTIGRAIN_INLINE int count() const { return species_in<Tile>(count_); }

  template <class Lane>
  MULTIGRAIN_INLINE Real row_times(const Lane& lane, int s, const PerSpecies<Tile>& values) const {
    const double* row = inverse_ + s * count() * pitch_;
    Real total = lane.fetch(row) * values[0];
    for (int t = 1; t < count(); ++t) total += lane.fetch(row + t * pitch_) * values[t];
    return total;
  }

  Line line_;
  const double* inverse_;
  double* x_;
  Index pitch_;
  const Settling* settling_;
  std::uint64_t immobile_;
  double gamma_;
  int count_;
  bool has_land_, at_low_mirror_, at_high_mirror_;
};

/// Makes the factors. Its peak is the largest row sum of |H|.
struct Factor : KernelTraits {
  static constexpr bool whole_columns = true;
  static constexpr bool unrolls_species = true;
  Transport transport;
  ColumnFactors factors;
  Program jacobian;  ///< Stores the entries that are not always 0.
  Array state;

  [[nodiscard]] MULTIGRAIN_INLINE static int peaks() { return 1; }
  [[nodiscard]] MULTIGRAIN_INLINE Program main_program() const { return jacobian; }

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    const int count = species_in<Tile>(transport.species);
    const int j = tile.j;
    Real stiffness{};
    for (int k = tile.k_begin; k < tile.k_end; ++k) {
      for (int entry = 0; entry < count * count; ++entry) {
        tile.each([&](const auto& lane) { lane.store(factors.inverse.row(j, k, entry), Real{}); });
      }
      tile.run(jacobian, k, state, factors.inverse);
      const FactorLevel<Tile> level(factors, transport, state, j, k),
          below(factors, transport, state, j, k > 0 ? k - 1 : 0);
      const Line along_x(transport, 0, state, j, k), along_y(transport, 1, state, j, k);
      tile.each([&](const auto& lane) {
        invert_level(lane, level, below, j, k);
        const auto x = coupling(lane, along_x), y = coupling(lane, along_y);
        stiffness = larger(stiffness, lane.keep(magnitude(x.low) + magnitude(x.high) + magnitude(y.low) +
                                                magnitude(y.high) + magnitude(x.loss + y.loss)));
      });
    }
    tile.peak(0, stiffness);
  }

  /// Turns the Jacobian of level k into the inverse of its pivot block: in registers if the number of species
  /// is fixed, else in place.
  template <class Tile, class Lane>
  MULTIGRAIN_INLINE void invert_level(const Lane& lane, const FactorLevel<Tile>& level,
                                      const FactorLevel<Tile>& below, int j, int k) const {
    using Real = typename Tile::Real;
    constexpr bool held = Tile::species > 0;
    const int count = species_in<Tile>(transport.species);
    Real block[held ? Tile::species * Tile::species : 1]{};
    const auto stored = [&](int s, int t) { return factors.inverse.row(j, k, s * count + t); };
    const auto get = [&](int s, int t) { return held ? block[s * count + t] : lane.load(stored(s, t)); };
    const auto put = [&](int s, int t, Real value) {
      if (held) block[s * count + t] = value;
      if (!held) lane.store(stored(s, t), value);
    };

    const bool has_water = !level.all_land(lane);
    for (int t = 0; t < count && has_water; ++t) {
      const auto line = level.link(lane, t);
      const Real fill = line.low * below.link(lane, t).high;
      for (int s = 0; s < count; ++s) {
        const Real slope = lane.load(stored(s, t));
        Real entry = magnitude(slope) < 1e300 ? -factors.gamma * slope : Real{};  // sqrt(c) has none at 0
        if (s == t) entry += 1.0 + line.loss;
        if (k > 0) entry -= fill * lane.load(factors.inverse.row(j, k - 1, s * count + t));
        put(s, t, entry);
      }
    }

    // Gauss-Jordan without pivoting, as all lanes must take the same path. Short steps make it safe.
    for (int p = 0; p < count && has_water; ++p) {
      const Real pivot = 1.0 / get(p, p);
      put(p, p, Real{} + 1.0);
      for (int t = 0; t < count; ++t) put(p, t, get(p, t) * pivot);
      for (int s = 0; s < count; ++s) {
        if (s == p) continue;
        const Real multiple = get(s, p);
        if (!held && lane.is_zero(multiple)) continue;
        put(s, p, Real{});
        for (int t = 0; t < count; ++t) put(s, t, get(s, t) - multiple * get(p, t));
      }
    }

    const auto wet = lane.fetch(transport.reach.row(j, k)) == 1.0;
    for (int s = 0; s < count; ++s) {
      for (int t = 0; t < count; ++t) lane.store(stored(s, t), wet ? get(s, t) : Real{});
    }
  }
};

/// correction = P^-1 (psi + gamma f(state) - state).
/// Sums: the weighted squares of the correction, then by species what reacts in the step to
/// state + correction. Peak: the largest of those squares.
struct Residual : KernelTraits {
  static constexpr bool whole_columns = true;
  static constexpr bool unrolls_species = true;
  Transport transport;
  ColumnFactors factors;
  Program reactions;
  Tolerance tolerance;
  double gamma = 0;
  Array state, psi, correction;

  [[nodiscard]] MULTIGRAIN_INLINE int sums() const { return 1 + transport.species; }
  [[nodiscard]] MULTIGRAIN_INLINE static int peaks() { return 1; }
  [[nodiscard]] MULTIGRAIN_INLINE Program main_program() const { return reactions; }

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    const int count = species_in<Tile>(transport.species);
    const int j = tile.j;
    const Index pitch = state.component_stride;
    const bool linear = !transport.limited && transport.settling == nullptr;
    PerSpecies<Tile> reacted;
    for (int s = 0; s < count; ++s) reacted[s] = Real{};

    for (int k = tile.k_begin; k < tile.k_end; ++k) {
      tile.run(reactions, k, state, {});
      const FactorLevel<Tile> level(factors, transport, correction, j, k);
      const Line lines[3]{
          {transport, 0, state, j, k}, {transport, 1, state, j, k}, {transport, 2, state, j, k}};
      const double* rows = state.row(j, k);
      const double* known = psi.row(j, k);
      tile.each([&](const auto& lane) {
        if (level.all_land(lane)) return;
        level.prefetch_next(lane);
        level.prefetch(lane, known + state.z_stride);
        level.prefetch(lane, rows + state.z_stride + (transport.limited ? 2 : 1) * state.y_stride);
        const Coupling<Real> links[3]{x_coupling(lane, lines[0], transport.faces[0]),
                                      coupling(lane, lines[1]), coupling(lane, lines[2])};
        PerSpecies<Tile> right;
        for (int s = 0; s < count; ++s) right[s] = linear_transport(lane, lines, links, rows + s * pitch);
        if (!linear) add_further_transport(lane, transport, lines, rows, pitch, count, right);
        const auto wet = lane.keep(lane.fetch(lines[0].reach)) == 1.0;
        const Real counted = transport.counted(lane, j, k);
        const Real turnover = gamma * (links[0].loss + links[1].loss + links[2].loss);
        for (int s = 0; s < count; ++s) {
          const Real value = lane.fetch(rows + s * pitch), change = lane.fetch(known + s * pitch) - value;
          const Real unreacted =
              transport.moves(s) ? beyond_rounding(change + gamma * right[s], value, turnover) : change;
          right[s] = wet ? unreacted + gamma * lane.value(reactions, reactions.results[s]) : Real{};
          reacted[s] -= wet ? counted * unreacted : Real{};
        }
        level.eliminate(lane, k == 0, right);
      });
    }

    Real squares{}, largest{};
    for (int k = tile.k_end - 1; k >= tile.k_begin; --k) {
      const FactorLevel<Tile> level(factors, transport, correction, j, k);
      const double* rows = state.row(j, k);
      tile.each([&](const auto& lane) {
        if (level.all_land(lane)) return;
        if (k > 0) level.prefetch_below(lane, rows);
        const Real counted = transport.counted(lane, j, k);
        level.substitute(lane, k + 1 == tile.k_end, [&](int s, Real value) {
          const Real scaled = value * tolerance.weight(s, lane.keep(lane.fetch(rows + s * pitch)));
          squares += scaled * scaled;
          largest = larger(scaled * scaled, largest);
          reacted[s] += counted * value;
        });
      });
    }
    tile.sum(0, squares);
    for (int s = 0; s < count; ++s) tile.sum(1 + s, reacted[s]);
    tile.peak(0, largest);
  }
};

/// image = P^-1 gamma H basis[size - 1], with zeros beyond the subdomain.
/// Sums: the weighted products of the image with itself, then with each vector of the basis.
struct KrylovStep : KernelTraits {
  static constexpr bool whole_columns = true;
  static constexpr bool unrolls_species = true;
  Transport transport;
  ColumnFactors factors;
  Tolerance tolerance;
  double gamma = 0;
  Array state, newest, image;
  std::array<const double*, krylov_depth> basis{};
  int size = 0;

  [[nodiscard]] MULTIGRAIN_INLINE int sums() const { return 1 + size; }

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    const int j = tile.j;
    const Index pitch = state.component_stride;
    for (int k = tile.k_begin; k < tile.k_end; ++k) {
      const FactorLevel<Tile> level(factors, transport, image, j, k);
      const Line lines[2]{{transport, 0, state, j, k}, {transport, 1, state, j, k}};
      const double* rows = newest.row(j, k);
      tile.each([&](const auto& lane) {
        if (level.all_land(lane)) return;
        level.prefetch_next(lane);
        level.prefetch(lane, rows + state.z_stride + state.y_stride);
        const Coupling<Real> links[2]{x_coupling(lane, lines[0], transport.faces[0]),
                                      coupling(lane, lines[1])};
        PerSpecies<Tile> right;
        for (int s = 0; s < species_in<Tile>(transport.species); ++s)
          right[s] =
              transport.moves(s) ? gamma * linear_transport(lane, lines, links, rows + s * pitch) : Real{};
        level.eliminate(lane, k == 0, right);
      });
    }

    Real squares{};
    Real products[krylov_depth]{};
    for (int k = tile.k_end - 1; k >= tile.k_begin; --k) {
      const FactorLevel<Tile> level(factors, transport, image, j, k);
      const Index first = state.offset(j, k);
      tile.each([&](const auto& lane) {
        if (level.all_land(lane)) return;
        if (k > 0) {
          level.prefetch_below(lane, newest.data + first);
          level.prefetch(lane, state.data + first - state.z_stride);
          for (int n = 0; n + 1 < size; ++n) level.prefetch(lane, basis[n] + first - state.z_stride);
        }
        level.substitute(lane, k + 1 == tile.k_end, [&](int s, Real value) {
          const Index at = first + s * pitch;
          const Real weight = tolerance.weight(s, lane.keep(lane.fetch(state.data + at)));
          const Real scaled = value * weight * weight;
          squares += scaled * value;
          MULTISPLIT_UNROLL
          for (int n = 0; n < krylov_depth; ++n) {
            if (n >= size) break;
            products[n] += scaled * lane.keep(lane.fetch(basis[n] + at));
          }
        });
      });
    }
    tile.sum(0, squares);
    MULTISPLIT_UNROLL
    for (int n = 0; n < krylov_depth; ++n) {
      if (n < size) tile.sum(1 + n, products[n]);
    }
  }
};

}  // namespace multigrain::multisplit
