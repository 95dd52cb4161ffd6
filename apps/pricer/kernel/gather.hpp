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

/// The whole number nearest to x, plus the whole number `more`, for a sum below most_gathered_rows. A tie may
/// go either way.
template <class T>
MULTIGRAIN_INLINE Whole<T> nearest_whole(const T& x, Scalar<T> more = 0) {
  const Scalar<T> rounder = lanes::is_single<T> ? 0x1p23 : 0x1p52;
  return lanes::reinterpret<Whole<T>>(x + (rounder + more)) -
         lanes::reinterpret<Whole<T>>(lanes::splat<T>(rounder));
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

/// Each lane takes the lane of `low` and `high` together that the lowest bits of its index name.
template <class T, class V>
MULTIGRAIN_INLINE T permuted(const V& low, const V& high, const Whole<T>& index) {
  if constexpr (lanes::is_bundle<T>) {
    using Half = decltype(T::low);
    return {permuted<Half>(low, high, index.low), permuted<Half>(low, high, index.high)};
  } else if constexpr (lanes::is_single<T>) {
    return _mm512_permutex2var_ps(low, __m512i(index), high);
  } else {
    return _mm512_permutex2var_pd(low, __m512i(index), high);
  }
}

/// The rows that two registers hold, a number of each.
template <class T>
inline constexpr int block_rows = 128 / sizeof(Scalar<T>);

template <class T, class Map>
MULTIGRAIN_INLINE Quad<T> from_block(const Quad<Scalar<T>>* rows, const Whole<T>& index, Map map) {
  using V = typename lanes::detail::VectorOf<Scalar<T>, 64>::Type;
  const auto part = [&](int k) {
    V numbers;
    __builtin_memcpy(&numbers, rows + k * lanes::width<V> / 4, sizeof numbers);
    return numbers;
  };
  const Quad<V> low = map(transposed(part(0), part(1), part(2), part(3)));
  const Quad<V> high = map(transposed(part(4), part(5), part(6), part(7)));
  return {{permuted<T>(low[0], high[0], index), permuted<T>(low[1], high[1], index),
           permuted<T>(low[2], high[2], index), permuted<T>(low[3], high[3], index)}};
}

template <class T, class Map>
MULTIGRAIN_INLINE Quad<T> from_registers(const Quad<Scalar<T>>* rows, int count, const Whole<T>& index,
                                         Map map) {
  Quad<T> found = from_block<T>(rows, index, map);
  MULTIGRAIN_ROLLED
  for (int first = block_rows<T>; first < count; first += block_rows<T>) {
    const Quad<T> later = from_block<T>(rows + first, index, map);
    const auto is_later = index >= static_cast<Scalar<Whole<T>>>(first);
    found = {{select(is_later, later[0], found[0]), select(is_later, later[1], found[1]),
              select(is_later, later[2], found[2]), select(is_later, later[3], found[3])}};
  }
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

/// `map(row)`, for the row nearest to `place` among `count` that start at the row `first`. `map` takes and
/// returns a Quad of any type of lanes. The table ends in gathered_padding.
template <class T, class Map>
MULTIGRAIN_INLINE Quad<T> gather_mapped(const Quad<Scalar<T>>* rows, Scalar<T> first,
                                        [[maybe_unused]] int count, const T& place, Map map) {
  const Whole<T> index = nearest_whole(place, first);
#ifdef MULTIGRAIN_TABLES_IN_REGISTERS
  if constexpr (transposition::has_whole_registers<T>) {
    const auto skipped = nearest_whole(first);
    if (count <= 4 * transposition::block_rows<T>)
      return transposition::from_registers<T>(rows + skipped, count, index - skipped, map);
  }
#endif
  return map(gather<T>(rows, index));
}

}  // namespace multigrain::pricer
