// What code that serves both host and device needs.
#pragma once

#include <cstdint>

// CMake's targets define this and MULTIGRAIN_HAS_CUDA. Other builds read them from the install.
#ifndef MULTIGRAIN_VERSION
#include <multigrain/core/installed.hpp>
#endif

#ifdef __CUDACC__
#define MULTIGRAIN_HOST_DEVICE __host__ __device__
#define MULTIGRAIN_INLINE __host__ __device__ __forceinline__
#else
#define MULTIGRAIN_HOST_DEVICE
/// A formula for both back ends, always inlined into the loop that calls it.
#define MULTIGRAIN_INLINE inline __attribute__((always_inline))
#endif

namespace multigrain {

/// Every size, index and offset.
using Index = std::int64_t;

inline constexpr const char* version = MULTIGRAIN_VERSION;

/// For a >= 0 and b > 0.
MULTIGRAIN_HOST_DEVICE constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
MULTIGRAIN_HOST_DEVICE constexpr Index round_up(Index a, Index b) { return divide_up(a, b) * b; }

}  // namespace multigrain
