// The preloaded libcuda. It keeps the program from a local GPU, since the static runtime and all of NVIDIA's
// libraries start here. It forwards only what programs of the runtime use to launch code that they compile.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <algorithm>
#include <string>

#include "remote/preload/exports.hpp"

using namespace multigrain::remote;

namespace {

/// These only look whether the node has a GPU, and go on without one.
constexpr std::string_view probing_libraries[]{
    "libmpi",   "libopen-pal", "libmca_",  "mca_",         "libuc",      "libfabric", "libpsm",
    "libhwloc", "hwloc_",      "libnvrtc", "libnvJitLink", "libnvidia-", "libOpenCL", "libpocl"};

/// The statuses have the same numbers.
CUresult as_driver(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return static_cast<CUresult>(status);
}

}  // namespace

int refuse_driver(const char* function, void* caller) {
  Dl_info found{};
  std::string file =
      dladdr(caller, &found) != 0 && found.dli_fname != nullptr ? found.dli_fname : "the program";
  file.erase(0, file.rfind('/') + 1);
  if (std::ranges::any_of(probing_libraries, [&](std::string_view name) { return file.starts_with(name); }))
    return CUDA_ERROR_NO_DEVICE;

  const std::string_view name = function;
  if (file.starts_with("libcudart")) {
    multigrain_remote_refuse(
        ("NVIDIA's own " + file).c_str(),
        ("link the program with libcudart.so." + std::to_string(CUDART_VERSION / 1000) + ", by that name")
            .c_str());
  } else if (file.starts_with("libcu") || file.starts_with("libnccl") || file.starts_with("libnpp") ||
             file.starts_with("libnv")) {
    multigrain_remote_refuse(
        (file.starts_with("libnccl") ? "NCCL (" + file + ")" : "the library " + file).c_str(),
        "only the CUDA runtime and cuBLAS are forwarded");
  } else if (name.starts_with("cuGetProcAddress") || name == "cuDriverGetVersion") {  // as the runtime starts
    multigrain_remote_refuse(
        ("the static CUDA runtime, or the driver API (" + std::string(name) + "), in " + file).c_str(),
        "link it with nvcc -cudart shared");
  } else {
    multigrain_remote_refuse(("the driver API (" + std::string(name) + "), in " + file + ",").c_str(), "");
  }
  return CUDA_ERROR_NOT_SUPPORTED;
}

extern "C" {

CUresult cuGetErrorName(CUresult status, const char** text) {
  *text = cudaGetErrorName(static_cast<cudaError_t>(status));
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult status, const char** text) {
  *text = cudaGetErrorString(static_cast<cudaError_t>(status));
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* code, const void* image) {
  return as_driver(cudaLibraryLoadData(reinterpret_cast<cudaLibrary_t*>(code), image, nullptr, nullptr, 0,
                                       nullptr, nullptr, 0));
}

CUresult cuModuleUnload(CUmodule code) {
  return as_driver(cudaLibraryUnload(reinterpret_cast<cudaLibrary_t>(code)));
}

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule code, const char* name) {
  return as_driver(cudaLibraryGetKernel(reinterpret_cast<cudaKernel_t*>(kernel),
                                        reinterpret_cast<cudaLibrary_t>(code), name));
}

CUresult cuFuncSetAttribute(CUfunction kernel, CUfunction_attribute attribute, int value) {
  return as_driver(cudaFuncSetAttribute(kernel, static_cast<cudaFuncAttribute>(attribute), value));
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction kernel, int threads,
                                                     size_t shared_bytes) {
  return as_driver(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_bytes));
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  if (extra != nullptr)
    return static_cast<CUresult>(multigrain_remote_refuse_runtime("cuLaunchKernel with extra options"));
  return as_driver(cudaLaunchKernel(kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, arguments,
                                    shared_bytes, stream));
}
}
