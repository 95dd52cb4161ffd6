// MRG32k3a (L'Ecuyer, Operations Research 47, 1999), with the streams and substreams of L'Ecuyer, Simard,
// Chen and Kelton (Operations Research 50, 2002), for host and device.
#pragma once

#include <multigrain/core/portable.hpp>

#include <cstdint>

namespace multigrain::rng {

inline constexpr std::uint32_t mrg_modulus_1 = 4294967087U;
inline constexpr std::uint32_t mrg_modulus_2 = 4294944443U;

/// The last three values of each recurrence, oldest first. Each triple is below its modulus, and not all 0.
struct MrgState {
  std::uint32_t first[3] = {12345, 12345, 12345};
  std::uint32_t second[3] = {12345, 12345, 12345};
};

namespace detail {
/// A number below 2^48 that equals x modulo `modulus`.
template <std::uint32_t modulus>
MULTIGRAIN_INLINE std::uint64_t fold(std::uint64_t x) {
  return (x >> 32) * (0U - modulus) + (x & 0xffffffff);
}

/// x modulo `modulus`, for x below 2^54.
template <std::uint32_t modulus>
MULTIGRAIN_INLINE std::uint32_t reduce(std::uint64_t x) {
  x = fold<modulus>(x);
  if constexpr (modulus == mrg_modulus_2) x = fold<modulus>(x);
  return static_cast<std::uint32_t>(x >= modulus ? x - modulus : x);
}

template <std::uint32_t modulus>
MULTIGRAIN_INLINE std::uint32_t dot(const std::uint32_t (&a)[3], const std::uint32_t (&b)[3]) {
  return reduce<modulus>(fold<modulus>(std::uint64_t{a[0]} * b[0]) +
                         fold<modulus>(std::uint64_t{a[1]} * b[1]) +
                         fold<modulus>(std::uint64_t{a[2]} * b[2]));
}
}  // namespace detail

/// Advances the state by one draw, and returns it: a number from 1 to mrg_modulus_1.
MULTIGRAIN_INLINE std::uint32_t mrg_step(MrgState& state) {
  auto& [x, y] = state;
  const std::uint32_t next_x = detail::reduce<mrg_modulus_1>(std::uint64_t{1403580} * x[1] +
                                                             std::uint64_t{810728} * (mrg_modulus_1 - x[0]));
  const std::uint32_t next_y = detail::reduce<mrg_modulus_2>(std::uint64_t{527612} * y[2] +
                                                             std::uint64_t{1370589} * (mrg_modulus_2 - y[0]));
  state = {{x[1], x[2], next_x}, {y[1], y[2], next_y}};
  return next_x - next_y + (next_x > next_y ? 0 : mrg_modulus_1);
}

/// Spreads a draw evenly over all 32 bits, as the functions of distributions.hpp expect.
MULTIGRAIN_INLINE std::uint32_t mrg_word(std::uint32_t draw) {
  return draw - 1 + static_cast<std::uint32_t>(std::uint64_t{draw} * 210 >> 32);
}

/// The matrices that advance a state by a fixed number of draws.
struct MrgJump {
  std::uint32_t first[3][3];
  std::uint32_t second[3][3];

  MULTIGRAIN_HOST_DEVICE static constexpr MrgJump draw() {
    return {{{0, 1, 0}, {0, 0, 1}, {mrg_modulus_1 - 810728, 1403580, 0}},
            {{0, 1, 0}, {0, 0, 1}, {mrg_modulus_2 - 1370589, 0, 527612}}};
  }
  /// 2^76 draws.
  MULTIGRAIN_HOST_DEVICE static constexpr MrgJump substream() {
    return {{{82758667, 1871391091, 4127413238},
             {3672831523, 69195019, 1871391091},
             {3672091415, 3528743235, 69195019}},
            {{1511326704, 3759209742, 1610795712},
             {4292754251, 1511326704, 3889917532},
             {3859662829, 4292754251, 3708466080}}};
  }
  /// 2^127 draws.
  MULTIGRAIN_HOST_DEVICE static constexpr MrgJump stream() {
    return {{{2427906178, 3580155704, 949770784},
             {226153695, 1230515664, 3580155704},
             {1988835001, 986791581, 1230515664}},
            {{1464411153, 277697599, 1610723613},
             {32183930, 1464411153, 1022607788},
             {2824425944, 32183930, 2093834863}}};
  }

