// Launches the kernels of gpu_tiles.cuh, or one that is compiled for the job.
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/cuda_check.cuh>
#include <multigrain/core/device_attribute.cuh>
#include <multigrain/core/stopwatch.hpp>

#include <algorithm>
#include <utility>

#include "pricer/engine/engine.hpp"
#include "pricer/engine/gpu_tiles.cuh"

namespace multigrain::pricer {
namespace {

/// On each multiprocessor: one for each of its schedulers.
constexpr int least_warps_in_shared = 4;
constexpr int least_assets_for_teams = 12;

KernelFunction kernel_function(Kernel kernel, bool single) {
  if (kernel == Kernel::adjoint) return adjoint_kernel_function();
  KernelFunction function = nullptr;
  with_kernel(kernel, [&]<Kernel chosen>(std::integral_constant<Kernel, chosen>) {
    if constexpr (is_general(chosen)) {
      function = general_kernel_function(chosen, single);
    } else {
      function = single ? simulate_tiles<chosen, float> : simulate_tiles<chosen, double>;
    }
  });
  return function;
}

class GpuEngine final : public Engine {
 public:
  GpuEngine(const GpuMemoryCheck& check, std::shared_ptr<ShapedKernels> shaped) : shaped_(std::move(shaped)) {
    for (int kernel = 0; kernel <= static_cast<int>(Kernel::likelihood); ++kernel)
      for (const bool single : {false, true})
        gpu::check(cudaFuncSetAttribute(kernel_function(static_cast<Kernel>(kernel), single),
                                        cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared_bytes_),
                   "cudaFuncSetAttribute");
    // Enough for most jobs, since allocating takes longer than many a job.
    reserve(tables_, 4 << 20, Memory::device);
    reserve(own_tables_, 1 << 20, Memory::device);
    reserve(team_matrix_, 1 << 14, Memory::device);
    reserve(words_, 1 << 18, Memory::device);
    reserve(host_words_, 1 << 18, Memory::pinned);
    check_ = check;
    if (check_) check_(device_bytes_);
  }

  void begin(const Job& job) override {
    upload(tables_, {job.tables.data(), job.tables.bytes()});
    has_own_tables_ = false;
    plan_ = job.plan;
    plan_.tables = tables_.data();
    function_ = kernel_function(plan_.kernel, job.tables.single());

    // Copies spread the atomics, which many columns do by themselves.
    const Index sums = plan_.columns * plan_.moments.count();
    launch_.copies = plan_.generator == Generator::sobol || sums <= 64 ? scrambles : 4;
    word_count_ = launch_.copies * sums * ExactSum::word_count;
    reserve(words_, word_count_, Memory::device);
    reserve(host_words_, word_count_, Memory::pinned);
    launch_.words = words_.data();
    gpu::zero(words_.data(), word_count_ * sizeof(words_[0]), stream_.get());

    form_teams(job);
    const int real_bytes = job.tables.single() ? 4 : 8;
    launch_.quad_bytes = plan_.slots.quads * tile_paths * 4 * real_bytes;
    launch_.value_bytes = plan_.slots.values * tile_paths * real_bytes;
    place_scratch();
    tile_steps_ = job.asset_steps_per_path * tile_paths;
    if (shaped_) shaped_->begin(job, architecture_);
  }

  void expect(Index tiles) override { expected_tiles_ = tiles; }

  void simulate(const TileRange& tiles) override {
    if (tiles.begin == tiles.end) return;
    launch_.tiles = tiles;
    const Index count = tiles.end - tiles.begin;
    const Index later = expected_tiles_ = std::max<Index>(expected_tiles_ - count, 0);
    if (const app::LoadedKernel* kernel =
            shaped_ ? shaped_->kernel((count + later) * tile_steps_) : nullptr) {
      if (!std::exchange(has_own_tables_, true)) upload(own_tables_, shaped_->own_tables());
      const std::byte* own = own_tables_.data();
      void* arguments[] = {&plan_, &launch_, &plan_.tables, &own, shaped_->own_tables().data()};
      kernel->launch(divide_up(count, most_warps_per_block), most_warps_per_block * tile_paths, arguments,
                     stream_.get());
      return gpu::synchronize(stream_.get());
    }
    const host::Stopwatch watch;
    const Index blocks = std::min(divide_up(count, warps_per_block_), most_blocks_);
    function_<<<blocks, warps_per_block_ * tile_paths, shared_bytes(), stream_.get()>>>(plan_, launch_);
    gpu::check_launch("simulate_tiles");
    gpu::synchronize(stream_.get());
    if (shaped_ && count >= parallel_tiles()) shaped_->consider(watch.seconds() / count * later);
  }

  void collect(MomentSums& sums) override {
    gpu::copy(host_words_.data(), words_.data(), word_count_ * sizeof(words_[0]), stream_.get());
    gpu::synchronize(stream_.get());
    const unsigned long long* word = host_words_.data();
    for (int copy = 0; copy < launch_.copies; ++copy)
      for (int i = 0; i < sums.per_sample; ++i)
        for (std::int64_t& total : sums.of_tile(copy)[i].words()) total += static_cast<std::int64_t>(*word++);
  }

