// Kernels that make the flow conserve water in every cell, and carry the past through changing volumes.
//
// A flux is a volume per time, over the mesh's cell_volume(). The two rates of a face hold it together with
// the diffusion, so these kernels take them apart, change the flux, and put them together again in place.
#pragma once

#include "multisplit/kernels/vectors.hpp"

namespace multigrain::multisplit {

/// Through the low face of a cell, or with `beyond` through its high face.
template <class Lane>
MULTIGRAIN_INLINE auto water_flux(const Lane& lane, const Array& rates, int j, int k, Index beyond = 0) {
  return lane.load(rates.row(j, k, 0) + beyond) - lane.load(rates.row(j, k, 1) + beyond);
}

/// Gives a cell's low face another flux, and keeps its diffusion.
template <class Lane, class Real>
MULTIGRAIN_INLINE void set_water_flux(const Lane& lane, const Array& rates, int j, int k, bool central,
                                      Real flux) {
  const Real forward = lane.load(rates.row(j, k, 0)), backward = lane.load(rates.row(j, k, 1));
  const Real diffusion = central ? 0.5 * (forward + backward) : forward < backward ? forward : backward;
  const Real ahead = central ? 0.5 * flux : larger(flux, Real{});
  lane.store(rates.row(j, k, 0), diffusion + ahead);
  lane.store(rates.row(j, k, 1), diffusion + (ahead - flux));
}

/// Sums over the levels of each column, for the host to balance.
struct ColumnFlows : KernelTraits {
  static constexpr bool whole_columns = true;
  /// Components of the output. The first three are pairs, for the low faces along x and y.
  enum Sum { flux = 0, weight = 2, traffic = 4, from_below_and_above = 6, count };
  Transport transport;
  Array weights;  ///< By axis, each face's part in a correction.
  Array output;

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    if (tile.k_begin == tile.k_end) return;
    const int j = tile.j;
    tile.each([&](const auto& lane) {
      for (int axis = 0; axis < 2; ++axis) {
        Real net{}, gross{}, conductance{};
        for (int k = tile.k_begin; k < tile.k_end; ++k) {
          const Real through = water_flux(lane, transport.faces[axis].rates, j, k);
          net += through;
          gross += magnitude(through);
          conductance += lane.fetch(weights.row(j, k, axis));
        }
        lane.store(output.row(j, 0, flux + axis), net);
        lane.store(output.row(j, 0, weight + axis), conductance);
        lane.store(output.row(j, 0, traffic + axis), gross);
      }
      const Array& vertical = transport.faces[2].rates;
      lane.store(output.row(j, 0, from_below_and_above),
                 water_flux(lane, vertical, j, 0) - water_flux(lane, vertical, j, tile.k_end));
    });
  }
};

/// Adds to the horizontal fluxes their weights times the slopes of the columns' potential, and shares each
/// column's volume among its cells.
struct CorrectFlow : KernelTraits {
  Transport transport;
  bool central = false;
  Array weights, slopes;  ///< By axis.
  Array shares, columns;

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    const int j = tile.j;
    for (int k = tile.k_begin; k < tile.k_end; ++k) {
      tile.each([&](const auto& lane) {
        for (int axis = 0; axis < 2; ++axis) {
          if (!transport.faces[axis].present) continue;
          const Array& rates = transport.faces[axis].rates;
          const Real added = lane.fetch(weights.row(j, k, axis)) * lane.fetch(slopes.row(j, 0, axis));
          set_water_flux(lane, rates, j, k, central, water_flux(lane, rates, j, k) + added);
        }
        if (transport.volume.data == nullptr) return;
        const Real volume = lane.fetch(shares.row(j, k)) * lane.fetch(columns.row(j, 0));
        lane.store(transport.volume.row(j, k), volume);
        lane.store(transport.faces[0].per_volume.row(j, k), 1.0 / (volume > 0.0 ? volume : Real{} + 1.0));
      });
    }
  }
};

/// Sets the vertical flow that balances each cell, from the bed up. What a whole column gains swells its
/// cells by their `shares`, or leaves through an open surface. If it `measures`, sums: the change of the
/// vertical fluxes, and those given. Peak: the largest flux that would have to cross land.
struct Continuity : WaterKernel {
  static constexpr bool whole_columns = true;
  Transport transport;
  Array shares;   ///< Null if the columns gain nothing.
  Array inflow;   ///< With loads; may be null.
  Array blocked;  ///< If it `measures`, takes that flux for each column.
  bool open_surface = false;
  bool central = false;
  bool measures = false;

  [[nodiscard]] MULTIGRAIN_INLINE int sums() const { return measures ? 2 : 0; }
  [[nodiscard]] MULTIGRAIN_INLINE int peaks() const { return measures ? 1 : 0; }

