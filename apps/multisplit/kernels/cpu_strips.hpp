// One thread's part of a kernel on the CPU.
#pragma once

#include <multigrain/core/simd.hpp>

#include "multisplit/kernels/backend.hpp"

namespace multigrain::multisplit {

/// Long enough to hide the decoding of instructions, short enough for a program's registers to stay in cache.
inline constexpr int longest_strip = 256;

/// Each row of `cells` is cut into strips of `length`, numbered row by row.
struct Strips {
  Cells cells;
  int length = 0;
  Index first = 0;
  Index last = 0;               ///< Exclusive.
  double* registers = nullptr;  ///< `longest_strip` values for each, aligned to 64 bytes.
  double* results = nullptr;    ///< Sums, then peaks, to be added to.
};

template <Isa isa>
void run_strips(const Kernel& kernel, const Strips& strips);

}  // namespace multigrain::multisplit
