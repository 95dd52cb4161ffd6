#include "remote/client/gpus.hpp"

#include <algorithm>
#include <sstream>

#include "remote/client/diagnostics.hpp"
#include "remote/client/settings.hpp"

namespace multigrain::remote {
namespace {

/// All of these need memory that the GPU shares with this host or with another process.
constexpr std::pair<cudaDeviceAttr, int cudaDeviceProp::*> lacking[]{
    {cudaDevAttrIntegrated, &cudaDeviceProp::integrated},
    {cudaDevAttrCanMapHostMemory, &cudaDeviceProp::canMapHostMemory},
    {cudaDevAttrManagedMemory, &cudaDeviceProp::managedMemory},
    {cudaDevAttrConcurrentManagedAccess, &cudaDeviceProp::concurrentManagedAccess},
    {cudaDevAttrPageableMemoryAccess, &cudaDeviceProp::pageableMemoryAccess},
    {cudaDevAttrPageableMemoryAccessUsesHostPageTables,
     &cudaDeviceProp::pageableMemoryAccessUsesHostPageTables},
    {cudaDevAttrDirectManagedMemAccessFromHost, &cudaDeviceProp::directManagedMemAccessFromHost},
    {cudaDevAttrCanUseHostPointerForRegisteredMem, &cudaDeviceProp::canUseHostPointerForRegisteredMem},
    {cudaDevAttrHostNativeAtomicSupported, &cudaDeviceProp::hostNativeAtomicSupported},
    {cudaDevAttrIpcEventSupport, &cudaDeviceProp::ipcEventSupported},
    {cudaDevAttrMemoryPoolsSupported, &cudaDeviceProp::memoryPoolsSupported},
    {cudaDevAttrGPUDirectRDMASupported, &cudaDeviceProp::gpuDirectRDMASupported}};

void add_gpus_of(const Endpoint& server, std::vector<Gpu>& all) {
  Link* const link = new Link(server);
  const std::string reply = link->ask(Describe{});
  Reader descriptions(reply);
  for (int ordinal = 0; !descriptions.empty(); ++ordinal) {
    GpuDescription& description =
        all.emplace_back(Gpu{descriptions.take<GpuDescription>(), server, link, ordinal}).description;
    description.uuid.back() = description.pci_address.back() = '\0';
    for (const auto& [attribute, member] : lacking) description.properties.*member = 0;
  }
}

/// As CUDA reads the list: numbers or starts of UUIDs, up to the first entry that names no further GPU.
std::vector<Gpu> visible_among(const std::vector<Gpu>& all, const std::string& list) {
  std::vector<Gpu> visible;
  std::vector<bool> taken(all.size());
  std::istringstream entries(list);
  for (std::string entry; std::getline(entries >> std::ws, entry, ',');) {
    const auto found = std::ranges::find_if(all, [&](const Gpu& gpu) {
      const std::string_view uuid = gpu.description.uuid.data();
      return entry == std::to_string(&gpu - all.data()) || (entry.size() > 4 && uuid.starts_with(entry));
    });
    if (found == all.end() || taken[found - all.begin()]) break;
    taken[found - all.begin()] = true;
    visible.push_back(*found);
  }
  if (visible.empty()) tell("CUDA_VISIBLE_DEVICES hides all of the servers' GPUs; unset it to use them");
  return visible;
}

}  // namespace

const std::vector<Gpu>& gpus() {
  static const auto& found = *[] {
    std::vector<Gpu> all;
    for (const Endpoint& server : inherited_settings().servers) add_gpus_of(server, all);
    if (const auto list = chosen_gpus()) all = visible_among(all, *list);
    if (all.size() > most_gpus) throw InputError("a process can use 64 GPUs at most; name fewer servers");
    return new std::vector(std::move(all));
  }();
  return found;
}

const Gpu& gpu_numbered(int number) {
  if (gpus().empty()) throw Failure{cudaErrorNoDevice};
  if (number < 0 || number >= std::ssize(gpus())) throw Failure{cudaErrorInvalidDevice};
  return gpus()[number];
}

int attribute_of(int gpu, cudaDeviceAttr attribute) {
  const Gpu& asked = gpu_numbered(gpu);
  if (std::ranges::any_of(lacking, [&](const auto& one) { return one.first == attribute; })) return 0;
  static std::mutex mutex;
  static auto& known = *new std::map<std::pair<int, int>, int>;
  const std::lock_guard lock(mutex);
  const std::pair<int, int> key{gpu, attribute};
  if (!known.contains(key))
    known.emplace(key, Reader(asked.inquiries->ask(GetAttribute{asked.ordinal, attribute})).take<int>());
  return known[key];
}

}  // namespace multigrain::remote
