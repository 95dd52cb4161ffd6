// Queues the GPU's kernels on one stream, and keeps the host from running far ahead of them.
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/error.hpp>

#include "jacobi/gpu_kernels.hpp"

namespace multigrain::jacobi {
namespace {

/// A template, so that a build without CUDA never refers to the kernels.
template <bool = gpu::built>
class GpuBackend final : public Backend {
 public:
  GpuBackend(const Kernel& kernel, gpu::Timing timing) : kernel_(kernel), timed_(timing == gpu::Timing::on) {
    load_gpu_sweeps(kernel);
  }

  [[nodiscard]] int best_sweeps() const override { return sweeps_in_pass(Pass::most_sweeps); }
  [[nodiscard]] int sweeps_in_pass(int wanted) const override { return gpu_sweeps_in_pass(kernel_, wanted); }
  [[nodiscard]] Index strip_width(int sweeps) const override { return gpu_strip_width(kernel_, sweeps); }
  [[nodiscard]] gpu::StreamHandle stream() const override { return stream_.get(); }

  void sweep(const Pass& pass, std::span<const Rect> areas, const std::function<void()>& /*poll*/) override {
    if (!timed_ && ++calls_ % 16 != 0) return launch_sweeps(pass, areas, multiprocessors_, stream());
    Lap& lap = laps_.at(next_lap_++ % laps_.size());
    collect(lap);
    lap.start.record(stream());
    launch_sweeps(pass, areas, multiprocessors_, stream());
    lap.end.record(stream());
    lap.running = true;
  }

  Defect defect(const Sheet& sheet, const void* field, const Rect& area) override {
    Defect result;
    gpu::zero(maxima_.data(), sizeof result, stream());
    launch_defect(sheet, field, kernel_.single, area, maxima_.data(), stream());
    gpu::copy(&result, maxima_.data(), sizeof result, stream());
    gpu::synchronize(stream());
    return result;
  }

  std::optional<double> drain() override {
    gpu::synchronize(stream());
    for (Lap& lap : laps_) collect(lap);
    return timed_ ? std::optional(compute_s_) : std::nullopt;
  }

 private:
  struct Lap {
    gpu::Event start{gpu::Timing::on};
    gpu::Event end{gpu::Timing::on};
    bool running = false;
  };

  void collect(Lap& lap) {
    if (!lap.running) return;
    lap.end.synchronize();
    compute_s_ += lap.end.seconds_since(lap.start);
    lap.running = false;
  }

  Kernel kernel_;
  bool timed_;
  int multiprocessors_ = gpu::properties(gpu::current()).multiprocessors;
  gpu::Stream stream_;
  Buffer<Defect> maxima_{1, Memory::device};
  std::array<Lap, 8> laps_;
  std::size_t next_lap_ = 0;
  Index calls_ = 0;
  double compute_s_ = 0;
};

template <bool built>
std::unique_ptr<Backend> make_if(const Kernel& kernel, [[maybe_unused]] gpu::Timing timing) {
  if constexpr (built) return std::make_unique<GpuBackend<built>>(kernel, timing);
  throw DeviceError(gpu::absence_reason());
}

}  // namespace

std::unique_ptr<Backend> gpu_backend(const Kernel& kernel, gpu::Timing timing) {
  return make_if<gpu::built>(kernel, timing);
}

}  // namespace multigrain::jacobi
