// A path's view of the plan's tables and of its own scratch. Where T is a vector, a Path is several paths.
#pragma once

#include "pricer/kernel/plan.hpp"
#include "pricer/payoff/dual.hpp"

#define MULTIGRAIN_PRAGMA(text) _Pragma(#text)
#ifdef MULTIGRAIN_KERNEL_ONLY
// The source defines MULTIGRAIN_OVER_FACTORS.
#define MULTIGRAIN_UNROLL_ON_GPU(count) MULTIGRAIN_OVER_FACTORS
#define MULTIGRAIN_STEPS_OF_CHUNK MULTIGRAIN_PRAGMA(unroll shape::steps_together)
#elif defined(__CUDA_ARCH__)
/// Overlaps a loop's iterations on a GPU, where few warps may be there to hide their latency.
#define MULTIGRAIN_UNROLL_ON_GPU(count) MULTIGRAIN_PRAGMA(unroll count)
#define MULTIGRAIN_STEPS_OF_CHUNK MULTIGRAIN_ROLLED
/// A warp's threads interleave their scratch, and may form teams.
#define MULTIGRAIN_WARP_SCRATCH
#else
#define MULTIGRAIN_UNROLL_ON_GPU(count)
#define MULTIGRAIN_STEPS_OF_CHUNK MULTIGRAIN_ROLLED
#endif

#ifndef MULTIGRAIN_KERNEL_ONLY
/// Before a loop over a chunk's random factors.
#define MULTIGRAIN_OVER_FACTORS MULTIGRAIN_ROLLED
#endif

/// After a lambda's parameters.
#define MULTIGRAIN_INLINE_LAMBDA __attribute__((always_inline))

#ifdef __CUDACC__
#define MULTIGRAIN_SHARED_STAGE MULTIGRAIN_INLINE
#else
/// A long stage of which the CPU's kernels share one copy. It must be a template on the vector type, so that
/// each instruction set has its own.
#define MULTIGRAIN_SHARED_STAGE __attribute__((noinline, flatten))
#endif

