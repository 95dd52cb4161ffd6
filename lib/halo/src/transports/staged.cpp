#include "transports/transport.hpp"

namespace multigrain::halo::detail {

Route staged_route(const Plan& plan, const Link& link, Routes& owner) {
  const MessageBuffer out = staged_buffer(plan, link.out.bytes, owner.buffers);
  const MessageBuffer in = staged_buffer(plan, link.in.bytes, owner.buffers);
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
