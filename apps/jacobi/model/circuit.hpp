// The conductors as a circuit of capacitors: what follows from their charges, without the field.
#pragma once

#include "jacobi/model/conductors.hpp"
#include "jacobi/model/figures.hpp"

namespace multigrain::jacobi {

/// The charges of all conductors, for one set of potentials.
struct Charges {
  std::vector<double> values;
  double error = 0;  ///< A bound for each, against the exact discrete solution.
};

/// Maxwell's matrix: for each conductor, the charges when it is at 1 and all else at 0.
using Columns = std::vector<Charges>;

struct Rise {
  std::vector<double> potentials;  ///< For each conductor; 0 unless it floats.
  double error = 0;                ///< A bound for each, against the exact discrete solution.
};

/// By how much the floating conductors must rise to lose those charges.
Rise neutralise(const std::vector<Conductor>& conductors, const Columns& columns, const Charges& charges);

/// `in_vacuum` is the matrix without the dielectrics.
Capacitance capacitance_of(const std::vector<Conductor>& conductors, const Columns& columns,
                           const Columns& in_vacuum);

}  // namespace multigrain::jacobi
