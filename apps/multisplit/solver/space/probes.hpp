#pragma once

#include <functional>

#include "multisplit/model/results.hpp"
#include "multisplit/solver/space/workspace.hpp"

namespace multigrain::multisplit {

class Probes {
 public:
  /// `layout` is any vector. The first two must outlive it.
  Probes(const Workspace& workspace, const Transport& transport, const Array& layout);

  /// Does not communicate.
  void record(double time, const Combination& state);
  /// Holds a step against the thresholds, and is collective if the case has any. `state` weighs the same
  /// vectors at all its times.
  void follow(double begin, double end, const std::function<Combination(double)>& state);
  /// Collective. Every rank gets it.
  [[nodiscard]] ProbeSeries series() const;
  /// A threshold that is new counts from `time`.
  void resume(ProbeSeries earlier, double time);

 private:
  struct Corner {
    CellIndex cell;
    double weight = 0;
    Index first_offset = -1;  ///< Among `offsets_`, of its first species, if this rank owns it.
    /// Along x and y, the part of the way from its centre to an open side at which the probe lies. It is
    /// negative towards a low side.
    std::array<double, 2> outward{};
  };

  [[nodiscard]] std::vector<double> weights_at(const std::vector<Corner>& corners, double time) const;
  [[nodiscard]] double share_of_outside(const CellIndex& cell, int axis, int side) const;
  void lean_outward(const Corner& corner, double time, std::span<double> gathered) const;
  /// This rank's part of what the probes read in each of the vectors, by vector, probe and species.
  [[nodiscard]] std::vector<double> read(double time, const Combination& state);

  const Workspace& workspace_;
  const Transport& transport_;
  Expr wet_;                                  ///< Set if cells can fall dry.
  std::vector<std::vector<Corner>> corners_;  ///< By probe; none if this rank owns none of them.
  Index count_ = 0;                           ///< Of the offsets.
  Buffer<Index> offsets_;
  Buffer<double> gathered_;
  ProbeSeries own_part_;  ///< Its exposures are whole.
};

}  // namespace multigrain::multisplit
