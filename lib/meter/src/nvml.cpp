// NVIDIA's GPUs: which of them a process may use, and their sensors.
#include <multigrain/core/error.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/core/remote_gpu.hpp>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include "nvml_library.hpp"
#include "sensor.hpp"

namespace multigrain::meter {
namespace {

constexpr double least_processor_w = 10;

bool is_mig_instance(const std::string& uuid) { return uuid.starts_with("MIG-"); }

bool has_counter(const Nvml& nvml, Nvml::Card card) {
  try {
    return nvml.millijoules(card) >= 0;
  } catch (const Error&) {  // before Volta
    return false;
  }
}

void connect(Sensor& sensor, const SensorOptions& options) {
  const char* shared = "a MIG instance shares its card's sensor with the others; measure on a whole GPU";
  if (is_mig_instance(sensor.part)) throw Error(shared);
  const auto nvml = Nvml::open(options.nvml_library);
  const Nvml::Card card = nvml->card(sensor.part);
  if (nvml->is_partitioned(card)) throw Error(shared);

  // Grace Hopper's counter covers the whole module, so its processor is taken out. Where that cannot be done,
  // and on other superchips, only the GPU's own power is sure to leave the processor out.
  const bool grace_hopper = nvml->model(card).find("GH200") != std::string::npos;
  const bool superchip = grace_hopper || nvml->watts(card, Nvml::Scope::module) >
                                             nvml->watts(card, Nvml::Scope::gpu) + least_processor_w;
  const auto processor =
      grace_hopper && sensor.server.empty() ? grace_sensor(nvml->numa_node(card), options) : std::nullopt;
  auto scope = Nvml::Scope::gpu;
  if (has_counter(*nvml, card) && (!superchip || processor)) {
    sensor.read = [nvml, card] { return nvml->millijoules(card); };
    sensor.scale.unit = 1e-3;
    sensor.note = "NVML energy counter";
    if (processor) {
      sensor.inside = {*processor};
      sensor.note += " of the module, less its processor";
      scope = Nvml::Scope::module;
    }
  } else {
    sensor.read = [nvml, card] {
      const double watts = nvml->watts(card, Nvml::Scope::gpu);
      if (std::isnan(watts)) throw Error("the card does not give its power");
      return watts;
    };
    sensor.read();
    sensor.scale.quantity = Quantity::power;
    sensor.note = "NVML power, integrated";
  }
  sensor.gauge = [nvml, card, scope] { return nvml->state(card, scope); };
  sensor.settings = [nvml, card] { return nvml->settings(card); };
}

/// CUDA reads the list up to its first entry that names no GPU.
std::vector<std::string> pick_gpus(const std::vector<std::string>& all, const std::string& list) {
  std::vector<std::string> picked;
  std::istringstream entries(list);
  for (std::string entry; std::getline(entries >> std::ws, entry, ',');) {
    std::size_t index = 0;
    while (index < all.size() && entry != std::to_string(index) &&
           !(entry.size() > 4 && all[index].starts_with(entry)))
      ++index;
    if (index == all.size() && !is_mig_instance(entry)) break;
    const std::string& uuid = index < all.size() ? all[index] : entry;
    if (std::count(picked.begin(), picked.end(), uuid) == 0) picked.push_back(uuid);
  }
  return picked;
}

}  // namespace

std::vector<std::string> visible_gpus(const SensorOptions& options) {
  std::vector<std::string> uuids;
  std::set<std::string> models;
  try {
    const auto nvml = Nvml::open(options.nvml_library);
    for (const Nvml::Card card : nvml->cards()) {
      uuids.push_back(nvml->uuid(card));
      models.insert(nvml->model(card));
    }
  } catch (const Error&) {  // CUDA may work all the same, and its GPUs are then listed without a sensor
    models.clear();
  }
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  // CUDA numbers the fastest model first, and cards of one model as NVML does.
  const bool nvml_suffices = list == nullptr ? !models.empty() : models.size() == 1;
  if (!gpu::is_remote() && (nvml_suffices || gpu::count() == 0))
    return list == nullptr ? uuids : pick_gpus(uuids, list);
  uuids.clear();
  for (int device = 0; device < gpu::count(); ++device) uuids.push_back(gpu::properties(device).uuid);
  return uuids;
}

std::vector<Sensor> nvml_sensors(const std::vector<std::string>& uuids, const SensorOptions& options) {
  std::vector<Sensor> sensors;
  for (const std::string& uuid : uuids) {
    Sensor& sensor = sensors.emplace_back(Sensor{.part = uuid, .kind = Kind::gpu, .scale = {.step_s = 0.1}});
    sensor.server = gpu::server_of(uuid);
    try {
      connect(sensor, options);
    } catch (const Error& error) {
      sensor.read = nullptr;
      sensor.note = error.what();
    }
  }
  return sensors;
}

}  // namespace multigrain::meter
