#include "ring.hpp"

#include <cstring>

namespace multigrain::halo::detail {
namespace {

constexpr int relay_tag = 0;

enum class Direction { out, in };

std::vector<Slot> make_slots(const RingSetting& setting, const Link& link, Direction direction, int count) {
  const bool out = direction == Direction::out;
  const Index bytes = Index{sizeof(Stamp)} + (out ? link.out : link.in).bytes;
  std::vector<Slot> slots;
  for (int i = 0; i < count; ++i) {
    std::byte* data = setting.buffers.emplace_back(staging_buffer(setting.plan, bytes)).data();
    PackingList list(setting.plan);
    if (out)
      list.pack(link.out, {.buffer = data + sizeof(Stamp)});
    else
      list.unpack(link.in, {.buffer = data + sizeof(Stamp)});
    const auto parts = in_parts(data, bytes, link.peer, setting.plan.options.max_message_bytes);
    slots.push_back({data, parts, Packer(list, setting.queue),
                     out ? Requests(0, parts.size()) : Requests(parts.size(), 0)});
  }
  return slots;
}

Stamp stamp_of(const Slot& slot) {
  Stamp stamp;
  std::memcpy(&stamp, slot.data, sizeof stamp);
  return stamp;
}

}  // namespace

Outbox::Outbox(const RingSetting& setting, const Link& link, int in_flight)
    : comm_(setting.comm),
      slots_(make_slots(setting, link, Direction::out, in_flight)),
      bytes_(link.out.bytes),
      same_node_(link.same_node) {}

bool Outbox::load(Addresses fields, const Stamp& stamp) {
  if (loaded_ - freed_ == std::ssize(slots_)) return false;
  Slot& next = slot(loaded_++);
  std::memcpy(next.data, &stamp, sizeof stamp);
  next.packer.launch_on_device(fields);
  next.packer.run_on_host(fields);
  version_ = stamp.version;
  return true;
}

void Outbox::advance() {
  for (; sent_ < loaded_ && slot(sent_).packer.device_done(); ++sent_)
    for (std::size_t i = 0; const Message& part : slot(sent_).parts)
      check_mpi(MPI_Issend(part.data, part.bytes, MPI_BYTE, part.peer, relay_tag, comm_,
                           slot(sent_).requests.send(i++)),
                "MPI_Issend");
  while (freed_ < sent_ && slot(freed_).requests.test()) ++freed_;
}

void Outbox::count_one(Statistics& statistics) const {
  (same_node_ ? statistics.intra_node_bytes : statistics.inter_node_bytes) += bytes_;
  statistics.messages += std::ssize(slots_.front().parts);
}

// One slot more than the sender has, to hold the newest rim while the others receive.
Inbox::Inbox(const RingSetting& setting, const Link& link, int in_flight)
    : comm_(setting.comm), slots_(make_slots(setting, link, Direction::in, in_flight + 1)) {}

void Inbox::post_receives() {
  for (; posted_ - arrived_ < std::ssize(slots_) - 1 && slot(posted_).packer.device_done(); ++posted_)
    for (std::size_t i = 0; const Message& part : slot(posted_).parts)
      check_mpi(MPI_Irecv(part.data, part.bytes, MPI_BYTE, part.peer, relay_tag, comm_,
                          slot(posted_).requests.receive(i++)),
                "MPI_Irecv");
}

bool Inbox::advance() {
  // The bound takes in all that can have been waiting, yet keeps a fast sender from holding this rank here.
  for (std::size_t taken = 0; taken < 2 * slots_.size() && !ended_; ++taken) {
    post_receives();
    // A test that fails also drives MPI, and may complete the request that it has just reported as open.
    if (arrived_ == posted_ || !(slot(arrived_).requests.test() || slot(arrived_).requests.test())) break;
    ended_ = stamp_of(slot(arrived_++)).last != 0;
  }
  return arrived_ > unloaded_;
}

Index Inbox::unload(Addresses fields) {
  Slot& newest = slot(arrived_ - 1);
  newest.packer.launch_on_device(fields);
  newest.packer.run_on_host(fields);
  unloaded_ = arrived_;
  return stamp_of(newest).version;
}

}  // namespace multigrain::halo::detail
