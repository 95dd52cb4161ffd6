// The shallow-water equations over a flat bed, by finite volumes with the Lax-Friedrichs flux. Cells are 1 m
// wide. The components of a state are the depth h, and the discharges hu and hv along x and y.
#pragma once

#include <multigrain/halo/view.hpp>

#include <cmath>

namespace water {

using multigrain::Index;
using State = multigrain::halo::View<double>;

constexpr double gravity = 9.81;
constexpr double courant = 0.45;  // stable below 0.5

/// The depth at the start: a round column of water, which is let go.
struct Column {
  Index nx, ny;

  double operator()(Index i, Index j) const {
    const double x = i + 0.5 - nx / 3.0, y = j + 0.5 - ny / 2.0;
    return x * x + y * y < nx * nx / 64.0 ? 2 : 1;
  }
};

/// That of the fastest wave in a cell.
template <class Array = State>
struct WaveSpeed {
  Array q;

  MULTIGRAIN_INLINE double operator()(Index i, Index j) const {
    const double h = q(i, j, 0, 0), hu = fabs(q(i, j, 0, 1)), hv = fabs(q(i, j, 0, 2));
    return (hu > hv ? hu : hv) / h + sqrt(gravity * h);
  }
};

/// One step of courant / speed seconds, where `speed` is the highest in the basin.
template <class Array = State>
struct Step {
  Array q, next;
  double speed;

  MULTIGRAIN_INLINE void operator()(Index i, Index j) const {
    struct Cell {
      double h, hu, hv;
    };
    const auto at = [&](Index x, Index y) { return Cell{q(x, y, 0, 0), q(x, y, 0, 1), q(x, y, 0, 2)}; };
    const Cell c = at(i, j), w = at(i - 1, j), e = at(i + 1, j), s = at(i, j - 1), n = at(i, j + 1);
    const double uw = w.hu / w.h, ue = e.hu / e.h, vs = s.hv / s.h, vn = n.hv / n.h;
    const double push_x = gravity / 2 * (e.h * e.h - w.h * w.h),
                 push_y = gravity / 2 * (n.h * n.h - s.h * s.h);
    const double half_step_s = courant / 2 / speed;
    const auto advanced = [&](double here, double around, double outflow) {
      return here + courant / 2 * (around - 4 * here) - half_step_s * outflow;
    };
    next(i, j, 0, 0) = advanced(c.h, w.h + e.h + s.h + n.h, (e.hu - w.hu) + (n.hv - s.hv));
    next(i, j, 0, 1) =
        advanced(c.hu, w.hu + e.hu + s.hu + n.hu, (e.hu * ue - w.hu * uw + push_x) + (n.hu * vn - s.hu * vs));
    next(i, j, 0, 2) =
        advanced(c.hv, w.hv + e.hv + s.hv + n.hv, (e.hv * ue - w.hv * uw) + (n.hv * vn - s.hv * vs + push_y));
  }
};

}  // namespace water
