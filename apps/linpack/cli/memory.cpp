#include "linpack/cli/memory.hpp"

#include <multigrain/core/gpu.hpp>
#include <multigrain/core/host.hpp>

#include "common/run/allocation.hpp"
#include "linpack/solver/solver.hpp"

namespace multigrain::linpack {

Resources resources_of(const app::Context& context) {
  // The rest is for the system, for MPI's and the BLAS's buffers, and for kernels that cuBLAS has yet to
  // load.
  constexpr double usable_on_host = 0.8, usable_on_gpu = 0.99;
  constexpr double kept_on_host_bytes = 64 << 20, kept_on_gpu_bytes = 512 << 20;
  const Placement& placement = context.allocation.placement;
  const app::RehearsalOptions& rehearsal = context.flags.rehearsal;
  const bool on_gpu = context.device == Device::gpu;
  const auto on_node = rehearsal.ranks > 0
                           ? std::min(rehearsal.ranks_per_node.value_or(1), rehearsal.ranks)
                           : std::ranges::count(placement.slots, placement.mine().node, &Slot::node);

  barrier(context.comm);  // so that every rank's libraries have taken their own memory
  app::MemoryNeed room{.host_bytes = usable_on_host * static_cast<double>(host::available_bytes()) / on_node -
                                     kept_on_host_bytes};
  if (on_gpu) {
    const double part = static_cast<double>(gpu::free_bytes()) / context.allocation.ranks_on_device();
    room.gpu_bytes = std::min(usable_on_gpu * part - kept_on_gpu_bytes, context.gpu_bytes);
  }

  const auto fits = [room, on_gpu, comm = context.comm](const Problem& problem) {
    // No rank's part is larger than the first's.
    const app::MemoryNeed need =
        Solver::memory_need(Layout(problem, 0), on_gpu ? Memory::device : Memory::host);
    return on_all_ranks(comm, need.host_bytes <= room.host_bytes && need.gpu_bytes <= room.gpu_bytes);
  };
  return {.ranks = rehearsal.ranks > 0 ? rehearsal.ranks : size_of(context.comm),
          .gpus = on_all_ranks(context.comm, on_gpu),
          .threads = static_cast<int>(global_min(context.comm, placement.mine().threads)),
          .fits = fits};
}

}  // namespace multigrain::linpack
