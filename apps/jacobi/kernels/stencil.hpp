// The formulas of both back ends. A Value is one number, or a SIMD vector of them.
//
// A sweep replaces a free node by ((south + west) + (east + north)) / 4. In that order each inner sum, over a
// diagonal pair, serves two nodes. And since scaling by 4 is exact, a pass of n plain sweeps divides once, by
// 4^n. So an update costs two additions, and still has the bits of the plain formula.
#pragma once

#include <multigrain/core/portable.hpp>

#include <cfloat>
#include <cmath>
#include <type_traits>

namespace multigrain::jacobi {

/// The coefficients of one accelerated sweep.
template <class Real>
struct Step {
  Real omega = 1;     ///< The relaxation factor, on the way to the neighbours' mean.
  Real momentum = 0;  ///< On the last sweep's change.
};

/// `low` is one row below `high`, and one column to its right.
template <class Value>
MULTIGRAIN_INLINE Value diagonal(Value low, Value high) {
  return low + high;
}

/// A plain sweep, which leaves its result 4 times too large. `fixed` is a bool or a vector of them.
template <class Value, class Flag>
MULTIGRAIN_INLINE Value plain_update(Value south_west, Value east_north, Value centre, Flag fixed) {
  return fixed ? centre * 4 : south_west + east_north;
}

/// Undoes the growth of `sweeps` plain updates.
template <class Real>
MULTIGRAIN_INLINE Real shrink_factor(int sweeps) {
  Real factor = 1;
  for (int i = 0; i < sweeps; ++i) factor *= Real(0.25);
  return factor;
}

/// `fused(a, b, c)` is a * b + c, rounded once. `before` is the node's value one sweep ago.
template <class Value, class Real, class Flag, class Fused>
MULTIGRAIN_INLINE Value accelerated_update(Value south_west, Value east_north, Value centre, Value before,
                                           Step<Real> step, Flag fixed, Fused fused) {
  const Value to_mean = fused(Real(0.25), south_west + east_north, -centre);
  return fixed ? centre : centre + fused(step.omega, to_mean, step.momentum * (centre - before));
}

/// The largest values, over the free nodes, from which the error's bound follows.
struct ResidualNorms {
  double residual = 0;   ///< Of the field: the sum of (neighbour - node).
  double smoothed = 0;   ///< The residual of the field after half a sweep.
  double variation = 0;  ///< The sum of |neighbour - node|, which limits the rounding in the other two.
};

struct NodeResidual {
  double value;
  double variation;
};

template <class Real>
MULTIGRAIN_INLINE NodeResidual residual_at(const Real* node, Index pitch) {
  const double centre = *node;
  const double west = node[-1] - centre;
  const double east = node[1] - centre;
  const double south = node[-pitch] - centre;
  const double north = node[pitch] - centre;
  const double variation = (fabs(west) + fabs(east)) + (fabs(south) + fabs(north));
  return {(west + east) + (south + north),
          variation <= DBL_MAX ? variation : DBL_MAX};  // a maximum skips NaN
}

/// From the residuals at a node and its neighbours, which are 0 at fixed nodes.
MULTIGRAIN_INLINE double smoothed_residual(double centre, double west, double east, double south,
                                           double north) {
  return 0.5 * centre + 0.125 * ((west + east) + (south + north));
}

/// What differs from node to node on a plate that is not uniform. Each array is laid out as the field is.
struct Links {
  const double* east = nullptr;    ///< The weight of the link to the next node.
  const double* north = nullptr;   ///< To the next row. Links that leave the plate weigh 0.
  const double* charge = nullptr;  ///< Null for none.
  const std::uint8_t* fixed = nullptr;
  double charge_factor = 1;

  /// As the formulas need it. A test for null would become a masked load, which is slow on a null pointer. So
  /// without charge, a weight is read again and counts for nothing.
  [[nodiscard]] Links without_null() const {
    return charge != nullptr ? *this : Links{east, north, east, fixed, 0};
  }

  [[nodiscard]] MULTIGRAIN_INLINE double sum_at(Index at, Index pitch) const {
    return (east[at - 1] + east[at]) + (north[at - pitch] + north[at]);
  }
};

/// The charge at a node, and the flux that its neighbours send to it.
template <class Real>
MULTIGRAIN_INLINE NodeResidual weighted_residual(const Links& links, const Real* field, Index at,
                                                 Index pitch) {
  const double centre = field[at];
  const double west = links.east[at - 1] * (field[at - 1] - centre);
  const double east = links.east[at] * (field[at + 1] - centre);
  const double south = links.north[at - pitch] * (field[at - pitch] - centre);
  const double north = links.north[at] * (field[at + pitch] - centre);
  const double charge = links.charge_factor * links.charge[at];
  return {((west + east) + (south + north)) + charge,
          ((fabs(west) + fabs(east)) + (fabs(south) + fabs(north))) + fabs(charge)};
}

/// The residual's size, with its five roundings added. It is huge where the field is NaN.
template <class Real>
MULTIGRAIN_INLINE double weighted_residual_bound(const Links& links, const Real* field, Index at,
                                                 Index pitch) {
  const NodeResidual node = weighted_residual(links, field, at, pitch);
  const double size = fabs(node.value) + 3 * DBL_EPSILON * node.variation;
  return size <= DBL_MAX ? size : DBL_MAX;
}

/// A sweep of a free node, plain or accelerated. `change` is what the sweep before did to it.
template <class Real>
MULTIGRAIN_INLINE double weighted_update(const Links& links, const Real* field, Index at, Index pitch,
                                         Step<double> step, double change) {
  const double to_mean = weighted_residual(links, field, at, pitch).value / links.sum_at(at, pitch);
  return field[at] + (step.omega * to_mean + step.momentum * change);
}

}  // namespace multigrain::jacobi
