// The device that a rank computes on: its memory, and the loops around the kernels.
#pragma once

#include <multigrain/core/buffer.hpp>
#include <multigrain/core/gpu.hpp>

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "multisplit/kernels/forcing.hpp"
#include "multisplit/kernels/vectors.hpp"
#include "multisplit/kernels/water.hpp"

namespace multigrain::multisplit {

using Kernel = std::variant<Factor, Residual, KrylovStep, Combine, Products, Predict, EstimateErrors, Leaps,
                            Evaluate, ColumnFlows, CorrectFlow, Continuity, WeighPast, HinderSettling,
                            AddLoads, BoundaryFluxes, Scatter, Gather>;

/// The range of a kernel that goes through a list.
inline Cells list_of(Index items) { return {.end = {static_cast<int>(items), 1, 1}}; }

/// All work is ordered as it is asked for. The host waits for it only when it needs a result.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Returns the kernel's sums and then its peaks, which last until the next call.
  virtual std::span<const double> run(const Kernel& kernel, const Cells& cells) = 0;
  /// Either side may be on the host, and is free again on return.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void zero(std::span<double> values) = 0;
  virtual void drain() = 0;
  [[nodiscard]] virtual Memory memory() const = 0;
  [[nodiscard]] virtual gpu::StreamHandle stream() const = 0;

  template <class T>
  Buffer<T> upload(const std::vector<T>& values) {
    Buffer<T> buffer(static_cast<Index>(values.size()) + 1, memory());
    copy(buffer.data(), values.data(), values.size() * sizeof(T));
    return buffer;
  }
};

std::unique_ptr<Backend> make_cpu_backend();
/// On the current GPU. Defined only where gpu::built. `remedy` ends the refusal of too large a program.
std::unique_ptr<Backend> make_gpu_backend(const std::string& remedy);

/// Calls `call(std::integral_constant<int, n>{})`, where n is the number of species if `kernel` is compiled
/// for that number, else 0. Tracers and pairs are common, and gain most from keeping a cell in registers.
template <class Some, class Call>
void for_species_count(const Some& kernel, Call&& call) {
  if constexpr (Some::unrolls_species) {
    int count = 0;
    if constexpr (std::is_same_v<Some, EstimateErrors>) {
      count = kernel.species;
    } else {
      count = kernel.transport.species;
    }
    if (count == 1) return call(std::integral_constant<int, 1>{});
    if (count == 2) return call(std::integral_constant<int, 2>{});
  }
  call(std::integral_constant<int, 0>{});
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
      double* row = output.row(tile.j, k, step.result);
      tile.each([&](const auto& lane) { lane.store(row, lane.value(program, step.a)); });
    } else if (!with_arithmetic<typename Tile::Real>(
                   step.op, [&](auto formula) { tile.apply(program, step, formula); })) {
      tile.apply_to_elements(program, step);
    }
  }
}

}  // namespace multigrain::multisplit