  MULTIGRAIN_INLINE MrgState operator()(const MrgState& state) const {
    MrgState result;
    for (int i = 0; i < 3; ++i) {
      result.first[i] = detail::dot<mrg_modulus_1>(first[i], state.first);
      result.second[i] = detail::dot<mrg_modulus_2>(second[i], state.second);
    }
    return result;
  }

  /// This jump and then `next`.
  [[nodiscard]] MULTIGRAIN_HOST_DEVICE MrgJump then(const MrgJump& next) const {
    MrgJump result{};
    for (int j = 0; j < 3; ++j) {
      const MrgState column =
          next({{first[0][j], first[1][j], first[2][j]}, {second[0][j], second[1][j], second[2][j]}});
      for (int i = 0; i < 3; ++i) {
        result.first[i][j] = column.first[i];
        result.second[i][j] = column.second[i];
      }
    }
    return result;
  }

  /// The state after `times` jumps, in time proportional to log(times).
  [[nodiscard]] MULTIGRAIN_HOST_DEVICE MrgState repeat(std::uint64_t times, MrgState state) const {
    for (MrgJump power = *this; times != 0; times /= 2, power = power.then(power))
      if (times % 2 != 0) state = power(state);
    return state;
  }
};

/// A uniform random bit generator. Streams cannot overlap for seeds below 2^63 and indices below 2^51.
class Mrg32k3a {
 public:
  using result_type = std::uint32_t;
  MULTIGRAIN_HOST_DEVICE static constexpr result_type min() { return 1; }
  MULTIGRAIN_HOST_DEVICE static constexpr result_type max() { return mrg_modulus_1; }

  /// Starts seed * 2^127 + index * 2^76 draws after the standard state. MrgStreams gets there faster.
  MULTIGRAIN_HOST_DEVICE explicit Mrg32k3a(std::uint64_t seed = 0, std::uint64_t index = 0)
      : state_(MrgJump::substream().repeat(index, MrgJump::stream().repeat(seed, {}))) {}
  MULTIGRAIN_HOST_DEVICE explicit Mrg32k3a(const MrgState& state) : state_(state) {}

  MULTIGRAIN_HOST_DEVICE result_type operator()() { return mrg_step(state_); }
  /// In (0, 1), as the generator's author defines it.
  MULTIGRAIN_HOST_DEVICE double uniform() { return mrg_step(state_) * (1 / (mrg_modulus_1 + 1.0)); }

  MULTIGRAIN_HOST_DEVICE void discard(std::uint64_t count) { state_ = MrgJump::draw().repeat(count, state_); }
  MULTIGRAIN_HOST_DEVICE void jump_substreams(std::uint64_t count) {
    state_ = MrgJump::substream().repeat(count, state_);
  }
  MULTIGRAIN_HOST_DEVICE void jump_streams(std::uint64_t count) {
    state_ = MrgJump::stream().repeat(count, state_);
  }

  [[nodiscard]] MULTIGRAIN_HOST_DEVICE const MrgState& state() const { return state_; }

 private:
  MrgState state_;
};

/// The start of any stream of one seed, for one matrix product per byte of its index above the lowest.
/// It takes 114 KiB, is built on the host, and may be copied to a GPU as bytes.
class MrgStreams {
 public:
  explicit MrgStreams(std::uint64_t seed);

  /// The state of Mrg32k3a{seed, index}, for an index below 2^56.
  [[nodiscard]] MULTIGRAIN_INLINE MrgState start(std::uint64_t index) const {
    MrgState state = starts_[index % 256];
    for (int byte = 0; byte < upper_bytes && (index /= 256) != 0; ++byte)
      state = jumps_[byte][index % 256](state);
    return state;
  }

 private:
  static constexpr int upper_bytes = 6;
  MrgState starts_[256];
  MrgJump jumps_[upper_bytes][256];
};

}  // namespace multigrain::rng
