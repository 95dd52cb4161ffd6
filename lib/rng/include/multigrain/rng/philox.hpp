// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011), for host and device.
#pragma once

#include <multigrain/rng/bundle.hpp>

namespace multigrain::rng {

/// The keys of the ten rounds. Passed to a kernel as an argument, they cost it no instructions.
struct PhiloxKey {
  MULTIGRAIN_INLINE explicit PhiloxKey(std::uint64_t seed = 0) {
    MULTIGRAIN_UNROLL
    for (std::uint32_t i = 0; i < 10; ++i) {
      rounds[i][0] = static_cast<std::uint32_t>(seed) + i * 0x9E3779B9U;
      rounds[i][1] = static_cast<std::uint32_t>(seed >> 32) + i * 0xBB67AE85U;
    }
  }

  std::uint32_t rounds[10][2];
};

/// A counter, or the random words that it gives. W is std::uint32_t or a lanes::Word.
template <class W>
struct Block {
  W word[4];
};

namespace detail {
/// The state is in the low halves of 64-bit lanes, which is what SIMD multipliers read. The rest is ignored.
template <class Wide>
MULTIGRAIN_INLINE void philox_round(Wide (&x)[4], const std::uint32_t (&key)[2]) {
  const Wide first = lanes::multiply_low(x[0], 0xD2511F53U);
  const Wide second = lanes::multiply_low(x[2], 0xCD9E8D57U);
  if constexpr (lanes::is_scalar<Wide>) {
    x[0] = static_cast<std::uint32_t>(second >> 32) ^ static_cast<std::uint32_t>(x[1]) ^ key[0];
    x[2] = static_cast<std::uint32_t>(first >> 32) ^ static_cast<std::uint32_t>(x[3]) ^ key[1];
  } else {
    x[0] = (second >> 32) ^ (x[1] ^ std::uint64_t{key[0]});
    x[2] = (first >> 32) ^ (x[3] ^ std::uint64_t{key[1]});
  }
  x[1] = second;
  x[3] = first;
}
}  // namespace detail

/// The random words of a counter. It keeps no state.
template <class W>
MULTIGRAIN_INLINE Block<W> philox(const Block<W>& counter, const PhiloxKey& key) {
  using Wide = lanes::Recut<W, std::uint64_t>;
  // A vector of 32-bit lanes runs as two of 64-bit lanes: the even ones and the odd ones.
  constexpr bool packed = lanes::width<W> != lanes::width<Wide>;
  Wide even[4];
  [[maybe_unused]] Wide odd[4];
  MULTIGRAIN_UNROLL
  for (int i = 0; i < 4; ++i) {
    even[i] = Wide(counter.word[i]);
    if constexpr (packed) odd[i] = even[i] >> 32;
  }
  MULTIGRAIN_UNROLL
  for (int round = 0; round < 10; ++round) {
    detail::philox_round(even, key.rounds[round]);
    if constexpr (packed) detail::philox_round(odd, key.rounds[round]);
  }
  Block<W> result;
  MULTIGRAIN_UNROLL
  for (int i = 0; i < 4; ++i) {
    if constexpr (packed) {
      result.word[i] = W(lanes::low_word(even[i]) | odd[i] << 32);
    } else {
      result.word[i] = W(lanes::low_word(even[i]));
    }
  }
  return result;
}

/// Stream `index` of `seed`, as a uniform random bit generator. Its words 4n to 4n + 3 come from the counter
/// (n, index) under the key `seed`, as in cuRAND's curand_init(seed, index, 0).
class Philox {
 public:
  using result_type = std::uint32_t;
  MULTIGRAIN_HOST_DEVICE static constexpr result_type min() { return 0; }
  MULTIGRAIN_HOST_DEVICE static constexpr result_type max() { return 0xffffffff; }

  MULTIGRAIN_HOST_DEVICE explicit Philox(std::uint64_t seed = 0, std::uint64_t index = 0)
      : seed_(seed), index_(index) {}

  MULTIGRAIN_HOST_DEVICE result_type operator()() {
    if (position_ % 4 == 0) refill();
    const auto i = position_++ % 4;
    return i == 0 ? block_.word[0] : i == 1 ? block_.word[1] : i == 2 ? block_.word[2] : block_.word[3];
  }

  /// Takes the same time for any count.
  MULTIGRAIN_HOST_DEVICE void discard(std::uint64_t count) {
    position_ += count;
    if (position_ % 4 != 0) refill();
  }

  [[nodiscard]] MULTIGRAIN_HOST_DEVICE std::uint64_t seed() const { return seed_; }
  [[nodiscard]] MULTIGRAIN_HOST_DEVICE std::uint64_t index() const { return index_; }
  /// The number of words drawn or discarded.
  [[nodiscard]] MULTIGRAIN_HOST_DEVICE std::uint64_t position() const { return position_; }

 private:
  MULTIGRAIN_HOST_DEVICE void refill() {
    const std::uint64_t n = position_ / 4;
    const Block<result_type> counter{{static_cast<result_type>(n), static_cast<result_type>(n >> 32),
                                      static_cast<result_type>(index_),
                                      static_cast<result_type>(index_ >> 32)}};
    block_ = philox(counter, PhiloxKey{seed_});
  }

  std::uint64_t seed_;
  std::uint64_t index_;
  std::uint64_t position_ = 0;
  Block<result_type> block_{};
};

}  // namespace multigrain::rng
