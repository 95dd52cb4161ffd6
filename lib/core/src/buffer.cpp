#include <sys/mman.h>
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/error.hpp>
#include <multigrain/core/host.hpp>

#include <cstdlib>

#include "gpu_memory.hpp"

namespace multigrain::detail {
namespace {

void* allocate_host(std::size_t bytes) {
  constexpr std::size_t huge_page_bytes = 2 << 20;
  const bool large = bytes >= 4 * huge_page_bytes;
  void* address = nullptr;
  if (posix_memalign(&address, large ? huge_page_bytes : 64, bytes) != 0) return nullptr;
  if (large) madvise(address, bytes, MADV_HUGEPAGE);  // only advice, so a refusal is no failure
  return address;
}

}  // namespace

void* allocate(Index count, std::size_t element_bytes, Memory memory) {
  if (count == 0) return nullptr;
  std::size_t bytes = 0;
  void* address = nullptr;
  if (!__builtin_mul_overflow(count, element_bytes, &bytes))
    address = memory == Memory::host ? allocate_host(bytes) : gpu::allocate(bytes, memory);
  if (address != nullptr) return address;
  const char* kind = memory == Memory::host ? "host" : memory == Memory::pinned ? "pinned host" : "GPU";
  throw Error("cannot allocate " + host::format_bytes(static_cast<double>(count) * element_bytes) + " of " +
              kind + " memory");
}

void Release::operator()(void* address) const noexcept {
  if (memory == Memory::host)
    std::free(address);
  else
    gpu::release(address, memory);
}

}  // namespace multigrain::detail
