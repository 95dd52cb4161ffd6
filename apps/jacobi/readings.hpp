// The figures that are read off the finished field. Their bits do not depend on how it was split.
#pragma once

#include "jacobi/band.hpp"

namespace multigrain::jacobi {

struct Readings {
  std::uint64_t checksum = 0;
  std::vector<double> probes;   ///< Potentials, in the plate's order.
  std::vector<double> charges;  ///< Of the electrodes, per unit length and unit permittivity.
};

class Reader {
 public:
  explicit Reader(const Plate& plate) : plate_(plate), sums_(plate.probes.size() + plate.electrodes.size()) {}

  void add(const Band& band);
  /// Collective.
  Readings finish(MPI_Comm comm);

 private:
  void add_charges(const Band& band);

  const Plate& plate_;
  std::uint64_t checksum_ = 0;
  std::vector<ExactSum> sums_;  ///< The electrodes', then the probes'.
};

}  // namespace multigrain::jacobi
