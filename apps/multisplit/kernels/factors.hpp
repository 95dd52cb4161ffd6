// The preconditioner P of the Newton matrix, and its two sweeps through a column.
//
// Chemistry and vertical transport together are block tridiagonal, with diagonal blocks L and U for the
// transport. P = (D - L) D^-1 (D - U) has one pivot block D for each level:
//
//   exact     D[k] = A[k] - L[k] D[k-1]^-1 U[k-1]
//   inexact   D[k] = A[k] - L[k] d[k-1]^-1 U[k-1]   d are the pivots of the vertical lines without chemistry.
//
// Dense factors are exact, and store D^-1. Sparse ones store the LU factors of D, whose pattern is that of
// the chemistry's Jacobian if they are inexact, and that of its inverse if they are exact.
//
// The inexact P is still exact without chemistry, without mixing, and for what the reactions conserve among
// species with the same vertical transport. Where species that turn into each other move differently it can
// underrate an error, so Chemistry does not choose it. Elsewhere it leaves out damping, and overrates one.
// The Krylov method makes up for the difference E = L (D^-1 - d^-1) U, whose product with a vector costs no
// further solve (as in Eisenstat, SIAM J. Sci. Stat. Comput. 2, 1981).
#pragma once

#include "multisplit/kernels/transport.hpp"

namespace multigrain::multisplit {

/// Step n of a sparse solve uses entry n: x[row] += entry * x[column], or x[row] *= entry on the diagonal.
struct alignas(4) SolveStep {
  /// A GPU thread asks for this many entries at once.
  static constexpr int batch = 8;

  std::int16_t row = 0, column = 0;

  template <class Real>
  [[nodiscard]] MULTIGRAIN_INLINE Real applied(Real entry, Real of_row, Real of_column) const {
    return multiply_add(entry, of_column, row == column ? Real{} : of_row);
  }
};

/// Makes one entry of the LU factors, from the matrix's and from products of earlier ones.
struct alignas(16) DecomposeStep {
  int entry = 0;
  int species = -1;      ///< On the diagonal.
  int pivot = -1;        ///< Below the diagonal: the entry on it.
  int products_end = 0;  ///< They begin where the last step's end.
};

struct alignas(8) EntryProduct {
  int left = 0, right = 0;
};

/// The factors of P, as they were when last made.
struct ColumnFactors {
  /// Dense: D^-1, row by row. Sparse: an entry for each step, then for each species L d^-1 U, or U if they
  /// are exact. Those of D are 0 on land.
  Array entries;
  Faces vertical;
  double gamma = 0;
  unsigned coupled = 0;  ///< Dense: a bit for each entry that is not always 0.
  SpeciesSet settles;
  int step_count = 0;     ///< 0 if they are dense.
  bool fills_in = false;  ///< Sparse: whether they are exact.
  /// Two batches of idle ones follow, on the row after the last species.
  const SolveStep* steps = nullptr;
  const DecomposeStep* decomposition = nullptr;
  const EntryProduct* products = nullptr;
};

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
    return {factors_.gamma * link.low, factors_.gamma * link.loss, factors_.gamma * link.high, Real{},
            Real{}};
  }

  /// One species' own, from that.
  template <class Lane>
  [[nodiscard]] MULTIGRAIN_INLINE Coupling<Real> link(const Lane& lane, Coupling<Real> mixed,
                                                      int species) const {
    if (!transport_.moves(species)) return {Real{}, Real{}, Real{}, Real{}, Real{}};
    if (!factors_.settles.holds(species)) return mixed;
    const Settling& own = transport_.settling[species];
    mixed.loss += factors_.gamma * settling_share(own, line_.reach_at(lane, -1), Real{} + 1.0) *
                  settling_scale<0>(lane, line_, own);
    mixed.high += factors_.gamma * settling_share(own, Real{} + 1.0, line_.reach_at(lane, 1)) *
                  settling_scale<1>(lane, line_, own);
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
};

