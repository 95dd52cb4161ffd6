// The allocator of whichever GPU back end is built. Buffer is its only user.
#pragma once

#include <multigrain/core/buffer.hpp>

namespace multigrain::gpu {

/// Null if memory has run out.
void* allocate(std::size_t bytes, Memory memory);
void release(void* address, Memory memory) noexcept;

}  // namespace multigrain::gpu
