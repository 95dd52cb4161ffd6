// The GPU's loops: a thread for each column, with neighbouring threads along x, so that every access is
// coalesced. A program and its registers live in shared memory. Results are reduced in a fixed order, and
// reach the host through pinned memory.
#include <algorithm>
#include <multigrain/core/cuda_check.cuh>

#include "multisplit/kernels/backend.hpp"

namespace multigrain::multisplit {
namespace {

constexpr int warp = 32;
constexpr int largest_block = 128;

/// Longer programs are read from global memory.
constexpr int longest_staged_program = 512;

/// The program's instructions, then its uniforms, then each thread's registers. The streams of the state
/// would push the first two out of the cache, and each instruction would then wait for memory twice.
extern __shared__ __align__(16) double program_space[];

struct ProgramLayout {
  int uniforms, registers;  ///< Where they begin.

  __host__ __device__ explicit ProgramLayout(const Program& program)
      : uniforms(program.length <= longest_staged_program
                     ? program.length * sizeof(Instruction) / sizeof(double)
                     : 0),
        registers(uniforms + program.uniform_count) {}
};

__device__ void stage(const Program& program) {
  const ProgramLayout layout(program);
  if (layout.registers == 0) return;
  const auto* code = reinterpret_cast<const double*>(program.code);
  for (int n = threadIdx.x; n < layout.registers; n += blockDim.x)
    program_space[n] = n < layout.uniforms ? code[n] : program.uniforms[n - layout.uniforms];
  __syncthreads();
}

template <class Join>
__device__ double over_warp(double value, Join join) {
  for (int distance = warp / 2; distance > 0; distance /= 2) {
    value = join(value, __shfl_down_sync(0xffffffff, value, distance));
  }
  return value;
}

/// Leaves each warp's part of a result in partials[slot][warp].
struct WarpResults {
  double* partials;
  int sums;

  __device__ void put(int slot, double value) const {
    const Index warps = Index{gridDim.x} * gridDim.y * (blockDim.x / warp);
    const Index block = Index{blockIdx.y} * gridDim.x + blockIdx.x;
    if (threadIdx.x % warp == 0)
      partials[slot * warps + block * (blockDim.x / warp) + threadIdx.x / warp] = value;
  }
  __device__ void sum(int slot, double value) const {
    put(slot, over_warp(value, [](double a, double b) { return a + b; }));
  }
  __device__ void peak(int slot, double value) const {
    put(sums + slot, over_warp(value, [](double a, double b) { return larger(a, b); }));
  }
};

__device__ __noinline__ double library_call(Op op, double a, double b) { return library_function(op, a, b); }

struct ThreadLane {
  using Real = double;
  static constexpr bool prefetches_twice = true;
  int i;
  ProgramLayout layout;

  __device__ double load(const double* row) const { return row[i]; }
  __device__ double fetch(const double* row) const { return __ldg(row + i); }
  __device__ void prefetch(const double* row) const {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(row + i));
  }
  __device__ void store(double* row, double value) const { row[i] = value; }
  __device__ static double keep(double value) { return value; }
  __device__ double x_index() const { return i; }
  __device__ bool holds(int index) const { return index == i; }
  __device__ static bool is_zero(double value) { return value == 0; }
  __device__ int place(int operand) const {
    return operand >= 0 ? layout.registers + operand * blockDim.x + threadIdx.x : layout.uniforms + ~operand;
  }
  __device__ double value(const Program&, int operand) const { return program_space[place(operand)]; }
  __device__ void set(int index, double value) const {
    program_space[layout.registers + index * blockDim.x + threadIdx.x] = value;
  }
};

template <int count>
struct ThreadTile : WarpResults {
  using Real = double;
  static constexpr int species = count;
  ThreadLane lane;
  int j, k_begin, k_end;

  template <class Visit>
  __device__ void each(Visit&& visit) const {
    visit(lane);
  }
  template <class Formula>
  __device__ void apply(const Program& program, const Instruction& step, Formula formula) const {
    lane.set(step.result,
             formula(lane.value(program, step.a), lane.value(program, step.b), lane.value(program, step.c)));
  }
  __device__ void apply_to_elements(const Program& program, const Instruction& step) const {
    lane.set(step.result, library_call(step.op, lane.value(program, step.a), lane.value(program, step.b)));
  }
  __device__ void run(Program program, int k, const Array& state, const Array& output) {
    if (program.length <= longest_staged_program)
      program.code = reinterpret_cast<const Instruction*>(program_space);
    interpret(*this, program, k, state, output);
  }
};

struct ThreadItem : WarpResults {
  Index index, count;

