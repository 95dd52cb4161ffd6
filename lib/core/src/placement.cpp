#include <omp.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/core/host.hpp>
#include <multigrain/core/launch.hpp>
#include <multigrain/core/mpi.hpp>
#include <multigrain/core/placement.hpp>
#include <multigrain/core/remote_gpu.hpp>
#include <multigrain/core/wire.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "gpu_choice.hpp"
#include "topology.hpp"

namespace multigrain {
namespace {

/// By select_gpu_before_mpi().
int selected_gpu = -1;

/// Collective.
bool takes_gpu(MPI_Comm comm, Device wanted, std::vector<std::string>& warnings) {
  const bool sees_gpu = wanted != Device::cpu && gpu::count() > 0;
  agree(comm, [&] {
    if (wanted == Device::gpu && !sees_gpu)
      throw InputError("no GPU on " + host::name() + ": " + gpu::absence_reason() +
                       "; choose the device cpu or auto");
  });
  const bool all_satisfied = on_all_ranks(comm, wanted != Device::automatic || sees_gpu);
  if (wanted == Device::automatic && sees_gpu && !all_satisfied) {
    warnings.emplace_back("the GPU is left unused, because some ranks see none");
    return false;
  }
  if (wanted == Device::hybrid && !sees_gpu)
    warnings.push_back("hybrid runs on the CPU alone: " + gpu::absence_reason());
  return sees_gpu;
}

RankResources own_resources(const PlacementOptions& options, bool with_gpu) {
  RankResources own{.cores = host::bound_cores(),
                    .threads = options.threads,
                    .hybrid = options.device == Device::hybrid,
                    .selected_gpu = selected_gpu};
  if (own.threads == 0 && std::getenv("OMP_NUM_THREADS") != nullptr) own.threads = omp_get_max_threads();
  if (!with_gpu) return own;
  const host::Topology topology(host::Topology::Pci::with);
  for (int device = 0; device < gpu::count(); ++device) {
    const gpu::Properties found = gpu::properties(device);
    own.gpus.push_back(found.uuid);
    own.cores_near_gpus.push_back(gpu::is_remote() ? std::vector<int>()
                                                   : topology.cores_near(found.pci_address));
  }
  return own;
}

/// Collective over one node.
Slot take_slot(MPI_Comm node, const RankResources& own, std::vector<std::string>& warnings) {
  std::vector<RankResources> ranks;
  std::set<int> permitted;
  for (const auto& bytes :
       gather_all(node, wire::pack(own.cores, own.gpus, own.threads, own.hybrid, own.cores_near_gpus,
                                   own.selected_gpu, host::permitted_cores()))) {
    RankResources& rank = ranks.emplace_back();
    std::vector<int> cores;
    wire::unpack(bytes, rank.cores, rank.gpus, rank.threads, rank.hybrid, rank.cores_near_gpus,
                 rank.selected_gpu, cores);
    permitted.insert(cores.begin(), cores.end());
  }
  const NodePlan plan = plan_node(ranks, {.permitted_cores = static_cast<int>(permitted.size()),
                                          .core_quota = host::core_quota(),
                                          .openmp_binds = omp_get_proc_bind() != omp_proc_bind_false,
                                          .sockets = host::Topology::of_this_node().sockets()});
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  return plan.slots[rank_of(node)];
}

std::optional<int> local_rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
                               "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID"})
    if (const char* text = std::getenv(variable)) return std::abs(std::atoi(text));
  return std::nullopt;
}

}  // namespace

std::string_view name(Device device) {
  return std::array{"auto", "cpu", "gpu", "hybrid"}.at(static_cast<int>(device));
}

Placement place(MPI_Comm comm, const PlacementOptions& options) {
  std::vector<std::string> warnings;
  const bool with_gpu = takes_gpu(comm, options.device, warnings);
  RankResources own;
  agree(comm, [&] {
    if (options.threads < 0) throw InputError("the thread count cannot be negative");
    own = own_resources(options, with_gpu);
  });
  Slot mine = take_slot(Communicator::node(comm).get(), own, warnings);
  agree(comm, [&] {
    if (mine.cores != own.cores) host::bind_to(mine.cores);
    omp_set_num_threads(mine.threads);
    if (mine.device == Device::gpu) gpu::select(mine.gpu);
    mine.model = mine.device == Device::gpu ? gpu::properties(mine.gpu).name : host::processor();
  });

  Placement placement{.rank = rank_of(comm)};
  const std::vector<int> nodes = nodes_of_ranks(comm);
  std::set<std::string> reported;
  for (const auto& bytes : gather_all(comm, wire::pack(host::name(), mine.device, mine.threads, mine.cores,
                                                       mine.model, mine.gpu, mine.gpu_uuid, warnings))) {
    const int rank = static_cast<int>(placement.slots.size());
    Slot& slot = placement.slots.emplace_back(Slot{.rank = rank, .node = nodes[rank]});
    wire::unpack(bytes, slot.host, slot.device, slot.threads, slot.cores, slot.model, slot.gpu, slot.gpu_uuid,
                 warnings);
    for (const auto& warning : warnings)
      if (reported.insert(warning).second) placement.warnings.push_back("on " + slot.host + ", " + warning);
  }
  return placement;
}

void select_gpu_before_mpi(Device device) {
  const std::optional<int> rank = local_rank();
  if (device == Device::cpu || !rank || selected_gpu >= 0 || gpu::count() == 0) return;
  const RankResources own = own_resources({.device = device}, true);
  if (device != Device::hybrid) {
    selected_gpu = claim_gpu(own, {.sockets = host::Topology::of_this_node().sockets()},
                             std::to_string(getuid()) + "/" + this_launch().id, *rank)
                       .value_or(-1);
  } else if (*rank < gpu::count() && own.cores == host::permitted_cores()) {
    selected_gpu = *rank;  // unbound ranks are equally near, so the first of them get the GPUs
  }
  if (selected_gpu >= 0) gpu::select(selected_gpu);
}

}  // namespace multigrain
