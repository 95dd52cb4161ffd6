// The kernels of the Newton iteration for y - gamma f(y) = psi.
//
// The Newton matrix is P - E - gamma H. H is the horizontal transport, and that through the face at which a
// periodic z wraps. P holds the chemistry and the vertical lines, and E is what its factors leave out (see
// factors.hpp). The Krylov method iterates on P^-1 (E + gamma H) alone, and no Jacobian is stored beside the
// factors. Each kernel forms its right-hand side on the way up a column and takes its norms on the way down:
// one pass over memory, whose bandwidth is the limit.
#pragma once

#include "multisplit/kernels/dense_level.hpp"
#include "multisplit/kernels/sparse_level.hpp"

namespace multigrain::multisplit {

inline constexpr int krylov_depth = 10;

template <class Tile>
using LevelOf = std::conditional_t<(Tile::species > 0), DenseLevel<Tile>, SparseLevel<Tile>>;

/// What the three kernels have in common.
struct Columns {
  Transport transport;
  ColumnFactors factors;
  Array state;
};

/// A sparse solve has one more for its idle steps.
MULTIGRAIN_INLINE int carried_by_solves(const Columns& columns) { return columns.transport.species + 1; }

struct SweepingKernel : WaterKernel {
  static constexpr bool whole_columns = true;
  static constexpr bool sweeps = true;
};

/// Makes the factors, and copies the state to `linearised`.
/// Peaks: the largest row sum of |H|, and a bound on |P^-1 E|.
struct Factor : SweepingKernel {
  Columns columns;
  Program jacobian;  ///< A result for each entry, which it stores if the factors are sparse.
  Array linearised;

  [[nodiscard]] MULTIGRAIN_INLINE static int peaks() { return 2; }
  [[nodiscard]] MULTIGRAIN_INLINE Program main_program() const { return jacobian; }
  [[nodiscard]] MULTIGRAIN_INLINE int carried() const {
    return columns.transport.species * (columns.factors.step_count > 0 ? 1 : columns.transport.species);
  }

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    const Transport& transport = columns.transport;
    const Array& state = columns.state;
    const int j = tile.j;
    Real stiffness{}, defect{};
    upwards(tile, [&](int k) {
      const LevelOf<Tile> level(tile, columns.factors, transport, state, k);
      defect = larger(level.factor(jacobian, state), defect);
      const Line along_x(transport, 0, state, j, k), along_y(transport, 1, state, j, k);
      tile.each([&](const auto& lane) {
        const auto x = coupling(lane, along_x), y = coupling(lane, along_y);
        const Real sideways = magnitude(x.low) + magnitude(x.high) + magnitude(y.low) + magnitude(y.high) +
                              magnitude(x.loss + y.loss);
        stiffness = larger(stiffness, lane.keep(sideways));
        for (int s = 0; level.is_at_wrap() && s < transport.species; ++s) {
          const auto z = level.across_wrap(lane, s);
          stiffness = larger(stiffness,
                             lane.keep(sideways + magnitude(z.low) + magnitude(z.high) + magnitude(z.loss)));
        }
      });
      for (int s = 0; s < transport.species; ++s) {
        const Index at = state.offset(j, k, s);
        tile.each([&](const auto& lane) { lane.store(linearised.data + at, lane.fetch(state.data + at)); });
      }
    });
    tile.peak(0, stiffness);
    tile.peak(1, defect);
  }
};

/// A kernel's sums from slot 1 on, one for each species. They stay in registers if there are few.
template <class Tile>
class SpeciesSums {
 public:
  using Real = typename Tile::Real;

  MULTIGRAIN_INLINE void add(Tile& tile, int species, Real value) {
    if constexpr (Tile::species > 0) {
      held_[species] += value;
    } else {
      tile.sum(1 + species, value);
    }
  }
  MULTIGRAIN_INLINE void finish(Tile& tile) const {
    if constexpr (Tile::species > 0) {
      MULTISPLIT_UNROLL
      for (int s = 0; s < Tile::species; ++s) tile.sum(1 + s, held_[s]);
    }
  }

 private:
  Real held_[group_size<Tile>]{};
};

