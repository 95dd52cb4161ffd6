// GPU energy through NVIDIA's management library. It is loaded at run time, and its few functions are
// declared here, because neither it nor its header need be on the machine that builds. All of them
// only read.
#include <dlfcn.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/gpu.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <sstream>

#include "sensor.hpp"

namespace multigrain::meter {
namespace {

class Nvml {
 public:
  using Card = struct Opaque*;

  // The library stays loaded, as it may have threads of its own.
  explicit Nvml(const std::string& file)
      : library_(dlopen(file.c_str(), RTLD_NOW | RTLD_NODELETE), &dlclose) {
    if (!library_) throw Error("cannot load " + file + ", which comes with NVIDIA's driver");
    call("nvmlInit_v2");
  }

  /// By UUID, because NVML's numbers ignore CUDA_VISIBLE_DEVICES.
  [[nodiscard]] Card card(const std::string& uuid) const {
    Card found = nullptr;
    call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &found);
    return found;
  }

  [[nodiscard]] double joules(Card card) const {
    unsigned long long millijoules = 0;
    call("nvmlDeviceGetTotalEnergyConsumption", card, &millijoules);
    return static_cast<double>(millijoules) * 1e-3;
  }

  [[nodiscard]] double watts(Card card) const {
    unsigned milliwatts = 0;
    call("nvmlDeviceGetPowerUsage", card, &milliwatts);
    return milliwatts * 1e-3;
  }

  /// In the order of the PCI bus.
  [[nodiscard]] std::vector<Card> cards() const {
    unsigned count = 0;
    call("nvmlDeviceGetCount_v2", &count);
    std::vector<Card> found;
    for (unsigned index = 0; index < count; ++index)
      if (Card card = nullptr; status_of("nvmlDeviceGetHandleByIndex_v2", index, &card) == 0)
        found.push_back(card);
    return found;
  }

  [[nodiscard]] std::string text(const char* function, Card card) const {
    std::array<char, 96> letters{};
    call(function, card, letters.data(), static_cast<unsigned>(letters.size()));
    return letters.data();
  }

  [[nodiscard]] Reading state(Card card) const {
    Reading reading{.watts = present_watts(card),
                    .sm_mhz = number("nvmlDeviceGetClockInfo", card, sm_clock),
                    .memory_mhz = number("nvmlDeviceGetClockInfo", card, memory_clock)};
    struct {
      unsigned long long total, free, used;
    } bytes{};
    if (status_of("nvmlDeviceGetMemoryInfo", card, &bytes) == 0)
      reading.memory_bytes = static_cast<double>(bytes.used);
    struct {
      unsigned cores, memory;
    } percent{};
    if (status_of("nvmlDeviceGetUtilizationRates", card, &percent) == 0)
      reading.utilisation = percent.cores / 100.0;
    return reading;
  }

  [[nodiscard]] Details settings(Card card) const {
    Details details{.limit_w = 1e-3 * number("nvmlDeviceGetEnforcedPowerLimit", card),
                    .sm_limit_mhz = number("nvmlDeviceGetMaxClockInfo", card, sm_clock)};
    unsigned count = 0;  // with no room for the list, NVML gives its length
    const int status =
        status_of("nvmlDeviceGetComputeRunningProcesses_v3", card, &count, static_cast<void*>(nullptr));
    if (status == 0 || status == insufficient_size) details.other_processes = count;
    return details;
  }

 private:
  static constexpr int sm_clock = 1;
  static constexpr int memory_clock = 2;
  static constexpr int insufficient_size = 7;
  static constexpr int function_not_found = 13;

  /// On recent cards nvmlDeviceGetPowerUsage is a mean over a second, which would blur a trace.
  [[nodiscard]] double present_watts(Card card) const {
    struct {
      unsigned id = 186;  // NVML_FI_DEV_POWER_INSTANT
      unsigned scope = 0;
      long long timestamp = 0, latency_us = 0;
      int type = 0, status = 0;
      unsigned milliwatts = 0, unused = 0;
    } field;
    if (status_of("nvmlDeviceGetFieldValues", card, 1, &field) == 0 && field.status == 0)
      return 1e-3 * field.milliwatts;
    return 1e-3 * number("nvmlDeviceGetPowerUsage", card);
  }

