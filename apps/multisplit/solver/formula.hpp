// Expressions compiled for the kernels. Parts that vary with position alone are worked out once, and parts
// that vary with time alone once a step, so that a cell computes only what is its own.
#pragma once

#include "multisplit/solver/workspace.hpp"

namespace multigrain::multisplit {

class Formula {
 public:
  enum class Results {
    kept,           ///< For lane.value().
    stored,         ///< Result n goes to component n of the output.
    stored_if_any,  ///< The same, except for results that are always 0.
  };

  Formula(Workspace& workspace, std::span<const Expr> results, Results mode);

  void set_time(double time);
  [[nodiscard]] const Program& program() const { return program_; }

 private:
  Backend* backend_;
  std::optional<TimeTape> timed_uniforms_;
  double time_ = NAN;
  Buffer<Instruction> code_;
  Buffer<int> results_;
  Buffer<double> uniforms_;
  Buffer<Array> arrays_;
  Program program_;
};

/// The bits of Varies of any of the expressions.
unsigned variation(std::span<const Expr> expressions);

}  // namespace multigrain::multisplit
