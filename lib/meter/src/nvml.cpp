// GPU energy through NVIDIA's management library. It is loaded at run time, and its few functions are
// declared here, because neither it nor its header need be on the machine that builds.
#include <dlfcn.h>
#include <multigrain/core/error.hpp>
#include <multigrain/meter/timer.hpp>

#include <memory>
#include <utility>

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
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml() {
    if (const auto shut_down = find<int()>("nvmlShutdown")) shut_down();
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

 private:
  template <class Signature>
  Signature* find(const char* function) const {
    return reinterpret_cast<Signature*>(dlsym(library_.get(), function));
  }

  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const {
    const auto entry = find<int(Arguments...)>(function);
    if (entry == nullptr) throw Error(std::string("NVML has no ") + function);
    const int status = entry(arguments...);
    if (status == 0) return;
    const auto describe = find<const char*(int)>("nvmlErrorString");
    throw Error(std::string(function) + " failed: " + (describe ? describe(status) : std::to_string(status)));
  }

  std::unique_ptr<void, int (*)(void*)> library_;
};

/// The trapezoid rule over readings of power.
class PowerIntegral {
 public:
  explicit PowerIntegral(std::function<double()> watts) : watts_(std::move(watts)), last_w_(watts_()) {}

  double operator()() {
    const double now_w = watts_();
    joules_ += 0.5 * (last_w_ + now_w) * std::exchange(since_last_, {}).seconds();
    last_w_ = now_w;
    return joules_;
  }

 private:
  std::function<double()> watts_;
  double last_w_;
  double joules_ = 0;
  Stopwatch since_last_;
};

void connect(Sensor& sensor, const std::shared_ptr<const Nvml>& nvml) {
  const Nvml::Card card = nvml->card(sensor.part);
  try {
    sensor.read = [nvml, card, first = nvml->joules(card)] { return nvml->joules(card) - first; };
    sensor.note = "NVML energy counter";
  } catch (const Error&) {  // cards before Volta have no counter
    sensor.read = PowerIntegral([nvml, card] { return nvml->watts(card); });
    sensor.note = "NVML power, integrated";
    sensor.poll_s = 0.05;
  }
}

}  // namespace

std::vector<Sensor> nvml_sensors(const std::vector<std::string>& uuids, const SensorOptions& options) {
  std::vector<Sensor> sensors;
  std::shared_ptr<const Nvml> nvml;
  for (const std::string& uuid : uuids) {
    Sensor& sensor = sensors.emplace_back(Sensor{.part = uuid, .kind = Kind::gpu, .step_s = 0.1});
    try {
      if (!nvml) nvml = std::make_shared<const Nvml>(options.nvml_library);
      connect(sensor, nvml);
    } catch (const Error& error) {
      sensor.note = error.what();
    }
  }
  return sensors;
}

}  // namespace multigrain::meter