  /// What a function puts in its last argument, or NaN.
  template <class... Arguments>
  double number(const char* function, Arguments... arguments) const {
    unsigned value = 0;
    return status_of(function, arguments..., &value) == 0 ? static_cast<double>(value) : NAN;
  }

  template <class Signature>
  Signature* find(const char* function) const {
    return reinterpret_cast<Signature*>(dlsym(library_.get(), function));
  }

  template <class... Arguments>
  int status_of(const char* function, Arguments... arguments) const {
    const auto entry = find<int(Arguments...)>(function);
    return entry != nullptr ? entry(arguments...) : function_not_found;
  }

  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const {
    const int status = status_of(function, arguments...);
    if (status == 0) return;
    const auto describe = find<const char*(int)>("nvmlErrorString");
    throw Error(std::string(function) + " failed: " + (describe ? describe(status) : std::to_string(status)));
  }

  std::unique_ptr<void, int (*)(void*)> library_;
};

void connect(Sensor& sensor, const std::shared_ptr<const Nvml>& nvml) {
  const Nvml::Card card = nvml->card(sensor.part);
  sensor.gauge = [nvml, card] { return nvml->state(card); };
  sensor.settings = [nvml, card] { return nvml->settings(card); };
  try {
    sensor.read = [nvml, card, first = nvml->joules(card)] { return nvml->joules(card) - first; };
    sensor.note = "NVML energy counter";
  } catch (const Error&) {  // cards before Volta have no counter
    sensor.read = integral_of([nvml, card] { return nvml->watts(card); });
    sensor.note = "NVML power, integrated";
    sensor.poll_s = 0.05;
  }
}

/// Starting NVML is slow, so a process does it once for each library.
std::shared_ptr<const Nvml> open_nvml(const std::string& file) {
  static std::mutex mutex;
  static auto& opened = *new std::map<std::string, std::shared_ptr<const Nvml>>;  // NVML may go first at exit
  const std::lock_guard lock(mutex);
  auto& nvml = opened[file];
  if (!nvml) nvml = std::make_shared<const Nvml>(file);
  return nvml;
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
    if (index == all.size()) break;
    if (std::count(picked.begin(), picked.end(), all[index]) == 0) picked.push_back(all[index]);
  }
  return picked;
}

}  // namespace

std::vector<std::string> nvml_visible_gpus(const SensorOptions& options) {
  const auto nvml = open_nvml(options.nvml_library);
  std::vector<std::string> uuids;
  std::set<std::string> models;
  for (const Nvml::Card card : nvml->cards()) {
    uuids.push_back(nvml->text("nvmlDeviceGetUUID", card));
    models.insert(nvml->text("nvmlDeviceGetName", card));
  }
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return uuids;
  // CUDA numbers the fastest model first, and cards of one model as NVML does.
  if (models.size() == 1 || gpu::count() == 0) return pick_gpus(uuids, list);
  uuids.clear();
  for (int device = 0; device < gpu::count(); ++device) uuids.push_back(gpu::properties(device).uuid);
  return uuids;
}

std::vector<Sensor> nvml_sensors(const std::vector<std::string>& uuids, const SensorOptions& options) {
  std::vector<Sensor> sensors;
  for (const std::string& uuid : uuids) {
    Sensor& sensor = sensors.emplace_back(Sensor{.part = uuid, .kind = Kind::gpu, .step_s = 0.1});
    try {
      connect(sensor, open_nvml(options.nvml_library));
    } catch (const Error& error) {
      sensor.note = error.what();
    }
  }
  return sensors;
}

}  // namespace multigrain::meter