// Both kinds of level have these members:
//
//   factor(jacobian, state)  Makes the level's entries. Returns a bound on |P^-1 E|.
//   eliminate(v, form)       A level of the upward sweep of P x = right + E v, where `v` is a vector's row on
//                            this level, or null. Calls form(lane, group, right) for the right-hand sides.
//   substitute(v, prefetch, finish)
//                            A level of the downward sweep. Calls finish(lane, species, x) for each element
//                            of the solution, and before it prefetch(lane, offset) for the rows of the next.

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

template <class Tile>
class SparseLevel : public Level<Tile> {
 public:
  using Real = typename Tile::Real;
  using Level<Tile>::Level;

  /// If they are inexact, it carries d^-1 U.
  MULTIGRAIN_INLINE Real factor(const Program& jacobian, const Array& state) const {
    Tile& tile = this->tile_;
    tile.run(jacobian, this->k_, state, this->factors_.entries);
    if (this->factors_.fills_in) {
      factor_exactly();
      return Real{};
    }
    Real largest_fill{};
    tile.in_turn(this->k_, 1, [&] {
      each_species([&](const auto& lane, int s, const Coupling<Real>& own) {
        const Real fill = this->is_lowest() ? Real{} : own.low * lane.carried(s);
        lane.carry(s, own.high / (1.0 + own.loss - fill));
        lane.store(fill_of(s), fill);
        largest_fill = larger(lane.keep(magnitude(fill)), largest_fill);
      });
    });
    decompose([&](const auto& lane, const DecomposeStep& step) {
      const Real value = this->from_slope(lane.load(this->entry(step.entry)));
      if (step.species < 0) return value;
      const Real loss = this->link(lane, this->mixing(lane), step.species).loss;
      return value + (1.0 + loss - lane.load(fill_of(step.species)));
    });
    return largest_fill;
  }

  template <class Form>
  MULTIGRAIN_INLINE void eliminate(const double* v, Form&& form) const {
    constexpr int size = group_size<Tile>;
    for (int done = 0; done < count(); done += size) {
      const int repeated = done + size > count() ? done + size - count() : 0;
      const Group group{done - repeated, repeated};
      this->tile_.each([&](const auto& lane) {
        Real right[size];
        form(lane, group, right);
        if (leaves_defect(v)) add_defect(lane, group.first, v, right);
        MULTISPLIT_UNROLL
        for (int n = 0; n < size; ++n) {
          if (n >= repeated) lane.store(this->x(group.first + n), right[n]);
        }
      });
    }
    prefetch_first_entries();
    this->tile_.in_turn(this->k_, 1, [&] {
      in_batches([&](const auto& lane, int first) { take_from_below(lane, first); });
      this->tile_.solve(this->factors_, this->entries_, this->pitch_);
      each_row([&](const auto& lane, int s) { lane.store(this->x(s), lane.carried(s)); });
    });
  }

  /// It carries x - v.
  template <class Prefetch, class Finish>
  MULTIGRAIN_INLINE void substitute(const double* v, Prefetch&& prefetch, Finish&& finish) const {
    const bool is_highest = this->is_highest();
    if (!is_highest) prefetch_first_entries();
    if (Tile::on_gpu) {
      each_row([&](const auto& lane, int s) {
        lane.prefetch(this->x(s));
        prefetch(lane, s * this->pitch_);
      });
    }
    this->tile_.in_turn(this->k_, -1, [&] {
      if (!is_highest) {
        each_species([&](const auto& lane, int s, const Coupling<Real>& own) {
          lane.carry(s, own.high * lane.carried(s));
        });
        this->tile_.solve(this->factors_, this->entries_, this->pitch_);
      }
      in_batches([&](const auto& lane, int first) { pass_down(lane, first, v); });
    });
    each_row([&](const auto& lane, int s) { finish(lane, s, lane.keep(lane.load(this->x(s)))); });
  }

 private:
  static constexpr int batch = Tile::on_gpu ? SolveStep::batch : 1;

