// Sobol points in Gray-code order, with the direction numbers of Joe and Kuo (SIAM J. Sci. Comput. 30, 2008),
// and nested scrambling, for host and device. Any coordinate of any point can be drawn alone.
#pragma once

#include <multigrain/rng/philox.hpp>

#include <span>
#include <vector>

namespace multigrain::rng {

/// Past this many dimensions, scrambled points go on with independent Philox words.
inline constexpr int sobol_dimensions = 3667;

/// The lowest 32 bits of each lane, in the opposite order.
template <class W>
MULTIGRAIN_INLINE W reverse_bits(W x) {
#ifdef __CUDA_ARCH__
  return __brev(x);
#else
  x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
  x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
  x = (x & 0x0f0f0f0fU) << 4 | (x >> 4 & 0x0f0f0f0fU);
  x = (x & 0x00ff00ffU) << 8 | (x >> 8 & 0x00ff00ffU);
  return (x & 0xffffU) << 16 | (x >> 16 & 0xffffU);
#endif
}

/// Chooses one scramble of one dimension.
struct alignas(8) SobolScramble {
  std::uint32_t offset;
  std::uint32_t odd_factor;

  /// The scramble that stream (seed, index) gives to `dimension`. Its counter lies beyond the 2^64 words of
  /// any Philox stream.
  MULTIGRAIN_INLINE static SobolScramble of(const PhiloxKey& key, std::uint32_t index,
                                            std::uint32_t dimension) {
    const auto words = philox(Block<std::uint32_t>{{0, 0xc0000000U, dimension, index}}, key);
    return {words.word[0], words.word[1] | 1};
  }

  /// Takes a coordinate with its bits reversed. Each step lets a bit change only those above it, so that in
  /// the result a digit is permuted by the digits before it: Owen's scramble, with a hash for the
  /// permutations (Burley, JCGT 9, 2020; the constants are from
  /// psychopath.io/post/2021_01_30_building_a_better_lk_hash).
  template <class W>
  MULTIGRAIN_INLINE W operator()(const W& reversed) const {
    // Wider lanes are multiplied as pairs of 32-bit ones, for which every instruction set has a fast way.
    auto x = lanes::reinterpret<lanes::Recut<W, std::uint32_t>>(reversed);
    x ^= x * 0x3d20adeaU;
    x = (x + offset) * odd_factor;
    x ^= x * 0x05526c56U;
    x ^= x * 0x53a22864U;
    return lanes::low_word(lanes::reinterpret<W>(reverse_bits(x)));
  }
};

/// One dimension's coordinate as a table over the digits of the point's number: 5 bits, then 4 at a time.
/// It may be copied to a GPU as bytes.
struct alignas(64) SobolDimension {
  std::uint32_t low[32];
  std::uint32_t high[7][16];

  /// The unscrambled coordinates of the points from `point` on, one to a lane, with their bits reversed.
  /// `point` is a multiple of the number of lanes.
  template <class W = std::uint32_t>
  [[nodiscard]] MULTIGRAIN_INLINE W reversed(std::uint32_t point) const {
    std::uint32_t shared = 0;
    std::uint32_t rest = point / 32;
    for (int digit = 0; rest != 0; ++digit, rest /= 16) shared ^= high[digit][rest % 16];
    const std::uint32_t* first = low + point % 32;
    return lanes::generate<W>([&](int i) { return first[i]; }) ^ shared;
  }

  /// The unscrambled coordinate, as a fraction of 2^32.
  [[nodiscard]] MULTIGRAIN_INLINE std::uint32_t coordinate(std::uint32_t point) const {
    return reverse_bits(reversed(point));
  }
};

/// The first `count` dimensions, or all sobol_dimensions if `count` is greater.
std::vector<SobolDimension> sobol_table(Index count);

/// The word that stands in for a coordinate past the table's last dimension.
template <class W>
MULTIGRAIN_INLINE W sobol_padding(const PhiloxKey& key, std::uint32_t index, const W& point,
                                  std::uint32_t dimension) {
  using lanes::splat;
  return philox(Block<W>{{point, splat<W>(0x80000000U), splat<W>(dimension), splat<W>(index)}}, key).word[0];
}

/// Scramble `index` of `seed`, as a uniform random bit generator that gives the `dimensions` coordinates of
/// point 0, then of point 1, and so on up to 2^32 points. Scrambles are independent of each other.
class Sobol {
 public:
  using result_type = std::uint32_t;
  MULTIGRAIN_HOST_DEVICE static constexpr result_type min() { return 0; }
  MULTIGRAIN_HOST_DEVICE static constexpr result_type max() { return 0xffffffff; }

  /// `dimensions` is at least 1. `table` points at sobol_table(dimensions), in memory that the caller can
  /// read, and is not owned.
  MULTIGRAIN_HOST_DEVICE Sobol(const SobolDimension* table, std::uint32_t dimensions, std::uint64_t seed = 0,
                               std::uint32_t index = 0)
      : table_(table), dimensions_(dimensions), index_(index), key_(seed) {}

  [[nodiscard]] MULTIGRAIN_HOST_DEVICE result_type coordinate(std::uint32_t point,
                                                              std::uint32_t dimension) const {
    if (dimension >= sobol_dimensions) return sobol_padding(key_, index_, point, dimension);
    return SobolScramble::of(key_, index_, dimension)(table_[dimension].reversed(point));
  }

  MULTIGRAIN_HOST_DEVICE result_type operator()() {
    const std::uint64_t position = position_++;
    return coordinate(static_cast<std::uint32_t>(position / dimensions_), position % dimensions_);
  }

  MULTIGRAIN_HOST_DEVICE void discard(std::uint64_t count) { position_ += count; }

 private:
  friend void fill_words(Sobol& engine, std::span<std::uint32_t> words);

  const SobolDimension* table_;
  std::uint32_t dimensions_;
  std::uint32_t index_;
  PhiloxKey key_;
  std::uint64_t position_ = 0;
};

}  // namespace multigrain::rng
