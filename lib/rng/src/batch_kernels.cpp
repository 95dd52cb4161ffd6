#include "batch_kernels.hpp"

#include <multigrain/rng/distributions.hpp>

#include <utility>

namespace multigrain::rng::detail {
namespace {

/// Lanes a0 b0 a1 b1 ..., from lane `from` of each on.
template <int from, class V, int... i>
V interleave(const V& a, const V& b, std::integer_sequence<int, i...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (from + i / 2 + i % 2 * lanes::width<V>)...);
}

template <class V>
void store_interleaved(const V& a, const V& b, void* to) {
  constexpr std::make_integer_sequence<int, lanes::width<V>> all;
  const V both[] = {interleave<0>(a, b, all), interleave<lanes::width<V> / 2>(a, b, all)};
  __builtin_memcpy(to, both, sizeof both);
}

template <class T, int stride>
Word<T> load_words(const std::uint32_t* words) {
  return lanes::generate<Word<T>>([&](int i) { return words[i * stride]; });
}

template <class Real>
void transform_words(Transform kind, const std::uint32_t* words, Real* variates, Index count) {
  using T = Vector<Real>;
  constexpr int width = lanes::width<T>;
  if (kind == Transform::normal_pairs) {
    for (Index i = 0; i < count; i += 2 * width) {
      const Pair<T> pair = normal_pair<T>(load_words<T, 2>(words + i), load_words<T, 2>(words + i + 1));
      store_interleaved(pair.first, pair.second, variates + i);
    }
    return;
  }
  for (Index i = 0; i < count; i += width) {
    const Word<T> word = load_words<T, 1>(words + i);
    const T variate = kind == Transform::uniform ? uniform<T>(word) : normal_quantile<T>(word);
    __builtin_memcpy(variates + i, &variate, sizeof variate);
  }
}

}  // namespace

template <>
MULTIGRAIN_SIMD_ENTRY void BatchKernels<compiled_isa>::philox_words(const PhiloxKey& key, std::uint64_t index,
                                                                    std::uint64_t first_block,
                                                                    std::uint32_t* words, Index count) {
  using Wide = Vector<std::uint64_t>;
  const PhiloxKey local_key = key;
  const Wide stream = lanes::splat<Wide>(index);
  Wide block = lanes::generate<Wide>([&](int i) { return first_block + i; });
  for (Index i = 0; i < count; i += 4 * lanes::width<Wide>, block += lanes::width<Wide>) {
    const auto [word] = philox(Block<Wide>{{block, block >> 32, stream, stream >> 32}}, local_key);
    store_interleaved(word[0] | word[1] << 32, word[2] | word[3] << 32, words + i);
  }
}

template <>
MULTIGRAIN_SIMD_ENTRY void BatchKernels<compiled_isa>::transform(Transform kind, const std::uint32_t* words,
                                                                 float* variates, Index count) {
  transform_words(kind, words, variates, count);
}

template <>
MULTIGRAIN_SIMD_ENTRY void BatchKernels<compiled_isa>::transform(Transform kind, const std::uint32_t* words,
                                                                 double* variates, Index count) {
  transform_words(kind, words, variates, count);
}

}  // namespace multigrain::rng::detail
