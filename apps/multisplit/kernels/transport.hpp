// Advection, diffusion and settling between neighbouring cells.
#pragma once

#include "multisplit/kernels/array.hpp"

namespace multigrain::multisplit {

struct Settling {
  double rate = 0;        ///< Velocity over the height of a cell.
  double deposition = 1;  ///< The part of what reaches the bed that leaves the water.
  int component = -1;     ///< Of Faces::speeds, if the rate differs from cell to cell.
};

/// The coupling along one axis.
struct Faces {
  static constexpr int nowhere = -1000;

  /// For each cell's low face, components 0 and 1: the first-order flux towards higher indices is
  /// rates[0] * (value below) - rates[1] * (value above). Their difference is the velocity over the spacing.
  Array rates;
  /// Null if all cells are alike. Otherwise 1 / Transport::volume, which turns a flux into a rate of change.
  Array per_volume;
  /// Along z alone: each cell's factor on a Settling::rate, for what leaves through its low face.
  Array speeds;
  bool present = false;  ///< If not, the rates are 0.
  int first = 0;         ///< The range of indices that the state has memory for, ghosts included.
  int last = 0;
  bool wraps = false;        ///< Along z alone, where no exchange fills ghosts.
  int mirror_low = nowhere;  ///< The boundary nodes, whose ghosts mirror their inner neighbours.
  int mirror_high = nowhere;

  /// The cell that holds the value for the one `step` from `index`, relative to `index`. Not for x.
  [[nodiscard]] MULTIGRAIN_INLINE int towards(int index, int step) const {
    if (index == (step < 0 ? mirror_low : mirror_high)) return -step;
    if (index + step < first) return wraps ? step + last + 1 : first - index;
    if (index + step > last) return wraps ? step - last - 1 : last - index;
    return step;
  }
};

struct Transport {
  std::array<Faces, 3> faces;
  /// 1 in water. 0 on land and wherever no gradient may reach. 2 in a ghost that holds a fixed value, which
  /// lies half a cell away.
  Array reach;
  /// The part of each column that this rank's budget counts: 0 in the overlap.
  Array share;
  /// Of each cell, over the mesh's cell_volume(). Null if that is 1 everywhere.
  Array volume;
  SpeciesSet immobile;                 ///< Those that stay where they are.
  const Settling* settling = nullptr;  ///< By species; null if nothing settles.
  bool limited = false;
  int species = 0;

  [[nodiscard]] MULTIGRAIN_INLINE double level_share(int k) const {
    return k == faces[2].mirror_low || k == faces[2].mirror_high ? 0.5 : 1.0;
  }
  /// What a concentration counts for in this rank's budget, in the mesh's cell_volume().
  template <class Lane>
  [[nodiscard]] MULTIGRAIN_INLINE auto counted(const Lane& lane, int j, int k) const {
    const auto part = lane.fetch(share.row(j, 0)) * level_share(k);
    return volume.data != nullptr ? part * lane.fetch(volume.row(j, k)) : part;
  }
  [[nodiscard]] MULTIGRAIN_INLINE bool moves(int s) const { return !immobile.holds(s); }
};

/// Where a row of cells finds its faces and neighbours along one axis. A kernel works this out once for a
/// whole strip.
struct Line {
  const double* forward;  ///< The rates of the low faces.
  const double* backward;
  Index next;  ///< From there to the high faces.
  const double* reach;
  const double* per_volume;
  Array speeds;  ///< From this row on.
  int steps[5];  ///< To the cells from 2 below to 2 above.
  Index state_stride, reach_stride;

  MULTIGRAIN_INLINE Line(const Faces& faces, int axis, const Array& reach_array, const Array& state, int j,
                         int k)
      : forward(faces.rates.row(j, k, 0)),
        backward(faces.rates.row(j, k, 1)),
        next(faces.rates.stride(axis)),
        reach(reach_array.row(j, k)),
        per_volume(faces.per_volume.row(j, k)),
        speeds{faces.speeds.row(j, k), 0, faces.speeds.z_stride, faces.speeds.component_stride},
        state_stride(state.stride(axis)),
        reach_stride(reach_array.stride(axis)) {
    MULTISPLIT_UNROLL
    for (int n = 0; n < 5; ++n)
      steps[n] = axis == 0 || n == 2 ? n - 2 : faces.towards(axis == 1 ? j : k, n - 2);
  }
  MULTIGRAIN_INLINE Line(const Transport& transport, int axis, const Array& state, int j, int k)
      : Line(transport.faces[axis], axis, transport.reach, state, j, k) {}

