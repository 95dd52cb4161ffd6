// Kernels for what drives the water and enters or leaves it.
#pragma once

#include "multisplit/kernels/transport.hpp"

namespace multigrain::multisplit {

/// Stores a program's results in the components of `output`.
struct Evaluate : KernelTraits {
  Program program;
  Array output;
  Array state;              ///< Only for a program that uses concentrations.
  bool skips_land = false;  ///< If the results are always 0 there.

  [[nodiscard]] MULTIGRAIN_INLINE Program main_program() const { return program; }

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    for (int k = tile.k_begin; k < tile.k_end; ++k) tile.run(program, k, state, output);
  }
};

/// Adds gamma times the distributed loads to psi. Sums: the loads.
struct AddLoads : WaterKernel {
  Transport transport;
  Program loads;
  const int* species = nullptr;  ///< Of each load.
  double gamma = 0;
  Array psi;
  Array bed;  ///< The area of each column over the mesh's cell_volume(), for the species that stay there.

  [[nodiscard]] MULTIGRAIN_INLINE int sums() const { return loads.result_count; }
  [[nodiscard]] MULTIGRAIN_INLINE Program main_program() const { return loads; }

  template <class Tile>
  MULTIGRAIN_INLINE void operator()(Tile& tile) const {
    for (int k = tile.k_begin; k < tile.k_end; ++k) {
      tile.run(loads, k, {}, {});
      for (int n = 0; n < loads.result_count; ++n) {
        double* row = psi.row(tile.j, k, species[n]);
        typename Tile::Real total{};
        tile.each([&](const auto& lane) {
          const auto load = lane.result(loads, n);
          total +=
              lane.keep(load * (transport.moves(species[n]) ? transport.counted(lane, tile.j, k)
                                                            : lane.fetch(transport.share.row(tile.j, 0)) *
                                                                  lane.fetch(bed.row(tile.j, 0))));
          lane.store(row, lane.load(row) + gamma * load);
        });
        tile.sum(n, total);
      }
    }
  }
};

// The kernels below go through a list. In place of a tile they get its `Items`, which offers each(f) to call
// f(index), and sum(slot, x).

/// One cell, for the formulas that are written for lanes.
struct CellLane {
  using Real = double;
  int i = 0;

  [[nodiscard]] MULTIGRAIN_INLINE double fetch(const double* row) const { return row[i]; }
};

/// A face through which matter can leave the water, and the like faces of the next cells along x.
struct OuterFace {
  int i = 0, j = 0, k = 0;  ///< The cell inside.
  std::int16_t axis = 0;
  std::int16_t side = 0;
  int count = 1;
};

/// Sums: by species, the rates of inflow and outflow, in concentration times cells.
struct BoundaryFluxes : KernelTraits {
  static constexpr bool listed = true;
  Transport transport;
  Array state;
  const OuterFace* faces = nullptr;

  [[nodiscard]] MULTIGRAIN_INLINE int sums() const { return 2 * transport.species; }

  template <class Items>
  MULTIGRAIN_INLINE void operator()(Items& items) const {
    constexpr int together = 4;
    for (int first = 0; first < transport.species; first += together) {
      const int count = transport.species - first;
      double totals[together][2]{};
      items.each([&](Index n) {
        OuterFace face = faces[n];
        const Line line(transport, face.axis, state, face.j, face.k);
        for (const int end = face.i + face.count; face.i < end; ++face.i) {
          MULTISPLIT_UNROLL
          for (int s = 0; s < together; ++s) {
            if (s >= count) break;
            const double flux = transport.moves(first + s) ? inward_flux(face, line, first + s) : 0;
            totals[s][0] += larger(flux, 0.0);
            totals[s][1] += larger(-flux, 0.0);
          }
        }
      });
      MULTISPLIT_UNROLL_ON_GPU
      for (int slot = 0; slot < 2 * together; ++slot) {
        if (slot < 2 * count) items.sum(2 * first + slot, totals[slot / 2][slot % 2]);
      }
    }
  }

  [[nodiscard]] MULTIGRAIN_INLINE double inward_flux(const OuterFace& face, const Line& line, int s) const {
    const CellLane cell{face.i};
    const Faces& along = transport.faces[face.axis];
    const double* row = state.row(face.j, face.k, s);
    const auto link = coupling(cell, line);
    const double own = cell.fetch(row);
    const double share = transport.counted(cell, face.j, face.k);
    const int index = face.axis == 0 ? face.i : face.axis == 1 ? face.j : face.k;

    if (index == along.mirror_low || index == along.mirror_high) {
      // A boundary node stands for half a cell, so the boundary's flux is the mean of its two faces'.
      const double inner = face.side == 0 ? line.value(cell, row, 1) : line.value(cell, row, -1);
      const double flux =
          (link.low - link.high) * (inner - own) + (link.low_velocity + link.high_velocity) * own;
      return face.side == 0 ? share * flux : -share * flux;
    }
    AtFaces<double> d{};
    if (transport.limited) d = gradients(cell, line, gradient_weights(cell, line), row);
    const Settling settling =
        face.axis == 2 && transport.settling != nullptr ? transport.settling[s] : Settling{};
    if (face.side == 0) {
      return share * (link.low * (line.value(cell, row, -1) - own) + link.low_velocity * own +
                      limited_flux(link.low_velocity, d.at[0], d.at[1], d.at[2]) -
                      settling_flux<0>(cell, line, settling, row, d));
    }
    return share * (link.high * (line.value(cell, row, 1) - own) - link.high_velocity * own -
                    limited_flux(link.high_velocity, d.at[1], d.at[2], d.at[3]) +
                    settling_flux<1>(cell, line, settling, row, d));
  }
};

/// vector[offsets[n]] += scale * values[n], for distinct offsets.
struct Scatter : KernelTraits {
  static constexpr bool listed = true;
  double* vector = nullptr;
  const Index* offsets = nullptr;
  const double* values = nullptr;
  double scale = 0;

  template <class Items>
  MULTIGRAIN_INLINE void operator()(Items& items) const {
    items.each([&](Index n) { vector[offsets[n]] += scale * values[n]; });
  }
};

/// values[n] = vector[offsets[n]].
struct Gather : KernelTraits {
  static constexpr bool listed = true;
  const double* vector = nullptr;
  const Index* offsets = nullptr;
  double* values = nullptr;

  template <class Items>
  MULTIGRAIN_INLINE void operator()(Items& items) const {
    items.each([&](Index n) { values[n] = vector[offsets[n]]; });
  }
};

}  // namespace multigrain::multisplit
