#include <multigrain/core/placement.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace multigrain {
namespace {

/// Each rank takes the least used of the GPUs that it sees, and the first of those.
void assign_gpus(std::span<const RankResources> ranks, NodePlan& plan) {
  std::map<std::string, int> users;
  bool shared = false;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const auto& gpus = ranks[i].gpus;
    if (gpus.empty()) continue;
    const auto chosen = std::min_element(gpus.begin(), gpus.end(),
                                         [&](const auto& a, const auto& b) { return users[a] < users[b]; });
    if (ranks[i].hybrid && users[*chosen] > 0) continue;
    shared |= ++users[*chosen] > 1;
    plan.seats[i].device = Device::gpu;
    plan.seats[i].gpu = static_cast<int>(chosen - gpus.begin());
    plan.seats[i].gpu_uuid = *chosen;
  }
  if (shared)
    plan.warnings.emplace_back("several ranks take turns on one GPU; for speed, start one rank per GPU");
}

/// Ranks that were launched on the same cores divide them. Where bindings overlap only in part, a core counts
/// equally for each rank that may use it.
void assign_threads(std::span<const RankResources> ranks, const NodeLimits& limits, NodePlan& plan) {
  std::map<int, int> users;
  for (const auto& rank : ranks)
    for (const int core : rank.cores) ++users[core];
  const int count = static_cast<int>(ranks.size());
  for (int i = 0; i < count; ++i) {
    const auto& cores = ranks[i].cores;
    const auto same = [&](const RankResources& other) { return other.cores == cores; };
    const auto peers = std::count_if(ranks.begin(), ranks.end(), same);
    const auto position = std::count_if(ranks.begin(), ranks.begin() + i, same);
    double pool = 0;
    for (const int core : cores) pool += static_cast<double>(peers) / users[core];
    const auto whole = static_cast<int>(std::floor(pool + 1e-9));
    auto share = static_cast<int>(whole * (position + 1) / peers - whole * position / peers);
    if (limits.core_quota > 0) share = std::min(share, limits.core_quota / count);
    plan.seats[i].threads = ranks[i].threads > 0 ? ranks[i].threads : std::max(share, 1);
    plan.seats[i].cores = cores;
  }
}

/// CPU threads on the core of a rank that feeds a GPU would starve it. So that rank keeps one core, whatever
/// the thread count asked for, and the others of its group divide the rest.
void keep_cores_for_gpus(std::span<const RankResources> ranks, const NodeLimits& limits, NodePlan& plan) {
  std::map<std::vector<int>, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < ranks.size(); ++i)
    if (ranks[i].hybrid) groups[ranks[i].cores].push_back(i);
  for (const auto& [cores, members] : groups) {
    auto spare = static_cast<int>(
        limits.core_quota > 0 ? std::min<std::size_t>(cores.size(), limits.core_quota) : cores.size());
    std::vector<Seat*> flexible;
    bool feeds = false;
    bool computes = false;
    for (const std::size_t i : members) {
      Seat& seat = plan.seats[i];
      (seat.device == Device::gpu ? feeds : computes) = true;
      if (seat.device == Device::cpu && ranks[i].threads == 0)
        flexible.push_back(&seat);
      else
        spare -= seat.device == Device::gpu ? 1 : seat.threads;
    }
    const auto count = static_cast<int>(flexible.size());
    if (!feeds || !computes) continue;
    for (const std::size_t i : members)
      if (plan.seats[i].device == Device::gpu) plan.seats[i].threads = 1;
    for (int k = 0; k < count; ++k)
      flexible[k]->threads = std::max(1, spare * (k + 1) / count - spare * k / count);
  }
}

void warn_about_hybrid(std::span<const RankResources> ranks, const NodeLimits& limits, NodePlan& plan) {
  std::set<std::string> gpus;
  for (const RankResources& rank : ranks)
    if (rank.hybrid) gpus.insert(rank.gpus.begin(), rank.gpus.end());
  if (ranks.size() <= gpus.size() && limits.permitted_cores > std::ssize(gpus))
    plan.warnings.push_back(
        "hybrid needs a rank for each GPU and one more for the CPU; launch with: mpirun --map-by ppr:" +
        std::to_string(gpus.size() + 1) + ":node --bind-to none");
}

/// Ranks that fill the same cores exactly get a part each. With cores to spare they stay free to move,
/// because another job may be on the first ones.
void divide_cores(std::span<const RankResources> ranks, NodePlan& plan) {
  std::map<std::vector<int>, std::vector<Seat*>> groups;
  for (std::size_t i = 0; i < ranks.size(); ++i) groups[ranks[i].cores].push_back(&plan.seats[i]);
  for (const auto& [cores, seats] : groups) {
    std::size_t threads = 0;
    for (const Seat* seat : seats) threads += seat->threads;
    if (threads != cores.size()) continue;
    auto next = cores.begin();
    for (Seat* seat : seats) {
      seat->cores.assign(next, next + seat->threads);
      next += seat->threads;
    }
  }
}

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

void warn_about_cores(std::span<const RankResources> ranks, const NodeLimits& limits, NodePlan& plan) {
  std::set<int> used;
  std::size_t threads = 0;
  bool stacked = false;
  bool wants_more = false;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const Seat& seat = plan.seats[i];
    used.insert(seat.cores.begin(), seat.cores.end());
    threads += seat.threads;
    stacked |= seat.threads > std::ssize(seat.cores);
    wants_more |= seat.device == Device::cpu && ranks[i].threads == 0;
  }
  const std::size_t usable =
      limits.core_quota > 0 ? std::min(limits.core_quota, limits.permitted_cores) : limits.permitted_cores;
  const std::string cure = "pass --bind-to none to mpirun, or --map-by slot:PE=" +
                           std::to_string(std::max<std::size_t>(usable / ranks.size(), 1));
  if (threads > usable)
    plan.warnings.push_back(counted(threads, "thread") + " share " + counted(usable, "core") +
                            "; for speed, start fewer ranks or lower --threads");
  else if (stacked || threads > used.size())
    plan.warnings.push_back("the binding stacks " + counted(threads, "thread") + " on " +
                            counted(used.size(), "core") + "; " + cure);
  else if (wants_more && used.size() < usable)
    plan.warnings.push_back("the binding leaves " + std::to_string(usable - used.size()) + " of " +
                            counted(usable, "core") + " idle; " + cure);
  else if (limits.openmp_binds && ranks.size() > 1 && ranks[0].cores == ranks[1].cores)
    plan.warnings.push_back(
        "OMP_PROC_BIND or OMP_PLACES stacks the threads of unbound ranks on the same cores; unset them, or "
        "pass "
        "mpirun --map-by slot:PE=" +
        std::to_string(plan.seats[0].threads));
}

}  // namespace

NodePlan plan_node(std::span<const RankResources> ranks, const NodeLimits& limits) {
  NodePlan plan{.seats = std::vector<Seat>(ranks.size())};
  if (ranks.empty()) return plan;
  assign_gpus(ranks, plan);
  assign_threads(ranks, limits, plan);
  keep_cores_for_gpus(ranks, limits, plan);
  if (!limits.openmp_binds) divide_cores(ranks, plan);
  warn_about_hybrid(ranks, limits, plan);
  warn_about_cores(ranks, limits, plan);
  return plan;
}

}  // namespace multigrain
