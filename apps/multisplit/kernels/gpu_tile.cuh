// What runs around a kernel on the GPU, whether it is compiled with the program or for a case.
//
// Neighbouring threads have neighbouring columns, so that accesses are coalesced. In a sweep, the warps of a
// block may form a team that shares the levels of its columns: all work out their levels' terms at once, and
// only the recurrence itself passes from warp to warp, through shared memory. Results are reduced in a fixed
// order, and the last block to end hands them to the host.
#pragma once

#include "multisplit/kernels/columns.hpp"
#include "multisplit/kernels/interpreter.hpp"

namespace multigrain::multisplit {

inline constexpr int warp = 32;
inline constexpr int largest_team = 8;
inline constexpr int largest_block = largest_team * warp;
/// On a multiprocessor, which leaves each 96 registers. A sweep spills a few then, but hides more latency.
inline constexpr int sweeping_threads = 640;

struct alignas(8) Column {
  int i, j;
};

/// Where the parts of shared memory begin, in doubles. The warps' results come first. The program is staged
/// there since the streams of the state would push it out of the cache.
struct SharedLayout {
  int carries, uniforms, code, registers, end;
};

/// The way of a kernel's results to the host.
struct ResultPath {
  double* sums;  ///< By slot and block.
  unsigned long long*
      peaks;  ///< 0 between kernels. The bits of numbers >= 0 are in the order of their values.
  unsigned* ended_blocks;
  double* results;
  volatile Index* delivered;  ///< Gets `serial` after the results.
  Index serial;
};

struct Launch {
  Cells cells;
  const Column* columns;  ///< Null for all those of the cells.
  int column_count;
  int levels, cuts;  ///< A column has `cuts` tiles of that many levels.
  int team;
  int width;  ///< The columns of a block: a power of two.
  SharedLayout layout;
  ResultPath path;
  double passed[Program::most_passed];
};

template <class Join>
__device__ double over_warp(double value, Join join) {
#pragma unroll
  for (int distance = warp / 2; distance > 0; distance /= 2)
    value = join(value, __shfl_down_sync(0xffffffff, value, distance));
  return value;
}

__device__ __forceinline__ double sum_over_warp(double value) {
  return over_warp(value, [](double a, double b) { return a + b; });
}

__device__ __forceinline__ void prefetch_to_cache(const double* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// Barrier 1 + n joins member n of a team with the one before it in the sweep. Its number is a constant, or a
/// block would hold all sixteen, of which a multiprocessor has few.
template <bool waits, int n = 0>
__device__ __forceinline__ void hand_over(int member, int threads) {
  if constexpr (n < largest_team) {
    if constexpr (waits) {
      asm volatile("{ .reg .pred own; setp.eq.s32 own, %0, %1; @own bar.sync %2, %3; }" ::"r"(member), "n"(n),
                   "n"(1 + n), "r"(threads)
                   : "memory");
    } else {
      asm volatile("{ .reg .pred own; setp.eq.s32 own, %0, %1; @own bar.arrive %2, %3; }" ::"r"(member),
                   "n"(n), "n"(1 + n), "r"(threads)
                   : "memory");
    }
    hand_over<waits, n + 1>(member, threads);
  }
}

/// Adds to the warp's own results. A thread beyond the range goes through the same motions, but is not live.
struct WarpResults {
  double* totals;
  int sums;
  bool live;

  __device__ void sum(int slot, double value) const {
    value = sum_over_warp(live ? value : 0);
    if (threadIdx.x % warp == 0) totals[slot] += value;
  }
  __device__ void peak(int slot, double value) const {
    value = over_warp(live ? larger(value, 0.0) : 0, [](double a, double b) { return larger(a, b); });
    if (threadIdx.x % warp == 0) totals[sums + slot] = larger(value, totals[sums + slot]);
  }
};

/// The rate laws of kernels that are compiled with the program. See kernel_source.cpp for the others.
struct Interpreted {
  static constexpr bool is_compiled = false;
  static constexpr int results = 1;
};

template <class Laws>
struct ThreadLane {
  using Real = double;
  int i;
  bool live;
  double* space;
  const Launch& launch;
  int place;  ///< Of its column in the block.
  double results[Laws::results];

  __device__ double load(const double* row) const { return row[i]; }
  __device__ double fetch(const double* row) const { return __ldg(row + i); }
  __device__ void prefetch(const double* row) const { prefetch_to_cache(row + i); }
  __device__ void store(double* row, double value) const {
    if (live) row[i] = value;
  }
  __device__ static double keep(double value) { return value; }
  __device__ static bool is_zero(double value) { return value == 0; }
  __device__ double x_index() const { return i; }
  __device__ bool holds(int index) const { return index == i; }

  __device__ double carried(int n) const { return space[launch.layout.carries + n * launch.width + place]; }
  __device__ void carry(int n, double value) const {
    space[launch.layout.carries + n * launch.width + place] = value;
  }

  __device__ double uniform(int n) const { return space[launch.layout.uniforms + n]; }
  __device__ int register_place(int n) const {
    return launch.layout.registers + n * blockDim.x + threadIdx.x;
  }
  __device__ double value(const Program&, int operand) const {
    return space[operand >= 0 ? register_place(operand) : launch.layout.uniforms + ~operand];
  }
  __device__ void set(int index, double value) const { space[register_place(index)] = value; }
  __device__ double result(const Program& program, int n) const {
    if constexpr (Laws::is_compiled) {
      return results[n];
    } else {
      return value(program, __ldg(program.results + n));
    }
  }
};

/// One instruction of a program that is compiled for a case.
template <int code>
__device__ __forceinline__ double operated(double a, double b, double c) {
  constexpr auto op = static_cast<Op>(code);
  double result = 0;
  return with_formula<double>(op, [&](auto formula) { result = formula(a, b, c); })
             ? result
             : library_function(op, a, b);
}

template <class Laws>
__device__ __noinline__ double library_call(Op op, double a, double b) {
  return library_function(op, a, b);
}

struct SolveBatch {
  int steps[SolveStep::batch];
  double entries[SolveStep::batch];
};

template <int count, class Laws>
struct ThreadTile : WarpResults {
  using Real = double;
  static constexpr bool on_gpu = true, is_compiled = Laws::is_compiled;
  /// The entries of a sparse solve that are on their way to the cache while one is used.
  static constexpr int solve_lead = (is_compiled ? 16 : 4) * SolveStep::batch;
  static constexpr int species = count, sparse_group = most_dense_species, heading = 0;
  ThreadLane<Laws> lane;
  int j, k_begin, k_end, member, team;

  template <class Visit>
  __device__ __forceinline__ void each(Visit&& visit) const {
    visit(lane);
  }

  template <class Work>
  __device__ __forceinline__ void in_turn(int k, int step, Work&& work) const {
    const int next = member + step < 0 ? team - 1 : member + step == team ? 0 : member + step;
    if (team > 1 && k != (step > 0 ? 0 : k_end - 1)) {
      __syncwarp();
      hand_over<true>(member, 2 * lane.launch.width);
    }
    work();
    if (team > 1 && k != (step > 0 ? k_end - 1 : 0)) {
      __syncwarp();
      hand_over<false>(next, 2 * lane.launch.width);
    }
  }

  template <class Formula>
  __device__ void apply(const Program& program, const Instruction& step, Formula formula) const {
    lane.set(step.result,
             formula(lane.value(program, step.a), lane.value(program, step.b), lane.value(program, step.c)));
  }
  __device__ void apply_to_elements(const Program& program, const Instruction& step) const {
    lane.set(step.result,
             library_call<Laws>(step.op, lane.value(program, step.a), lane.value(program, step.b)));
  }
  __device__ __forceinline__ void run(Program program, int k, const Array& state, const Array& output) {
    if constexpr (is_compiled) {
      Laws::run(lane, program.arrays, j, k, state, output);
    } else {
      const SharedLayout& layout = lane.launch.layout;
      if (layout.registers > layout.code)
        program.code = reinterpret_cast<const Instruction*>(lane.space + layout.code);
      interpret(*this, program, k, state, output);
    }
  }

  /// The rest of the team waits for this, so a batch's loads are under way during the last one's steps.
  __device__ __forceinline__ void solve(const ColumnFactors& factors, const double* entries,
                                        int pitch) const {
    if constexpr (is_compiled) {
      Laws::solve(lane, entries, pitch);
    } else {
      SolveBatch next = fetch_batch(factors, entries, pitch, 0);
#pragma unroll 2
      for (int first = 0; first < factors.step_count; first += SolveStep::batch) {
        const SolveBatch now = next;
        next = fetch_batch(factors, entries, pitch, first + SolveStep::batch);
#pragma unroll
        for (int n = 0; n < SolveStep::batch; ++n) {
          const SolveStep step{static_cast<std::int16_t>(now.steps[n]),
                               static_cast<std::int16_t>(now.steps[n] >> 16)};
          lane.carry(step.row,
                     step.applied(now.entries[n], lane.carried(step.row), lane.carried(step.column)));
        }
      }
    }
  }

  __device__ __forceinline__ SolveBatch fetch_batch(const ColumnFactors& factors, const double* entries,
                                                    int pitch, int first) const {
    SolveBatch batch;
    const double* own = entries + lane.i;
#pragma unroll
    for (int n = 0; n < SolveStep::batch; ++n) {
      batch.steps[n] = __ldg(reinterpret_cast<const int*>(factors.steps) + first + n);
      batch.entries[n] = __ldg(own + min(first + n, factors.step_count) * pitch);
    }
    if (first + solve_lead < factors.step_count) {
#pragma unroll
      for (int n = 0; n < SolveStep::batch; ++n) prefetch_to_cache(own + (first + solve_lead + n) * pitch);
    }
    return batch;
  }
};

struct ThreadItem : WarpResults {
  Index index;

  template <class Visit>
  __device__ void each(Visit&& visit) const {
    if (live) visit(index);
  }
};

template <class Laws>
__device__ __forceinline__ void stage(const Program& program, const Launch& launch, double* space) {
  const SharedLayout& layout = launch.layout;
  for (int n = threadIdx.x; n < program.uniform_count; n += blockDim.x)
    space[layout.uniforms + n] = n < program.passed_count ? launch.passed[n] : program.uniforms[n];
  if constexpr (!Laws::is_compiled) {
    for (int n = threadIdx.x; n < layout.registers - layout.code; n += blockDim.x)
      space[layout.code + n] = reinterpret_cast<const double*>(program.code)[n];
  }
}

/// Joins the warps' results, and in the last block to end, those of all blocks.
__device__ __forceinline__ void deliver(const ResultPath& path, const double* totals, int sums, int count) {
  const int warps = blockDim.x / warp;
  __syncthreads();
  for (int slot = threadIdx.x; slot < count; slot += blockDim.x) {
    double total = 0;
    for (int n = 0; n < warps; ++n)
      total = slot < sums ? total + totals[n * count + slot] : larger(totals[n * count + slot], total);
    if (slot < sums) path.sums[Index{slot} * gridDim.x + blockIdx.x] = total;
    if (slot >= sums && total > 0) atomicMax(path.peaks + slot, __double_as_longlong(total));
    __threadfence();
  }
  __syncthreads();
  const bool is_last = threadIdx.x == 0 && atomicInc(path.ended_blocks, gridDim.x - 1) == gridDim.x - 1;
  if (!__syncthreads_or(is_last)) return;

  __threadfence();
  for (int slot = sums + threadIdx.x; slot < count; slot += blockDim.x)
    path.results[slot] = __longlong_as_double(atomicExch(path.peaks + slot, 0));
  for (int slot = threadIdx.x / warp; slot < sums; slot += warps) {
    double total = 0;
    for (unsigned first = threadIdx.x % warp; first < gridDim.x; first += 8 * warp) {
      double parts[8];
#pragma unroll
      for (int n = 0; n < 8; ++n)
        parts[n] =
            first + n * warp < gridDim.x ? __ldcg(path.sums + Index{slot} * gridDim.x + first + n * warp) : 0;
#pragma unroll
      for (int n = 0; n < 8; ++n) total += parts[n];
    }
    total = sum_over_warp(total);
    if (threadIdx.x % warp == 0) path.results[slot] = total;
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence_system();
  *path.delivered = path.serial;
}

template <int species, class Laws, class Some>
__device__ __forceinline__ void run_tile(const Some& kernel, const Launch& launch, double* space) {
  const int count = kernel.sums() + kernel.peaks();
  double* totals = space + threadIdx.x / warp * count;
  for (int slot = threadIdx.x % warp; slot < count; slot += warp) totals[slot] = 0;
  __syncwarp();
  const int block = blockIdx.x;
  const bool in_team = Some::sweeps && launch.team > 1;
  const int place = threadIdx.x & (launch.width - 1);
  const int wanted = (Some::whole_columns ? block : block / launch.cuts) * launch.width + place;
  const Cells& cells = launch.cells;

  if constexpr (Some::listed) {
    ThreadItem item{{totals, kernel.sums(), wanted < launch.column_count}, wanted};
    kernel(item);
  } else {
    const int index = min(wanted, launch.column_count - 1);
    const Column column = launch.columns != nullptr ? launch.columns[index]
                                                    : Column{cells.begin[0] + index % cells.size(0),
                                                             cells.begin[1] + index / cells.size(0)};
    if (kernel.main_program().uniform_count + kernel.main_program().length > 0) {
      stage<Laws>(kernel.main_program(), launch, space);
      __syncthreads();
    }
    const bool live = wanted == index && column.i >= cells.begin[0] && column.i < cells.end[0] &&
                      column.j >= cells.begin[1] && column.j < cells.end[1];
    const int k = cells.begin[2] + (Some::whole_columns ? 0 : block % launch.cuts * launch.levels);
    ThreadTile<species, Laws> tile{
        {totals, kernel.sums(), live},
        {column.i, live, space, launch, place, {}},
        column.j,
        k,
        min(k + launch.levels, cells.end[2]),
        in_team ? __shfl_sync(0xffffffff, static_cast<int>(threadIdx.x) / launch.width, 0) : 0,
        in_team ? launch.team : 1};
    kernel(tile);
  }
  if (count > 0) deliver(launch.path, space, kernel.sums(), count);
}

}  // namespace multigrain::multisplit
