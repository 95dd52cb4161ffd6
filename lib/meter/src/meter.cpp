#include <multigrain/core/host.hpp>
#include <multigrain/core/remote_gpu.hpp>
#include <multigrain/core/wire.hpp>
#include <multigrain/meter/meter.hpp>

#include <algorithm>
#include <climits>
#include <fstream>
#include <numeric>
#include <set>

namespace multigrain::meter {
namespace {

/// A rank that drives a GPU keeps one core busy. Threads beyond the cores keep no more busy.
int busy_cores(const std::vector<Slot>& slots) {
  std::set<int> cores;
  int threads = 0;
  for (const Slot& slot : slots) {
    cores.insert(slot.cores.begin(), slot.cores.end());
    threads += slot.device == Device::gpu ? 1 : slot.threads;
  }
  return cores.empty() ? threads : std::min(threads, static_cast<int>(cores.size()));
}

std::vector<std::string> hosts_of(const Placement& placement) {
  std::vector<std::string> hosts;
  for (const Slot& slot : placement.slots)
    if (slot.node == std::ssize(hosts)) hosts.push_back(slot.host);
  return hosts;
}

/// Collective. The parts that `own` gives on each rank, by rank, on rank 0 alone. If a rank fails, or rank 0
/// lacks the room, every rank throws Error.
std::vector<std::vector<Part>> gather_parts(MPI_Comm comm, const std::function<std::vector<Part>()>& own) {
  const Waiting waiting;
  const int senders = rank_of(comm) == 0 ? size_of(comm) : 0;
  std::string bytes;
  agree(comm, [&] { bytes = to_bytes(own()); });
  const std::int64_t size = std::ssize(bytes);
  std::vector<std::int64_t> sizes(senders);
  check_mpi(MPI_Gather(&size, 1, MPI_INT64_T, sizes.data(), 1, MPI_INT64_T, 0, comm), "MPI_Gather");

  const std::vector<int> counts(sizes.begin(), sizes.end());
  std::vector<int> offsets(senders);
  std::string joined;
  agree(comm, [&] {
    const std::int64_t total = std::reduce(sizes.begin(), sizes.end());
    if (total > INT_MAX) throw Error("the readings exceed 2 GiB");
    std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
    joined.resize(total);
  });
  check_mpi(MPI_Gatherv(bytes.data(), static_cast<int>(size), MPI_BYTE, joined.data(), counts.data(),
                        offsets.data(), MPI_BYTE, 0, comm),
            "MPI_Gatherv");
  std::vector<std::vector<Part>> parts;
  agree(comm, [&] {
    for (int rank = 0; rank < senders; ++rank)
      parts.push_back(parts_from_bytes(std::string_view(joined).substr(offsets[rank], counts[rank])));
  });
  return parts;
}

/// The whole job's energy, from what each rank read.
Energy job_energy(std::vector<std::vector<Part>> by_rank, const Placement& placement, const Site& site,
                  const std::vector<bool>& idle, double seconds) {
  const std::vector<std::string> hosts = hosts_of(placement);
  std::vector<std::vector<Slot>> nodes(hosts.size());
  for (const Slot& slot : placement.slots) nodes.at(slot.node).push_back(slot);
  Energy energy;
  for (std::vector<Slot>& slots : nodes) {
    const std::string host = slots.front().host;
    std::vector<Part> parts = std::move(by_rank.at(slots.front().rank));
    for (std::size_t other = 1; other < slots.size(); ++other)
      add_gpus(parts, std::move(by_rank.at(slots[other].rank)));
    for (Part& part : parts)
      for (const Slot& slot : gpu::is_remote() ? placement.slots : slots)
        if (slot.gpu_uuid == part.part && part.details.other_processes > 0) --part.details.other_processes;
    std::erase_if(slots, [&](const Slot& slot) { return idle[slot.rank]; });
    model_host(parts, site, host, seconds, busy_cores(slots));
    std::move(parts.begin(), parts.end(), std::back_inserter(energy.parts));
  }
  model_shared_parts(energy, site, seconds, static_cast<int>(hosts.size()));
  return energy;
}

}  // namespace

std::uint32_t machine_id() {
  std::uint32_t id = 0;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> std::hex >> id;
  return id;
}

Meter::Meter(MPI_Comm comm, Placement placement, MeterOptions options)
    : comm_(Communicator::duplicate(comm)), placement_(std::move(placement)), site_(std::move(options.site)) {
  agree(comm_.get(), [&] {
    if (std::ssize(placement_.slots) != comm_.size() || placement_.rank != comm_.rank())
      throw InputError(
          "Meter: the placement is not that of the communicator; pass what place() gives for it");
  });
  // A scheduler may hide a GPU from all ranks but those that use it.
  const Slot& mine = placement_.mine();
  bool reads_node = true;
  bool reads_gpu = mine.device == Device::gpu;
  int nodes = 1;
  for (const Slot& slot : placement_.slots) {
    nodes = std::max(nodes, slot.node + 1);
    if (slot.rank >= mine.rank) continue;
    reads_node &= slot.node != mine.node;
    // Several nodes may share a remote GPU.
    if (slot.node == mine.node || gpu::is_remote()) reads_gpu &= slot.gpu_uuid != mine.gpu_uuid;
  }
  options.sensors.gpus_only |= !reads_node;
  if (reads_node || reads_gpu)
    node_.emplace(std::vector(reads_gpu ? 1 : 0, mine.gpu_uuid), for_job(options.sensors, nodes));
}

MPI_Comm Meter::comm() const {
  if (comm_.empty() || placement_.slots.empty()) throw InputError("Meter: this meter has been moved from");
  return comm_.get();
}

void Meter::start() {
  // Sensors start once every rank is ready, and the clock once every sensor has been read.
  barrier(comm());
  if (node_) node_->start();
  barrier(comm());
  watch_ = {};
}

Measurement Meter::stop(const Activity& activity) {
  Measurement result;
  std::vector<bool> idle;
  const double seconds = watch_.seconds();
  const RankFootprint own{host::peak_resident_bytes(), machine_id()};
  for (const std::string& bytes : gather_all(comm(), wire::pack(seconds, activity, own))) {
    RankTimes& rank = result.ranks.emplace_back();
    Activity did;
    wire::unpack(bytes, rank.solve_s, did, result.footprints.emplace_back());
    rank.comm_s = did.wait_s;
    rank.staging_s = did.staging_s;
    rank.compute_s = did.compute_s.value_or(std::max(0.0, rank.solve_s - did.wait_s - did.staging_s));
    result.traffic += did;
    idle.push_back(did.idle);
  }
  const auto ranks = static_cast<double>(result.ranks.size());
  for (const RankTimes& rank : result.ranks) {
    result.time.solve_s = std::max(result.time.solve_s, rank.solve_s);
    result.time.compute_s += rank.compute_s / ranks;
    result.time.comm_s += rank.comm_s / ranks;
    result.time.staging_s += rank.staging_s / ranks;
  }
  try {
    gather_energy(result, idle);
  } catch (const Error& error) {
    result.energy = {{{.part = "all", .note = std::string("the readings were lost: ") + error.what()}}};
    result.cost.reset();
  }
  return result;
}

void Meter::gather_energy(Measurement& result, const std::vector<bool>& idle) {
  auto by_rank = gather_parts(comm(), [&] { return node_ ? node_->stop() : std::vector<Part>(); });
  const bool is_root = comm_.rank() == 0;
  std::string totals;
  agree(comm(), [&] {
    if (!is_root) return;
    result.energy = job_energy(std::move(by_rank), placement_, site_, idle, result.time.solve_s);
    result.cost = cost_of(result.energy, site_, result.time.solve_s, hosts_of(placement_));
    totals = wire::pack(result.cost) + to_bytes(result.energy.totals());
  });
  broadcast(comm(), totals);
  if (!is_root) result.energy.parts = parts_from_bytes(wire::unpack(totals, result.cost));
}

}  // namespace multigrain::meter
