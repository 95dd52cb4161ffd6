#pragma once

#include "multisplit/kernels/array.hpp"

namespace multigrain::multisplit {

/// expression::with_arithmetic(), with the fused operations.
template <class Real, class Use>
MULTIGRAIN_INLINE bool with_formula(Op op, Use&& use) {
  if (op == Fused::multiply_add) {
    use([](Real a, Real b, Real c) { return multiply_add(a, b, c); });
  } else if (op == Fused::multiply_subtract) {
    use([](Real a, Real b, Real c) { return multiply_add(-a, b, c); });
  } else {
    return with_arithmetic<Real>(op, use);
  }
  return true;
}

/// Runs a compiled expression on one level of a tile. Every lane follows the same instructions, so the GPU's
/// warps do not diverge, and the CPU decodes each instruction once for a whole strip.
template <class Tile>
MULTIGRAIN_INLINE void interpret(Tile& tile, const Program& program, int k, const Array& state,
                                 const Array& output) {
  if (program.length == 0) return;
  Instruction next = program.code[0];
  for (int n = 0; n < program.length; ++n) {
    const Instruction step = next;
    next = program.code[n + 1 < program.length ? n + 1 : n];  // on its way while this one runs
    if (step.op == Transfer::load_species || step.op == Transfer::load_array) {
      const double* row = step.op == Transfer::load_species ? state.row(tile.j, k, step.a)
                                                            : program.arrays[step.a].row(tile.j, k);
      tile.each([&](const auto& lane) { lane.set(step.result, lane.fetch(row)); });
    } else if (step.op == Transfer::store) {
      double* row = output.row(tile.j, k, step.b);
      tile.each([&](const auto& lane) { lane.store(row, lane.value(program, step.a)); });
    } else if (!with_formula<typename Tile::Real>(
                   step.op, [&](auto formula) { tile.apply(program, step, formula); })) {
      tile.apply_to_elements(program, step);
    }
  }
}

}  // namespace multigrain::multisplit
