// What theory says about sweeps on a plate. Fixing more nodes narrows the spectrum and lowers the inverse of
// the operator, so the values for the bare rectangle hold with any electrodes. docs/drivers/jacobi-method.md
// has the reasoning.
#pragma once

#include <vector>

#include "jacobi/kernels/stencil.hpp"

namespace multigrain::jacobi {

/// Sweeps that together damp every error mode whose eigenvalue is at least `low`.
struct Stage {
  double low = 1;
  Index sweeps = 0;
};

/// Of the operator (node - mean of its neighbours), whose eigenvalues lie between 0 and 2.
class Spectrum {
 public:
  /// Of a uniform plate.
  Spectrum(Index nx, Index ny);
  /// Of any other.
  static Spectrum measured(double lowest, double gain) { return Spectrum(Bounds{lowest, gain}); }

  [[nodiscard]] double lowest() const { return lowest_; }
  /// The largest error that a residual of at most 1 at every node can stand for.
  [[nodiscard]] double gain() const { return gain_; }
  [[nodiscard]] double error_bound(const ResidualNorms& norms) const;

  /// One stage that divides the error by `reduction`, then ever shorter ones that smooth what is left.
  [[nodiscard]] std::vector<Stage> cycle(double reduction) const;

 private:
  struct Bounds {
    double lowest, gain;
  };

  explicit Spectrum(const Bounds& bounds) : lowest_(bounds.lowest), gain_(bounds.gain) {}

  double lowest_;
  double gain_;
};

/// The coefficients of Chebyshev's iteration, one sweep after another.
class Chebyshev {
 public:
  /// `epsilon` is that of the precision to which the coefficients will be rounded.
  Chebyshev(double low, double epsilon);
  Step<double> next();

 private:
  double centre_;
  double radius_;
  double ratio_ = 0;
};

}  // namespace multigrain::jacobi
