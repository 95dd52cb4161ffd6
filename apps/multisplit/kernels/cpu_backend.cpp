#include <omp.h>

#include <algorithm>
#include <cstring>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "multisplit/kernels/cpu_strips.hpp"

namespace multigrain::multisplit {
namespace {

/// The tails of a plume decay through the subnormal numbers, which x86 processors work on many times slower.
class FlushSubnormals {
#ifdef __x86_64__
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | 0x8040); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

class CpuBackend : public Backend {
 public:
  std::span<const double> run(const Kernel& kernel, const Cells& cells) override {
    const auto [sums, peaks, registers] = std::visit(
        [](const auto& some) {
          return std::array{some.sums(), some.peaks(), some.main_program().registers};
        },
        kernel);
    const Index result_room = round_up(sums + peaks, 16);
    const Index room = result_room + Index{registers + 1} * longest_strip;
    if (scratch_.size() < room * threads_) {
      scratch_ = Buffer<double>(room * threads_);
      zero(scratch_.span());
    }

    // Rows are cut only as far as it takes to keep every thread busy.
    const Index volume = Index{cells.size(0)} * cells.size(1) * cells.size(2);
    const int team = static_cast<int>(std::clamp<Index>(volume / least_cells_per_thread, 1, threads_));
    const Index cuts = std::max(divide_up(cells.size(0), longest_strip), divide_up(team, cells.size(1)));
    const int length = static_cast<int>(round_up(divide_up(std::max(cells.size(0), 1), cuts), 8));
    const Index strips = divide_up(cells.size(0), length) * cells.size(1);

    // All threads start even if few have work: GCC's runtime ends those that a smaller team leaves out.
#pragma omp parallel for num_threads(threads_) if (team > 1) schedule(static, 1)
    for (int part = 0; part < team; ++part) {
      [[maybe_unused]] const FlushSubnormals flush;
      double* own = scratch_.data() + part * (scratch_.size() / threads_);
      std::fill_n(own, result_room, 0.0);
      const Strips mine{cells, length, strips * part / team, strips * (part + 1) / team, own + result_room,
                        own};
      with_isa(isa_, [&](auto isa) { run_strips<isa()>(kernel, mine); });
    }

    for (int part = 1; part < team; ++part) {
      const double* other = scratch_.data() + part * (scratch_.size() / threads_);
      for (int n = 0; n < sums; ++n) scratch_[n] += other[n];
      for (int n = sums; n < sums + peaks; ++n) scratch_[n] = std::max(scratch_[n], other[n]);
    }
    return scratch_.span().first(sums + peaks);
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    in_parts(bytes, [&](std::size_t begin, std::size_t count) {
      std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin, count);
    });
  }

  void zero(std::span<double> values) override {
    in_parts(values.size(),
             [&](std::size_t begin, std::size_t count) { std::fill_n(values.data() + begin, count, 0.0); });
  }

  void drain() override {}
  [[nodiscard]] Memory memory() const override { return Memory::host; }
  [[nodiscard]] gpu::StreamHandle stream() const override { return nullptr; }

 private:
  static constexpr Index least_cells_per_thread = 1024;

  /// Arrays run along y last, so each thread first touches about the pages that it will work on.
  template <class Work>
  void in_parts(std::size_t size, Work work) const {
    if (size == 0) return;
    const int team = size < 65536 ? 1 : threads_;
#pragma omp parallel for num_threads(team) if (team > 1) schedule(static, 1)
    for (int part = 0; part < team; ++part) {
      work(size * part / team, size * (part + 1) / team - size * part / team);
    }
  }

  int threads_ = omp_get_max_threads();
  Isa isa_ = best_isa();
  Buffer<double> scratch_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace multigrain::multisplit
