#include <dlfcn.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/remote_gpu.hpp>

#include <cstdlib>

#include "transports/transport.hpp"

namespace multigrain::halo {
namespace {

constexpr const char* cuda_aware_variable = "MULTIGRAIN_CUDA_AWARE_MPI";

std::string_view environment_value(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

}  // namespace

bool detail::cuda_awareness_is_stated() { return !environment_value(cuda_aware_variable).empty(); }

bool mpi_is_cuda_aware() {
  if (gpu::is_remote()) return false;
  if (detail::cuda_awareness_is_stated()) return environment_value(cuda_aware_variable) == "1";
  if (!mpi_is_active()) return false;
  // Looked up by name, since the MPI at run time need not be the one that the program was built with.
  // MPICH's family has both functions, and before version 4 the second can abort.
  if (void* query = dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support")) {
    constexpr int cuda = 0;  // MPIX_GPU_SUPPORT_CUDA
    int supported = 0;
    return reinterpret_cast<int (*)(int, int*)>(query)(cuda, &supported) == MPI_SUCCESS && supported != 0;
  }
  if (void* query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"))
    return reinterpret_cast<int (*)()>(query)() == 1;
  // The switches of an older Cray MPICH and of MVAPICH2.
  return environment_value("MPICH_GPU_SUPPORT_ENABLED") == "1" || environment_value("MV2_USE_CUDA") == "1";
}

std::unique_ptr<detail::Routes> detail::direct_routes(const Plan& plan, MPI_Comm comm) {
  auto routes = std::make_unique<Routes>();
  const auto on_device = [&](const MessageLayout& message) {
    std::byte* data = routes->buffers.emplace_back(device_buffer(plan, message.bytes)).data();
    return std::array{MessageBuffer{.data = data}, MessageBuffer{.data = data}};
  };
  agree(comm, [&] {
    if (plan.foreign) throw InputError("MPI cannot read OpenCL buffers");
    if (on_remote_gpu(plan)) throw InputError("MPI cannot read the memory of a remote GPU");
    if (plan.field_memory() != FieldMemory::host && !mpi_is_cuda_aware())
      throw InputError("this MPI is not CUDA-aware");
    // A message that also holds host fields is put together in host memory.
    for (const Link& link : plan.links)
      routes->of_links.push_back(plan.field_memory() == FieldMemory::device
                                     ? Route{.out = on_device(link.out), .in = on_device(link.in)}
                                     : staged_route(plan, link, *routes));
  });
  return routes;
}

}  // namespace multigrain::halo
