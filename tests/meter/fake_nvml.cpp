// Three cards, with NVML's names, units and status codes. Every read of a counter advances it.
#include <array>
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
}
