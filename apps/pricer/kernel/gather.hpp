// Looks up a row of four numbers for each path. A CPU loads each lane's row whole and transposes them, which
// takes a quarter of the loads of four gather instructions. With AVX-512, a short table is looked up in
// registers.
#pragma once

#include <utility>

#include "pricer/kernel/path.hpp"

namespace multigrain::pricer {

/// Integers as wide as the lanes of T.
template <class T>
using Whole = lanes::With<T, std::conditional_t<lanes::is_single<T>, std::uint32_t, std::uint64_t>>;

/// The whole number in a sum that holds rounder(), and is below most_gathered_rows without it.
template <class T>
MULTIGRAIN_INLINE Whole<T> whole_part(const T& rounded) {
  return lanes::reinterpret<Whole<T>>(rounded) -
         lanes::reinterpret<Whole<T>>(lanes::splat<T>(rounder(lanes::is_single<T>)));
}

/// A tie may go either way.
template <class T>
MULTIGRAIN_INLINE Whole<T> nearest_whole(const T& x) {
  return whole_part(x + Scalar<T>(rounder(lanes::is_single<T>)));
}

/// a b + c within 0 and 1, also if it is not a number.
template <class T>
MULTIGRAIN_INLINE T saturated_fma(const T& a, const T& b, const T& c) {
#ifdef __CUDA_ARCH__
  if constexpr (lanes::is_single<T>) {
    float x;
    asm("fma.rn.ftz.sat.f32 %0, %1, %2, %3;" : "=f"(x) : "f"(a), "f"(b), "f"(c));
    return x;
  } else {
    // The high words of doubles are in their order. This cuts off at most 2^-21 of the range.
    constexpr int below_one = 0x3FEFFFFF;
    const double x = lanes::fma(a, b, c);
    return __hiloint2double(min(max(__double2hiint(x), 0), below_one), __double2loint(x));
  }
#else
  return min(max(lanes::fma(a, b, c), T{}), lanes::splat<T>(1));
#endif
}

#ifndef __CUDACC__
namespace transposition {
/// Lane i of the result is lane first + stride x i of a and b together.
template <int first, int stride, class V, std::size_t... i>
MULTIGRAIN_INLINE auto pick(const V& a, const V& b, std::index_sequence<i...> /*lanes*/) {
#if __has_builtin(__builtin_shufflevector)
  return __builtin_shufflevector(a, b, (first + stride * i)...);
#else
  using Result = typename lanes::detail::VectorOf<Scalar<V>, sizeof...(i) * sizeof(Scalar<V>)>::Type;
  return Result{(first + stride * i < lanes::width<V> ? a : b)[(first + stride * i) % lanes::width<V>]...};
#endif
}

/// `count` numbers of the rows at `offsets` laid end to end, from number `first` on.
template <int count, class R, class Offset>
MULTIGRAIN_INLINE auto joined(const std::byte* rows, const Offset* offsets, int first) {
  if constexpr (count <= 4) {
    typename lanes::detail::VectorOf<R, count * sizeof(R)>::Type numbers;
    __builtin_memcpy(&numbers, rows + offsets[first / 4] + first % 4 * sizeof(R), sizeof numbers);
    return numbers;
  } else {
    return pick<0, 1>(joined<count / 2, R>(rows, offsets, first),
                      joined<count / 2, R>(rows, offsets, first + count / 2),
                      std::make_index_sequence<count>{});
  }
}

/// The four vectors hold rows end to end.
template <class V>
MULTIGRAIN_INLINE Quad<V> transposed(const V& a, const V& b, const V& c, const V& d) {
  constexpr std::make_index_sequence<lanes::width<V>> all;
  const V even_ab = pick<0, 2>(a, b, all), odd_ab = pick<1, 2>(a, b, all);
  const V even_cd = pick<0, 2>(c, d, all), odd_cd = pick<1, 2>(c, d, all);
  return {{pick<0, 2>(even_ab, even_cd, all), pick<0, 2>(odd_ab, odd_cd, all),
           pick<1, 2>(even_ab, even_cd, all), pick<1, 2>(odd_ab, odd_cd, all)}};
}

template <class T, class Offset>
MULTIGRAIN_INLINE Quad<T> columns_of(const std::byte* rows, const Offset* offsets) {
  constexpr int width = lanes::width<T>;
  if constexpr (lanes::is_bundle<T>) {
    const auto low = columns_of<decltype(T::low)>(rows, offsets);
    const auto high = columns_of<decltype(T::low)>(rows, offsets + width / 2);
    return {{{low[0], high[0]}, {low[1], high[1]}, {low[2], high[2]}, {low[3], high[3]}}};
  } else {
    const auto part = [&](int k) { return joined<width, Scalar<T>>(rows, offsets, k * width); };
    return transposed<T>(part(0), part(1), part(2), part(3));
  }
}

#if defined(MULTIGRAIN_COMPILED_ISA) && defined(__AVX512F__)
#define MULTIGRAIN_TABLES_IN_REGISTERS
template <class T>
inline constexpr bool has_whole_registers = sizeof(T) == 64;
template <class Half>
inline constexpr bool has_whole_registers<lanes::Bundle<Half>> = has_whole_registers<Half>;

/// The rows that two registers hold, a number of each.
template <class T>
inline constexpr int block_rows = 128 / sizeof(Scalar<T>);

/// A lane whose `index` lies in the block from the row `first` on takes its numbers from `low` and `high`
/// together. Until then they hold its index, which the instruction that permutes them overwrites.
template <class T, class V>
MULTIGRAIN_INLINE void take_from_block(const Quad<V>& low, const Quad<V>& high, int first,
                                       const Whole<T>& index, T& a, T& b, T& c, T& d) {
  if constexpr (lanes::is_bundle<T>) {
    take_from_block(low, high, first, index.low, a.low, b.low, c.low, d.low);
    take_from_block(low, high, first, index.high, a.high, b.high, c.high, d.high);
  } else {
    const auto take = [&](int k, T& found) {
      const auto in_block = __m512i(index - first);
      if constexpr (lanes::is_single<T>) {
        const __mmask16 inside = _mm512_testn_epi32_mask(in_block, _mm512_set1_epi32(-block_rows<T>));
        found = _mm512_mask2_permutex2var_ps(low[k], __m512i(found), inside, high[k]);
      } else {
        const __mmask8 inside = _mm512_testn_epi64_mask(in_block, _mm512_set1_epi64(-block_rows<T>));
        found = _mm512_mask2_permutex2var_pd(low[k], __m512i(found), inside, high[k]);
      }
    };
    take(0, a);
    take(1, b);
    take(2, c);
    take(3, d);
  }
}

/// `numbers` are the first of `count` rows, then their second, and so on.
template <class T, class Map>
MULTIGRAIN_INLINE Quad<T> from_registers(const Scalar<T>* numbers, Index count, const Whole<T>& index,
                                         Map map) {
  using V = typename lanes::detail::VectorOf<Scalar<T>, 64>::Type;
  const auto rows_from = [&](int first) {
    Quad<V> rows;
    MULTIGRAIN_UNROLL
    for (int k = 0; k < 4; ++k) __builtin_memcpy(&rows[k], numbers + k * count + first, sizeof(V));
    return map(rows);
  };
  const T start = T(index);
  Quad<T> found{{start, start, start, start}};
  const auto take_block = [&](int first) {
    take_from_block(rows_from(first), rows_from(first + lanes::width<V>), first, index, found[0], found[1],
                    found[2], found[3]);
  };
  take_block(0);
  MULTIGRAIN_ROLLED
  for (int first = block_rows<T>; first < count; first += block_rows<T>) take_block(first);
  return found;
}
#endif
}  // namespace transposition
#endif

template <class T>
MULTIGRAIN_INLINE Quad<T> gather(const Quad<Scalar<T>>* rows, const Whole<T>& index) {
#ifdef __CUDACC__
  return load(rows + static_cast<std::uint32_t>(index));
#else
  const Whole<T> offsets = index << (lanes::is_single<T> ? 4 : 5);
  const auto* each = reinterpret_cast<const Scalar<Whole<T>>*>(&offsets);
  asm("" : "+r"(each) : "m"(offsets));  // from memory: extracting them would occupy the shuffle units
  return transposition::columns_of<T>(reinterpret_cast<const std::byte*>(rows), each);
#endif
}

/// The row whole_part(rounded).
template <class T>
MULTIGRAIN_INLINE Quad<T> gather_rounded(const Quad<Scalar<T>>* rows, const T& rounded) {
#ifdef __CUDA_ARCH__
  if constexpr (lanes::is_single<T>) {
    // The rounder's bits come off the table's address, which is the same in every step.
    const auto offset_of = [](float x) { return lanes::reinterpret<std::uint32_t>(x) << 4; };
    auto address = reinterpret_cast<std::uint64_t>(rows) - offset_of(rounder(true));
    asm("" : "+l"(address));
    return lanes::reinterpret<Quad<T>>(__ldg(reinterpret_cast<const float4*>(address + offset_of(rounded))));
  }
#endif
  return gather<T>(rows, whole_part(rounded));
}

/// `map(row)`, for the row `rounded` among `count` that start at the row `first`. Both numbers hold
/// rounder(). `transposed` has each such run of rows transposed, and then a block of padding. `map` takes and
/// returns a Quad of any type of lanes.
template <class T, class Map>
MULTIGRAIN_INLINE Quad<T> gather_mapped(const Quad<Scalar<T>>* rows,
                                        [[maybe_unused]] const Number<Scalar<T>>* transposed,
                                        [[maybe_unused]] Scalar<T> first, [[maybe_unused]] int count,
                                        const T& rounded, Map map) {
#ifdef MULTIGRAIN_TABLES_IN_REGISTERS
  if constexpr (transposition::has_whole_registers<T>) {
    static_assert(transposition::block_rows<T> <= most_block_rows &&
                  4 * transposition::block_rows<T> <= most_rows_in_registers);
    if (count <= 4 * transposition::block_rows<T>)
      return transposition::from_registers<T>(
          &transposed[4 * whole_part(first)].value, count,
          lanes::reinterpret<Whole<T>>(rounded) - lanes::reinterpret<Whole<Scalar<T>>>(first), map);
  }
#endif
  return map(gather_rounded(rows, rounded));
}

}  // namespace multigrain::pricer