  template <class Visit>
  __device__ void each(Visit&& visit) const {
    if (index < count) visit(index);
  }
};

/// Threads beyond the range get no levels, but stay for the reductions.
template <int species, class Some>
__global__ void __launch_bounds__(largest_block, 4)
    run_columns(const __grid_constant__ Some kernel, Cells cells, int levels, double* partials) {
  const Index column = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  const WarpResults results{partials, kernel.sums()};
  if constexpr (Some::listed) {
    ThreadItem item{results, column, cells.end[0]};
    kernel(item);
  } else {
    stage(kernel.main_program());
    const int row = static_cast<int>(column / cells.size(0));
    const int k = cells.begin[2] + static_cast<int>(blockIdx.y) * levels;
    ThreadTile<species> tile{results,
                             {cells.begin[0] + static_cast<int>(column - Index{row} * cells.size(0)),
                              ProgramLayout(kernel.main_program())},
                             cells.begin[1] + row,
                             k,
                             row < cells.size(1) ? min(k + levels, cells.end[2]) : k};
    kernel(tile);
  }
}

/// One block for each result.
__global__ void gather_results(const double* partials, Index count, int sums, double* results) {
  __shared__ double of_warp[warp];
  const auto join = [is_sum = blockIdx.x < sums](double a, double b) {
    return is_sum ? a + b : larger(a, b);
  };
  double total = 0;
  for (Index n = threadIdx.x; n < count; n += blockDim.x)
    total = join(total, partials[blockIdx.x * count + n]);
  total = over_warp(total, join);
  if (threadIdx.x % warp == 0) of_warp[threadIdx.x / warp] = total;
  __syncthreads();
  if (threadIdx.x >= warp) return;
  total = over_warp(of_warp[threadIdx.x], join);
  if (threadIdx.x == 0) results[blockIdx.x] = total;
}

class GpuBackend : public Backend {
 public:
  explicit GpuBackend(std::string remedy) : remedy_(std::move(remedy)) {
    const int device = gpu::current();
    multiprocessors_ = gpu::properties(device).multiprocessors;
    gpu::check(cudaDeviceGetAttribute(&shared_limit_, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
               "cudaDeviceGetAttribute");
  }

  std::span<const double> run(const Kernel& kernel, const Cells& cells) override {
    std::span<const double> results;
    std::visit(
        [&](const auto& some) {
          for_species_count(some, [&](auto count) { results = launch<count()>(some, cells); });
        },
        kernel);
    return results;
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    // The runtime has staged a pageable source, or filled a pageable destination, before it returns.
    gpu::copy(to, from, bytes, stream());
    if (!gpu::is_device_memory(to)) drain();
  }
  void zero(std::span<double> values) override { gpu::zero(values.data(), values.size_bytes(), stream()); }
  void drain() override { gpu::synchronize(stream()); }
  [[nodiscard]] Memory memory() const override { return Memory::device; }
  [[nodiscard]] gpu::StreamHandle stream() const override { return stream_.get(); }

 private:
  template <int species, class Some>
  std::span<const double> launch(const Some& kernel, const Cells& cells) {
    constexpr int default_shared_limit = 48 * 1024;
    const Index columns = std::max<Index>(Index{cells.size(0)} * cells.size(1), 1);
    const int bytes_per_thread = kernel.main_program().registers * sizeof(double);
    const int staged_bytes = ProgramLayout(kernel.main_program()).registers * sizeof(double);
    int block = largest_block;
    while (block > warp && (staged_bytes + block * bytes_per_thread > default_shared_limit ||
                            columns < block * multiprocessors_)) {
      block /= 2;
    }
    const int shared = staged_bytes + block * bytes_per_thread;
    if (shared > shared_limit_) {
      throw InputError(
          "the rate laws need more intermediate values at once than this GPU's shared memory holds; " +
          remedy_);
    }
    if (shared > default_shared_limit) {
      gpu::check(cudaFuncSetAttribute(run_columns<species, Some>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      shared),
                 "cudaFuncSetAttribute");
    }

    // Columns are cut, where they may be, until there are a few waves of threads.
    const Index cuts = Some::whole_columns ? 1 : divide_up(Index{8192} * multiprocessors_, columns);
    const int levels = static_cast<int>(divide_up(cells.size(2), std::min<Index>(cuts, 65535)));
    const dim3 grid(divide_up(columns, block), divide_up(cells.size(2), levels));
    const Index warps = Index{grid.x} * grid.y * (block / warp);
    const int count = kernel.sums() + kernel.peaks();
    if (partials_.size() < warps * count) partials_ = Buffer<double>(warps * count, Memory::device);

    run_columns<species><<<grid, block, shared, stream()>>>(kernel, cells, levels, partials_.data());
    gpu::check_launch("run_columns");
    if (count == 0) return {};
    gather_results<<<count, warp * warp, 0, stream()>>>(partials_.data(), warps, kernel.sums(),
                                                        results_.data());
    gpu::check_launch("gather_results");
    drain();
    return results_.span().first(count);
  }

  std::string remedy_;
  gpu::Stream stream_;
  int multiprocessors_ = 1;
  int shared_limit_ = 0;
  Buffer<double> partials_;
  Buffer<double> results_{4 * most_species, Memory::pinned};
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(const std::string& remedy) {
  return std::make_unique<GpuBackend>(remedy);
}

}  // namespace multigrain::multisplit
