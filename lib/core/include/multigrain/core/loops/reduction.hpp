// The operations that reduce offers, and how each combines its terms.
#pragma once

#include <multigrain/core/mpi.hpp>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

namespace multigrain {

namespace op {

struct Sum {};
struct Exact {};
struct Minimum {};
struct Maximum {};

/// Adds in double, or in 64-bit integers. The rounding depends on the device, the threads and the ranks.
inline constexpr Sum sum;
/// Adds the terms as doubles, and rounds once. The bits are the same on any device, threads and ranks.
inline constexpr Exact exact_sum;
/// These have the same bits everywhere too: one NaN among the terms gives NaN, and -0 is less than +0. With
/// no terms they give the far end of the type's range, which for floating-point numbers is infinite.
inline constexpr Minimum minimum;
inline constexpr Maximum maximum;

}  // namespace op

namespace detail {

/// Collective.
std::int64_t global_max_key(MPI_Comm comm, std::int64_t key);

/// Terms are lifted to partial results, which combine in any grouping.
template <class Term>
struct Summation {
  using Partial = std::conditional_t<
      std::is_floating_point_v<Term>, double,
      std::conditional_t<std::is_unsigned_v<Term> && sizeof(Term) == 8, std::uint64_t, std::int64_t>>;

  MULTIGRAIN_INLINE static Partial identity() { return 0; }
  MULTIGRAIN_INLINE static Partial lift(Term term) { return term; }
  MULTIGRAIN_INLINE static Partial combine(Partial a, Partial b) { return a + b; }
  static Partial result(Partial partial) { return partial; }
  static Partial global_result(MPI_Comm comm, Partial partial) {
    global_sum(comm, std::span(&partial, 1));
    return partial;
  }
};

/// A partial result is an integer key that grows towards the extreme, with NaN above all. Unlike a comparison
/// of floating-point numbers, that is a total order, so the result cannot depend on the grouping.
template <class Term, bool largest>
struct Extremum {
  using Partial = std::conditional_t<sizeof(Term) == 8, std::int64_t, std::int32_t>;
  using Limits = std::numeric_limits<Term>;
  static constexpr bool real = std::is_floating_point_v<Term>;
  static constexpr Partial top = std::numeric_limits<Partial>::max(), sign = ~top;
  static constexpr Term high = real ? Limits::infinity() : Limits::max();
  static constexpr Term low = real ? Term(-Limits::infinity()) : Limits::lowest();

  MULTIGRAIN_INLINE static Partial identity() { return lift(largest ? low : high); }
  MULTIGRAIN_INLINE static Partial lift(Term term) {
    Partial bits = 0;
    if constexpr (real) {
      __builtin_memcpy(&bits, &term, sizeof bits);
      return std::isnan(term) ? top : key_of(bits);
    } else {
      bits = static_cast<Partial>(term);
      return key_of(bits);
    }
  }
  MULTIGRAIN_INLINE static Partial combine(Partial a, Partial b) { return a > b ? a : b; }
  static Term result(Partial key) {
    const Partial bits = ordered(largest ? key : ~key);
    if constexpr (real)
      return key == top ? Limits::quiet_NaN() : std::bit_cast<Term>(bits);
    else
      return static_cast<Term>(bits);
  }
  static Term global_result(MPI_Comm comm, Partial key) {
    return result(static_cast<Partial>(global_max_key(comm, key)));
  }

 private:
  MULTIGRAIN_INLINE static Partial key_of(Partial bits) { return largest ? ordered(bits) : ~ordered(bits); }
  /// From a term's bits to a signed integer of the same order, and back.
  MULTIGRAIN_INLINE static Partial ordered(Partial bits) {
    if constexpr (real)
      return bits < 0 ? bits ^ top : bits;
    else
      return std::is_unsigned_v<Term> ? bits ^ sign : bits;
  }
};

/// Its terms are gathered by loops of its own.
struct ExactSummation {
  using Partial = ExactSum;

  static ExactSum identity() { return {}; }
  static ExactSum result(const ExactSum& partial) { return partial; }
  static double global_result(MPI_Comm comm, const ExactSum& partial) { return global_sum(comm, partial); }
};

template <class Term>
Summation<Term> reduction_for(op::Sum);
template <class Term>
ExactSummation reduction_for(op::Exact);
template <class Term>
Extremum<Term, false> reduction_for(op::Minimum);
template <class Term>
Extremum<Term, true> reduction_for(op::Maximum);

}  // namespace detail
}  // namespace multigrain
