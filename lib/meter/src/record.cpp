#include <multigrain/core/portable.hpp>
#include <multigrain/meter/record_json.hpp>

#include <cmath>

namespace multigrain::meter {
namespace {

// It writes a number that is not finite as null.
using Json = nlohmann::ordered_json;

/// A count of cells, bytes or processes is written without a fraction.
Json whole_if_exact(double value) {
  return value == std::trunc(value) && std::abs(value) < 0x1p53 ? Json(std::llround(value)) : Json(value);
}

Json times_json(const RankTimes& times) {
  return {{"solve_s", times.solve_s},
          {"compute_s", times.compute_s},
          {"comm_s", times.comm_s},
          {"staging_s", times.staging_s}};
}

const Part* remote_gpu_of(const Slot& slot, const Energy& energy) {
  for (const Part& part : energy.parts)
    if (part.remote && part.part == slot.gpu_uuid) return &part;
  return nullptr;
}

Json slot_json(const Record& record, const Slot& slot) {
  const Measurement& measured = record.measurement;
  const double share = record.shares.empty() ? 1 / static_cast<double>(record.placement.slots.size())
                                             : record.shares.at(slot.rank);
  Json json{{"rank", slot.rank},       {"host", slot.host},           {"node", slot.node},
            {"threads", slot.threads}, {"device", name(slot.device)}, {"share", share},
            {"model", slot.model},     {"cores", slot.cores}};
  if (slot.device == Device::gpu) json["gpu_uuid"] = slot.gpu_uuid;
  if (const Part* gpu = remote_gpu_of(slot, measured.energy)) json["gpu_server"] = gpu->host;
  if (slot.rank < std::ssize(measured.ranks)) json.update(times_json(measured.ranks[slot.rank]));
  if (slot.rank < std::ssize(measured.footprints)) {
    json["resident_bytes"] = measured.footprints[slot.rank].resident_bytes;
    json["machine"] = measured.footprints[slot.rank].machine;
  }
  return json;
}

Json part_json(const Part& part) {
  Json json{{"host", part.host},           {"part", part.part},
            {"kind", name(part.kind)},     {"joules", part.origin == Origin::unavailable ? NAN : part.joules},
            {"origin", name(part.origin)}, {"note", part.note}};
  const Details& more = part.details;
  for (const auto& [key, value] : {std::pair{"deviation_w", more.deviation_w},
                                   {"idle_w", more.idle_w},
                                   {"limit_w", more.limit_w},
                                   {"sm_mhz", more.sm_mhz},
                                   {"sm_limit_mhz", more.sm_limit_mhz},
                                   {"memory_mhz", more.memory_mhz},
                                   {"memory_bytes", more.memory_bytes},
                                   {"utilisation", more.utilisation},
                                   {"other_processes", more.other_processes}})
    if (!std::isnan(value)) json[key] = whole_if_exact(value);
  return json;
}

}  // namespace

Json json_of(const Record& record) {
  const Measurement& measured = record.measurement;
  const Energy& energy = measured.energy;
  const double joules = energy.joules().value_or(NAN);
  Json slots = Json::array();
  for (const Slot& slot : record.placement.slots) slots.push_back(slot_json(record, slot));
  Json parts = Json::array();
  for (const Part& part : energy.parts) parts.push_back(part_json(part));
  Json time{{"total_s", record.total_s}};
  time.update(times_json(measured.time));
  const auto count = [&](std::int64_t value) { return record.counts_traffic ? Json(value) : Json(); };
  return {{"format", record_format},
          {"driver", record.driver},
          {"version", version},
          {"config", Json::object()},
          {"placement", slots},
          {"warnings", record.placement.warnings},
          {"time", time},
          {"work",
           {{"amount", whole_if_exact(record.work.amount)},
            {"unit", record.work.unit},
            {"per_s", record.work.amount / measured.time.solve_s},
            {"per_joule", energy.complete() ? record.work.amount / joules : NAN}}},
          {"traffic",
           {{"intra_node_bytes", count(measured.traffic.intra_node_bytes)},
            {"inter_node_bytes", count(measured.traffic.inter_node_bytes)},
            {"messages", count(measured.traffic.messages)}}},
          {"energy",
           {{"joules", joules},
            {"complete", energy.complete()},
            {"cost", measured.cost.value_or(NAN)},
            {"parts", parts}}},
          {"results", Json::object()}};
}

std::string to_json(const Record& record) {
  return json_of(record).dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace multigrain::meter
