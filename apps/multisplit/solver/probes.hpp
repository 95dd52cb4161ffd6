#pragma once

#include "multisplit/solver/formula.hpp"

namespace multigrain::multisplit {

/// Concentrations at the case's probes, interpolated linearly between the nearest cells of water.
struct ProbeSeries {
  std::vector<double> times;
  std::vector<double> values;  ///< By time, probe and species.
};

class Probes {
 public:
  /// `layout` is any vector.
  Probes(const Workspace& workspace, const Array& layout);

  /// Does not communicate.
  void record(double time, const Blend& state);
  /// Collective. Every rank gets it.
  [[nodiscard]] ProbeSeries series() const;
  void resume(ProbeSeries earlier);

 private:
  struct Term {
    Index value = 0;  ///< Within one time's.
    double weight = 0;
  };

  const Workspace& workspace_;
  std::vector<Term> terms_;
  Buffer<Index> offsets_;
  Buffer<double> gathered_;
  ProbeSeries own_part_;
};

}  // namespace multigrain::multisplit
