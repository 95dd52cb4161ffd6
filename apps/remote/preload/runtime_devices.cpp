#include <cuda_profiler_api.h>

#include <algorithm>

#include "remote/client/memory.hpp"
#include "remote/client/settings.hpp"
#include "remote/preload/runtime.hpp"

using namespace multigrain::remote;

namespace {

/// They say how the host waits, which here is the link's business.
std::atomic<unsigned> device_flags = 0;

/// A script between mg-remote and this program may have set the variable anew.
[[gnu::constructor]] void hide_local_gpus_at_start() { hide_local_gpus(); }

}  // namespace

extern "C" {

/// For multigrain::gpu::server_of.
const char* multigrain_remote_server(const char* uuid) {
  const char* server = "";
  runtime_call([&] {
    for (const Gpu& gpu : gpus())
      if (std::strcmp(gpu.description.uuid.data(), uuid) == 0) server = gpu.inquiries->server().c_str();
  });
  return server;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call([&] {
    target_of(count) = static_cast<int>(gpus().size());
    if (*count == 0) throw Failure{cudaErrorNoDevice};
  });
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_result(device, [] {
    gpu_numbered(current_gpu());
    return current_gpu();
  });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call([&] { current_gpu() = device_numbered(device).number; });
}

cudaError_t cudaInitDevice(int device, unsigned, unsigned) {
  return runtime_call([&] { device_numbered(device); });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return runtime_call([&] { device_flags = flags; });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return runtime_result(flags, [] { return device_flags.load(); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return runtime_result(properties, [&] { return gpu_numbered(device).description.properties; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return runtime_result(value, [&] { return attribute_of(device, attribute); });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int device) {
  return runtime_call([&] {
    if (length < 1) throw Failure{cudaErrorInvalidValue};
    std::snprintf(&target_of(text), length, "%s", gpu_numbered(device).description.pci_address.data());
  });
}

cudaError_t cudaDriverGetVersion(int* version) {
  return runtime_result(version, [] {
    return gpus().empty() ? CUDART_VERSION : gpu_numbered(current_gpu()).description.driver_version;
  });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return runtime_result(version, [] { return CUDART_VERSION; });
}

// Each GPU has a process of its own, so no two are peers. Copies between them work all the same.
cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return runtime_result(can, [&] {
    gpu_numbered(device);
    gpu_numbered(peer);
    return 0;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return runtime_call([] { current_device().wait_for(Wait::device); });
}

cudaError_t cudaDeviceReset() {
  return runtime_call([] { reset_device(current_gpu()); });
}

// As where no profiler is attached.
cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }
}
