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
  bool is_closed = false;  ///< To all but what settles.
};

/// The last correction of a step, which solves the vertical lines with the factors. It moves matter as their
/// first-order transport does. Over a long step that can be far more than the correction's own mass.
struct VerticalCorrection {
  Faces faces;  ///< Of the factors.
  Array values;
  double weight = 0;  ///< The factors' gamma over the step's.
};

/// Sums, by species and in concentration times cells: the rates of inflow and of outflow, and the part of
/// their difference that is the correction's.
struct BoundaryFluxes : KernelTraits {
  static constexpr bool listed = true;
  enum Sum { inflow, outflow, by_correction, per_species };
  Transport transport;
  Array state;
  VerticalCorrection correction;
  const OuterFace* faces = nullptr;

  [[nodiscard]] MULTIGRAIN_INLINE int sums() const { return per_species * transport.species; }

  template <class Items>
  MULTIGRAIN_INLINE void operator()(Items& items) const {
    for (int first = 0; first < transport.species; first += together) {
      double totals[together][per_species]{};
      items.each([&](Index n) { add_face(faces[n], first, totals); });
      MULTISPLIT_UNROLL_ON_GPU
      for (int slot = 0; slot < per_species * together; ++slot) {
        if (per_species * first + slot < sums())
          items.sum(per_species * first + slot, totals[slot / per_species][slot % per_species]);
      }
    }
  }

 private:
  static constexpr int together = 4;

  MULTIGRAIN_INLINE void add_face(OuterFace face, int first, double (&totals)[together][per_species]) const {
    const Faces& along = transport.faces[face.axis];
    const Line line(transport, face.axis, state, face.j, face.k);
    const Line factored(correction.faces, 2, transport.reach, correction.values, face.j, face.k);
    const bool is_factored = face.axis == 2 && !(along.wraps && face.k == 0);
    for (const int end = face.i + face.count; face.i < end; ++face.i) {
      MULTISPLIT_UNROLL
      for (int n = 0; n < together; ++n) {
        const int s = first + n;
        if (s >= transport.species) break;
        if (!transport.moves(s) || (face.is_closed && transport.settling[s].rate == 0)) continue;
        const double added =
            is_factored ? correction.weight * inward_flux(face, factored, correction.values, s, false) : 0;
        const double flux = inward_flux(face, line, state, s, transport.limited) + added;
        totals[n][inflow] += larger(flux, 0.0);
        totals[n][outflow] += larger(-flux, 0.0);
        totals[n][by_correction] += added;
      }
    }
  }

  [[nodiscard]] MULTIGRAIN_INLINE double inward_flux(const OuterFace& face, const Line& line,
                                                     const Array& values, int s, bool limited) const {
    const CellLane cell{face.i};
    const Faces& along = transport.faces[face.axis];
    const double* row = values.row(face.j, face.k, s);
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
    if (limited) d = gradients(cell, line, gradient_weights(cell, line), row);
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
