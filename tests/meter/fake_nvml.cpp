// Three cards, with NVML's names, units and status codes. Every read of a counter advances it.
#include <array>
#include <cstring>
#include <string_view>

namespace {

struct Card {
  std::string_view uuid;
  unsigned long long millijoules_per_read;  // 0 for a card without a counter
  unsigned milliwatts;
  unsigned long long millijoules = 7'000'000;
};

std::array<Card, 3> cards{{{"GPU-other-job", 999'000, 0}, {"GPU-ours", 42'500, 0}, {"GPU-old", 0, 200'000}}};
constexpr int not_supported = 3;
constexpr int not_found = 6;
constexpr int insufficient_size = 7;

}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }
const char* nvmlErrorString(int status) { return status == not_found ? "Not Found" : "Not Supported"; }

int nvmlDeviceGetHandleByUUID(const char* uuid, void** handle) {
  for (Card& card : cards)
    if (card.uuid == uuid) {
      *handle = &card;
      return 0;
    }
  return not_found;
}

int nvmlDeviceGetTotalEnergyConsumption(void* handle, unsigned long long* millijoules) {
  Card& card = *static_cast<Card*>(handle);
  if (card.millijoules_per_read == 0) return not_supported;
  *millijoules = card.millijoules += card.millijoules_per_read;
  return 0;
}

int nvmlDeviceGetPowerUsage(void* handle, unsigned* milliwatts) {
  *milliwatts = static_cast<Card*>(handle)->milliwatts;
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = cards.size();
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** handle) {
  *handle = &cards.at(index);
  return 0;
}

int nvmlDeviceGetUUID(void* handle, char* text, unsigned room) {
  std::strncpy(text, static_cast<Card*>(handle)->uuid.data(), room);
  return 0;
}

int nvmlDeviceGetName(void* /*handle*/, char* text, unsigned room) {
  std::strncpy(text, "Fake", room);
  return 0;
}

int nvmlDeviceGetClockInfo(void* /*handle*/, int clock, unsigned* megahertz) {
  *megahertz = std::array{1, 1400, 2600}.at(clock);  // graphics, SM, memory
  return 0;
}

int nvmlDeviceGetMemoryInfo(void* /*handle*/, unsigned long long* total_free_used) {
  total_free_used[2] = 5'000'000'000;
  return 0;
}

int nvmlDeviceGetUtilizationRates(void* /*handle*/, unsigned* cores_and_memory) {
  cores_and_memory[0] = 75;
  return 0;
}

int nvmlDeviceGetEnforcedPowerLimit(void* /*handle*/, unsigned* milliwatts) {
  *milliwatts = 300'000;
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* handle, unsigned* count, void* /*list*/) {
  *count = handle == cards.data() ? 1 : 0;
  return *count > 0 ? insufficient_size : 0;
}
}