/// correction = P^-1 (psi + gamma f(state) - state).
/// Sums: the weighted squares of the correction, then by species the change from psi to state + correction
/// that the state's transport leaves unexplained. Peak: the largest of those squares.
struct Residual : SweepingKernel {
  Columns columns;
  Program reactions;  ///< It stores its results if the factors are sparse.
  Tolerance tolerance;
  double gamma = 0;
  Array psi, correction;

  [[nodiscard]] MULTIGRAIN_INLINE int sums() const { return 1 + columns.transport.species; }
  [[nodiscard]] MULTIGRAIN_INLINE static int peaks() { return 1; }
  [[nodiscard]] MULTIGRAIN_INLINE Program main_program() const { return reactions; }
  [[nodiscard]] MULTIGRAIN_INLINE int carried() const { return carried_by_solves(columns); }

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    const Transport& transport = columns.transport;
    SpeciesSums<Tile> unexplained;
    upwards(tile, [&](int k) { go_up(tile, k, unexplained); });

    Real squares{}, largest{};
    downwards(tile, [&](int k) {
      const double* rows = columns.state.row(tile.j, k);
      LevelOf<Tile>(tile, columns.factors, transport, correction, k)
          .substitute(
              nullptr,
              [&](const auto& lane, int offset) {
                if (Tile::on_gpu) lane.prefetch(rows + offset);
              },
              [&](const auto& lane, int s, Real value) {
                const Real own = lane.keep(lane.fetch(rows + s * columns.state.component_stride));
                const Real scaled = value * tolerance.weight(s, own);
                squares += scaled * scaled;
                largest = larger(scaled * scaled, largest);
                unexplained.add(tile, s, lane.keep(transport.counted(lane, tile.j, k)) * value);
              });
    });
    tile.sum(0, squares);
    unexplained.finish(tile);
    tile.peak(0, largest);
  }

  template <class Tile>
  MULTIGRAIN_INLINE void go_up(Tile& tile, int k, SpeciesSums<Tile>& unexplained) const {
    using Real = typename Tile::Real;
    constexpr int size = group_size<Tile>;
    const Transport& transport = columns.transport;
    const Array& state = columns.state;
    const int j = tile.j;
    const int pitch = state.component_stride;
    const Index start = state.offset(j, k);
    const bool linear = !transport.limited && transport.settling == nullptr;

    tile.run(reactions, k, state, correction);
    const LevelOf<Tile> level(tile, columns.factors, transport, correction, k);
    const Line lines[3]{
        {transport, 0, state, j, k}, {transport, 1, state, j, k}, {transport, 2, state, j, k}};
    const int ahead = Tile::species > 0 ? level.to_next_above() : size * pitch;
    const Index unread = ahead + (transport.limited ? 2 : 1) * tile.heading * state.y_stride;
    level.eliminate(nullptr, [&](const auto& lane, Group group, Real* right) MULTISPLIT_INLINED {
      const Index first = start + group.first * pitch;
      const double* rows = state.data + first;
      if (!Tile::on_gpu || ahead != 0) {
        MULTISPLIT_UNROLL
        for (int n = 0; n < size; ++n) {
          lane.prefetch(psi.data + first + n * pitch + ahead);
          lane.prefetch(rows + n * pitch + unread);
        }
      }
      const Coupling<Real> links[3]{x_coupling(lane, lines[0], transport.faces[0]), coupling(lane, lines[1]),
                                    coupling(lane, lines[2])};
      MULTISPLIT_UNROLL
      for (int n = 0; n < size; ++n) right[n] = linear_transport(lane, lines, links, rows + n * pitch);
      const Real turnover = gamma * (links[0].loss + links[1].loss + links[2].loss);
      if (!linear)
        add_further_transport<size>(lane, transport, columns.factors.settles, lines, rows, pitch, group.first,
                                    right);
      const auto wet = lane.keep(lane.fetch(lines[0].reach)) == 1.0;
      const Real counted = transport.counted(lane, j, k);
      MULTISPLIT_UNROLL
      for (int n = 0; n < size; ++n) {
        const int s = group.first + n;
        const Real value = lane.fetch(rows + n * pitch),
                   change = lane.fetch(psi.data + first + n * pitch) - value;
        const Real unreacted =
            transport.moves(s) ? beyond_rounding(change + gamma * right[n], value, turnover) : change;
        const Real production =
            Tile::species > 0 ? lane.result(reactions, s) : lane.load(correction.data + first + n * pitch);
        right[n] = wet ? unreacted + gamma * production : Real{};
        if (n >= group.repeated) unexplained.add(tile, s, wet ? -counted * unreacted : Real{});
      }
    });
  }
};

