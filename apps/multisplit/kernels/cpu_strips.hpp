// One thread's part of a kernel on the CPU.
#pragma once

#include <multigrain/core/simd.hpp>

#include "multisplit/kernels/backend.hpp"

namespace multigrain::multisplit {

/// Long enough to hide the decoding of instructions, short enough for a program's registers to stay in cache.
inline constexpr int longest_strip = 256;

/// The doubles from one register to the next. A power of two would put them all in the same sets of the
/// cache.
inline constexpr int register_pitch = longest_strip + 8;
/// The doubles in the widest SIMD vector.
inline constexpr int widest_pack = 8;

struct Strips {
  const RowPart* parts = nullptr;
  Index count = 0;
  int k_begin = 0, k_end = 0;
  int heading = 1;  ///< -1 if the last part comes first.
  /// Aligned to 64 bytes: a vector for each result, then the carried values and the program's registers.
  double* scratch = nullptr;
  double* results = nullptr;  ///< For each part, its sums and then its peaks.
};

/// On x86-64 the baseline is too rare a processor to be worth more code.
constexpr bool has_dense_kernels([[maybe_unused]] Isa isa) {
#ifdef __x86_64__
  return isa != Isa::baseline;
#else
  return true;
#endif
}

template <Isa isa>
void run_strips(const Kernel& kernel, const Strips& strips);

}  // namespace multigrain::multisplit
