// Launches, code that is loaded at run time, and the functions that nvcc's own code calls.
#include <algorithm>
#include <fstream>
#include <sstream>

#include "remote/client/kernels.hpp"
#include "remote/client/memory.hpp"
#include "remote/preload/runtime.hpp"
#include "remote/protocol/code_size.hpp"

using namespace multigrain::remote;

namespace {

/// Between <<<...>>> and the launch. The arguments are evaluated meanwhile, and may launch kernels
/// themselves.
struct Configurations {
  std::array<cudaLaunchConfig_t, 16> stack;
  std::size_t depth = 0;
};
thread_local Configurations configurations;

Code* code_of(cudaLibrary_t library) {
  if (library == nullptr) throw Failure{cudaErrorInvalidResourceHandle};
  return reinterpret_cast<Code*>(library);
}

}  // namespace

extern "C" {

// These run before main and after it, and talk to no server.

void** __cudaRegisterFatBinary(void* image) {
  return reinterpret_cast<void**>(add_code(image, Lifetime::of_its_file));
}
void __cudaRegisterFatBinaryEnd(void**) {}
char __cudaInitModule(void**) { return 1; }

void __cudaUnregisterFatBinary(void** code) {
  try {
    remove_code(reinterpret_cast<Code*>(code));
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the links are closed
  }
}

void __cudaRegisterFunction(void** code, const char* function, char*, const char* name, int, uint3*, uint3*,
                            dim3*, dim3*, int*) {
  add_symbol(reinterpret_cast<Code*>(code), to_word(function), name);
}

void __cudaRegisterVar(void** code, char* variable, char*, const char* name, int, size_t, int, int) {
  add_symbol(reinterpret_cast<Code*>(code), to_word(variable), name);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  return runtime_call([&] {
    if (configurations.depth == configurations.stack.size())
      throw Unsupported("a launch within the arguments of 16 others");
    configurations.stack.at(configurations.depth++) = {grid, block, shared_bytes, stream};
  });
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream) {
  return runtime_call([&] {
    if (configurations.depth == 0) throw Failure{cudaErrorMissingConfiguration};
    const cudaLaunchConfig_t& config = configurations.stack.at(--configurations.depth);
    *grid = config.gridDim;
    *block = config.blockDim;
    *shared_bytes = config.dynamicSmemBytes;
    *static_cast<cudaStream_t*>(stream) = config.stream;
  });
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return runtime_result(kernel, [&] {
    name_of_symbol(to_word(function));
    return to_word(function);
  });
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return cudaGetKernel(kernel, function);
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* result, const void* function) {
  return cudaGetKernel(reinterpret_cast<cudaKernel_t*>(result), function);
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return runtime_result(name, [&] { return name_of_symbol(to_word(kernel)); });
}

cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* bytes) {
  return runtime_call([&] {
    const std::vector<Argument> arguments = arguments_of(current_device(), to_word(kernel));
    if (index >= arguments.size()) throw Failure{cudaErrorInvalidValue};
    target_of(offset) = arguments[index].offset;
    if (bytes != nullptr) *bytes = arguments[index].bytes;
  });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value,
                                            int device) {
  const OnGpu there(device);
  return cudaFuncSetAttribute(kernel, attribute, value);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  return runtime_call([&] { launch_kernel(to_word(kernel), target_of(config), arguments); });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream};
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute cooperative{.id = cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &cooperative, 1};
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* count, const void* kernel, const cudaLaunchConfig_t* config) {
  return runtime_result(count, [&] {
    return launch_kernel(to_word(kernel), target_of(config), nullptr, Launch::count_clusters);
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* kernel,
                                                 const cudaLaunchConfig_t* config) {
  return runtime_result(
      size, [&] { return launch_kernel(to_word(kernel), target_of(config), nullptr, Launch::size_cluster); });
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption*, void**,
                                unsigned jit_options, cudaLibraryOption* options, void**,
                                unsigned option_count) {
  return runtime_result(library, [&] {
    const auto is_a_hint = [](cudaLibraryOption option) { return option == cudaLibraryBinaryIsPreserved; };
    if (jit_options > 0 || !std::all_of(options, options + option_count, is_a_hint))
      throw Unsupported("cudaLibraryLoadData with options");
    Code* const code = add_code(image, Lifetime::of_this_call);
    try {
      load_code(code, current_device());
    } catch (const Failure&) {
      remove_code(code);
      throw;
    }
    return to_word(code);
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption* jit,
                                    void** jit_values, unsigned jit_count, cudaLibraryOption* options,
                                    void** values, unsigned count) {
  std::string image;
  const cudaError_t status = runtime_call([&] {
    std::ifstream file(&target_of(path), std::ios::binary);
    if (!file) throw Failure{cudaErrorFileNotFound};
    image = (std::ostringstream() << file.rdbuf()).str();
    try {
      code_size(image.c_str(), image.size() + 1);
    } catch (const multigrain::InputError&) {
      throw Failure{cudaErrorInvalidKernelImage};
    }
  });
  return status != cudaSuccess ? status
                               : cudaLibraryLoadData(library, image.c_str(), jit, jit_values, jit_count,
                                                     options, values, count);
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return runtime_call([&] { remove_code(code_of(library)); });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return runtime_result(kernel, [&] {
    const Word symbol = symbol_named(code_of(library), name);
    kernel_handle(current_device(), symbol, KernelUse::inquires);
    return symbol;
  });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library, const char* name) {
  return runtime_call([&] {
    const Variable variable = variable_on(current_device(), symbol_named(code_of(library), name));
    adopt_variable(current_gpu(), variable);
    if (address != nullptr) *address = from_word<void*>(variable.address);
    if (bytes != nullptr) *bytes = variable.bytes;
  });
}
}

MULTIGRAIN_PER_THREAD(cudaLaunchKernel, _ptsz, 6)
MULTIGRAIN_PER_THREAD(__cudaLaunchKernel, _ptsz, 6)
MULTIGRAIN_PER_THREAD(cudaLaunchKernelExC, _ptsz, 3)
MULTIGRAIN_PER_THREAD(cudaLaunchCooperativeKernel, _ptsz, 6)
