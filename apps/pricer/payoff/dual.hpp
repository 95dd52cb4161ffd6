// A number with its derivative. A payoff that runs on these gives its pathwise derivative.
#pragma once

#include <multigrain/rng/elementary.hpp>

namespace multigrain::pricer {

using lanes::exp;
using lanes::exp2;
using lanes::log;
using lanes::max;
using lanes::min;
using lanes::Scalar;
using lanes::select;
using lanes::sqrt;

template <class T>
struct Dual {
  using R = Scalar<T>;

  friend MULTIGRAIN_INLINE Dual operator+(const Dual& a, const Dual& b) {
    return {a.value + b.value, a.slope + b.slope};
  }
  friend MULTIGRAIN_INLINE Dual operator-(const Dual& a, const Dual& b) {
    return {a.value - b.value, a.slope - b.slope};
  }
  friend MULTIGRAIN_INLINE Dual operator*(const Dual& a, const Dual& b) {
    return {a.value * b.value, a.slope * b.value + a.value * b.slope};
  }
  friend MULTIGRAIN_INLINE Dual operator-(const Dual& a, R b) { return {a.value - b, a.slope}; }
  friend MULTIGRAIN_INLINE Dual operator-(R a, const Dual& b) { return {a - b.value, -b.slope}; }
  friend MULTIGRAIN_INLINE Dual operator*(R a, const Dual& b) { return {a * b.value, a * b.slope}; }

  T value;
  T slope;
};

template <class Mask, class T>
MULTIGRAIN_INLINE Dual<T> select(const Mask& mask, const Dual<T>& yes, const Dual<T>& no) {
  return {select(mask, yes.value, no.value), select(mask, yes.slope, no.slope)};
}

template <class T>
MULTIGRAIN_INLINE Dual<T> max(const Dual<T>& a, const Dual<T>& b) {
  return select(a.value > b.value, a, b);
}

template <class T>
MULTIGRAIN_INLINE Dual<T> min(const Dual<T>& a, const Dual<T>& b) {
  return select(a.value < b.value, a, b);
}

template <class T>
MULTIGRAIN_INLINE Dual<T> exp(const Dual<T>& x) {
  const T power = exp(x.value);
  return {power, power * x.slope};
}

template <class T>
MULTIGRAIN_INLINE Dual<T> log(const Dual<T>& x) {
  return {log(x.value), x.slope * (1 / x.value)};
}

}  // namespace multigrain::pricer