  [[nodiscard]] MULTIGRAIN_INLINE int count() const { return this->transport_.species; }
  [[nodiscard]] MULTIGRAIN_INLINE double* fill_of(int species) const {
    return this->entry(this->factors_.step_count + species);
  }

  [[nodiscard]] MULTIGRAIN_INLINE bool leaves_defect(const double* v) const {
    return v != nullptr && !this->factors_.fills_in;
  }

  template <class Visit>
  MULTIGRAIN_INLINE void each_row(Visit&& visit) const {
    MULTISPLIT_IN_FOURS
    for (int s = 0; s < count(); ++s) this->tile_.each([&](const auto& lane) { visit(lane, s); });
  }
  /// Calls `visit(lane, first species)`. A GPU thread then has several loads in flight.
  template <class Visit>
  MULTIGRAIN_INLINE void in_batches(Visit&& visit) const {
    for (int first = 0; first < count(); first += batch)
      this->tile_.each([&](const auto& lane) { visit(lane, first); });
  }
  /// Calls `visit(lane, species, its link)`.
  template <class Visit>
  MULTIGRAIN_INLINE void each_species(Visit&& visit) const {
    this->tile_.each([&](const auto& lane) {
      const Coupling<Real> mixed = this->mixing(lane);
      if (this->factors_.settles.size + this->transport_.immobile.size > 0) {
        for (int s = 0; s < count(); ++s) visit(lane, s, this->link(lane, mixed, s));
        return;
      }
      MULTISPLIT_IN_FOURS
      for (int s = 0; s < count(); ++s) visit(lane, s, mixed);
    });
  }

  MULTIGRAIN_INLINE void factor_exactly() const {
    Tile& tile = this->tile_;
    for (int n = 0; n < this->factors_.step_count; ++n) {
      const SolveStep step = this->factors_.steps[n];
      tile.each([&](const auto& lane) {
        Real value = this->from_slope(lane.load(this->entry(n)));
        if (step.row == step.column) {
          const Coupling<Real> own = this->link(lane, this->mixing(lane), step.row);
          value += 1.0 + own.loss;
          lane.store(fill_of(step.row), own.high);
        }
        lane.store(this->entry(n), value);
      });
    }
    tile.in_turn(this->k_, 1, [&] {
      if (!this->is_lowest()) {
        for (int column = 0; column < count(); ++column) subtract_fill(column);
      }
      decompose(
          [&](const auto& lane, const DecomposeStep& step) { return lane.load(this->entry(step.entry)); });
    });
  }

  /// One column of L D^-1 U, by a solve with the level below. Tile::solve() cannot read what its own kernel
  /// has stored.
  MULTIGRAIN_INLINE void subtract_fill(int column) const {
    Tile& tile = this->tile_;
    const int steps = this->factors_.step_count, pitch = this->pitch_;
    const double* below = this->factors_.entries.row(tile.j, this->k_ - 1);
    each_row([&](const auto& lane, int s) {
      lane.carry(s, s == column ? lane.load(below + (steps + s) * pitch) : Real{});
    });
    for (int n = 0; n < steps; ++n) {
      const SolveStep step = this->factors_.steps[n];
      tile.each([&](const auto& lane) {
        lane.carry(step.row, step.applied(lane.load(below + n * pitch), lane.carried(step.row),
                                          lane.carried(step.column)));
      });
    }
    tile.each([&](const auto& lane) {
      const Real low = this->mixing(lane).low;
      for (int n = 0; n < steps; ++n) {
        const SolveStep step = this->factors_.steps[n];
        if (step.column != column || !this->transport_.moves(step.row)) continue;
        lane.store(this->entry(n), multiply_add(-low, lane.carried(step.row), lane.load(this->entry(n))));
      }
    });
  }

  /// Makes the LU factors of the block whose entries are `of_block(lane, step)`.
  template <class OfBlock>
  MULTIGRAIN_INLINE void decompose(OfBlock&& of_block) const {
    for (int n = 0, first_product = 0; n < this->factors_.step_count; ++n) {
      const DecomposeStep step = this->factors_.decomposition[n];
      this->tile_.each(
          [&](const auto& lane) { make_entry(lane, step, first_product, of_block(lane, step)); });
      first_product = step.products_end;
    }
  }

