// The sweeps for a few species, whose pivot block a cell holds in registers and stores inverted.
#pragma once

#include "multisplit/kernels/level.hpp"

namespace multigrain::multisplit {

template <class Tile>
class DenseLevel : public Level<Tile> {
 public:
  using Real = typename Tile::Real;
  using Level<Tile>::Level;

  /// It carries D^-1 U.
  MULTIGRAIN_INLINE Real factor(const Program& jacobian, const Array& state) const {
    Tile& tile = this->tile_;
    tile.run(jacobian, this->k_, state, {});
    tile.each([&](const auto& lane) {
      Real block[count][count], low[count], high[count];
      const Coupling<Real> mixed = this->mixing(lane);
      each_index([&](int s) {
        const Coupling<Real> own = this->link(lane, mixed, s);
        each_index([&](int t) { block[s][t] = this->from_slope(lane.result(jacobian, s * count + t)); });
        block[s][s] += 1.0 + own.loss;
        low[s] = own.low;
        high[s] = own.high;
      });
      const auto wet = this->is_wet(lane);
      tile.in_turn(this->k_, 1, [&] {
        if (!this->is_lowest())
          each_entry([&](int s, int t) { block[s][t] -= low[s] * lane.carried(s * count + t); });
        invert(block);
        each_entry([&](int s, int t) {
          block[s][t] = wet ? block[s][t] : Real{};
          lane.carry(s * count + t, block[s][t] * high[t]);
        });
      });
      each_entry([&](int s, int t) {
        if (is_coupled(s, t)) lane.store(this->entry(s * count + t), block[s][t]);
      });
    });
    return Real{};
  }

  template <class Form>
  MULTIGRAIN_INLINE void eliminate(const double* /*v*/, Form&& form) const {
    Tile& tile = this->tile_;
    const int ahead = this->to_next_above();
    tile.each([&](const auto& lane) {
      if (Tile::on_gpu && this->k_ < tile.team) prefetch_entries(lane, 0);
      if (!Tile::on_gpu || ahead != 0) prefetch_entries(lane, ahead);
      if (!Tile::on_gpu) each_index([&](int s) { lane.prefetch(this->x(s) + ahead); });
      Real right[count], inverse[count][count], solution[count];
      form(lane, Group{}, right);
      fetch_inverse(lane, inverse);
      const Real low = this->mixing(lane).low;
      tile.in_turn(this->k_, 1, [&] {
        each_index([&](int s) {
          if (!this->is_lowest() && this->transport_.moves(s))
            right[s] = multiply_add(low, lane.carried(s), right[s]);
        });
        each_index([&](int s) { solution[s] = product(inverse[s], right, Real{}); });
        each_index([&](int s) { lane.carry(s, solution[s]); });
      });
      each_index([&](int s) { lane.store(this->x(s), solution[s]); });
    });
  }

  template <class Prefetch, class Finish>
  MULTIGRAIN_INLINE void substitute(const double* /*v*/, Prefetch&& prefetch, Finish&& finish) const {
    Tile& tile = this->tile_;
    const int ahead = this->to_next_below();
    tile.each([&](const auto& lane) {
      if (!Tile::on_gpu || ahead != 0) each_index([&](int s) { prefetch(lane, s * this->pitch_ + ahead); });
      if (Tile::on_gpu && this->k_ + tile.team >= tile.k_end)
        each_index([&](int s) { prefetch(lane, s * this->pitch_); });
      // A CPU finds the column still in its cache.
      if (Tile::on_gpu && ahead != 0) {
        prefetch_entries(lane, ahead);
        each_index([&](int s) { lane.prefetch(this->x(s) + ahead); });
      }
      Real above[count], inverse[count][count], solution[count];
      fetch_inverse(lane, inverse);
      const Coupling<Real> mixed = this->mixing(lane);
      each_index([&](int s) {
        solution[s] = lane.load(this->x(s));
        above[s] = this->link(lane, mixed, s).high;
      });
      tile.in_turn(this->k_, -1, [&] {
        if (!this->is_highest()) {
          each_index([&](int s) { above[s] *= lane.carried(s); });
          each_index([&](int s) { solution[s] = product(inverse[s], above, solution[s]); });
        }
        each_index([&](int s) { lane.carry(s, solution[s]); });
      });
      each_index([&](int s) { finish(lane, s, lane.keep(solution[s])); });
      each_index([&](int s) { lane.store(this->x(s), solution[s]); });
    });
  }

 private:
  static constexpr int count = Tile::species;

  template <class Visit>
  MULTIGRAIN_INLINE static void each_index(Visit&& visit) {
    MULTISPLIT_UNROLL
    for (int s = 0; s < count; ++s) visit(s);
  }
  template <class Visit>
  MULTIGRAIN_INLINE static void each_entry(Visit&& visit) {
    each_index([&](int s) { each_index([&](int t) { visit(s, t); }); });
  }

  [[nodiscard]] MULTIGRAIN_INLINE bool is_coupled(int s, int t) const {
    return count <= 2 || s == t || (this->factors_.coupled >> (s * count + t) & 1) != 0;
  }

  /// `ahead` is an offset in a vector.
  template <class Lane>
  MULTIGRAIN_INLINE void prefetch_entries(const Lane& lane, int ahead) const {
    each_entry([&](int s, int t) {
      if (is_coupled(s, t)) lane.prefetch(this->entry(s * count + t) + count * ahead);
    });
  }

  template <class Lane>
  MULTIGRAIN_INLINE void fetch_inverse(const Lane& lane, Real (&inverse)[count][count]) const {
    each_entry([&](int s, int t) {
      inverse[s][t] = is_coupled(s, t) ? lane.fetch(this->entry(s * count + t)) : Real{};
    });
  }

  MULTIGRAIN_INLINE static Real product(const Real (&row)[count], const Real (&column)[count], Real total) {
    each_index([&](int t) { total = multiply_add(row[t], column[t], total); });
    return total;
  }

  /// Gauss-Jordan without pivoting, as all lanes must take the same path. Short steps make it safe.
  MULTIGRAIN_INLINE static void invert(Real (&block)[count][count]) {
    each_index([&](int p) {
      const Real pivot = 1.0 / block[p][p];
      block[p][p] = Real{} + 1.0;
      each_index([&](int t) { block[p][t] *= pivot; });
      each_index([&](int s) {
        if (s == p) return;
        const Real multiple = -block[s][p];
        block[s][p] = Real{};
        each_index([&](int t) { block[s][t] = multiply_add(multiple, block[p][t], block[s][t]); });
      });
    });
  }
};

}  // namespace multigrain::multisplit
