// Launches the kernels of gpu_tile.cuh, each by itself, and takes their results.
#include <multigrain/core/mapped_buffer.hpp>

#include <algorithm>
#include <atomic>
#include <multigrain/core/cuda_check.cuh>
#include <multigrain/core/device_attribute.cuh>

#include "multisplit/kernels/case_kernels.hpp"
#include "multisplit/kernels/gpu_tile.cuh"
#include "multisplit/kernels/kernel_source.hpp"

namespace multigrain::multisplit {
namespace {

constexpr int usual_block = 4 * warp;
constexpr int default_shared_limit = 48 * 1024;
/// Longer programs are read from global memory.
constexpr int longest_staged_program = 512;
/// On each multiprocessor: the threads that keep it busy for a few waves, and the unknowns for which a kernel
/// takes about as long as a wait for its results, on a local and on a remote GPU.
constexpr Index ample_threads = 4096, brief_locally = 4096, brief_remotely = 65536;

template <int species, class Some>
__global__ void __launch_bounds__(Some::sweeps || Some::listed ? sweeping_threads / 2 : largest_block,
                                  Some::sweeps || Some::listed ? 2 : 4)
    run_columns(const __grid_constant__ Some kernel, const __grid_constant__ Launch launch) {
  extern __shared__ __align__(16) double space[];
  run_tile<species, Interpreted>(kernel, launch, space);
}

template <class Some>
SharedLayout layout_of(const Some& kernel, int width, int threads) {
  const Program program = kernel.main_program();
  const int results = std::max(kernel.sums() + kernel.peaks(), 1 + krylov_depth);
  const int staged = program.length <= longest_staged_program ? program.length : 0;
  SharedLayout layout{};
  layout.carries = threads / warp * results;
  layout.uniforms = layout.carries + kernel.carried() * width;
  layout.code = static_cast<int>(round_up(layout.uniforms + program.uniform_count, 2));
  layout.registers = layout.code + staged * sizeof(Instruction) / sizeof(double);
  layout.end = layout.registers + program.registers * threads;
  return layout;
}

/// A local GPU's kernels write their results straight to the host's memory, which the host watches. On a
/// remote one a copy follows each kernel, and one wait fetches all that are under way.
class ResultMailbox {
 public:
  explicit ResultMailbox(gpu::StreamHandle stream) : stream_(stream) {
    std::fill_n(delivered_.on_host(), delivered_.size(), 0);
    gpu::zero(counters_.data(), counters_.bytes(), stream);
  }

  ResultPath open(int place, Index sums_of_blocks) {
    if (sums_.size() < sums_of_blocks) sums_ = Buffer<double>(2 * sums_of_blocks, Memory::device);
    return {sums_.data(),
            counters_.data() + 1,
            reinterpret_cast<unsigned*>(counters_.data()),
            results_.for_kernels() + first_of(place),
            delivered_.for_kernels() + place,
            serials_[place] = ++serial_};
  }

  /// After the launch.
  void send(Backend::Pending pending) const {
    results_.to_host(first_of(pending.place), pending.count, stream_);
  }

  std::span<const double> take(Backend::Pending pending) {
    if (serials_[pending.place] > fetched_ && (remote_ || !watch(pending.place))) {
      gpu::synchronize(stream_);
      fetched_ = serial_;
    }
    return {results_.on_host() + first_of(pending.place), static_cast<std::size_t>(pending.count)};
  }

  [[nodiscard]] bool is_remote() const { return remote_; }

 private:
  static Index first_of(int place) { return Index{place} * most_results; }

  /// False after a few milliseconds, when the runtime's own wait is as good, and also notices a failure.
  [[nodiscard]] bool watch(int place) const {
    const volatile Index& delivered = delivered_.on_host()[place];
    for (int look = 0; look < 1 << 22; ++look) {
      if (delivered != serials_[place]) continue;
      std::atomic_thread_fence(std::memory_order_acquire);
      return true;
    }
    return false;
  }

  gpu::StreamHandle stream_;
  bool remote_ = gpu::is_remote();
  gpu::MappedBuffer<double> results_{first_of(Backend::result_places)};
  gpu::MappedBuffer<Index> delivered_{Backend::result_places};
  Buffer<unsigned long long> counters_{1 + most_results, Memory::device};
  Buffer<double> sums_{1 << 16, Memory::device};
  std::array<Index, Backend::result_places> serials_{};
  Index serial_ = 0, fetched_ = 0;
};

class GpuBackend : public Backend {
 public:
  GpuBackend(std::string remedy, CaseKernels& compiled) : remedy_(std::move(remedy)), compiled_(compiled) {}

  void set_water(const Cells& cells, std::vector<RowPart> columns) override {
    std::vector<Column> all;
    for (const RowPart& part : columns) {
      for (int i = part.begin; i < part.end; ++i) all.push_back({i, part.j});
    }
    if (all.empty() || std::ssize(all) == Index{cells.size(0)} * cells.size(1)) return;
    mapped_ = cells;
    water_count_ = static_cast<int>(all.size());
    water_ = upload(all);
  }

