#pragma once

#include "multisplit/solver/local_system.hpp"

namespace multigrain::multisplit {

/// Where and why the integrator gave up.
struct Breakdown {
  std::string cause;
  Point place{};
  int species = 0;
};

/// Collective. After a failed step from `previous` to `time`, finds a load, boundary value or reaction rate
/// that is not a number, or else the unknown that moved furthest, which it reports with `cause`. Overwrites
/// the system's psi.
Breakdown locate_breakdown(LocalSystem& system, const Storage& previous, double time,
                           const std::vector<double>& absolute_tolerances, const std::string& cause);

}  // namespace multigrain::multisplit
