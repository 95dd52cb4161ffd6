#include "devices/cpu_team.hpp"

namespace multigrain::multigrid::detail {
namespace {

/// The arguments are copies, so that the compiler knows that no store changes them.
template <class Kernel>
__attribute__((noinline)) MULTIGRAIN_SIMD_ENTRY void run_vectorised(const Kernel kernel, const Tile tile,
                                                                    Workspace& workspace) {
  CpuTeam<true> team(workspace);
  kernel(team, tile);
}

}  // namespace

template <>
MULTIGRAIN_SIMD_ENTRY void run_vector_tile<compiled_isa>(const VectorKernel& kernel, const Tile& tile,
                                                         Workspace& workspace) {
  std::visit([&](const auto& chosen) { run_vectorised(chosen, tile, workspace); }, kernel);
}

}  // namespace multigrain::multigrid::detail
