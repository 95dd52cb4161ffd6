#include "remote/client/gpus.hpp"

#include <algorithm>
#include <sstream>

#include "remote/client/endings.hpp"
#include "remote/client/settings.hpp"
#include "remote/protocol/address_ranges.hpp"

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

std::array<std::atomic<Device*>, most_gpus> devices{};

}  // namespace

const std::vector<Gpu>& gpus() {
  static const auto& found = *[] {
    std::vector<Gpu> all;
    for (const Endpoint& server : inherited_settings().servers) add_gpus_of(server, all);
    if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) all = visible_among(all, list);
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

const char* text_of(Library library, int status, Wording wording) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::pair<Library, int>, std::string>;
  const std::lock_guard lock(mutex);
  std::string& texts = known[{library, status}];
  if (texts.empty()) {
    try {
      require_usable_links();
      texts = gpu_numbered(0).inquiries->ask(Explain{to_word(library), to_word(status)}) + '\0';
    } catch (const Failure&) {
      const std::string number = "status " + std::to_string(status);
      texts = number + '\0' + (library == Library::nvml ? "the server cannot use NVML, " + number : number);
    }
  }
  return texts.c_str() + (wording == Wording::name ? 0 : texts.find('\0') + 1);
}

Device::Device(int gpu) : number(gpu), link(*new Link(gpu_numbered(gpu).server)) {
  static std::array<bool, most_gpus> has_window{};
  if (!std::exchange(has_window.at(gpu), true) && !reserve_addresses(window_of(gpu), window_bytes))
    throw Error(
        "cannot reserve addresses for a GPU; lift the limit on virtual memory with ulimit -v unlimited");
  try {
    link.ask(Open{to_word(gpu_numbered(gpu).ordinal), to_word(gpu)});
  } catch (const Failure&) {
    link.close();
    throw;
  }
}

void Device::wait_for(Wait::Target target, Word handle) {
  link.ask(Wait{target, handle});
  check(link.take_failure());
}

bool Device::is_proven(Word shape) {
  const std::lock_guard lock(mutex_);
  return proven_.contains(shape);
}

void Device::prove(Word shape) {
  const std::lock_guard lock(mutex_);
  if (proven_.size() >= 1 << 16) proven_.clear();
  proven_.insert(shape);
}

Device* open_device(int number) {
  return number >= 0 && number < most_gpus ? devices.at(number).load() : nullptr;
}

Device& device_numbered(int number) {
  if (Device* open = open_device(number)) return *open;
  gpu_numbered(number);
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (devices.at(number) == nullptr) devices.at(number) = new Device(number);
  return *devices.at(number);
}

std::vector<Device*> open_devices() {
  std::vector<Device*> open;
  for (Device* device : devices)
    if (device != nullptr) open.push_back(device);
  return open;
}

void close_device(int number) {
  if (Device* device = devices.at(number).exchange(nullptr)) device->link.close();
}

int& current_gpu() {
  thread_local int number = 0;
  return number;
}

Device& device_of_handle(Word handle) {
  Device* const device =
      gpu_of_handle(handle) < most_gpus ? open_device(static_cast<int>(gpu_of_handle(handle))) : nullptr;
  if (device == nullptr) throw Failure{cudaErrorInvalidResourceHandle};
  return *device;
}

}  // namespace multigrain::remote