  template <class Lane>
  MULTIGRAIN_INLINE auto value(const Lane& lane, const double* row, int step) const {
    return lane.fetch(row + steps[step + 2] * state_stride);
  }
  template <class Lane>
  MULTIGRAIN_INLINE auto reach_at(const Lane& lane, int step) const {
    return lane.fetch(reach + steps[step + 2] * reach_stride);
  }
};

/// Half of van Leer's limited slope, from the differences on either side of a cell.
template <class Real>
MULTIGRAIN_INLINE Real half_slope(Real one, Real other) {
  const Real product = one * other;
  return product > 0.0 ? quotient(product, one + other) : Real{};
}

/// What the limited scheme adds to the upwind flux through a face, from the differences across the face
/// before it, the face itself, and the face after it.
template <class Real>
MULTIGRAIN_INLINE Real limited_flux(Real velocity, Real before, Real across, Real after) {
  return magnitude(velocity) * half_slope(velocity > 0.0 ? before : after, across);
}

/// The part of the settling flux that leaves a cell with `reach` for the one below.
template <class Real>
MULTIGRAIN_INLINE Real settling_share(const Settling& settling, Real reach_below, Real reach) {
  const Real passed = reach_below == 1.0 ? Real{} + 1.0 : Real{} + settling.deposition;
  return reach > 0.0 ? settling.rate * passed : Real{};
}

/// What a cell's settling_share() through its low face (side 0) or high face (side 1) is multiplied by.
template <int side, class Lane>
MULTIGRAIN_INLINE auto settling_scale(const Lane& lane, const Line& vertical, const Settling& settling) {
  auto scale = vertical.per_volume != nullptr ? lane.fetch(vertical.per_volume) : typename Lane::Real{} + 1.0;
  if (settling.component >= 0)
    scale *= lane.fetch(vertical.speeds.row(0, vertical.steps[2 + side], settling.component));
  return scale;
}

/// First-order transport along one axis: the rate of change is low * c[-1] - loss * c + high * c[+1].
template <class Real>
struct Coupling {
  Real low, loss, high;
  Real low_velocity, high_velocity;
};

template <class Lane>
MULTIGRAIN_INLINE Coupling<typename Lane::Real> coupling(const Lane& lane, const Line& line) {
  auto low_in = lane.fetch(line.forward), low_out = lane.fetch(line.backward);
  auto high_out = lane.fetch(line.forward + line.next), high_in = lane.fetch(line.backward + line.next);
  if (line.per_volume != nullptr) {
    const auto scale = lane.fetch(line.per_volume);
    low_in *= scale, low_out *= scale, high_out *= scale, high_in *= scale;
  }
  return {low_in, low_out + high_out, high_in, low_in - low_out, high_out - high_in};
}

/// Gives a mirrored ghost's part to the neighbour that it mirrors.
template <class Real, class Test>
MULTIGRAIN_INLINE Coupling<Real> folded(Coupling<Real> link, Test at_low_end, Test at_high_end) {
  const Real both = link.low + link.high;
  link.low = at_low_end ? Real{} : at_high_end ? both : link.low;
  link.high = at_high_end ? Real{} : at_low_end ? both : link.high;
  return link;
}

/// Along x, where the cells of a lane cannot each look their own way.
template <class Lane>
MULTIGRAIN_INLINE auto x_coupling(const Lane& lane, const Line& line, const Faces& faces) {
  const auto link = coupling(lane, line);
  if (!lane.holds(faces.mirror_low) && !lane.holds(faces.mirror_high)) return link;
  const auto index = lane.x_index();
  return folded(link, index == static_cast<double>(faces.mirror_low),
                index == static_cast<double>(faces.mirror_high));
}

/// For each of the four faces nearest to a cell along one axis.
template <class Real>
struct AtFaces {
  Real at[4];
};

/// What turns the difference across a face into a gradient: 0 where none may reach.
template <class Lane>
MULTIGRAIN_INLINE auto gradient_weights(const Lane& lane, const Line& line) {
  AtFaces<typename Lane::Real> weights;
  MULTISPLIT_UNROLL
  for (int n = 0; n < 4; ++n) weights.at[n] = line.reach_at(lane, n - 2) * line.reach_at(lane, n - 1);
  return weights;
}

template <class Lane, class Real>
MULTIGRAIN_INLINE AtFaces<Real> gradients(const Lane& lane, const Line& line, AtFaces<Real> weights,
                                          const double* row) {
  MULTISPLIT_UNROLL
  for (int n = 0; n < 4; ++n) weights.at[n] *= line.value(lane, row, n - 1) - line.value(lane, row, n - 2);
  return weights;
}

/// The settling flux downwards through a cell's low face (side 0) or high face (side 1). The gradients are 0
/// for a first-order flux.
template <int side, class Lane, class Real>
MULTIGRAIN_INLINE Real settling_flux(const Lane& lane, const Line& vertical, const Settling& settling,
                                     const double* row, const AtFaces<Real>& gradient) {
  return settling_share(settling, vertical.reach_at(lane, side - 1), vertical.reach_at(lane, side)) *
         settling_scale<side>(lane, vertical, settling) *
         (vertical.value(lane, row, side) - half_slope(gradient.at[side + 1], gradient.at[side + 2]));
}

/// The first-order rate of change of a row through the faces of the first `axes` axes.
template <int axes, class Lane, class Real>
MULTIGRAIN_INLINE Real linear_transport(const Lane& lane, const Line (&lines)[axes],
                                        const Coupling<Real> (&links)[axes], const double* row) {
  Real loss = links[0].loss;
  MULTISPLIT_UNROLL
  for (int axis = 1; axis < axes; ++axis) loss += links[axis].loss;
  Real change = -loss * lane.fetch(row);
  MULTISPLIT_UNROLL
  for (int axis = 0; axis < axes; ++axis)
    change = multiply_add(links[axis].high, lines[axis].value(lane, row, 1),
                          multiply_add(links[axis].low, lines[axis].value(lane, row, -1), change));
  return change;
}

/// A cell's residual, or 0 if that is only the rounding of its `value` and of the fluxes, which carry
/// `turnover` times its volume in the step. Long steps would magnify such noise up to the iteration's
/// tolerance; without it, a uniform concentration stays uniform to the bit.
template <class Real>
MULTIGRAIN_INLINE Real beyond_rounding(Real residual, Real value, Real turnover) {
  return magnitude(residual) <= 0x1p-47 * (1.0 + magnitude(turnover)) * magnitude(value) ? Real{} : residual;
}

/// Adds the rest of the rate of change by transport, for `count` species from `first` on: the limiter's
/// fluxes, and settling. `rows` are those of species `first`.
template <int count, class Lane, class Real>
MULTIGRAIN_INLINE void add_further_transport(const Lane& lane, const Transport& transport,
                                             const SpeciesSet& settles, const Line (&lines)[3],
                                             const double* rows, int pitch, int first, Real* changes) {
  MULTISPLIT_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (!transport.limited || !transport.faces[axis].present) continue;
    const Line& line = lines[axis];
    const auto link = coupling(lane, line);
    if (lane.is_zero(magnitude(link.low_velocity) + magnitude(link.high_velocity))) continue;
    const auto weights = gradient_weights(lane, line);
    MULTISPLIT_UNROLL_ON_GPU
    for (int s = 0; s < count; ++s) {
      const auto d = gradients(lane, line, weights, rows + s * pitch);
      changes[s] += limited_flux(link.low_velocity, d.at[0], d.at[1], d.at[2]) -
                    limited_flux(link.high_velocity, d.at[1], d.at[2], d.at[3]);
    }
  }
  if (transport.settling == nullptr || !transport.faces[2].present) return;
  const Line& vertical = lines[2];
  MULTISPLIT_UNROLL_ON_GPU
  for (int s = 0; s < count; ++s) {
    if (!settles.holds(first + s)) continue;
    const Settling& settling = transport.settling[first + s];
    const double* row = rows + s * pitch;
    const auto d = transport.limited ? gradients(lane, vertical, gradient_weights(lane, vertical), row)
                                     : AtFaces<Real>{};
    changes[s] += settling_flux<1>(lane, vertical, settling, row, d) -
                  settling_flux<0>(lane, vertical, settling, row, d);
  }
}

}  // namespace multigrain::multisplit
