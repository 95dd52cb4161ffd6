#include "remote/server/device_memory.hpp"

#include <cuda.h>

#include "remote/server/libraries.hpp"

namespace multigrain::remote {
namespace {

constexpr Word block_alignment = 512;

CUmemAllocationProp memory_of(int ordinal) {
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  kind.location.id = ordinal;
  return kind;
}

}  // namespace

// The driver's statuses have the numbers of the runtime's.
DeviceMemory::DeviceMemory(int ordinal, Word window) : ordinal_(ordinal), window_(window) {
  const CUmemAllocationProp kind = memory_of(ordinal);
  check(MULTIGRAIN_DRIVER(cuMemGetAllocationGranularity)(&page_bytes_, &kind,
                                                         CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
  CUdeviceptr reserved = 0;
  check(MULTIGRAIN_DRIVER(cuMemAddressReserve)(&reserved, window_bytes, 0, window, 0));
  if (reserved != window) throw Error("the driver will not give the client's addresses to its GPU");
  unmapped_.give(window, window_bytes);
}

DeviceMemory::~DeviceMemory() {
  for (const auto& [address, mapping] : mappings_) MULTIGRAIN_DRIVER(cuMemUnmap)(address, mapping.bytes);
  MULTIGRAIN_DRIVER(cuMemAddressFree)(window_, window_bytes);
}

Word DeviceMemory::map(Word bytes) {
  const Word address = unmapped_.take(bytes);
  if (address == 0) throw Failure{cudaErrorMemoryAllocation};
  const CUmemAllocationProp kind = memory_of(ordinal_);
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory = 0;
  CUresult status = MULTIGRAIN_DRIVER(cuMemCreate)(&memory, bytes, &kind, 0);
  if (status == CUDA_SUCCESS) {
    status = MULTIGRAIN_DRIVER(cuMemMap)(address, bytes, 0, memory, 0);
    MULTIGRAIN_DRIVER(cuMemRelease)(memory);  // the mapping keeps it
  }
  if (status == CUDA_SUCCESS) {
    status = MULTIGRAIN_DRIVER(cuMemSetAccess)(address, bytes, &access, 1);
    if (status != CUDA_SUCCESS) MULTIGRAIN_DRIVER(cuMemUnmap)(address, bytes);
  }
  if (status != CUDA_SUCCESS) unmapped_.give(address, bytes);
  check(status);
  mappings_[address] = {bytes};
  return address;
}

Word DeviceMemory::allocate(Word bytes) {
  if (bytes == 0) throw Failure{cudaErrorInvalidValue};
  if (bytes > window_bytes) throw Failure{cudaErrorMemoryAllocation};
  const Word padded = rounded_up(bytes, shares_a_page(bytes) ? block_alignment : page_bytes_);
  Word address = shares_a_page(bytes) ? in_shared_pages_.take(padded) : map(padded);
  if (address == 0) {
    // The gap at its end keeps a page from merging with the next, so that no block spans two.
    in_shared_pages_.give(map(page_bytes_), page_bytes_ - block_alignment);
    address = in_shared_pages_.take(padded);
  }
  blocks_[address] = {bytes};
  return address;
}

void DeviceMemory::free(Word address) {
  const auto block = blocks_.extract(address);
  if (!block) throw Failure{cudaErrorInvalidValue};
  const Word bytes = block.mapped().bytes;
  if (shares_a_page(bytes)) return in_shared_pages_.give(address, rounded_up(bytes, block_alignment));
  const Word mapped = mappings_.extract(address).mapped().bytes;
  check(MULTIGRAIN_DRIVER(cuMemUnmap)(address, mapped));
  unmapped_.give(address, mapped);
}

bool DeviceMemory::holds(Word address, Word bytes) const {
  return range_holding(blocks_, address, bytes) != nullptr ||
         range_holding(variables_, address, bytes) != nullptr;
}

bool DeviceMemory::is_on_gpu(Word address) const {
  return address - window_ < window_bytes || range_holding(variables_, address, 0) != nullptr;
}

}  // namespace multigrain::remote
