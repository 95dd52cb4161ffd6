#pragma once

#include <multigrain/core/simd.hpp>
#include <multigrain/rng/philox.hpp>

namespace multigrain::rng::detail {

/// Every kernel's count of words is a multiple of this: four of the widest vectors.
inline constexpr Index batch_multiple = 64;

enum class Transform { uniform, normal_pairs, normal_quantile };

template <Isa isa>
struct BatchKernels {
  static void philox_words(const PhiloxKey& key, std::uint64_t index, std::uint64_t first_block,
                           std::uint32_t* words, Index count);
  static void transform(Transform kind, const std::uint32_t* words, float* variates, Index count);
  static void transform(Transform kind, const std::uint32_t* words, double* variates, Index count);
};

}  // namespace multigrain::rng::detail
