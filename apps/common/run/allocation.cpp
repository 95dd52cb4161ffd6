#include "common/run/allocation.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <multigrain/core/gpu.hpp>
#include <multigrain/core/host.hpp>
#include <multigrain/core/wire.hpp>

#include <algorithm>

#include "common/input/cluster_file.hpp"
#include "common/output/power_trace.hpp"

namespace multigrain::app {
namespace {

bool share_a_device(const Slot& one, const Slot& other) {
  return one.node == other.node && one.gpu_uuid == other.gpu_uuid;
}

}  // namespace

Allocation allocate(MPI_Comm comm, const Flags& flags, const InputFile& cluster) {
  meter::MeterOptions options{
      .sensors = {.sysfs = flags.sysfs, .trace_s = flags.trace.empty() ? 0 : trace_interval_s}};
  agree(comm, [&] {
    if (!flags.split.empty() && std::ssize(flags.split) != size_of(comm))
      throw InputError(fmt::format("--split: expected {} weights, one for each rank, not {}", size_of(comm),
                                   flags.split.size()));
    if (!cluster.path.empty()) options.site = read_site(read_toml(cluster));
  });
  Placement placement = place(comm, {.device = flags.device, .threads = flags.threads});
  for (const Slot& slot : placement.slots) {
    if (options.site.nodes.empty() || options.site.model_of(slot.host) != nullptr) continue;
    placement.warnings.push_back(fmt::format("{}: no node's `hosts` matches {}", cluster.path, slot.host));
    break;
  }
  return {comm, std::move(options), std::move(placement), flags.gpu_memory_bytes};
}

int Allocation::ranks_on_device() const {
  return static_cast<int>(
      std::count_if(placement.slots.begin(), placement.slots.end(),
                    [&](const Slot& slot) { return share_a_device(slot, placement.mine()); }));
}

MemoryNeed Allocation::free_memory() const {
  return {static_cast<double>(host::available_bytes()),
          placement.mine().device == Device::gpu
              ? std::min(static_cast<double>(gpu::free_bytes()), gpu_limit_bytes)
              : 0};
}

void Allocation::check_memory(const MemoryNeed& need) const {
  const Slot& mine = placement.mine();
  MemoryNeed shared;
  const auto needs = gather_all(comm, wire::pack(need));
  for (const Slot& slot : placement.slots) {
    MemoryNeed theirs;
    wire::unpack(needs[slot.rank], theirs);
    if (slot.node == mine.node) shared.host_bytes += theirs.host_bytes;
    if (share_a_device(slot, mine)) shared.gpu_bytes += theirs.gpu_bytes;
  }
  const auto check = [&](const char* kind, double needed, double free, const char* other_cure) {
    if (needed > free)
      throw InputError(
          fmt::format("this run needs {} of {} on {}, where {} is free; use {}a smaller size or more nodes",
                      host::format_bytes(needed), kind, mine.host, host::format_bytes(free), other_cure));
  };
  agree(comm, [&] {
    const MemoryNeed free = free_memory();
    check("memory", shared.host_bytes, free.host_bytes, "");
    if (mine.device == Device::gpu)
      check("GPU memory", shared.gpu_bytes, free.gpu_bytes, "--device hybrid, ");
  });
}

void Allocation::release_idle_gpu_cores(const std::vector<double>& weights) {
  std::vector<Slot>& slots = placement.slots;
  for (const Slot& idle : slots) {
    if (idle.device != Device::gpu || weights[idle.rank] > 0 || idle.cores.size() != 1) continue;
    const auto worker = std::find_if(slots.begin(), slots.end(), [&](const Slot& slot) {
      return slot.node == idle.node && slot.device == Device::cpu && weights[slot.rank] > 0;
    });
    if (worker == slots.end() || std::count(worker->cores.begin(), worker->cores.end(), idle.cores[0]) > 0)
      continue;
    worker->cores.insert(std::lower_bound(worker->cores.begin(), worker->cores.end(), idle.cores[0]),
                         idle.cores[0]);
    ++worker->threads;
    if (worker->rank != placement.rank) continue;
    omp_set_num_threads(worker->threads);
    const int core = idle.cores[0];
#pragma omp parallel
    host::also_bind_to(core);
  }
}

}  // namespace multigrain::app
