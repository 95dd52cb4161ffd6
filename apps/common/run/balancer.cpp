#include "common/run/balancer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <multigrain/core/host.hpp>

#include <algorithm>

#include "common/run/calibration_file.hpp"
#include "common/run/rank_power.hpp"
#include "common/text/amounts.hpp"

namespace multigrain::app {
namespace {

/// The most units that fit in this rank's part of the free memory. CPU ranks divide the host's by their
/// threads.
Index capacity_of(const Allocation& allocation, const Divisible& work) {
  if (!work.memory) return balance::unlimited;
  const Slot& mine = allocation.placement.mine();
  double threads = 0;
  for (const Slot& slot : allocation.placement.slots)
    if (slot.node == mine.node) threads += slot.threads;
  const int sharers = allocation.ranks_on_device();
  const MemoryNeed free = allocation.free_memory();
  constexpr double usable = 0.98;  // the rest is for what the libraries take meanwhile
  const auto fits = [&](Index units) {
    const MemoryNeed need = work.memory(units);
    return mine.device == Device::gpu ? need.gpu_bytes <= usable * free.gpu_bytes / sharers
                                      : need.host_bytes <= usable * free.host_bytes * mine.threads / threads;
  };
  Index low = 0;
  for (Index high = work.workload.units; low < high;) {
    const Index middle = high - (high - low) / 2;
    if (fits(middle))
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

/// What the cluster file gives the ranks' nodes, as text. Like nodes that follow each other stand once.
std::string power_model_of(const Allocation& allocation) {
  Words nodes;
  for (const Slot& slot : allocation.placement.slots) {
    const meter::NodeModel* node = allocation.meter_options.site.model_of(slot.host);
    nodes.push_back(node == nullptr ? "none"
                                    : fmt::format("{} + {} a core, {} a GPU, {} the rest",
                                                  node->cpu_idle_w.value_or(0), node->core_busy_w,
                                                  node->gpu_busy_w.value_or(0), node->rest_w.value_or(0)));
  }
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return fmt::format("{}", fmt::join(nodes, "; "));
}

}  // namespace

Balancer::Balancer(const Context& context, const Allocation& allocation, Driver& driver,
                   const InputFile& saved, Outputs& outputs)
    : context_(context), allocation_(allocation), outputs_(outputs), shares_{.weights = context.flags.split} {
  const Flags& flags = context.flags;
  shares_.weights.resize(allocation.placement.slots.size(), 1);
  const bool nothing_to_learn = shares_.weights.size() == 1 && flags.device == Device::hybrid &&
                                flags.objective == balance::Objective::time && flags.calibration.empty() &&
                                flags.save_calibration.empty();
  if (flags.sharing != Sharing::calibrated || nothing_to_learn) return;
  const host::Stopwatch watch;
  Divisible work;
  agree(context.comm, [&] {
    work = driver.work();
    work.workload.kind = static_cast<int>(context.device);
    work.workload.capacity = capacity_of(allocation, work);
  });
  const Index units = work.workload.units;
  shares_.options = {
      .granule = work.workload.granule, .objective = flags.objective, .least_gain = work.least_gain};
  calibrate(work, saved);
  split_ = balance::split(units, shares_.costs, shares_.options);
  shares_.weights.assign(split_.units.begin(), split_.units.end());
  calibration_s_ = watch.seconds();
}

void Balancer::calibrate(const Divisible& work, const InputFile& saved) {
  const Flags& flags = context_.flags;
  const balance::Workload& workload = work.workload;
  std::vector<Index> capacities(shares_.weights.size());
  check_mpi(
      MPI_Allgather(&workload.capacity, 1, MPI_INT64_T, capacities.data(), 1, MPI_INT64_T, context_.comm),
      "MPI_Allgather");
  double room = 0;
  for (const Index capacity : capacities) room += static_cast<double>(capacity);
  if (room < static_cast<double>(workload.units)) {
    agree(context_.comm, [&] {
      const MemoryNeed need = work.memory(workload.units);
      throw InputError(
          fmt::format("this run needs {}, and its ranks have room for {:.0f}% of that; use a smaller size, "
                      "more nodes, or --device hybrid with a rank for the CPU",
                      host::format_bytes(std::max(need.host_bytes, need.gpu_bytes)),
                      std::floor(100 * room / static_cast<double>(workload.units))));
    });
  }

  const bool for_energy = flags.objective == balance::Objective::energy;
  Calibration now{.work = work.description,
                  .hardware = hardware_of_ranks(context_.comm, allocation_.placement),
                  .has_power = for_energy,
                  .power_model = for_energy ? power_model_of(allocation_) : ""};
  if (!saved.path.empty()) {
    Calibration earlier;
    agree(context_.comm, [&] { earlier = read_calibration(read_json(saved)); });
    const std::string difference = earlier.difference_from(now);
    reused_ = on_all_ranks(context_.comm, difference.empty());
    if (reused_)
      now = std::move(earlier);
    else
      context_.observer.warn(fmt::format("{}: calibrating anew, since {}", flags.calibration, difference));
  }
  if (!reused_) {
    std::optional<RankPower> power;
    balance::CalibrationOptions options;
    if (for_energy) {
      power.emplace(allocation_);
      options.under_load = [&](const auto& keep_busy) { power->measure_busy(keep_busy); };
    }
    now.costs = balance::calibrate(context_.comm, workload, options);
    if (power) power->fill_in(now.costs);
  }
  if (rank_of(context_.comm) == 0 && !flags.save_calibration.empty())
    outputs_.write(flags.save_calibration, calibration_text(now));
  shares_.costs = now.costs;
  for (const Slot& slot : allocation_.placement.slots) {
    shares_.costs[slot.rank].capacity = capacities[slot.rank];
    shares_.costs[slot.rank].kind = static_cast<int>(slot.device);
  }
}

Json Balancer::report(const meter::Record& record, const Report& solved) {
  const Flags& flags = context_.flags;
  if (flags.sharing == Sharing::even && flags.device != Device::hybrid) return {};
  const bool predicts = !shares_.costs.empty();
  const balance::Split& predicted = solved.predicted ? *solved.predicted : split_;
  const double steps = solved.predicted ? 1 : solved.steps;
  Json ranks = Json::array();
  std::string text;
  double slowest_s = 0;
  double sum_s = 0;
  int working = 0;
  for (const Slot& slot : allocation_.placement.slots) {
    const double share = record.shares[slot.rank];
    const double measured_s = share > 0 ? record.measurement.ranks[slot.rank].compute_s : 0;
    const double predicted_s = predicts ? predicted.rank_s[slot.rank] * steps : 0;
    std::string reason = share > 0 || !predicts ? "" : split_.reasons[slot.rank];
    if (share == 0 && reason.empty())
      reason = shares_.weights[slot.rank] == 0 ? "its weight is 0" : "there is too little work";
    ranks.push_back({{"rank", slot.rank},
                     {"share", share},
                     {"predicted_s", predicts ? Json(predicted_s) : Json()},
                     {"measured_s", measured_s},
                     {"left_out", reason.empty() ? Json() : Json(reason)}});
    slowest_s = std::max(slowest_s, measured_s);
    sum_s += measured_s;
    working += share > 0 ? 1 : 0;
    if (ranks.size() > 16) continue;
    text += fmt::format("         rank {} ({}): ", slot.rank, name(slot.device));
    text += share == 0 ? "left out: " + reason + "\n"
                       : fmt::format("{:.1f}%, computed for {}{}\n", 100 * share, format_duration(measured_s),
                                     predicts ? ", predicted " + format_duration(predicted_s) : "");
  }
  const double imbalance = sum_s > 0 ? slowest_s * working / sum_s - 1 : 0;
  if (!flags.quiet)
    outputs_.print(fmt::format("split    imbalance {:.1f}%{}\n{}", 100 * imbalance,
                               predicts ? fmt::format("; calibration {} {}", reused_ ? "read in" : "took",
                                                      format_duration(calibration_s_))
                                        : "",
                               text));
  return {{"objective", flags.objective == balance::Objective::time ? "time" : "energy"},
          {"calibration", predicts ? Json(reused_ ? "reused" : "measured") : Json()},
          {"calibration_s", calibration_s_},
          {"predicted_s", predicts ? Json(predicted.step_s * steps) : Json()},
          {"imbalance", imbalance},
          {"ranks", ranks}};
}

}  // namespace multigrain::app