namespace multigrain::pricer {

template <class T, int count>
struct Array {
  T at[count];
};

#ifdef __CUDACC__
template <class Row>
using Loaded = Row;
#else
template <class Row>
using Loaded = const Row&;
#endif

/// Reads a table. On a GPU that goes through the read-only cache, in the widest pieces that are aligned.
/// A shaped kernel has no stores in its loops, so there the compiler does better with loads that it can move.
template <class Row>
MULTIGRAIN_INLINE Loaded<Row> load(const Row* row) {
#ifdef MULTIGRAIN_WARP_SCRATCH
  constexpr int words = sizeof(Row) / 4;
  constexpr int piece = alignof(Row) >= 16 ? 4 : alignof(Row) / 4;
  Array<std::uint32_t, words> copy;
  MULTIGRAIN_UNROLL
  for (int i = 0; i < words; i += piece) {
    std::uint32_t* to = copy.at + i;
    const std::uint32_t* from = reinterpret_cast<const std::uint32_t*>(row) + i;
    if constexpr (piece == 4) {
      asm("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"
          : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
          : "l"(from));
    } else if constexpr (piece == 2) {
      asm("ld.global.nc.v2.u32 {%0, %1}, [%2];" : "=r"(to[0]), "=r"(to[1]) : "l"(from));
    } else {
      asm("ld.global.nc.u32 %0, [%1];" : "=r"(to[0]) : "l"(from));
    }
  }
  return lanes::reinterpret<Row>(copy);
#else
  return *row;
#endif
}

#ifdef MULTIGRAIN_KERNEL_ONLY
/// Whether the kernel is compiled for one shape of job, as engine/shaped_source.hpp explains.
inline constexpr bool is_shaped = true;

template <class Row>
MULTIGRAIN_INLINE void fix(Row& /*of a type that the job has none of*/, int /*number*/) {}

template <class Row>
MULTIGRAIN_INLINE Row shaped(Row row, int number) {
  fix(row, number);
  return row;
}
#else
inline constexpr bool is_shaped = false;

namespace shape {
/// The steps of a chunk that have code of their own: 1 or 4. Their records lie in a row.
inline constexpr int steps_together = 1, record_bytes = 0;
/// Whether a chunk of four steps has another copy of that code, without the branches to an early end.
inline constexpr bool has_whole_chunks = false;
inline constexpr bool unrolls_factors = false;
}  // namespace shape

/// The row, with what the job's shape knows of it as constants. Rows of a type have numbers within a
/// scenario.
template <class Row>
MULTIGRAIN_INLINE Loaded<Row> shaped(const Row& row, int /*number*/) {
  return row;  // NOLINT(bugprone-return-const-ref-from-parameter)
}
#endif

template <class Body>
MULTIGRAIN_INLINE void loop(int count, const Body& body) {
  MULTIGRAIN_ROLLED
  for (int i = 0; i < count; ++i) body(i);
}

#ifdef MULTIGRAIN_KERNEL_ONLY
/// The compiler gives up unrolling a loop of very long code, whatever a pragma says, and one slot that is
/// then unknown keeps all of them out of the registers. This way never fails, but takes longer to compile.
template <int first, int end, class Body>
MULTIGRAIN_INLINE void unrolled(const Body& body) {
  if constexpr (!shape::is_long) {
    loop(end, body);
  } else if constexpr (end - first == 1) {
    body(first);
  } else if constexpr (end > first) {
    unrolled<first, (first + end) / 2>(body);
    unrolled<(first + end) / 2, end>(body);
  }
}
#define MULTIGRAIN_FOR_EACH(plan, member, ...) unrolled<0, Plan::member>(__VA_ARGS__)
#else
/// Calls a lambda for 0 up to that member of the plan.
#define MULTIGRAIN_FOR_EACH(plan, member, ...) loop((plan).member, __VA_ARGS__)
#endif

template <class T>
struct Path {
  using R = Scalar<T>;
  static constexpr int stride = lanes::is_scalar<T> && !is_shaped ? tile_paths : 1;

  template <class Row>
  [[nodiscard]] MULTIGRAIN_INLINE const Row* rows(Table<Row> table) const {
    return reinterpret_cast<const Row*>(tables + table.offset);
  }
  template <template <class> class Row>
  [[nodiscard]] MULTIGRAIN_INLINE const Row<R>* rows(Reals<Row> table) const {
    return reinterpret_cast<const Row<R>*>(tables + table.offset);
  }
  template <template <class> class Row>
  [[nodiscard]] MULTIGRAIN_INLINE const Row<R>* rows(Constants<Row> table) const {
    return reinterpret_cast<const Row<R>*>((is_shaped ? constants : tables) + table.offset);
  }
  template <class AnyTable>
  [[nodiscard]] MULTIGRAIN_INLINE decltype(auto) read(AnyTable table, Index index = 0) const {
    return load(rows(table) + index);
  }
  template <class Numbers>
  [[nodiscard]] MULTIGRAIN_INLINE R number(Numbers table, int index) const {
    return read(table, index).value;
  }

  // A shaped kernel finds all rows of a step in one record, as engine/step_records.hpp explains. So a table
  // that goes by step is read through these alone.

