#include <dlfcn.h>
#include <multigrain/core/error.hpp>

#include <cstdlib>

#include "transport.hpp"

namespace multigrain::halo {

bool mpi_is_cuda_aware() {
  // The second is Cray MPICH's switch, and the third MVAPICH2's.
  for (const char* variable : {"MULTIGRAIN_CUDA_AWARE_MPI", "MPICH_GPU_SUPPORT_ENABLED", "MV2_USE_CUDA"})
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0')
      return std::string_view(value) == "1";
  // Looked up by name, since the MPI at run time need not be the one that the program was built with.
  void* query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
  return query != nullptr && reinterpret_cast<int (*)()>(query)() == 1;
}

std::unique_ptr<detail::Routes> detail::direct_routes(const Plan& plan, MPI_Comm comm) {
  auto routes = std::make_unique<Routes>();
  const auto device_dock = [&](const Cargo& cargo) {
    const Dock dock{.buffer = routes->buffers.emplace_back(device_buffer(plan, cargo.bytes)).data()};
    return std::array{dock, dock};
  };
  agree(comm, [&] {
    if (plan.residence() != Residence::host && !mpi_is_cuda_aware())
      throw InputError("this MPI is not CUDA-aware");
    // A message that also holds host fields is put together in host memory.
    for (const Link& link : plan.links)
      routes->of_links.push_back(plan.residence() == Residence::device
                                     ? Route{.out = device_dock(link.out), .in = device_dock(link.in)}
                                     : staged_route(plan, link, *routes));
  });
  return routes;
}

}  // namespace multigrain::halo