  /// The entries off the diagonal are stored negated, and those on it as reciprocals.
  template <class Lane>
  MULTIGRAIN_INLINE void make_entry(const Lane& lane, const DecomposeStep& step, int first_product,
                                    Real value) const {
    for (int n = first_product; n < step.products_end; ++n) {
      const EntryProduct pair = this->factors_.products[n];
      value = multiply_add(-lane.load(this->entry(pair.left)), lane.load(this->entry(pair.right)), value);
    }
    if (step.pivot >= 0) value *= lane.load(this->entry(step.pivot));
    value = step.species >= 0 ? 1.0 / value : -value;
    lane.store(this->entry(step.entry), this->is_wet(lane) ? value : Real{});
  }

  /// The part of E v that the upward sweep takes: U v - L d^-1 U v.
  template <class Lane>
  MULTIGRAIN_INLINE void add_defect(const Lane& lane, int first, const double* v, Real* right) const {
    constexpr int size = group_size<Tile>;
    Real above[size];
    MULTISPLIT_UNROLL
    for (int n = 0; n < size; ++n) {
      const double* row = v + (first + n) * this->pitch_;
      right[n] = multiply_add(-lane.fetch(fill_of(first + n)), lane.fetch(row), right[n]);
      above[n] = this->is_highest() ? Real{} : lane.fetch(row + this->rise_);
    }
    const Coupling<Real> mixed = this->mixing(lane);
    MULTISPLIT_UNROLL
    for (int n = 0; n < size; ++n)
      right[n] = multiply_add(this->link(lane, mixed, first + n).high, above[n], right[n]);
  }

  /// Member n of the batch, or the first again if the species have run out.
  [[nodiscard]] MULTIGRAIN_INLINE int in_batch(int first, int n) const {
    return first + n < count() ? first + n : first;
  }

  template <class Lane>
  MULTIGRAIN_INLINE void take_from_below(const Lane& lane, int first) const {
    Real right[batch];
    MULTISPLIT_UNROLL
    for (int n = 0; n < batch; ++n) right[n] = lane.load(this->x(in_batch(first, n)));
    if (!this->is_lowest()) {
      const Real low = this->mixing(lane).low;
      MULTISPLIT_UNROLL
      for (int n = 0; n < batch; ++n) {
        const int s = in_batch(first, n);
        right[n] = multiply_add(this->transport_.moves(s) ? low : Real{}, lane.carried(s), right[n]);
      }
    }
    MULTISPLIT_UNROLL
    for (int n = 0; n < batch; ++n) lane.carry(in_batch(first, n), right[n]);
  }

  template <class Lane>
  MULTIGRAIN_INLINE void pass_down(const Lane& lane, int first, const double* v) const {
    Real solution[batch], known[batch];
    MULTISPLIT_UNROLL
    for (int n = 0; n < batch; ++n) {
      const int s = in_batch(first, n);
      solution[n] = lane.load(this->x(s)) + (this->is_highest() ? Real{} : lane.carried(s));
      known[n] = leaves_defect(v) ? lane.fetch(v + s * this->pitch_) : Real{};
    }
    MULTISPLIT_UNROLL
    for (int n = 0; n < batch; ++n) {
      lane.store(this->x(in_batch(first, n)), solution[n]);
      lane.carry(in_batch(first, n), solution[n] - known[n]);
    }
  }

  MULTIGRAIN_INLINE void prefetch_first_entries() const {
    const int wanted =
        this->factors_.step_count < Tile::solve_lead ? this->factors_.step_count : Tile::solve_lead;
    for (int n = 0; n < wanted; ++n)
      this->tile_.each([&](const auto& lane) { lane.prefetch(this->entry(n)); });
  }
};

template <class Tile>
using LevelOf = std::conditional_t<(Tile::species > 0), DenseLevel<Tile>, SparseLevel<Tile>>;

}  // namespace multigrain::multisplit