  template <class AnyTable>
  [[nodiscard]] MULTIGRAIN_INLINE decltype(auto) at(AnyTable table, int step) const {
    if constexpr (is_shaped) {
      constexpr unsigned together = shape::steps_together;
      const std::byte* record =
          records + record_offsets[together == 4 ? step >> 2 : step] + step % together * shape::record_bytes;
      return load(reinterpret_cast<decltype(rows(table))>(record + table.offset));
    } else {
      return read(table, step);
    }
  }
  [[nodiscard]] MULTIGRAIN_INLINE Date<R> date(Reals<Dates> dates, int step) const {
    if constexpr (is_shaped) return at(Reals<Date>{dates.offset}, step);
    const Dates<R>* of_chunk = rows(dates) + static_cast<unsigned>(step) / 4;
    return {load(&of_chunk->weight[step & 3]), load(&of_chunk->amount[step & 3])};
  }
  /// Whether a trade looks at the level.
  [[nodiscard]] MULTIGRAIN_INLINE bool is_watched(int step) const {
    return plan.always_watched || at(is_shaped ? Table<int>{} : plan.watched, step) != 0;
  }
  [[nodiscard]] MULTIGRAIN_INLINE Path in_scenario(int number) const {
    Path result = *this;
    if constexpr (is_shaped)
      result.record_offsets = reinterpret_cast<const std::uint32_t*>(records) +
                              number * plan.chunks * (4 / shape::steps_together);
    return result;
  }

  [[nodiscard]] MULTIGRAIN_INLINE Loaded<AssetPlan> asset(const Scenario& scenario, int i) const {
    return shaped(read(scenario.assets, i), i);
  }
  template <class Product>
  [[nodiscard]] MULTIGRAIN_INLINE auto terms(const TradePlan& trade) const {
    return load(reinterpret_cast<const typename Product::template Terms<R>*>(rows(trade.terms)));
  }

#ifdef MULTIGRAIN_WARP_SCRATCH
  // A Quad lies in one or two pieces of 16 bytes, each interleaved with those of the other lanes.
  [[nodiscard]] __device__ __forceinline__ Quad<T> quad(Index slot) const {
    Array<uint4, sizeof(Quad<T>) / 16> pieces;
    MULTIGRAIN_UNROLL
    for (int p = 0; p < sizeof(Quad<T>) / 16; ++p) {
      uint4& to = pieces.at[p];  // in assembly, or the compiler loads each step by itself
      asm volatile("ld.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w)
                   : "l"(piece(slot, p))
                   : "memory");
    }
    return lanes::reinterpret<Quad<T>>(pieces);
  }
  __device__ __forceinline__ void set_quad(Index slot, const Quad<T>& quad) const {
    const auto pieces = lanes::reinterpret<Array<uint4, sizeof(Quad<T>) / 16>>(quad);
    MULTIGRAIN_UNROLL
    for (int p = 0; p < sizeof(Quad<T>) / 16; ++p) {
      const uint4& from = pieces.at[p];
      asm volatile("st.v4.u32 [%4], {%0, %1, %2, %3};" ::"r"(from.x), "r"(from.y), "r"(from.z), "r"(from.w),
                   "l"(piece(slot, p))
                   : "memory");
    }
  }
  [[nodiscard]] __device__ __forceinline__ T& of_step(int slot, unsigned step) const {
    constexpr unsigned per_piece = 16 / sizeof(T);
    return reinterpret_cast<T*>(piece(slot, step % 4 / per_piece))[step % per_piece];
  }
  [[nodiscard]] __device__ __forceinline__ uint4* piece(Index slot, int p) const {
    return static_cast<uint4*>(quads) + (slot * Index{sizeof(Quad<T>) / 16} + p) * stride;
  }
#else
  [[nodiscard]] MULTIGRAIN_INLINE Quad<T> quad(Index slot) const {
    return static_cast<Quad<T>*>(quads)[slot];
  }
  MULTIGRAIN_INLINE void set_quad(Index slot, const Quad<T>& quad) const {
    static_cast<Quad<T>*>(quads)[slot] = quad;
  }
  [[nodiscard]] MULTIGRAIN_INLINE T& of_step(int slot, int step) const {
    return static_cast<Quad<T>*>(quads)[slot][step & 3];
  }
#endif
  [[nodiscard]] MULTIGRAIN_INLINE T& value(Index slot) const { return values[slot * stride]; }
  /// For slots that a table chooses as the path goes. They are apart from the others in a shaped kernel,
  /// where one such index would keep all of them out of the registers.
  [[nodiscard]] MULTIGRAIN_INLINE T& indexed_value(Index slot) const { return indexed[slot * stride]; }

