#include "packer.hpp"

#include <algorithm>

namespace multigrain::halo::detail {

std::unique_ptr<Queue> queue_for(const Plan& plan) {
  if (plan.residence() == Residence::host) return nullptr;
  if constexpr (gpu::built)
    if (!plan.options.simulate_device) return cuda_queue();
  return simulated_queue();
}

Buffer<std::byte> device_buffer(const Plan& plan, Index bytes) {
  return Buffer<std::byte>(bytes, plan.options.simulate_device ? Memory::host : Memory::device);
}

Buffer<std::byte> staging_buffer(const Plan& plan, Index bytes) {
  const bool pinned = plan.residence() != Residence::host && !plan.options.simulate_device;
  Buffer<std::byte> buffer(bytes, pinned ? Memory::pinned : Memory::host);
  // Takes the page faults now, and defines the padding between fields.
  std::fill_n(buffer.data(), bytes, std::byte{0});
  return buffer;
}

void PackingList::add(const Copy& copy) {
  (plan_.on_device[copy.field] ? device_.copies : host_).push_back(copy);
}

void PackingList::add(const Cargo& cargo, const Dock& dock, Place Copy::*buffer_end) {
  const bool packing = buffer_end == &Copy::to;
  std::vector<Transfer>& transfers = packing ? device_.downloads : device_.uploads;
  Index transferred_to = -1;
  for (Copy copy : cargo.copies) {
    const bool mirrored = dock.mirror != nullptr && plan_.on_device[copy.field];
    Place& place = copy.*buffer_end;
    place.buffer = mirrored ? dock.mirror : dock.buffer;
    add(copy);
    if (!mirrored) continue;
    std::byte* pinned = dock.buffer + place.offset;
    std::byte* device = dock.mirror + place.offset;
    if (place.offset != transferred_to)
      transfers.push_back(packing ? Transfer{pinned, device, 0} : Transfer{device, pinned, 0});
    transfers.back().bytes += copy.bytes();
    transferred_to = place.offset + copy.bytes();
  }
}

Packer::Packer(const PackingList& list, Queue* queue) : host_(list.host_, list.plan_.threads) {
  if (!list.device_.copies.empty()) job_ = queue->prepare(list.device_);
}

}  // namespace multigrain::halo::detail
