#include "ranks/redistribution.hpp"

#include <multigrain/core/stopwatch.hpp>

#include <algorithm>

namespace multigrain::multigrid::detail {

Redistribution::Redistribution(const halo::Grid& grid, Executor& executor, const Blocks& from,
                               const Blocks& to)
    : grid_(grid), executor_(&executor) {
  const int rank = grid.rank();
  kept_ = intersect(from.areas[rank], to.areas[rank]);
  Index bytes = 0;
  const auto add = [&](std::vector<Message>& messages, int peer, const Area& area) {
    if (peer == rank || area.empty()) return;
    messages.push_back({peer, area, bytes});
    bytes += area.count() * Index{sizeof(double)};
  };
  for (int peer = 0; peer < grid.size(); ++peer) {
    add(sends_, peer, intersect(from.areas[rank], to.areas[peer]));
    add(receives_, peer, intersect(from.areas[peer], to.areas[rank]));
  }
  buffer_ = gpu::MappedBuffer<std::byte>(bytes, executor.on_gpu() ? Memory::pinned : Memory::host);
}

void Redistribution::send_and_receive(Index element_bytes) {
  constexpr Index longest_part = Index{1} << 30;
  constexpr int tag = 0;
  const host::Stopwatch stopwatch;
  std::vector<MPI_Request> requests;
  const auto post = [&](const Message& message, const auto& call, const char* name) {
    const Index bytes = message.area.count() * element_bytes;
    for (Index first = 0; first < bytes; first += longest_part)
      check_mpi(call(buffer_.on_host() + message.offset + first,
                     static_cast<int>(std::min(longest_part, bytes - first)), MPI_BYTE, message.peer, tag,
                     grid_.comm(), &requests.emplace_back()),
                name);
    return bytes;
  };
  for (const Message& message : receives_) post(message, MPI_Irecv, "MPI_Irecv");
  for (const Message& message : sends_) {
    (grid_.shares_node_with(message.peer) ? statistics_.intra_node_bytes : statistics_.inter_node_bytes) +=
        post(message, MPI_Isend, "MPI_Isend");
    ++statistics_.messages;
  }
  const Waiting waiting;
  check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE),
            "MPI_Waitall");
  statistics_.wait_s += stopwatch.seconds();
}

}  // namespace multigrain::multigrid::detail