  /// Makes later slots the first.
  MULTIGRAIN_INLINE void skip(int quad_slots, int value_slots) {
    quads = static_cast<Quad<T>*>(quads) + quad_slots * stride;
    values += value_slots * stride;
  }

  MULTIGRAIN_INLINE void clear(int first_slot, int count) const {
    MULTIGRAIN_ROLLED
    for (int i = 0; i < count; ++i) value(first_slot + i) = T{};
  }

  /// A product's State, from successive slots.
  template <class State>
  [[nodiscard]] MULTIGRAIN_INLINE State fetch(Index slot) const {
    if constexpr (std::is_empty_v<State>) {
      return {};
    } else {
      Array<T, sizeof(State) / sizeof(T)> parts;
      MULTIGRAIN_UNROLL
      for (T& part : parts.at) part = value(slot++);
      return lanes::reinterpret<State>(parts);
    }
  }

  template <class State>
  MULTIGRAIN_INLINE void keep(Index slot, const State& state) const {
    if constexpr (!std::is_empty_v<State>) {
      const auto parts = lanes::reinterpret<Array<T, sizeof(State) / sizeof(T)>>(state);
      MULTIGRAIN_UNROLL
      for (const T& part : parts.at) value(slot++) = part;
    }
  }

  // On a GPU, a team of lanes may share a path with many assets, which cuts each one's scratch so that more
  // warps fit. Member m owns the assets m, m + team(), ..., and numbers them from 0 in its scratch. All
  // members follow the trades.

  [[nodiscard]] MULTIGRAIN_INLINE int team() const { return lanes::is_scalar<T> ? team_size : 1; }
  [[nodiscard]] MULTIGRAIN_INLINE int member() const { return lanes::is_scalar<T> ? team_member : 0; }
  [[nodiscard]] MULTIGRAIN_INLINE int own_assets() const {
    return team() == 1 ? plan.assets : (plan.assets - member() + team_lanes - 1) / team_lanes;
  }
  /// In the tables that go by chunk, then asset.
  [[nodiscard]] MULTIGRAIN_INLINE Index row(int chunk, Index own) const {
    return chunk * plan.assets + own * team() + member();
  }

  /// Merges the members' structs of values of type T, with a `merge` that is symmetric.
  template <class Value, class Merge>
  MULTIGRAIN_INLINE void merge_over_team([[maybe_unused]] Value& value, [[maybe_unused]] Merge merge) const {
#ifdef __CUDA_ARCH__
    if (team() == 1) return;
    MULTIGRAIN_UNROLL
    for (int distance = 1; distance < team_lanes; distance *= 2) {
      auto other = lanes::reinterpret<Array<T, sizeof(Value) / sizeof(T)>>(value);
      MULTIGRAIN_UNROLL
      for (T& part : other.at) part = __shfl_xor_sync(~0U, part, distance);
      value = merge(value, lanes::reinterpret<Value>(other));
    }
#endif
  }

  MULTIGRAIN_INLINE void add_over_team(Quad<T>& quad) const {
    MULTIGRAIN_UNROLL
    for (T& value : quad.of_step) merge_over_team(value, [](const T& a, const T& b) { return a + b; });
  }

  const Plan& plan;
  Index tile;
  int lane;  ///< In the tile; the first, for a vector. On a CPU it counts on through the next tiles.
  void* quads;
  T* values;
  T* indexed = values;
  int team_size = 1;
  int team_member = 0;
  const std::byte* tables = plan.tables;
  const std::byte* constants = nullptr;
  const std::byte* records = nullptr;
  const std::uint32_t* record_offsets = nullptr;
};

}  // namespace multigrain::pricer
