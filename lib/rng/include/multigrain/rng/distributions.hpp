// Random words as uniform and normal variates, for the types of lanes.hpp. Every word, all zeros and all ones
// included, gives a finite result. docs/library/random.md states the accuracy and the tail cut-offs.
#pragma once

#include <multigrain/rng/elementary.hpp>

namespace multigrain::rng {

using lanes::Pair;
using lanes::Word;

/// In (0, 1), never at an end: the middle of one of 2^23 (single) or 2^32 (double) equal cells.
template <class T>
MULTIGRAIN_INLINE T uniform(const Word<T>& word) {
  using lanes::splat;
  if constexpr (lanes::is_single<T>) {
    return lanes::fma(lanes::from_signed<T>(word >> 9), splat<T>(0x1p-23), splat<T>(0x1p-24));
  } else {
    return lanes::fma(lanes::from_unsigned<T>(word), splat<T>(0x1p-32), splat<T>(0x1p-33));
  }
}

/// In (0, 1): the middle of one of 2^52 equal cells.
MULTIGRAIN_INLINE double fine_uniform(std::uint32_t high, std::uint32_t low) {
  return (static_cast<double>(std::uint64_t{high} << 20 | low >> 12) + 0.5) * 0x1p-52;
}

/// Two independent normals of standard deviation |scale|, by Box and Muller's transform. A negative scale
/// gives the antithetic pair. Both precisions use all 64 bits, and so draw the same numbers but for rounding.
template <class T>
MULTIGRAIN_INLINE Pair<T> normal_pair(const Word<T>& radius_word, const Word<T>& angle_word,
                                      const T& scale = lanes::splat<T>(1)) {
  using lanes::splat;
  const T u = lanes::fma(lanes::from_unsigned<T>(radius_word), splat<T>(0x1p-32), splat<T>(0x1p-33));
#ifdef __CUDA_ARCH__
  if constexpr (lanes::is_single<T>) {
    float radius;  // the logarithm may err to just above 0 near u = 1
    asm("lg2.approx.ftz.f32 %0, %1; abs.f32 %0, %0; sqrt.approx.ftz.f32 %0, %0;" : "=f"(radius) : "f"(u));
    radius *= 1.17741002f * scale;  // sqrt(2 ln 2)
    const float angle = lanes::from_signed<T>(angle_word) * (3.14159265f * 0x1p-31f);
    return {radius * __cosf(angle), radius * __sinf(angle)};
  }
#endif
  // The angle is 2 pi angle_word / 2^32. Half a turn is taken out of it, and goes into the radius's sign.
  const T radius = lanes::flip_sign(lanes::sqrt_normal(-2 * lanes::log(u)) * scale, angle_word + 0x40000000U);
  const Pair<T> turn =
      lanes::cos_sin_pi(lanes::from_signed<T>(lanes::low_word(angle_word << 1)) * splat<T>(0x1p-32));
  return {radius * turn.first, radius * turn.second};
}

/// The normal quantile of (word + 1/2) / 2^32. It keeps the words' order, as quasi-random points need.
template <class T>
MULTIGRAIN_INLINE T normal_quantile(const Word<T>& word) {
  using lanes::splat;
  // The upper half is mirrored as an integer, so that both tails keep every bit.
  const Word<T> mirrored = lanes::low_word(word ^ (Word<T>{} - (word >> 31)));
  const T twice_p = lanes::fma(lanes::from_signed<T>(mirrored), splat<T>(0x1p-31), splat<T>(0x1p-32));
  const T t = lanes::sqrt_normal(4 - lanes::log(twice_p * (2 - twice_p))) - splat<T>(3.5);

  T ratio;  // quantile(p) / (2p - 1), as a function of t
  if constexpr (lanes::is_single<T>) {
    ratio = lanes::polynomial(t, 3.82575293, 1.72127527, -0.0919050238, 0.0181537964, 0.0104825481,
                              -0.0175003983, 0.0126381106, -0.00484389102, -0.000273476582, 0.0023735568,
                              -0.00213129517, 0.000298142028, 0.000801464762, -0.00036403537, -0.000128613324,
                              8.70705135e-05, 8.11335943e-06, -7.41393462e-06);
  } else {
    ratio = lanes::polynomial(
        t, 3.825752871716184, 1.7212750808368444, -0.09190113331729705, 0.018157976421645503,
        0.010436800842049829, -0.01752623981955702, 0.012848834662722354, -0.004777560387813611,
        -0.0007688432275912676, 0.002303316542789601, -0.001465155580613629, 0.00029283077913386577,
        0.0002702738877015037, -0.0002756039679461318, 0.00010851721683347361, -6.284246246457624e-06,
        -2.8078808987731393e-05, 3.809382098588647e-05, -1.9424520203597764e-05, -9.398063367957005e-06,
        1.3163183761445057e-05, -8.088407387955494e-07, -3.5763588741043954e-06, 8.439196320936664e-07,
        4.978636777395205e-07, -1.6815198824208182e-07, -2.942270267234109e-08, 1.2040338436571017e-08);
  }
  return lanes::flip_sign(ratio * (twice_p - 1), word);
}

/// The chance that a standard normal exceeds z, to a small relative error for |z| <= 12. It turns a normal
/// variate into a uniform one.
template <class T>
MULTIGRAIN_INLINE T normal_tail(const T& z) {
  const T distance = lanes::min(lanes::abs(z), lanes::splat<T>(12));
  const T inverse = 1 / (distance + 3);
  const T t = (distance - 3) * inverse;

  T scaled;  // tail(distance) exp(distance^2 / 2) (distance + 3), as a function of t
  if constexpr (lanes::is_single<T>) {
    scaled = lanes::polynomial(t, 0.729083678, -0.509331885, 0.230018804, -0.0472637475, -0.0104775048,
                               0.00696185121, 0.00108631199, -0.000959318817, -0.000304396946);
  } else {
    scaled = lanes::polynomial(t, 0.729083690133375, -0.5093319819177818, 0.23001771997387238,
                               -0.04726302511709711, -0.010462866974657748, 0.0069726205865822235,
                               0.0010275909996428276, -0.0010458215724816723, -0.00025655975011384464,
                               0.00015435887224423078, 7.87117265552697e-05, -1.3178014496677069e-05,
                               -2.0343883585352842e-05, -3.4381630996706676e-06, 3.0766804262062763e-06,
                               1.751966244123581e-06, 2.441926324507544e-07, -2.3541974339710814e-08);
  }
  const T tail = scaled * inverse * lanes::exp(distance * distance / -2);
  return lanes::select(z < 0, 1 - tail, tail);
}

}  // namespace multigrain::rng
