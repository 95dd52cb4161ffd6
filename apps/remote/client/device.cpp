#include "remote/client/device.hpp"

#include <algorithm>

#include "remote/protocol/address_ranges.hpp"

namespace multigrain::remote {
namespace {

std::array<std::atomic<Device*>, most_gpus> devices{};

/// In place of a stream, for a captured kernel, which may run at any time.
constexpr Word in_a_graph = ~Word{0};

}  // namespace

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

void Device::finish(Wait::Target target, Word handle) {
  const Word last_covered = last_suspect_;
  link.ask(Wait{target, handle});
  if (last_covered == 0 || target == Wait::event) return;
  const std::lock_guard lock(mutex_);
  std::erase_if(suspects_, [&](const auto& entry) {
    return entry.second.serial <= last_covered &&
           (target == Wait::device ? entry.first != in_a_graph : entry.first == handle);
  });
}

void Device::wait_for(Wait::Target target, Word handle) {
  finish(target, handle);
  check(link.take_failure());
}

void Device::note_host_address(Word stream, const std::string& kernel) {
  const std::lock_guard lock(mutex_);
  suspects_[captures > 0 ? in_a_graph : stream] = {++last_suspect_, kernel};
}

std::string Device::kernel_with_host_address() {
  const std::lock_guard lock(mutex_);
  const auto last =
      std::ranges::max_element(suspects_, {}, [](const auto& entry) { return entry.second.serial; });
  return last != suspects_.end() ? last->second.kernel : "";
}

bool Device::has_succeeded(Word shape) {
  const std::lock_guard lock(mutex_);
  return good_shapes_.contains(shape);
}

void Device::note_success(Word shape) {
  const std::lock_guard lock(mutex_);
  if (good_shapes_.size() >= 1 << 16) good_shapes_.clear();
  good_shapes_.insert(shape);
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
