// What runs around a kernel on the GPU, whether it is compiled with the program or for a case.
//
// Neighbouring threads have neighbouring columns, so that accesses are coalesced. In a sweep, the warps of a
// block may form a team that shares the levels of 32 columns: all work out their levels' terms at once, and
// only the recurrence itself passes from warp to warp, through shared memory. Results are reduced in a fixed
// order, and the last block to end hands them to the host.
#pragma once

#include "multisplit/kernels/columns.hpp"
#include "multisplit/kernels/interpreter.hpp"

namespace multigrain::multisplit {

inline constexpr int warp = 32;
inline constexpr int largest_team = 8;
inline constexpr int largest_block = largest_team * warp;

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
  int width;      ///< The columns of a block.
  bool reversed;  ///< The last columns come first.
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

/// Barrier 1 + n joins warp n of a team with the one before it in the sweep. Its number is a constant, or a
/// block would hold all sixteen, of which a multiprocessor has few.
template <bool waits, int n = 0>
__device__ __forceinline__ void hand_over(int member) {
  if constexpr (n < largest_team) {
    if (waits && member == n) asm volatile("barrier.sync %0, 64;" ::"n"(1 + n) : "memory");
    if (!waits && member == n) asm volatile("barrier.arrive %0, 64;" ::"n"(1 + n) : "memory");
    hand_over<waits, n + 1>(member);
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
  __device__ void prefetch(const double* row) const {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(row + i));
  }
  __device__ void store(double* row, double value) const {
    if (live) row[i] = value;
  }
  __device__ static double keep(double value) { return value; }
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

template <int count, class Laws>
struct ThreadTile : WarpResults {
  using Real = double;
  static constexpr bool on_gpu = true, is_compiled = Laws::is_compiled;
  static constexpr int species = count, sparse_group = most_dense_species, heading = 0;
  ThreadLane<Laws> lane;
  int j, k_begin, k_end, member, team;

  template <class Visit>
  __device__ __forceinline__ void each(Visit&& visit) const {
    visit(lane);
  }

  template <class Work>
  __device__ __forceinline__ void in_turn(int k, int step, Work&& work) const {
    if (team > 1 && k != (step > 0 ? 0 : k_end - 1)) hand_over<true>(member);
    work();
    const int next = member + step < 0 ? team - 1 : member + step == team ? 0 : member + step;
    if (team > 1 && k != (step > 0 ? k_end - 1 : 0)) hand_over<false>(next);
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
  __device__ __forceinline__ void solve(const double* entries, Index pitch) const {
    Laws::solve(lane, entries, pitch);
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
__device__ __forceinline__ void deliver(const ResultPath& path, const double* totals, int sums, int count,
                                        int block) {
  const int warps = blockDim.x / warp;
  __syncthreads();
  for (int slot = threadIdx.x; slot < count; slot += blockDim.x) {
    double total = 0;
    for (int n = 0; n < warps; ++n)
      total = slot < sums ? total + totals[n * count + slot] : larger(totals[n * count + slot], total);
    if (slot < sums) path.sums[Index{slot} * gridDim.x + block] = total;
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
#pragma unroll 8
    for (unsigned n = threadIdx.x % warp; n < gridDim.x; n += warp)
      total += __ldcg(path.sums + Index{slot} * gridDim.x + n);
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
  const int block = launch.reversed ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const bool in_team = Some::sweeps && launch.team > 1;
  const int place = in_team ? threadIdx.x % warp : threadIdx.x;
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
    ThreadTile<species, Laws> tile{{totals, kernel.sums(), live},
                                   {column.i, live, space, launch, place, {}},
                                   column.j,
                                   k,
                                   min(k + launch.levels, cells.end[2]),
                                   in_team ? static_cast<int>(threadIdx.x) / warp : 0,
                                   in_team ? launch.team : 1};
    kernel(tile);
  }
  if (count > 0) deliver(launch.path, space, kernel.sums(), count, block);
}

}  // namespace multigrain::multisplit
