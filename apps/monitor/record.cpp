#include "monitor/record.hpp"

#include <fmt/format.h>
#include <multigrain/core/wire.hpp>
#include <multigrain/meter/record_json.hpp>

#include <algorithm>
#include <map>

#include "common/process/command.hpp"

namespace multigrain::monitor {
namespace {

/// The ranks of one host that sent a report.
struct Node {
  int number = 0;
  std::vector<const RankReport*> ranks;
};

/// The `seconds` of the job's solve, out of all that a rank measured. That is more if the solve starts at
/// MPI_Init, or if the rank heard late of the job's end, as through a slow file server. The trace of its
/// power tells how much to take off.
std::vector<meter::Part> parts_within(const RankReport& report, double seconds, double interval_s) {
  constexpr double negligible_delay_s = 0.5;
  std::vector<meter::Part> parts = report.parts;
  if (!report.mpi.exists() && report.metered_s < seconds + negligible_delay_s) return parts;
  const double from_s = std::max(std::min(report.mpi.begin_s, report.metered_s - seconds), 0.0);
  for (meter::Part& part : parts) {
    if (part.origin != meter::Origin::measured) continue;
    double all_j = 0;
    double within_j = 0;
    double begin_s = 0;
    for (meter::Reading& reading : part.trace) {
      const double end_s = &reading == &part.trace.back() ? report.metered_s : reading.time_s;
      const double watts = std::isnan(reading.watts) ? part.joules / report.metered_s : reading.watts;
      all_j += watts * (end_s - begin_s);
      within_j += watts * std::max(std::min(end_s, from_s + seconds) - std::max(begin_s, from_s), 0.0);
      begin_s = end_s;
      reading.time_s -= from_s;
    }
    part.joules *= all_j > 0 ? within_j / all_j : seconds / report.metered_s;
    std::erase_if(part.trace, [&](const meter::Reading& reading) {
      return reading.time_s < 0 || reading.time_s > seconds;
    });
    if (report.mpi.exists() && seconds < interval_s) {
      part.origin = meter::Origin::modelled;
      part.note += ", interpolated for a solve that is shorter than --interval";
    }
  }
  return parts;
}

/// One node's parts, from the ranks that read them, with the model for the rest.
std::vector<meter::Part> node_parts(const Node& node, const Options& options, const meter::Record& record) {
  const double seconds = record.measurement.time.solve_s;
  const double interval_s = options.sensors.trace_s;
  const std::string& host = node.ranks.front()->host;
  const auto reader = std::ranges::find_if(node.ranks, &RankReport::reads_node);
  std::vector<meter::Part> parts{
      {.host = host, .part = "cpu", .note = "no rank reported this node's sensors"}};
  if (reader != node.ranks.end()) parts = parts_within(**reader, seconds, interval_s);
  double cpu_s = 0;
  for (const RankReport* report : node.ranks) {
    cpu_s += report->ending.cpu_s;
    if (!report->reads_node) meter::add_gpus(parts, parts_within(*report, seconds, interval_s));
  }
  meter::model_host(parts, options.site, host, seconds, cpu_s / record.total_s);
  return parts;
}

/// Which GPU a rank took is not known. It is taken to be the next of those that it could use.
Slot slot_of(int rank, const RankReport& report, const Node& node) {
  Slot slot{.rank = rank,
            .node = node.number,
            .host = report.host,
            .threads = report.threads,
            .cores = report.cores,
            .model = report.processor};
  if (report.gpus.empty()) return slot;
  slot.device = Device::gpu;
  slot.model = "";
  slot.gpu_uuid = report.gpus[node.ranks.size() % report.gpus.size()];
  return slot;
}

meter::RankTimes times_of(const RankReport& report) {
  const RankProfile& mpi = report.mpi;
  if (!mpi.exists()) return {report.ending.seconds, NAN, NAN, NAN};
  return {mpi.solve_s, mpi.solve_s - mpi.comm_s, mpi.comm_s, NAN};
}

/// The slowest rank's solve, and the means of the phases. If some ranks have an MPI profile, only they count.
meter::RankTimes job_times(const Reports& reports) {
  const auto is_profiled = [](const auto& report) { return report && report->mpi.exists(); };
  const auto profiled = static_cast<double>(std::count_if(reports.begin(), reports.end(), is_profiled));
  meter::RankTimes job{.staging_s = NAN};
  for (const auto& report : reports) {
    if (!report || (profiled > 0 && !is_profiled(report))) continue;
    const meter::RankTimes own = times_of(*report);
    job.solve_s = std::max(job.solve_s, own.solve_s);
    job.compute_s += own.compute_s / std::max(profiled, 1.0);
    job.comm_s += own.comm_s / std::max(profiled, 1.0);
  }
  return job;
}

/// Each distinct command with its ranks, in the order of their first ranks.
app::Json distinct_commands(const Reports& reports) {
  auto commands = app::Json::array();
  std::map<std::vector<std::string>, std::size_t> places;
  for (std::size_t rank = 0; rank < reports.size(); ++rank) {
    if (!reports[rank]) continue;
    const auto [place, is_new] = places.try_emplace(reports[rank]->command, commands.size());
    if (is_new) commands.push_back({{"command", place->first}});
    commands[place->second]["ranks"].push_back(rank);
  }
  return commands;
}

}  // namespace

std::string to_bytes(const RankReport& report) {
  const RankProfile& mpi = report.mpi;
  return wire::pack(report.host, report.processor, report.machine, report.threads, report.cores, report.gpus,
                    report.command, report.ending, report.reads_node, report.metered_s) +
         wire::pack(mpi.phase, mpi.begin_s, mpi.solve_s, mpi.comm_s, mpi.calls, mpi.traffic, mpi.refusal,
                    mpi.trace_failure, mpi.warnings) +
         meter::to_bytes(report.parts);
}

RankReport report_from_bytes(std::string_view bytes) {
  RankReport report;
  RankProfile& mpi = report.mpi;
  bytes = wire::unpack(bytes, report.host, report.processor, report.machine, report.threads, report.cores,
                       report.gpus, report.command, report.ending, report.reads_node, report.metered_s);
  bytes = wire::unpack(bytes, mpi.phase, mpi.begin_s, mpi.solve_s, mpi.comm_s, mpi.calls, mpi.traffic,
                       mpi.refusal, mpi.trace_failure, mpi.warnings);
  report.parts = meter::parts_from_bytes(bytes);
  return report;
}

meter::Record make_record(const Options& options, const Reports& reports) {
  meter::Record record{.driver = "monitor", .work = options.work, .counts_traffic = false};
  meter::Measurement& measured = record.measurement;
  std::vector<Slot>& slots = record.placement.slots;
  std::vector<std::string> hosts;
  std::map<std::string, Node> nodes;
  measured.time = job_times(reports);
  measured.ranks.resize(reports.size());
  measured.footprints.resize(reports.size());
  record.shares.assign(reports.size(), NAN);
  for (int rank = 0; rank < std::ssize(reports); ++rank) {
    if (!reports[rank]) continue;
    const Ending& ending = reports[rank]->ending;
    Node& node = nodes.try_emplace(reports[rank]->host, Node{static_cast<int>(nodes.size())}).first->second;
    if (node.ranks.empty()) hosts.push_back(reports[rank]->host);
    slots.push_back(slot_of(rank, *reports[rank], node));
    node.ranks.push_back(&*reports[rank]);
    measured.ranks[rank] = times_of(*reports[rank]);
    measured.footprints[rank] = {ending.resident_bytes, reports[rank]->machine};
    record.total_s = std::max(record.total_s, ending.seconds);
  }
  const double seconds = measured.time.solve_s;

  std::vector<meter::Part>& parts = measured.energy.parts;
  for (const std::string& host : hosts)
    for (meter::Part& part : node_parts(nodes.at(host), options, record)) parts.push_back(std::move(part));
  const auto leave_incomplete = [&](const char* part, const std::string& note) {
    parts.push_back({.part = part, .note = note});
    record.placement.warnings.push_back(note);
  };
  if (const std::size_t missing = reports.size() - slots.size(); missing > 0)
    leave_incomplete(
        "unreported",
        fmt::format(
            "{} of {} ranks sent no report; they were killed, have other outputs, or can write in no folder "
            "that they share with rank 0: that of the output, or the working one",
            missing, reports.size()));
  if (const std::string launcher = app::launcher_in(options.command); !launcher.empty())
    leave_incomplete(
        "other nodes",
        fmt::format("this measures {} alone; for the whole job, run: {} ... mg-monitor -- PROGRAM",
                    hosts.front(), launcher));
  meter::model_shared_parts(measured.energy, options.site, seconds, static_cast<int>(hosts.size()));
  measured.cost = meter::cost_of(measured.energy, options.site, seconds, hosts);

  return record;
}

app::Json json_of(const meter::Record& record, const Options& options, const Reports& reports) {
  const Slot& first = record.placement.slots.front();
  app::Json json = meter::json_of(record);
  json["config"] = {{"command", options.command},
                    {"ranks", reports.size()},
                    {"threads", first.threads},
                    {"device", name(first.device)}};
  if (auto commands = distinct_commands(reports); commands.size() > 1)
    json["config"]["commands"] = std::move(commands);
  int status = 0;
  double cpu_s = 0;
  for (const auto& report : reports) {
    if (!report) continue;
    const Ending& ending = report->ending;
    cpu_s += ending.cpu_s;
    // The first to fail is the cause; the launcher then kills the others.
    if (status == 0 || (status > 128 && ending.signal == 0 && ending.status != 0)) status = ending.status;
  }
  json["results"] = {{"exit_status", status}, {"cpu_s", cpu_s}};
  return json;
}

}  // namespace multigrain::monitor
