#include "ranks/redistribution.hpp"

#include <multigrain/core/detail/requests.hpp>
#include <multigrain/core/stopwatch.hpp>

namespace multigrain::multigrid::detail {

Redistribution::Redistribution(const halo::Grid& grid, Executor& executor, const Blocks& from,
                               const Blocks& to)
    : grid_(grid), executor_(&executor) {
  const int rank = grid.rank();
  kept_ = intersect(from.areas[rank], to.areas[rank]);
  Index bytes = 0;
  const auto add = [&](std::vector<Overlap>& overlaps, int peer, const Area& area) {
    if (peer == rank || area.empty()) return;
    overlaps.push_back({peer, area, bytes});
    bytes += area.count() * Index{sizeof(double)};
  };
  for (int peer = 0; peer < grid.size(); ++peer) {
    add(sends_, peer, intersect(from.areas[rank], to.areas[peer]));
    add(receives_, peer, intersect(from.areas[peer], to.areas[rank]));
  }
  buffer_ = gpu::MappedBuffer<std::byte>(bytes, executor.on_gpu() ? Memory::pinned : Memory::host);
}

void Redistribution::send_and_receive(Index element_bytes) {
  using multigrain::detail::Message;
  constexpr Index longest_part = Index{1} << 30;
  constexpr int tag = 0;
  const host::Stopwatch stopwatch;
  const auto messages_of = [&](const std::vector<Overlap>& overlaps) {
    std::vector<Message> all;
    for (const auto& [peer, area, offset] : overlaps)
      for (const Message& part : multigrain::detail::in_parts(
               buffer_.on_host() + offset, area.count() * element_bytes, peer, longest_part))
        all.push_back(part);
    return all;
  };
  const std::vector<Message> receives = messages_of(receives_), sends = messages_of(sends_);
  multigrain::detail::Requests requests(receives.size(), sends.size());
  for (std::size_t i = 0; const Message& in : receives)
    check_mpi(MPI_Irecv(in.data, in.bytes, MPI_BYTE, in.peer, tag, grid_.comm(), requests.receive(i++)),
              "MPI_Irecv");
  for (std::size_t i = 0; const Message& out : sends) {
    check_mpi(MPI_Isend(out.data, out.bytes, MPI_BYTE, out.peer, tag, grid_.comm(), requests.send(i++)),
              "MPI_Isend");
    (grid_.shares_node_with(out.peer) ? statistics_.intra_node_bytes : statistics_.inter_node_bytes) +=
        out.bytes;
  }
  statistics_.messages += std::ssize(sends);
  requests.wait();
  statistics_.wait_s += stopwatch.seconds();
}

}  // namespace multigrain::multigrid::detail
