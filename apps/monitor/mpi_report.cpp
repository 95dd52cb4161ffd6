#include "monitor/mpi_report.hpp"

#include <fmt/format.h>
#include <multigrain/core/host.hpp>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "common/text/amounts.hpp"

namespace multigrain::monitor {
namespace {

using profiler::Phase;

constexpr std::size_t calls_in_summary = 10;

std::vector<std::string> warnings_of(const RankProfile& rank) {
  std::vector<std::string> warnings = rank.warnings;
  if (!rank.refusal.empty())
    warnings.push_back("no MPI profile: " + rank.refusal);
  else if (rank.phase == Phase::before_init)
    warnings.emplace_back(
        "no MPI profile: no call of MPI_Init was seen; the program must call it, be linked to MPI "
        "dynamically, and inherit LD_PRELOAD");
  else if (rank.phase == Phase::aborted)
    warnings.emplace_back("the program called MPI_Abort, so the MPI profile ends there");
  else if (rank.phase == Phase::running)
    warnings.emplace_back("the program ended before MPI_Finalize, so the MPI profile lacks its last call");
  return warnings;
}

/// Each warning once, with the ranks that it holds for unless those are all.
std::vector<std::string> joined_warnings(const std::vector<const RankProfile*>& ranks) {
  std::map<std::string, std::vector<std::size_t>> ranks_by_text;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    if (ranks[rank] != nullptr)
      for (const std::string& text : warnings_of(*ranks[rank])) ranks_by_text[text].push_back(rank);
  std::vector<std::string> warnings;
  for (const auto& [text, some] : ranks_by_text) {
    const std::string others = some.size() > 1 ? fmt::format(" and {} more", some.size() - 1) : "";
    warnings.push_back(
        some.size() == ranks.size() ? text : fmt::format("rank {}{}: {}", some.front(), others, text));
  }
  return warnings;
}

double seconds_in(const profiler::CallTotals& totals) { return 1e-9 * static_cast<double>(totals.ns); }

app::Json traffic_json(const profiler::Traffic& traffic, meter::Origin origin) {
  return {{"intra_node_bytes", traffic.intra_node_bytes},
          {"inter_node_bytes", traffic.inter_node_bytes},
          {"messages", traffic.messages},
          {"origin", name(origin)}};
}

std::string traffic_line(const char* kind, const profiler::Traffic& traffic, meter::Origin origin) {
  if (traffic.messages == 0) return "";
  return fmt::format("traffic  {}: {} messages, {} inside nodes, {} between them ({})\n", kind,
                     traffic.messages, host::format_bytes(traffic.intra_node_bytes),
                     host::format_bytes(traffic.inter_node_bytes), name(origin));
}

}  // namespace

MpiReport::MpiReport(const std::vector<const RankProfile*>& ranks) : warnings_(joined_warnings(ranks)) {
  std::map<profiler::CallId, profiler::CallTotals> sums;
  for (const RankProfile* rank : ranks) {
    is_complete_ &= rank != nullptr && rank->phase == Phase::finalized;
    if (rank == nullptr || !rank->exists()) continue;
    ++profiled_ranks_;
    traffic_ += rank->traffic;
    for (const auto& [id, totals] : rank->calls) {
      profiler::CallTotals& sum = sums[id];
      sum = {sum.count + totals.count, sum.ns + totals.ns, sum.bytes + totals.bytes,
             sum.sampled || totals.sampled};
    }
  }
  for (const auto& [id, totals] : sums) calls_.push_back({id, totals});
  std::stable_sort(calls_.begin(), calls_.end(),
                   [](const CallProfile& a, const CallProfile& b) { return a.totals.ns > b.totals.ns; });
}

void MpiReport::add_to(meter::Record& record) const {
  std::vector<std::string>& warnings = record.placement.warnings;
  warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());
  profiler::Traffic all = traffic_.point_to_point;
  all += traffic_.collective;
  all += traffic_.one_sided;
  record.counts_traffic = exists();
  record.measurement.traffic = {.intra_node_bytes = all.intra_node_bytes,
                                .inter_node_bytes = all.inter_node_bytes,
                                .messages = all.messages};
}

app::Json MpiReport::json() const {
  if (!exists()) return nullptr;
  auto calls = app::Json::array();
  for (const auto& [id, totals] : calls_) {
    calls.push_back({{"name", profiler::call_names[id]},
                     {"count", totals.count},
                     {"seconds", seconds_in(totals)},
                     {"bytes", totals.bytes}});
    if (totals.sampled) calls.back()["sampled"] = true;
  }
  return {{"complete", is_complete_},
          {"calls", calls},
          {"traffic",
           {{"point_to_point", traffic_json(traffic_.point_to_point, meter::Origin::measured)},
            {"one_sided", traffic_json(traffic_.one_sided, meter::Origin::measured)},
            {"collective", traffic_json(traffic_.collective, meter::Origin::modelled)}}}};
}

std::string MpiReport::describe(const meter::Record& record) const {
  const meter::RankTimes& time = record.measurement.time;
  std::string text = fmt::format(
      "time     {} from MPI_Init to {} (compute {}, MPI {}), {} in all\n", app::format_duration(time.solve_s),
      is_complete_ ? "MPI_Finalize" : "the end", app::format_duration(time.compute_s),
      app::format_duration(time.comm_s), app::format_duration(record.total_s));
  text += traffic_line("point-to-point", traffic_.point_to_point, meter::Origin::measured);
  text += traffic_line("one-sided", traffic_.one_sided, meter::Origin::measured);
  text += traffic_line("collectives", traffic_.collective, meter::Origin::modelled);
  if (calls_.empty()) return text;

  constexpr auto row = "{:<9}{:<30} {:>12} {:>12} {:>12}\n";
  text += fmt::format(row, "calls", "measured, summed over ranks", "count", "time", "bytes");
  for (const auto& [id, totals] : std::span(calls_).first(std::min(calls_.size(), calls_in_summary)))
    text += fmt::format(row, "", profiler::call_names[id], totals.count,
                        app::format_duration(seconds_in(totals)), host::format_bytes(totals.bytes));
  if (calls_.size() > calls_in_summary)
    text += fmt::format("{:<9}and {} more, which --json lists\n", "", calls_.size() - calls_in_summary);
  return text;
}

}  // namespace multigrain::monitor
