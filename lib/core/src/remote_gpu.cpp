#include <dlfcn.h>
#include <multigrain/core/remote_gpu.hpp>

namespace multigrain::gpu {
namespace {

/// The runtime that mg-remote preloads has this function, and NVIDIA's does not.
auto server_query() noexcept {
  static void* const query = dlsym(RTLD_DEFAULT, "multigrain_remote_server");
  return reinterpret_cast<const char* (*)(const char* uuid)>(query);
}

}  // namespace

bool is_remote() noexcept { return server_query() != nullptr; }

std::string server_of(const std::string& uuid) { return is_remote() ? server_query()(uuid.c_str()) : ""; }

}  // namespace multigrain::gpu