/// image = P^-1 (E + gamma H) basis[size - 1], with zeros beyond the subdomain.
/// Sums: the weighted products of the image with itself, then with each vector of the basis.
struct KrylovStep : SweepingKernel {
  Columns columns;
  Tolerance tolerance;
  double gamma = 0;
  Array newest, image;
  std::array<const double*, krylov_depth> basis{};
  int size = 0;

  [[nodiscard]] MULTIGRAIN_INLINE int sums() const { return 1 + size; }
  [[nodiscard]] MULTIGRAIN_INLINE int carried() const { return carried_by_solves(columns); }

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    const Array& state = columns.state;
    upwards(tile, [&](int k) { go_up(tile, k); });

    Real squares{};
    Real products[krylov_depth]{};
    downwards(tile, [&](int k) {
      const Index first = state.offset(tile.j, k);
      LevelOf<Tile>(tile, columns.factors, columns.transport, image, k)
          .substitute(
              newest.data + first,
              [&](const auto& lane, int offset) {
                lane.prefetch(state.data + first + offset);
                lane.prefetch(basis[0] + first + offset);
                if (size > 1) lane.prefetch(basis[1] + first + offset);
              },
              [&](const auto& lane, int s, Real value) {
                const Index at = first + s * state.component_stride;
                const Real weight = tolerance.weight(s, lane.keep(lane.fetch(state.data + at)));
                const Real scaled = value * weight * weight;
                squares = multiply_add(scaled, value, squares);
                each_vector([&](int n) {
                  products[n] = multiply_add(scaled, lane.keep(lane.fetch(basis[n] + at)), products[n]);
                });
              });
    });
    tile.sum(0, squares);
    each_vector([&](int n) { tile.sum(1 + n, products[n]); });
  }

  /// Most solves end with few vectors, which a GPU thread can then ask for at once.
  template <class Visit>
  MULTIGRAIN_INLINE void each_vector(Visit&& visit) const {
    constexpr int few = 3;
    MULTISPLIT_UNROLL
    for (int n = 0; n < few; ++n) {
      if (n == 0 || n < size) visit(n);
    }
    if (size <= few) return;
    MULTISPLIT_UNROLL
    for (int n = few; n < krylov_depth; ++n) {
      if (n < size) visit(n);
    }
  }

  template <class Tile>
  MULTIGRAIN_INLINE void go_up(Tile& tile, int k) const {
    using Real = typename Tile::Real;
    constexpr int count = group_size<Tile>;
    const Transport& transport = columns.transport;
    const int pitch = newest.component_stride;
    const LevelOf<Tile> level(tile, columns.factors, transport, image, k);
    const Line lines[2]{{transport, 0, newest, tile.j, k}, {transport, 1, newest, tile.j, k}};
    const double* rows = newest.row(tile.j, k);
    const int ahead = Tile::species > 0 ? level.to_next_above() : count * pitch;
    const Index unread = ahead + tile.heading * newest.y_stride;
    level.eliminate(rows, [&](const auto& lane, Group group, Real* right) MULTISPLIT_INLINED {
      const Coupling<Real> links[2]{x_coupling(lane, lines[0], transport.faces[0]), coupling(lane, lines[1])};
      MULTISPLIT_UNROLL
      for (int n = 0; n < count; ++n) {
        const double* row = rows + (group.first + n) * pitch;
        if (!Tile::on_gpu || ahead != 0) lane.prefetch(row + unread);
        const Real change = gamma * linear_transport(lane, lines, links, row);
        right[n] = transport.moves(group.first + n) ? change : Real{};
      }
      if (!level.is_at_wrap()) return;
      MULTISPLIT_UNROLL
      for (int n = 0; n < count; ++n)
        right[n] += gamma * level.change_across_wrap(lane, group.first + n, rows + (group.first + n) * pitch);
    });
  }
};

}  // namespace multigrain::multisplit
