#include "transport.hpp"

namespace multigrain::halo::detail {
namespace {

/// A kernel reaches pinned memory with less latency than a copy engine, but keeps its multiprocessors from
/// the interior work while the bytes cross the bus. So long messages go by copy engine.
constexpr Index copy_engine_bytes = 256 << 10;

Dock staged_dock(const Plan& plan, Index bytes, Routes& owner) {
  Dock dock{.buffer = owner.buffers.emplace_back(staging_buffer(plan, bytes)).data()};
  if (plan.residence() != Residence::host && bytes >= copy_engine_bytes)
    dock.mirror = owner.buffers.emplace_back(device_buffer(plan, bytes)).data();
  return dock;
}

}  // namespace

Route staged_route(const Plan& plan, const Link& link, Routes& owner) {
  const Dock out = staged_dock(plan, link.out.bytes, owner);
  const Dock in = staged_dock(plan, link.in.bytes, owner);
  return {.out = {out, out}, .in = {in, in}};
}

std::unique_ptr<Routes> staged_routes(const Plan& plan, MPI_Comm comm) {
  auto routes = std::make_unique<Routes>();
  agree(comm, [&] {
    for (const Link& link : plan.links) routes->of_links.push_back(staged_route(plan, link, *routes));
  });
  return routes;
}

}  // namespace multigrain::halo::detail
