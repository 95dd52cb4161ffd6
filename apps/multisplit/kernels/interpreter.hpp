// Runs an instruction of a compiled expression on one level of a tile. Every lane follows the same
// instructions, so the GPU's warps do not diverge, and the CPU decodes each instruction once for a whole
// strip.
#pragma once

#include "multisplit/kernels/array.hpp"

namespace multigrain::multisplit {

template <class Tile>
MULTIGRAIN_INLINE void execute(Tile& tile, const Program& program, const Instruction& step, int k,
                               const Array& state, const Array& output) {
  if (step.op == Op::species || step.op == Op::load_array) {
    const double* row =
        step.op == Op::species ? state.row(tile.j, k, step.a) : program.arrays[step.a].row(tile.j, k);
    tile.each([&](const auto& lane) { lane.set(step.result, lane.fetch(row)); });
  } else if (step.op == Op::store) {
    double* row = output.row(tile.j, k, step.result);
    tile.each([&](const auto& lane) { lane.store(row, lane.value(program, step.a)); });
  } else if (!with_arithmetic<typename Tile::Real>(
                 step.op, [&](auto formula) { tile.apply(program, step, formula); })) {
    tile.apply_to_elements(program, step);
  }
}

}  // namespace multigrain::multisplit
