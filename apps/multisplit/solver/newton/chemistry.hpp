#pragma once

#include "multisplit/model/discretisation.hpp"
#include "multisplit/solver/newton/sparse_lu.hpp"
#include "multisplit/solver/space/workspace.hpp"

namespace multigrain::multisplit {

/// A case's rate laws and their Jacobian on a rank's device, and room for their factors: dense for a few
/// species, else sparse. Sparse ones are exact where that is cheap, or where inexact ones would be unsafe.
class Chemistry {
 public:
  Chemistry(Workspace& workspace, const Discretisation& discrete);

  [[nodiscard]] CompiledProgram& reactions() { return reactions_; }
  [[nodiscard]] CompiledProgram& jacobian() { return jacobian_; }
  [[nodiscard]] ColumnFactors factors(const Faces& vertical, double gamma) const;
  /// Whether the factors solve a column's linear system exactly.
  [[nodiscard]] bool has_exact_factors() const { return exact_; }

  /// The most values that the factors take in each cell, on any device.
  static int most_entries(const Case& problem, const Discretisation& discrete);

 private:
  Chemistry(Workspace& workspace, const Discretisation& discrete, const std::optional<SparseLu>& sparse);

  CompiledProgram reactions_, jacobian_;
  Storage entries_;
  Buffer<SolveStep> steps_;
  Buffer<DecomposeStep> decomposition_;
  Buffer<EntryProduct> products_;
  ColumnFactors factors_;
  bool exact_;
};

}  // namespace multigrain::multisplit
