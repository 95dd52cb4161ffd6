// The sweeps for any number of species, with the sparse LU factors of each cell's pivot block.
#pragma once

#include "multisplit/kernels/level.hpp"

namespace multigrain::multisplit {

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

}  // namespace multigrain::multisplit
