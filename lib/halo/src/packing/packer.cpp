#include "packing/packer.hpp"

#include <multigrain/core/remote_gpu.hpp>

#include <algorithm>

namespace multigrain::halo::detail {

std::unique_ptr<Queue> queue_for(const Plan& plan) {
  if (plan.field_memory() == FieldMemory::host) return nullptr;
  if (plan.foreign) return plan.grid.owned().empty() ? nullptr : plan.foreign->queue();
  if constexpr (gpu::built)
    if (!plan.options.simulate_device) return cuda_queue();
  return simulated_queue();
}

Buffer<std::byte> device_buffer(const Plan& plan, Index bytes) {
  return Buffer<std::byte>(bytes, plan.uses_cuda() ? Memory::device : Memory::host);
}

Buffer<std::byte> staging_buffer(const Plan& plan, Index bytes) {
  Buffer<std::byte> buffer(bytes, plan.uses_cuda() ? Memory::pinned : Memory::host);
  // Takes the page faults now, and defines the padding between fields.
  std::fill_n(buffer.data(), bytes, std::byte{0});
  return buffer;
}

bool on_remote_gpu(const Plan& plan) { return plan.uses_cuda() && gpu::is_remote(); }

MessageBuffer staged_buffer(const Plan& plan, Index bytes, std::vector<Buffer<std::byte>>& owner) {
  // A kernel reaches pinned memory with less latency than a copy engine, but keeps its multiprocessors from
  // the interior work while the bytes cross the bus. So long messages go by copy engine.
  constexpr Index copy_engine_bytes = 256 << 10;
  MessageBuffer buffer{.data = owner.emplace_back(staging_buffer(plan, bytes)).data()};
  if (plan.field_memory() != FieldMemory::host && !plan.foreign &&
      (bytes >= copy_engine_bytes || on_remote_gpu(plan)))
    buffer.on_device = owner.emplace_back(device_buffer(plan, bytes)).data();
  return buffer;
}

void PackingList::add(const Copy& copy) {
  (plan_.on_device[copy.field] ? device_.copies : host_).push_back(copy);
}

void PackingList::add(const MessageLayout& message, const MessageBuffer& buffer, CopyEnd Copy::*buffer_end) {
  const bool packing = buffer_end == &Copy::to;
  std::vector<BulkCopy>& transfers = packing ? device_.downloads : device_.uploads;
  Index transferred_to = -1;
  for (Copy copy : message.copies) {
    const bool by_engine = buffer.on_device != nullptr && plan_.on_device[copy.field];
    CopyEnd& end = copy.*buffer_end;
    end.buffer = by_engine ? buffer.on_device : buffer.data;
    add(copy);
    if (!by_engine) continue;
    std::byte* pinned = buffer.data + end.offset;
    std::byte* device = buffer.on_device + end.offset;
    if (end.offset != transferred_to)
      transfers.push_back(packing ? BulkCopy{pinned, device, 0} : BulkCopy{device, pinned, 0});
    transfers.back().bytes += copy.bytes();
    transferred_to = end.offset + copy.bytes();
  }
}

Packer::Packer(const PackingList& list, Queue* queue) : host_(list.host_, list.plan_.threads) {
  if (!list.device_.copies.empty()) job_ = queue->prepare(list.device_);
}

}  // namespace multigrain::halo::detail