  [[nodiscard]] double batch_asset_steps() const override { return 3e8 * multiprocessors_; }
  [[nodiscard]] Index parallel_tiles() const override { return resident_blocks() * warps_per_block_; }
  [[nodiscard]] int host_copies() const override { return 1; }

 private:
  template <class T>
  void reserve(Buffer<T>& buffer, Index count, Memory memory) {
    if (buffer.size() >= count) return;
    if (memory == Memory::device) {
      device_bytes_ += static_cast<double>(count * sizeof(T) - buffer.bytes());
      if (check_) check_(device_bytes_);
    }
    buffer = {};
    buffer = Buffer<T>(count, memory);
  }

  void upload(Buffer<std::byte>& buffer, std::span<const std::byte> bytes) {
    reserve(buffer, bytes.size(), Memory::device);
    gpu::copy(buffer.data(), bytes.data(), bytes.size(), stream_.get());
  }

  [[nodiscard]] std::size_t shared_bytes() const { return warps_per_block_ * launch_.shared_bytes; }

  [[nodiscard]] Index resident_blocks() const {
    int blocks = 0;
    gpu::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function_,
                                                             warps_per_block_ * tile_paths, shared_bytes()),
               "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
    return Index{blocks} * multiprocessors_;
  }

  /// Teams need random access to the normals, and tensor cores. Every member follows every trade.
  void form_teams(const Job& job) {
    cudaFuncAttributes compiled{};
    gpu::check(cudaFuncGetAttributes(&compiled, function_), "cudaFuncGetAttributes");
    const bool pays = plan_.assets >= least_assets_for_teams && 2 * plan_.trades <= plan_.assets;
    const bool can =
        allows_teams(plan_.kernel) && plan_.generator == Generator::philox && compiled.ptxVersion >= 80;
    launch_.team = pays && can ? team_lanes : 1;
    if (launch_.team == 1) return;
    const std::byte* cholesky = job.tables.data() + plan_.cholesky.offset;
    const std::vector<uint2> entries =
        job.tables.single() ? team_matrix(reinterpret_cast<const float*>(cholesky), plan_.pitch)
                            : team_matrix(reinterpret_cast<const double*>(cholesky), plan_.pitch);
    reserve(team_matrix_, entries.size(), Memory::device);
    gpu::copy(team_matrix_.data(), entries.data(), entries.size() * sizeof(uint2), stream_.get());
    gpu::synchronize(stream_.get());
    plan_.team_matrix = team_matrix_.data();
    plan_.slots.quads = plan_.pitch / team_lanes;
    plan_.slots.values = plan_.slots.log_ratio + divide_up(plan_.assets, team_lanes) * plan_.slots.per_asset;
  }

  void place_scratch() {
    const auto fitting = [&](std::size_t bytes) { return most_shared_bytes_ / std::max<Index>(bytes, 1); };
    const bool values_shared = fitting(launch_.quad_bytes + launch_.value_bytes) >= least_warps_in_shared;
    const bool quads_shared = values_shared || fitting(launch_.quad_bytes) >= least_warps_in_shared;
    launch_.shared_bytes =
        (quads_shared ? launch_.quad_bytes : 0) + (values_shared ? launch_.value_bytes : 0);
    launch_.global_quads = launch_.global_values = nullptr;
    warps_per_block_ = fitting(launch_.shared_bytes) >= 32 ? most_warps_per_block : 1;
    // Many short blocks leave a short tail. But each block needs its own global scratch.
    most_blocks_ = (values_shared ? 64 : 1) * resident_blocks();
    if (values_shared) return;

    const Index warps = most_blocks_ * warps_per_block_;
    reserve(scratch_, warps * (launch_.value_bytes + (quads_shared ? 0 : launch_.quad_bytes)),
            Memory::device);
    launch_.global_values = scratch_.data();
    if (!quads_shared) launch_.global_quads = scratch_.data() + warps * launch_.value_bytes;
  }

  int multiprocessors_ = gpu::device_attribute(cudaDevAttrMultiProcessorCount);
  int most_shared_bytes_ = gpu::device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  int architecture_ = 10 * gpu::device_attribute(cudaDevAttrComputeCapabilityMajor) +
                      gpu::device_attribute(cudaDevAttrComputeCapabilityMinor);
  std::shared_ptr<ShapedKernels> shaped_;
  GpuMemoryCheck check_;
  double device_bytes_ = 0;
  gpu::Stream stream_;
  Buffer<std::byte> tables_;
  Buffer<std::byte> own_tables_;  ///< Of a shaped kernel.
  bool has_own_tables_ = false;   ///< Of this job.
  Buffer<std::byte> scratch_;
  Buffer<uint2> team_matrix_;
  Buffer<unsigned long long> words_;
  Buffer<unsigned long long> host_words_;

  Plan plan_;
  Launch launch_{};
  KernelFunction function_ = nullptr;
  Index word_count_ = 0;
  double tile_steps_ = 0;
  Index expected_tiles_ = 0;
  int warps_per_block_ = 1;
  Index most_blocks_ = 1;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(const GpuMemoryCheck& check,
                                        const std::shared_ptr<ShapedKernels>& shaped) {
  return std::make_unique<GpuEngine>(check, shaped);
}

}  // namespace multigrain::pricer
