#include "allocations.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

namespace {
std::atomic<long> calls_to_new = 0;
}

long multigrain::halo::allocations() { return calls_to_new; }

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  ++calls_to_new;
  return std::malloc(bytes > 0 ? bytes : 1);
}
void* operator new(std::size_t bytes) {
  if (void* address = operator new(bytes, std::nothrow)) return address;
  throw std::bad_alloc();
}
void operator delete(void* address) noexcept { std::free(address); }
void operator delete(void* address, std::size_t) noexcept { std::free(address); }