  void prepare(const Kernel& kernel, const Cells& cells) override {
    if (!compiled_.is_wanted()) return;
    const int shared = std::visit([&](const auto& some) { return plan(some, cells).layout.code; }, kernel);
    if (shared * sizeof(double) > default_shared_limit) return;
    const int architecture = 10 * gpu::device_attribute(cudaDevAttrComputeCapabilityMajor) +
                             gpu::device_attribute(cudaDevAttrComputeCapabilityMinor);
    if (auto source = source_of_kernel(*this, kernel, shared, architecture))
      compiled_.add(kernel.index(), std::move(*source));
  }

  Pending start(const Kernel& kernel, const Cells& cells) override {
    Pending pending{next_place(kernel), 0};
    std::visit(
        [&](const auto& some) {
          pending.count = some.sums() + some.peaks();
          with_dense_species(some, [&](auto species) {
            launch<species()>(some, plan(some, cells), pending, compiled_.find(kernel.index()));
          });
        },
        kernel);
    return pending;
  }

  std::span<const double> results(Pending pending) override {
    return pending.count == 0 ? std::span<const double>() : mailbox_.take(pending);
  }

  [[nodiscard]] bool waits_are_dear(Index unknowns) const override {
    return unknowns < (mailbox_.is_remote() ? brief_remotely : brief_locally) * multiprocessors_;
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
  /// Teams pay as long as all of them are on the card at once.
  [[nodiscard]] int team_for(int columns, int levels) const {
    const Index room = Index{sweeping_threads / warp} * multiprocessors_ / divide_up(columns, warp);
    const Index rounds = divide_up(levels, std::clamp<Index>(room, 1, largest_team));
    return static_cast<int>(divide_up(levels, rounds));
  }

  template <class Some>
  Launch plan(const Some& kernel, const Cells& cells) const {
    Launch launch{cells};
    launch.column_count = cells.size(0) * cells.size(1);
    if (kernel.skips_land && water_count_ > 0 && mapped_.holds_columns_of(cells)) {
      launch.columns = water_.data();
      launch.column_count = water_count_;
    }
    const Index cuts = Some::whole_columns
                           ? 1
                           : divide_up(ample_threads * multiprocessors_, std::max(launch.column_count, 1));
    launch.levels = static_cast<int>(divide_up(cells.size(2), cuts));
    launch.cuts = static_cast<int>(divide_up(cells.size(2), launch.levels));
    launch.team = Some::sweeps ? team_for(launch.column_count, cells.size(2)) : 1;
    launch.width = launch.team > 2 ? warp : usual_block / launch.team;
    while (launch.width > warp && Index{launch.column_count} * launch.cuts < launch.width * multiprocessors_)
      launch.width /= 2;
    for (;;) {
      launch.layout = layout_of(kernel, launch.width, launch.width * launch.team);
      const int bytes = launch.layout.end * sizeof(double);
      if (bytes <= default_shared_limit) return launch;
      if (launch.width > warp) {
        launch.width /= 2;
      } else if (bytes <= shared_limit_) {
        return launch;
      } else if (--launch.team == 0) {
        throw InputError(
            "the rate laws need more intermediate values at once than this GPU's shared memory holds; " +
            remedy_);
      }
    }
  }

  template <int species, class Some>
  void launch(Some kernel, Launch plan, Pending pending, const app::LoadedKernel* compiled) {
    if (plan.column_count == 0 && !Some::listed) return;
    const Program program = kernel.main_program();
    std::copy_n(program.passed, program.passed_count, plan.passed);
    const auto blocks =
        static_cast<unsigned>(divide_up(std::max(plan.column_count, 1), plan.width) * plan.cuts);
    const unsigned threads = plan.width * plan.team;
    if (pending.count > 0) plan.path = mailbox_.open(pending.place, Index{kernel.sums()} * blocks);

    if (compiled != nullptr) {
      void* arguments[]{&kernel, &plan};
      compiled->launch(blocks, threads, arguments, stream());
    } else {
      const int shared = plan.layout.end * sizeof(double);
      if (shared > default_shared_limit) {
        gpu::check(cudaFuncSetAttribute(run_columns<species, Some>,
                                        cudaFuncAttributeMaxDynamicSharedMemorySize, shared),
                   "cudaFuncSetAttribute");
      }
      run_columns<species><<<blocks, threads, shared, stream()>>>(kernel, plan);
      gpu::check_launch("run_columns");
    }
    if (pending.count > 0) mailbox_.send(pending);
  }

  std::string remedy_;
  CaseKernels& compiled_;
  gpu::Stream stream_;
  int multiprocessors_ = gpu::device_attribute(cudaDevAttrMultiProcessorCount);
  int shared_limit_ = gpu::device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  ResultMailbox mailbox_{stream_.get()};
  Cells mapped_;
  Buffer<Column> water_;
  int water_count_ = 0;
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(const std::string& remedy, CaseKernels& compiled) {
  return std::make_unique<GpuBackend>(remedy, compiled);
}

}  // namespace multigrain::multisplit