  template <class Lane>
  MULTIGRAIN_INLINE auto sideways_gain(const Lane& lane, int j, int k) const {
    const Array &x = transport.faces[0].rates, &y = transport.faces[1].rates;
    const auto gain = (water_flux(lane, x, j, k) - water_flux(lane, x, j, k, 1)) +
                      (water_flux(lane, y, j, k) - water_flux(lane, y, j, k, y.y_stride));
    return inflow.data != nullptr ? gain + lane.fetch(inflow.row(j, k)) : gain;
  }

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    const int j = tile.j, top = tile.k_end;
    const Array& vertical = transport.faces[2].rates;
    Real changed{}, given{}, most_blocked{};
    tile.each([&](const auto& lane) {
      if (tile.k_begin == top) return;
      // Both sweeps add in the same order, so that no rounding piles up in the highest cell.
      const Real from_below = water_flux(lane, vertical, j, 0);
      Real stored{};
      if (shares.data != nullptr && !open_surface) {
        stored = from_below;
        for (int k = 0; k < top; ++k) stored += sideways_gain(lane, j, k);
        stored -= water_flux(lane, vertical, j, top);
      }
      Real gained = from_below, share{}, held{};
      for (int k = 0; k < (open_surface ? top : top - 1); ++k) {
        gained += sideways_gain(lane, j, k);
        if (shares.data != nullptr) share += lane.fetch(shares.row(j, k));
        const Real rising = gained - share * stored;
        const Real above = k + 1 < top ? lane.fetch(transport.reach.row(j, k + 1)) : Real{} + 1.0;
        const Real flux = lane.fetch(transport.reach.row(j, k)) * above * rising;
        if (measures) {
          const Real before = water_flux(lane, vertical, j, k + 1),
                     own = lane.fetch(transport.share.row(j, 0));
          changed += lane.keep(own * magnitude(flux - before));
          given += lane.keep(own * magnitude(before));
          held = larger(held, lane.keep(magnitude(rising - flux)));
        }
        set_water_flux(lane, vertical, j, k + 1, central, flux);
      }
      if (measures) lane.store(blocked.row(j, 0), held);
      most_blocked = larger(most_blocked, held);
    });
    if (!measures) return;
    tile.sum(0, changed);
    tile.sum(1, given);
    tile.peak(0, most_blocked);
  }
};

/// The known part psi of the BDF formula where volumes change: the formula combines past masses, and psi is
/// their sum over the new volume.
struct WeighPast : WaterKernel {
  Transport transport;
  int size = 0;
  std::array<const double*, history_depth> states{}, volumes{};  ///< The volumes are those of the columns.
  std::array<double, history_depth> weights{};
  Array columns;   ///< The new volumes.
  Array retained;  ///< The formula's combination of the past volumes, over the new one.
  Array psi;

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    if (tile.k_begin == tile.k_end) return;
    const Index column = columns.offset(tile.j, 0);
    tile.each([&](const auto& lane) {
      const Real volume = lane.fetch(columns.data + column), kept = lane.fetch(retained.row(tile.j, 0));
      const Real per_volume = 1.0 / (volume > 0.0 ? volume : Real{} + 1.0);
      Real parts[history_depth];
      MULTISPLIT_UNROLL
      for (int n = 1; n < history_depth; ++n)
        parts[n] = n < size ? weights[n] * lane.fetch(volumes[n] + column) * per_volume : Real{};
      for (int k = tile.k_begin; k < tile.k_end; ++k) {
        for (int s = 0; s < transport.species; ++s) {
          if (!transport.moves(s)) continue;
          const Index at = psi.offset(tile.j, k, s);
          const Real newest = lane.fetch(states[0] + at);
          Real total = kept * newest;
          MULTISPLIT_UNROLL
          for (int n = 1; n < history_depth; ++n) {
            if (n < size) total += parts[n] * (lane.fetch(states[n] + at) - newest);
          }
          lane.store(psi.data + at, total);
        }
      }
    });
  }
};

/// For a speed of settling w that depends on concentrations. `speeds` has the pair w and d(w c)/dc for each
/// Settling::component. Where the flux w c falls as c rises, a cell takes no more from above than it passes
/// on itself, as in Godunov's flux; it would otherwise fill beyond the point at which it stops settling.
/// Leaves the second of each pair at least 0, for the factors.
struct HinderSettling : WaterKernel {
  static constexpr bool whole_columns = true;
  Transport transport;
  Array state;

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    using Real = typename Tile::Real;
    const Array& speeds = transport.faces[2].speeds;
    const int j = tile.j;
    for (int k = tile.k_end - 1; k >= tile.k_begin; --k) {
      for (int s = 0; s < transport.species; ++s) {
        const int own = transport.settling[s].component, below = k > 0 ? k - 1 : 0;
        if (own < 0) continue;
        tile.each([&](const auto& lane) {
          const Real speed = lane.load(speeds.row(j, k, own)), slope = lane.load(speeds.row(j, k, own + 1));
          const Real value = lane.fetch(state.row(j, k, s));
          const Real taken = lane.load(speeds.row(j, below, own)) * lane.fetch(state.row(j, below, s));
          // Negative if the flux falls, or has fallen to 0.
          const Real trend = taken > 0.0 ? lane.load(speeds.row(j, below, own + 1))
                                         : value - lane.fetch(state.row(j, below, s));
          const Real hinders = lane.fetch(transport.reach.row(j, below)) * trend;
          const Real room = hinders < 0.0 ? larger(taken, Real{}) : Real{} + 1e300;
          const auto held_up = room < speed * value;
          lane.store(speeds.row(j, k, own), held_up ? room / (held_up ? value : Real{} + 1.0) : speed);
          const Real usable = slope < 1e300 ? larger(slope, Real{}) : speed;  // sqrt(c) has no slope at 0
          lane.store(speeds.row(j, k, own + 1), held_up ? Real{} : usable);
        });
      }
    }
  }
};

}  // namespace multigrain::multisplit
