#include "nvml_library.hpp"

#include <multigrain/core/error.hpp>
#include <multigrain/core/remote_gpu.hpp>

#include <array>
#include <bit>
#include <map>
#include <mutex>

namespace multigrain::meter {
namespace {

constexpr int sm_clock = 1;
constexpr int memory_clock = 2;
constexpr int insufficient_size = 7;
constexpr int function_not_found = 13;

/// The runtime that mg-remote preloads carries these functions to its servers, under names of its own.
std::string symbol_of(const char* function) {
  return gpu::is_remote() ? std::string("multigrain_remote_") + function : function;
}

}  // namespace

template <class... Arguments>
int Nvml::status_of(const char* function, Arguments... arguments) const {
  const auto entry = library_.find<int(Arguments...)>(symbol_of(function).c_str());
  return entry != nullptr ? entry(arguments...) : function_not_found;
}

template <class... Arguments>
void Nvml::call(const char* function, Arguments... arguments) const {
  const int status = status_of(function, arguments...);
  if (status == 0) return;
  const auto describe = library_.find<const char*(int)>(symbol_of("nvmlErrorString").c_str());
  throw Error(std::string(function) + " failed: " + (describe ? describe(status) : std::to_string(status)));
}

template <class... Arguments>
double Nvml::number(const char* function, Arguments... arguments) const {
  unsigned value = 0;
  return status_of(function, arguments..., &value) == 0 ? static_cast<double>(value) : NAN;
}

// An empty name stands for the libraries that the process has already.
Nvml::Nvml(const std::string& file) : library_({gpu::is_remote() ? "" : file}, "NVIDIA's driver") {
  call("nvmlInit_v2");
}

std::shared_ptr<const Nvml> Nvml::open(const std::string& file) {
  static std::mutex mutex;
  static auto& opened = *new std::map<std::string, std::shared_ptr<const Nvml>>;  // NVML may go first at exit
  const std::lock_guard lock(mutex);
  auto& nvml = opened[file];
  if (!nvml) nvml = std::make_shared<const Nvml>(file);
  return nvml;
}

std::vector<Nvml::Card> Nvml::cards() const {
  unsigned count = 0;
  call("nvmlDeviceGetCount_v2", &count);
  std::vector<Card> found;
  for (unsigned index = 0; index < count; ++index)
    if (Card card = nullptr; status_of("nvmlDeviceGetHandleByIndex_v2", index, &card) == 0)
      found.push_back(card);
  return found;
}

Nvml::Card Nvml::card(const std::string& uuid) const {
  Card found = nullptr;
  call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &found);
  return found;
}

std::string Nvml::text(const char* function, Card card) const {
  std::array<char, 96> letters{};
  call(function, card, letters.data(), static_cast<unsigned>(letters.size()));
  return letters.data();
}

bool Nvml::is_partitioned(Card card) const {
  unsigned current = 0;
  unsigned pending = 0;
  return status_of("nvmlDeviceGetMigMode", card, &current, &pending) == 0 && current == 1;
}

int Nvml::numa_node(Card card) const {
  constexpr unsigned node_scope = 0;
  unsigned long nodes = 0;
  const int status = status_of("nvmlDeviceGetMemoryAffinity", card, 1U, &nodes, node_scope);
  return status == 0 && nodes != 0 ? std::countr_zero(nodes) : 0;
}

double Nvml::millijoules(Card card) const {
  unsigned long long count = 0;
  call("nvmlDeviceGetTotalEnergyConsumption", card, &count);
  return static_cast<double>(count);
}

// On recent cards nvmlDeviceGetPowerUsage is a mean over a second, which would blur a trace.
double Nvml::watts(Card card, Scope scope) const {
  struct {
    unsigned id = 186;  // NVML_FI_DEV_POWER_INSTANT
    Scope scope = Scope::gpu;
    long long timestamp = 0, latency_us = 0;
    int type = 0, status = 0;
    unsigned milliwatts = 0, unused = 0;
  } field{.scope = scope};
  if (status_of("nvmlDeviceGetFieldValues", card, 1, &field) == 0 && field.status == 0)
    return 1e-3 * field.milliwatts;
  return scope == Scope::gpu ? 1e-3 * number("nvmlDeviceGetPowerUsage", card) : NAN;
}

Reading Nvml::state(Card card, Scope scope) const {
  Reading reading{.watts = watts(card, scope),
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

Details Nvml::settings(Card card) const {
  Details details{.limit_w = 1e-3 * number("nvmlDeviceGetEnforcedPowerLimit", card),
                  .sm_limit_mhz = number("nvmlDeviceGetMaxClockInfo", card, sm_clock)};
  unsigned count = 0;  // with no room for the list, NVML gives its length
  const int status =
      status_of("nvmlDeviceGetComputeRunningProcesses_v3", card, &count, static_cast<void*>(nullptr));
  if (status == 0 || status == insufficient_size) details.other_processes = count;
  return details;
}

}  // namespace multigrain::meter
