// A rank packs straight into its neighbour's receive buffer, and then sends an empty message. Even and odd
// exchanges use two buffers in turn. That is enough: a neighbour's message for exchange n + 1 shows that it
// has unpacked exchange n, and this rank does not pack n + 2 before that message has come.
#include <multigrain/core/wire.hpp>

#include <algorithm>
#include <exception>
#include <map>

#include "mpi/abandon.hpp"
#include "transports/transport.hpp"
#include "transports/window.hpp"
#include "variants/variant.hpp"

namespace multigrain::halo::detail {
namespace {

/// Only windows of one kind can be joined.
enum class WindowKind { none, host, cuda };

WindowKind window_kind(const Plan& plan) {
  if (plan.foreign) return WindowKind::none;
  if (plan.field_memory() == FieldMemory::host || plan.options.simulate_device) return WindowKind::host;
  return plan.field_memory() == FieldMemory::device ? WindowKind::cuda : WindowKind::none;
}

std::unique_ptr<Window> open_window([[maybe_unused]] WindowKind kind, Index bytes) {
  if constexpr (gpu::built)
    if (kind == WindowKind::cuda) return cuda_window(bytes);
  return host_window(bytes);
}

/// Whole cache lines, and never none.
Index padded_bytes(const MessageLayout& message) { return round_up(message.bytes + 1, 128); }

std::array<MessageBuffer, 2> buffer_pair(std::byte* first, const MessageLayout& message) {
  return {MessageBuffer{.data = first}, MessageBuffer{.data = first + padded_bytes(message)}};
}

/// What a rank tells its node about its window.
struct WindowDescriptor {
  std::string handle;
  std::vector<int> peers;
  std::vector<Index> offsets;  ///< Of each peer's two buffers in the window.

  [[nodiscard]] Index offset_for(int peer) const {
    return offsets.at(std::find(peers.begin(), peers.end(), peer) - peers.begin());
  }
};

struct IpcRoutes final : Routes {
  ~IpcRoutes() override {
    if (!window || !window->must_outlive_mappings()) return;
    window->unmap_peers();
    if (!peers_have_unmapped()) abandon(std::move(window));
  }

  /// False where asking them might hang.
  [[nodiscard]] bool peers_have_unmapped() const noexcept {
    if (comm == MPI_COMM_NULL || !mpi_is_active() || std::uncaught_exceptions() > 0) return false;
    constexpr int unmapped_tag = 1;
    const Waiting waiting;
    return std::all_of(peers.begin(), peers.end(), [&](int peer) {
      return MPI_Sendrecv(nullptr, 0, MPI_BYTE, peer, unmapped_tag, nullptr, 0, MPI_BYTE, peer, unmapped_tag,
                          comm, MPI_STATUS_IGNORE) == MPI_SUCCESS;
    });
  }

  std::unique_ptr<Window> window;
  std::vector<int> peers;  ///< Ascending, so that peers_have_unmapped() cannot deadlock.
  MPI_Comm comm = MPI_COMM_NULL;
};

/// Collective. The ranks of this node whose windows this rank can join.
std::vector<int> ranks_of_kind(const Grid& grid, WindowKind kind) {
  std::vector<int> ranks;
  for (const std::string& bytes : gather_all(grid.node_comm(), wire::pack(grid.rank(), kind))) {
    int rank = 0;
    WindowKind other{};
    wire::unpack(bytes, rank, other);
    if (other == kind && kind != WindowKind::none) ranks.push_back(rank);
  }
  return ranks;
}

/// Collective. By rank.
std::map<int, WindowDescriptor> gather_descriptors(const Grid& grid, const WindowDescriptor& own) {
  std::map<int, WindowDescriptor> descriptors;
  for (const std::string& bytes :
       gather_all(grid.node_comm(), wire::pack(grid.rank(), own.handle, own.peers, own.offsets))) {
    int rank = 0;
    const std::string_view rest = wire::unpack(bytes, rank);
    wire::unpack(rest, descriptors[rank].handle, descriptors[rank].peers, descriptors[rank].offsets);
  }
  return descriptors;
}

/// Tells a profiler what the empty messages stand for, as docs/comparing/mpi-profiles.md describes. MPI
/// ignores it.
void declare_payload(MPI_Comm comm, const Link& link) {
  constexpr int payload_level = 0x4d47;
  check_mpi(MPI_Pcontrol(payload_level, comm, link.peer, halo_tag, std::int64_t{link.out.bytes},
                         std::int64_t{link.in.bytes}),
            "MPI_Pcontrol");
}

}  // namespace

std::unique_ptr<Routes> ipc_routes(const Plan& plan, MPI_Comm comm) {
  const WindowKind kind = window_kind(plan);
  const std::vector<int> joinable = ranks_of_kind(plan.grid, kind);
  auto routes = std::make_unique<IpcRoutes>();
  WindowDescriptor own;
  agree(comm, [&] {
    if (on_remote_gpu(plan)) throw InputError("ranks cannot share the memory of a remote GPU");
    Index bytes = 0;
    for (const Link& link : plan.links) {
      if (std::find(joinable.begin(), joinable.end(), link.peer) == joinable.end()) continue;
      own.peers.push_back(link.peer);
      own.offsets.push_back(bytes);
      bytes += 2 * padded_bytes(link.in);
    }
    if (bytes == 0) return;
    routes->window = open_window(kind, bytes);
    own.handle = routes->window->handle();
  });

  const std::map<int, WindowDescriptor> descriptors = gather_descriptors(plan.grid, own);
  agree(comm, [&] {
    for (const Link& link : plan.links) {
      if (!std::binary_search(own.peers.begin(), own.peers.end(), link.peer)) {
        routes->of_links.push_back(staged_route(plan, link, *routes));
        continue;
      }
      const WindowDescriptor& theirs = descriptors.at(link.peer);
      routes->of_links.push_back(
          {.out = buffer_pair(routes->window->map(theirs.handle) + theirs.offset_for(plan.grid.rank()),
                              link.out),
           .in = buffer_pair(routes->window->data() + own.offset_for(link.peer), link.in),
           .shared = true});
      declare_payload(comm, link);
    }
  });
  if (routes->window) routes->window->seal();
  routes->peers = own.peers;
  routes->comm = comm;
  return routes;
}

}  // namespace multigrain::halo::detail
