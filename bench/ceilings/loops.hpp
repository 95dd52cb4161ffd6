// Loops that each keep one part of a core as busy as it can be. Each returns the work that it did.
#pragma once

#include <multigrain/core/portable.hpp>
#include <multigrain/core/simd.hpp>

#include <span>

namespace multigrain::ceilings {

enum class Loop {
  arithmetic,  ///< Independent vector multiplications. Counts instructions.
  triad,       ///< Two loads, two additions and a store for each vector. Counts elements stored.
};

/// `values` is aligned to 64 bytes, and is a multiple of 3 x 64 elements long.
template <Isa isa>
double run_loop(Loop loop, std::span<double> values, int repeats);

}  // namespace multigrain::ceilings
