#include <dlfcn.h>
#include <multigrain/core/error.hpp>

#include <cstdlib>

#include "transport.hpp"

namespace multigrain::halo {

bool mpi_is_cuda_aware() {
  const auto setting = [](const char* variable) {
    const char* value = std::getenv(variable);
    return std::string_view(value != nullptr ? value : "");
  };
  if (const auto forced = setting("MULTIGRAIN_CUDA_AWARE_MPI"); !forced.empty()) return forced == "1";
  // Looked up by name, since the MPI at run time need not be the one that the program was built with.
  if (void* query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"))
    return mpi_is_active() && reinterpret_cast<int (*)()>(query)() == 1;
  // The switches of Cray MPICH and of MVAPICH2.
  return setting("MPICH_GPU_SUPPORT_ENABLED") == "1" || setting("MV2_USE_CUDA") == "1";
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
