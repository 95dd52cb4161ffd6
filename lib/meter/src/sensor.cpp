// Which of a node's sensors count, where several cover the same part.
#include "sensor.hpp"

#include <multigrain/core/error.hpp>
#include <multigrain/meter/timer.hpp>

#include <algorithm>
#include <set>
#include <utility>

namespace multigrain::meter {
namespace {

struct Candidate {
  std::string family;
  Sensor sensor;
  bool counted = false;
};

/// For each kind of part, the first family that can read it counts.
std::vector<Candidate> candidates(const std::vector<std::string>& gpu_uuids, const SensorOptions& options) {
  std::vector<std::pair<std::string, std::vector<Sensor>>> families{
      {"NVML", nvml_sensors(gpu_uuids, options)}};
  if (!options.gpus_only)
    families.insert(families.end(), {{"Cray", cray_sensors(options)},
                                     {"RAPL", rapl_sensors(options)},
                                     {"hwmon", hwmon_sensors(options)},
                                     {"ACPI", acpi_sensors(options)}});
  std::vector<Candidate> all;
  std::set<Kind> covered;
  for (const auto& [family, sensors] : families) {
    std::set<Kind> won;
    for (const Sensor& sensor : sensors)
      if (sensor.read && !covered.contains(sensor.kind)) won.insert(sensor.kind);
    for (const Sensor& sensor : sensors) all.push_back({family, sensor, won.contains(sensor.kind)});
    covered.merge(won);
  }
  // A part that nothing can read is still listed, with the cure that most nodes need.
  for (Candidate& candidate : all)
    if (candidate.family == "NVML" || candidate.family == "RAPL")
      candidate.counted |= !covered.contains(candidate.sensor.kind);
  std::stable_partition(all.begin(), all.end(),
                        [](const Candidate& one) { return one.sensor.kind < Kind::gpu; });
  return all;
}

}  // namespace

std::vector<Sensor> choose_sensors(const std::vector<std::string>& gpu_uuids, const SensorOptions& options) {
  std::vector<Sensor> sensors;
  for (Candidate& candidate : candidates(gpu_uuids, options))
    if (candidate.counted) sensors.push_back(std::move(candidate.sensor));
  return sensors;
}

std::vector<std::string> visible_gpus(const SensorOptions& options) {
  try {
    return nvml_visible_gpus(options);
  } catch (const Error&) {
    return {};
  }
}

std::vector<Finding> survey(const SensorOptions& options) {
  std::vector<std::string> gpus;
  std::string no_gpus = "CUDA_VISIBLE_DEVICES, or the job's limits, leave this process no GPU";
  try {
    gpus = nvml_visible_gpus(options);
  } catch (const Error& error) {
    no_gpus = error.what();
  }
  std::vector<Finding> findings;
  for (const auto& [family, sensor, counted] : candidates(gpus, options))
    findings.push_back({family, sensor.part, bool(sensor.read), counted && sensor.read, sensor.note});
  if (gpus.empty()) findings.push_back({.family = "NVML", .part = "gpu", .note = no_gpus});
  return findings;
}

std::function<double()> integral_of(std::function<double()> watts) {
  const double first_w = watts();
  return [watts = std::move(watts), last_w = first_w, joules = 0.0, since_last = Stopwatch()]() mutable {
    const double now_w = watts();
    joules += 0.5 * (std::exchange(last_w, now_w) + now_w) * since_last.lap_s();
    return joules;
  };
}

}  // namespace multigrain::meter
