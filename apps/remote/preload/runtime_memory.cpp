#include "remote/client/graphs.hpp"
#include "remote/client/kernels.hpp"
#include "remote/preload/runtime.hpp"
#include "remote/protocol/address_ranges.hpp"

using namespace multigrain::remote;

namespace {

constexpr Word pitch_alignment = 512;

void refuse_mapping(const char* function, bool maps) {
  if (maps) throw Unsupported(std::string("mapped host memory, from ") + function + ",");
}

Stream stream_outside_capture(cudaStream_t name, const char* function) {
  const Stream stream = stream_named(name);
  if (is_capturing(stream)) throw Unsupported(function + std::string(" in a graph"));
  return stream;
}

/// An earlier request's failure is reported, but does not keep the memory from being freed.
void free_after(Device& device, Wait::Target work, Word handle, void* address) {
  device.finish(work, handle);
  free_on_device(to_word(address));
  check(device.link.take_failure());
}

CopyEnd end_at(const void* address, Word pitch) { return {to_word(address), pitch}; }

CopyEnd end_in(const void* symbol, Word offset, Word bytes) {
  const Variable variable = variable_on(current_device(), to_word(symbol));
  if (offset > variable.bytes || bytes > variable.bytes - offset) throw Failure{cudaErrorInvalidValue};
  return {variable.address + offset, bytes, Place{Space::device, current_gpu()}};
}

void copy_planes(const cudaMemcpy3DParms& copy, cudaStream_t stream, Timing timing) {
  if (copy.srcArray != nullptr || copy.dstArray != nullptr) throw Unsupported("cudaMemcpy3D of a CUDA array");
  const auto spills = [&](const cudaPitchedPtr& block, const cudaPos& at) {
    return at.y > block.ysize || copy.extent.height > block.ysize - at.y;
  };
  if (copy.extent.depth > 1 && (spills(copy.dstPtr, copy.dstPos) || spills(copy.srcPtr, copy.srcPos)))
    throw Unsupported("cudaMemcpy3D of rows beyond a plane's ysize");
  for (Word plane = 0; plane < copy.extent.depth; ++plane) {
    const auto end = [&](const cudaPitchedPtr& block, const cudaPos& at) {
      return CopyEnd{to_word(block.ptr) + ((at.z + plane) * block.ysize + at.y) * block.pitch + at.x,
                     block.pitch};
    };
    copy_memory({end(copy.dstPtr, copy.dstPos), end(copy.srcPtr, copy.srcPos), copy.extent.width,
                 copy.extent.height, copy.kind},
                stream, timing);
  }
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** address, size_t bytes) {
  return runtime_result(address, [&] { return allocate_on(current_device(), bytes); });
}

cudaError_t cudaMallocPitch(void** address, size_t* pitch, size_t width, size_t height) {
  return runtime_result(address, [&] {
    if (width > window_bytes) throw Failure{cudaErrorMemoryAllocation};
    target_of(pitch) = rounded_up(width, pitch_alignment);
    return allocate_on(current_device(), extent_of(*pitch, *pitch, height));
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* block, cudaExtent extent) {
  if (block == nullptr) return cudaMalloc(nullptr, 0);
  *block = {.xsize = extent.width, .ysize = extent.height};
  return cudaMallocPitch(&block->ptr, &block->pitch, extent.width,
                         extent_of(extent.height, extent.height, extent.depth));
}

cudaError_t cudaFree(void* address) {
  return runtime_call([&] {
    if (address == nullptr) return static_cast<void>(current_device());  // the idiom that makes a context
    const int gpu = gpu_of_address(to_word(address));
    if (gpu < 0) throw Failure{cudaErrorInvalidValue};
    free_after(device_numbered(gpu), Wait::device, 0, address);
  });
}

cudaError_t cudaMallocAsync(void** address, size_t bytes, cudaStream_t stream) {
  return runtime_result(
      address, [&] { return allocate_on(stream_outside_capture(stream, "cudaMallocAsync").device, bytes); });
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  return runtime_call([&] {
    if (address == nullptr) return;
    const Stream last_user = stream_outside_capture(stream, "cudaFreeAsync");
    free_after(last_user.device, Wait::stream, last_user.handle, address);
  });
}

cudaError_t cudaHostAlloc(void** address, size_t bytes, unsigned flags) {
  return runtime_result(address, [&] {
    refuse_mapping("cudaHostAlloc", (flags & cudaHostAllocMapped) != 0);
    return allocate_pinned(bytes);
  });
}

cudaError_t cudaMallocHost(void** address, size_t bytes) { return cudaHostAlloc(address, bytes, 0); }

cudaError_t cudaFreeHost(void* address) {
  return runtime_call([&] {
    if (address != nullptr) free_pinned(to_word(address));
  });
}

cudaError_t cudaHostRegister(void* address, size_t bytes, unsigned flags) {
  return runtime_call([&] {
    refuse_mapping("cudaHostRegister", (flags & cudaHostRegisterMapped) != 0);
    register_host(to_word(address), bytes);
  });
}

cudaError_t cudaHostUnregister(void* address) {
  return runtime_call([&] { unregister_host(to_word(address)); });
}

cudaError_t cudaHostGetDevicePointer(void**, void*, unsigned) {
  return runtime_call([] { refuse_mapping("cudaHostGetDevicePointer", true); });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return runtime_result(attributes, [&] {
    cudaPointerAttributes found{.type = cudaMemoryTypeUnregistered, .device = cudaInvalidDeviceId};
    Place place;
    try {
      place = place_of(to_word(address), 1);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): it has been freed
    }
    if (place.space == Space::pageable) return found;
    found.type = place.space == Space::device ? cudaMemoryTypeDevice : cudaMemoryTypeHost;
    found.device = place.gpu;
    (place.space == Space::device ? found.devicePointer : found.hostPointer) = const_cast<void*>(address);
    return found;
  });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return runtime_call([&] {
    copy_memory({end_at(to, to_pitch), end_at(from, from_pitch), width, height, kind}, nullptr,
                Timing::blocking);
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call([&] {
    copy_memory({end_at(to, to_pitch), end_at(from, from_pitch), width, height, kind}, stream,
                Timing::asynchronous);
  });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return runtime_call([&] { copy_planes(target_of(copy), nullptr, Timing::blocking); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return runtime_call([&] { copy_planes(target_of(copy), stream, Timing::asynchronous); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int, const void* from, int, size_t bytes, cudaStream_t stream) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

// It is ordered against all work on the current GPU and on both ends.
cudaError_t cudaMemcpyPeer(void* to, int to_gpu, const void* from, int from_gpu, size_t bytes) {
  return runtime_call([&] {
    for (const int gpu : {current_gpu(), to_gpu, from_gpu}) device_numbered(gpu).wait_for(Wait::device);
    copy_memory({end_at(to, bytes), end_at(from, bytes), bytes, 1, cudaMemcpyDeviceToDevice}, nullptr,
                Timing::blocking);
    stream_named(nullptr).synchronize();
  });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return runtime_call([&] {
    copy_memory({end_in(symbol, offset, bytes), end_at(from, bytes), bytes, 1, kind}, nullptr,
                Timing::blocking);
  });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call([&] {
    copy_memory({end_in(symbol, offset, bytes), end_at(from, bytes), bytes, 1, kind}, stream,
                Timing::asynchronous);
  });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return runtime_call([&] {
    copy_memory({end_at(to, bytes), end_in(symbol, offset, bytes), bytes, 1, kind}, nullptr,
                Timing::blocking);
  });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call([&] {
    copy_memory({end_at(to, bytes), end_in(symbol, offset, bytes), bytes, 1, kind}, stream,
                Timing::asynchronous);
  });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return runtime_result(address, [&] {
    const Variable variable = variable_on(current_device(), to_word(symbol));
    adopt_variable(current_gpu(), variable);
    return variable.address;
  });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return runtime_result(bytes, [&] { return variable_on(current_device(), to_word(symbol)).bytes; });
}

cudaError_t cudaMemset2DAsync(void* address, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return runtime_call([&] { fill_memory({to_word(address), pitch, width, height}, value, stream); });
}

cudaError_t cudaMemset2D(void* address, size_t pitch, int value, size_t width, size_t height) {
  return cudaMemset2DAsync(address, pitch, value, width, height, nullptr);
}

cudaError_t cudaMemsetAsync(void* address, int value, size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(address, bytes, value, bytes, 1, stream);
}

cudaError_t cudaMemset(void* address, int value, size_t bytes) {
  return cudaMemsetAsync(address, value, bytes, nullptr);
}
}

MULTIGRAIN_PER_THREAD(cudaMallocAsync, _ptsz, 3)
MULTIGRAIN_PER_THREAD(cudaFreeAsync, _ptsz, 2)
MULTIGRAIN_PER_THREAD(cudaMemcpy, _ptds, 4)
MULTIGRAIN_PER_THREAD(cudaMemcpyAsync, _ptsz, 5)
MULTIGRAIN_PER_THREAD(cudaMemcpy2D, _ptds, 7)
MULTIGRAIN_PER_THREAD(cudaMemcpy2DAsync, _ptsz, 8)
MULTIGRAIN_PER_THREAD(cudaMemcpy3D, _ptds, 1)
MULTIGRAIN_PER_THREAD(cudaMemcpy3DAsync, _ptsz, 2)
MULTIGRAIN_PER_THREAD(cudaMemcpyToSymbol, _ptds, 5)
MULTIGRAIN_PER_THREAD(cudaMemcpyToSymbolAsync, _ptsz, 6)
MULTIGRAIN_PER_THREAD(cudaMemcpyFromSymbol, _ptds, 5)
MULTIGRAIN_PER_THREAD(cudaMemcpyFromSymbolAsync, _ptsz, 6)
MULTIGRAIN_PER_THREAD(cudaMemset, _ptds, 3)
MULTIGRAIN_PER_THREAD(cudaMemsetAsync, _ptsz, 4)
MULTIGRAIN_PER_THREAD(cudaMemset2D, _ptds, 5)
MULTIGRAIN_PER_THREAD(cudaMemset2DAsync, _ptsz, 6)
