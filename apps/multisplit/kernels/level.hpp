// What the sweeps with dense and with sparse factors have in common.
#pragma once

#include "multisplit/kernels/factors.hpp"

namespace multigrain::multisplit {

/// The species that a kernel holds in registers at once.
template <class Tile>
inline constexpr int group_size = Tile::species > 0 ? Tile::species : Tile::sparse_group;

/// Species `first` and those after it. The last group may begin with a few that are done already.
struct Group {
  int first = 0;
  int repeated = 0;
};

template <class Tile, class Visit>
MULTIGRAIN_INLINE void upwards(Tile& tile, Visit&& visit) {
  for (int k = tile.member; k < tile.k_end; k += tile.team) visit(k);
}

template <class Tile, class Visit>
MULTIGRAIN_INLINE void downwards(Tile& tile, Visit&& visit) {
  for (int k = tile.k_end - 1 - (tile.k_end - 1 - tile.member) % tile.team; k >= 0; k -= tile.team) visit(k);
}

/// One level of a strip's factors, and of the vector x that is solved for.
///
/// The sweeps hop between short rows of many arrays, which hardware prefetchers do not follow, and a GPU
/// thread would wait for memory several times on each level. So each level asks for the next one's rows.
template <class Tile>
class Level {
 public:
  using Real = typename Tile::Real;

  MULTIGRAIN_INLINE Level(Tile& tile, const ColumnFactors& factors, const Transport& transport,
                          const Array& x, int k)
      : tile_(tile),
        factors_(factors),
        transport_(transport),
        line_(factors.vertical, 2, transport.reach, x, tile.j, k),
        entries_(factors.entries.row(tile.j, k)),
        x_(x.row(tile.j, k)),
        pitch_(x.component_stride),
        rise_(x.z_stride),
        k_(k) {}

  /// From a row of a vector to the same row of the tile's next level upwards; 0 if there is none.
  [[nodiscard]] MULTIGRAIN_INLINE int to_next_above() const {
    return k_ + tile_.team < tile_.k_end ? tile_.team * rise_ : 0;
  }

  /// Whether it lies beside the face at which a periodic z wraps.
  [[nodiscard]] MULTIGRAIN_INLINE bool is_at_wrap() const {
    return factors_.vertical.wraps && (is_lowest() || is_highest());
  }
  /// If so, a species' transport through that face.
  template <class Lane>
  [[nodiscard]] MULTIGRAIN_INLINE Coupling<Real> across_wrap(const Lane& lane, int species) const {
    if (!transport_.moves(species)) return {Real{}, Real{}, Real{}, Real{}, Real{}};
    Coupling<Real> part = wrapping_part(coupling(lane, line_));
    if (factors_.settles.holds(species)) {
      if (is_lowest()) part.loss += settling_out(lane, species);
      if (is_highest()) part.high += settling_in(lane, species);
    }
    return part;
  }
  /// The rate of change that it gives to the species' `row` of a vector.
  template <class Lane>
  [[nodiscard]] MULTIGRAIN_INLINE Real change_across_wrap(const Lane& lane, int species,
                                                          const double* row) const {
    const Coupling<Real> part = across_wrap(lane, species);
    return part.low * line_.value(lane, row, -1) - part.loss * lane.fetch(row) +
           part.high * line_.value(lane, row, 1);
  }

 protected:
  [[nodiscard]] MULTIGRAIN_INLINE int to_next_below() const {
    return k_ >= tile_.team ? -tile_.team * rise_ : 0;
  }
  [[nodiscard]] MULTIGRAIN_INLINE bool is_lowest() const { return k_ == 0; }
  [[nodiscard]] MULTIGRAIN_INLINE bool is_highest() const { return k_ + 1 == tile_.k_end; }
  [[nodiscard]] MULTIGRAIN_INLINE double* entry(int n) const { return entries_ + n * pitch_; }
  [[nodiscard]] MULTIGRAIN_INLINE double* x(int species) const { return x_ + species * pitch_; }

  template <class Lane>
  [[nodiscard]] MULTIGRAIN_INLINE auto is_wet(const Lane& lane) const {
    return line_.reach_at(lane, 0) == 1.0;
  }

  /// Gamma times the vertical transport that all species have in common.
  template <class Lane>
  [[nodiscard]] MULTIGRAIN_INLINE Coupling<Real> mixing(const Lane& lane) const {
    auto link = coupling(lane, line_);
    const bool at_low_mirror = k_ == factors_.vertical.mirror_low,
               at_high_mirror = k_ == factors_.vertical.mirror_high;
    if (at_low_mirror || at_high_mirror) link = folded(link, at_low_mirror, at_high_mirror);
    if (is_at_wrap()) link.loss -= wrapping_part(link).loss;
    return {factors_.gamma * link.low, factors_.gamma * link.loss, factors_.gamma * link.high, Real{},
            Real{}};
  }

  /// One species' own, from that.
  template <class Lane>
  [[nodiscard]] MULTIGRAIN_INLINE Coupling<Real> link(const Lane& lane, Coupling<Real> mixed,
                                                      int species) const {
    if (!transport_.moves(species)) return {Real{}, Real{}, Real{}, Real{}, Real{}};
    if (!factors_.settles.holds(species)) return mixed;
    if (!(factors_.vertical.wraps && is_lowest())) mixed.loss += factors_.gamma * settling_out(lane, species);
    mixed.high += factors_.gamma * settling_in(lane, species);
    return mixed;
  }

  /// What an entry of the chemistry's Jacobian adds to A.
  [[nodiscard]] MULTIGRAIN_INLINE Real from_slope(Real slope) const {
    return magnitude(slope) < 1e300 ? -factors_.gamma * slope : Real{};  // sqrt(c) has none at 0
  }

  Tile& tile_;
  const ColumnFactors& factors_;
  const Transport& transport_;
  Line line_;
  double* entries_;
  double* x_;
  int pitch_, rise_;
  int k_;

 private:
  [[nodiscard]] MULTIGRAIN_INLINE Coupling<Real> wrapping_part(const Coupling<Real>& whole) const {
    const Real out_below = is_lowest() ? whole.low - whole.low_velocity : Real{};
    const Real out_above = is_highest() ? whole.high + whole.high_velocity : Real{};
    return {is_lowest() ? whole.low : Real{}, out_below + out_above, is_highest() ? whole.high : Real{},
            Real{}, Real{}};
  }

  template <class Lane>
  [[nodiscard]] MULTIGRAIN_INLINE Real settling_out(const Lane& lane, int species) const {
    const Settling& own = transport_.settling[species];
    return settling_share(own, line_.reach_at(lane, -1), Real{} + 1.0) * settling_scale<0>(lane, line_, own);
  }
  template <class Lane>
  [[nodiscard]] MULTIGRAIN_INLINE Real settling_in(const Lane& lane, int species) const {
    const Settling& own = transport_.settling[species];
    return settling_share(own, Real{} + 1.0, line_.reach_at(lane, 1)) * settling_scale<1>(lane, line_, own);
  }
};

// DenseLevel and SparseLevel add these members:
//
//   factor(jacobian, state)  Makes the level's entries. Returns a bound on |P^-1 E|.
//   eliminate(v, form)       A level of the upward sweep of P x = right + E v, where `v` is a vector's row on
//                            this level, or null. Calls form(lane, group, right) for the right-hand sides.
//   substitute(v, prefetch, finish)
//                            A level of the downward sweep. Calls finish(lane, species, x) for each element
//                            of the solution, and before it prefetch(lane, offset) for the rows of the next.

}  // namespace multigrain::multisplit
