#include "relay/ring.hpp"

#include <algorithm>
#include <cstring>

namespace multigrain::halo::detail {
namespace {

constexpr int relay_tag = 0;

enum class Flow { out, in };

std::vector<RingEntry> make_entries(const RingContext& context, const Link& link, Flow flow, int count) {
  const bool out = flow == Flow::out;
  const Index bytes = Index{sizeof(RelayHeader)} + (out ? link.out : link.in).bytes;
  std::vector<RingEntry> entries;
  for (int i = 0; i < count; ++i) {
    std::byte* data = context.buffers.emplace_back(staging_buffer(context.plan, bytes)).data();
    MessageBuffer cells{.data = data + sizeof(RelayHeader)};
    if (on_remote_gpu(context.plan))
      cells.on_device = context.buffers.emplace_back(device_buffer(context.plan, bytes)).data();
    PackingList list(context.plan);
    if (out)
      list.pack(link.out, cells);
    else
      list.unpack(link.in, cells);
    const auto parts = in_parts(data, bytes, link.peer, context.plan.options.max_message_bytes);
    entries.push_back({data, parts, Packer(list, context.queue),
                       out ? Requests(0, parts.size()) : Requests(parts.size(), 0)});
  }
  return entries;
}

RelayHeader header_of(const RingEntry& entry) {
  RelayHeader header;
  std::memcpy(&header, entry.data, sizeof header);
  return header;
}

}  // namespace

SendRing::SendRing(const RingContext& context, const Link& link, int in_flight)
    : comm_(context.comm),
      entries_(make_entries(context, link, Flow::out, in_flight)),
      bytes_(link.out.bytes),
      same_node_(link.same_node) {}

bool SendRing::pack(Addresses fields, const RelayHeader& header) {
  if (packed_ - freed_ == std::ssize(entries_)) return false;
  RingEntry& next = entry(packed_++);
  std::memcpy(next.data, &header, sizeof header);
  if (!header.repeats) {
    next.packer.launch_on_device(fields);
    next.packer.run_on_host(fields);
  }
  newest_ = header;
  return true;
}

void SendRing::advance() {
  for (; sent_ < packed_ && entry(sent_).packer.device_done(); ++sent_) {
    RingEntry& next = entry(sent_);
    // Every part is sent, if only empty, since each has a receive waiting.
    Index left = Index{sizeof(RelayHeader)} + (header_of(next).repeats ? 0 : bytes_);
    for (std::size_t i = 0; const Message& part : next.parts) {
      const auto bytes = static_cast<int>(std::min<Index>(left, part.bytes));
      left -= bytes;
      check_mpi(MPI_Issend(part.data, bytes, MPI_BYTE, part.peer, relay_tag, comm_, next.requests.send(i++)),
                "MPI_Issend");
    }
  }
  while (freed_ < sent_ && entry(freed_).requests.test()) ++freed_;
}

void SendRing::count_one(Statistics& statistics) const {
  (same_node_ ? statistics.intra_node_bytes : statistics.inter_node_bytes) += newest_.repeats ? 0 : bytes_;
  statistics.messages += std::ssize(entries_.front().parts);
}

// One entry more than the sender has, to hold the newest rim while the others receive.
ReceiveRing::ReceiveRing(const RingContext& context, const Link& link, int in_flight)
    : comm_(context.comm), entries_(make_entries(context, link, Flow::in, in_flight + 1)) {}

void ReceiveRing::post_receives() {
  for (; posted_ - arrived_ < std::ssize(entries_) - 1 && entry(posted_).packer.device_done(); ++posted_)
    for (std::size_t i = 0; const Message& part : entry(posted_).parts)
      check_mpi(MPI_Irecv(part.data, part.bytes, MPI_BYTE, part.peer, relay_tag, comm_,
                          entry(posted_).requests.receive(i++)),
                "MPI_Irecv");
}

bool ReceiveRing::advance() {
  // The bound takes in all that can have been waiting, yet keeps a fast sender from holding this rank here.
  for (std::size_t taken = 0; taken < 2 * entries_.size() && !ended_; ++taken) {
    post_receives();
    // A test that fails also drives MPI, and may complete the request that it has just reported as open.
    if (arrived_ == posted_ || !(entry(arrived_).requests.test() || entry(arrived_).requests.test())) break;
    ended_ = header_of(entry(arrived_++)).last;
  }
  return arrived_ > unpacked_;
}

Index ReceiveRing::unpack(Addresses fields) {
  const RelayHeader header = header_of(entry(arrived_ - 1));
  // No receive is posted after a last message, so the entry before it is still whole.
  RingEntry& newest = entry(arrived_ - (header.repeats ? 2 : 1));
  newest.packer.launch_on_device(fields);
  newest.packer.run_on_host(fields);
  unpacked_ = arrived_;
  return header.version;
}

}  // namespace multigrain::halo::detail
