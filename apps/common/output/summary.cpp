#include "common/output/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <multigrain/core/host.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "common/output/power_trace.hpp"
#include "common/text/amounts.hpp"
#include "common/text/words.hpp"

namespace multigrain::app {
namespace {

/// "0-3,8".
std::string ranges_of(const std::vector<int>& numbers) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", numbers[first]);
    if (last > first) text += fmt::format("-{}", numbers[last]);
  }
  return text;
}

std::string hardware_of(const Slot& slot) {
  if (slot.device == Device::gpu) return "GPU " + slot.model;
  return fmt::format("{} thread{} of {}", slot.threads, slot.threads == 1 ? "" : "s",
                     slot.model.empty() ? "the CPU" : slot.model);
}

std::string energy_lines(const meter::Measurement& measurement) {
  std::vector<std::string> parts;
  std::string missing;
  for (const meter::Part& total : measurement.energy.totals()) {
    if (total.origin == meter::Origin::unavailable)
      missing += fmt::format("         {}: {}\n", name(total.kind), total.note);
    else
      parts.push_back(
          fmt::format("{} {}J {}", name(total.kind), with_prefix(total.joules), name(total.origin)));
  }
  std::string text = "energy   unavailable\n";
  if (const auto joules = measurement.energy.joules()) {
    text = fmt::format("energy   {}J{}, {}W ({})\n", with_prefix(*joules), missing.empty() ? "" : " in part",
                       with_prefix(*joules / measurement.time.solve_s), fmt::join(parts, ", "));
  }
  text += missing;
  if (measurement.cost) text += fmt::format("cost     {:.3g}\n", *measurement.cost);
  return text;
}

}  // namespace

std::string describe(const Placement& placement) {
  std::string text;
  if (placement.slots.size() <= 16) {
    for (const Slot& slot : placement.slots)
      text += fmt::format("rank {:<3} {}: {}{}, cores {}\n", slot.rank, slot.host, hardware_of(slot),
                          slot.device == Device::gpu ? fmt::format(" (device {})", slot.gpu) : "",
                          ranges_of(slot.cores));
    return text;
  }
  std::map<std::string, std::multiset<int>> nodes_by_hardware;
  for (const Slot& slot : placement.slots) nodes_by_hardware[hardware_of(slot)].insert(slot.node);
  for (const auto& [hardware, nodes] : nodes_by_hardware)
    text += fmt::format("{} ranks on {} nodes, each with {}\n", nodes.size(),
                        std::set(nodes.begin(), nodes.end()).size(), hardware);
  return text;
}

std::string describe_progress(double fraction, const std::string& detail, double spent_s) {
  fraction = std::clamp(fraction, 0.0, 1.0);
  std::string line = fmt::format("{:3.0f}%  {}", std::floor(100 * fraction), detail);
  if (fraction > 0) line += ", about " + format_duration(std::ceil(spent_s * (1 / fraction - 1))) + " left";
  return line;
}

std::string describe_energy(const meter::Record& record) {
  const meter::Energy& energy = record.measurement.energy;
  std::string text =
      energy_lines(record.measurement) + describe_power(energy, record.measurement.time.solve_s);
  if (energy.complete() && record.work.amount > 0)
    text += fmt::format("yield    {} {}/J\n", trim(with_prefix(record.work.amount / *energy.joules())),
                        record.work.unit);
  return text;
}

std::string describe_rate(const meter::Record& record) {
  const double seconds = record.measurement.time.solve_s;
  if (!(seconds > 0)) return "";
  return fmt::format("rate     {} {}/s\n", trim(with_prefix(record.work.amount / seconds)), record.work.unit);
}

std::string describe(const meter::Record& record) {
  const meter::RankTimes& time = record.measurement.time;
  const meter::Activity& traffic = record.measurement.traffic;
  std::string text = fmt::format("time     {} to solve (compute {}, MPI {}, staging {}), {} in all\n",
                                 format_duration(time.solve_s), format_duration(time.compute_s),
                                 format_duration(time.comm_s), format_duration(time.staging_s),
                                 format_duration(record.total_s));
  text += describe_rate(record);
  if (traffic.messages > 0)
    text += fmt::format("traffic  {} messages, {} inside nodes, {} between them\n", traffic.messages,
                        host::format_bytes(traffic.intra_node_bytes),
                        host::format_bytes(traffic.inter_node_bytes));
  return text + describe_energy(record);
}

}  // namespace multigrain::app
