// The figures that are read off the finished field. Their bits do not depend on how it was split.
#pragma once

#include "jacobi/solver/relaxation.hpp"

namespace multigrain::jacobi {

struct Readings {
  std::uint64_t checksum = 0;
  std::vector<double> probes;   ///< Potentials, in the plate's order.
  std::vector<double> charges;  ///< Of the electrodes, per unit length and unit permittivity.
  std::array<double, Edges::count> edge_charges{};

  [[nodiscard]] double charge_of(std::size_t terminal) const {
    return terminal < Edges::count ? edge_charges.at(terminal) : charges[terminal - Edges::count];
  }
};

/// Collective. The halo must be fresh, as error_bound() leaves it.
Readings take_readings(const Relaxation& field);

}  // namespace multigrain::jacobi
