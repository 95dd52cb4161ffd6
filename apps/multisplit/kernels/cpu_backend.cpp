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

/// What the loops need to know of a kernel.
struct Demands {
  int sums = 0, results = 0, registers = 0;
  bool listed = false, skips_land = false;
};

template <class Some>
Demands demands_of(const Some& kernel) {
  return {kernel.sums(), kernel.sums() + kernel.peaks(), kernel.carried() + kernel.main_program().registers,
          Some::listed, kernel.skips_land};
}

/// Each kernel goes through its thread's rows in the opposite order to the last one, and so begins with those
/// that are still in the cache. Results are added up strip by strip, so that they do not depend on that
/// order.
class CpuBackend : public Backend {
 public:
  void set_water(const Cells& cells, std::vector<RowPart> columns) override {
    mapped_ = cells;
    water_ = std::move(columns);
  }

  Pending start(const Kernel& kernel, const Cells& cells) override {
    const Demands demands = std::visit([](const auto& some) { return demands_of(some); }, kernel);
    const Index room = Index{demands.results} * widest_pack + Index{demands.registers + 1} * register_pitch;
    if (scratch_.size() < room * threads_) {
      scratch_ = Buffer<double>(room * threads_);
      zero(scratch_.span());
    }
    const int team = share_out(demands, cells);
    // With a cache line between the threads' results.
    const auto results_of = [&](int thread) {
      return of_strips_.data() + firsts_[thread] * demands.results + Index{thread} * widest_pack;
    };
    of_strips_.resize(
        std::max(of_strips_.size(), strips_.size() * demands.results + (team + 1UL) * widest_pack));
    if (team > 0 && !demands.listed) heading_ = -heading_;

      // All threads start even if few have work: GCC's runtime ends those that a smaller team leaves out.
#pragma omp parallel for num_threads(threads_) if (team > 1) schedule(static, 1)
    for (int thread = 0; thread < team; ++thread) {
      [[maybe_unused]] const FlushSubnormals flush;
      const Strips own{.parts = strips_.data() + firsts_[thread],
                       .count = firsts_[thread + 1] - firsts_[thread],
                       .k_begin = cells.begin[2],
                       .k_end = cells.end[2],
                       .heading = heading_,
                       .scratch = scratch_.data() + thread * (scratch_.size() / threads_),
                       .results = results_of(thread)};
      with_isa(isa_, [&](auto isa) { run_strips<isa()>(kernel, own); });
      for (Index n = 1; n < own.count; ++n) join(demands, own.results + n * demands.results, own.results);
    }

    const Pending pending{next_place(kernel), demands.results};
    std::vector<double>& totals = results_[pending.place];
    totals.assign(demands.results, 0);
    for (int thread = 0; thread < team; ++thread) {
      if (firsts_[thread + 1] > firsts_[thread]) join(demands, results_of(thread), totals.data());
    }
    return pending;
  }

  std::span<const double> results(Pending pending) override { return results_[pending.place]; }
  [[nodiscard]] bool holds_dense_factors() const override { return has_dense_kernels(isa_); }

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

  static void join(const Demands& demands, const double* part, double* totals) {
    for (int n = 0; n < demands.sums; ++n) totals[n] += part[n];
    for (int n = demands.sums; n < demands.results; ++n) totals[n] = std::max(totals[n], part[n]);
  }

  /// The rows of `cells`, or their runs of water from the start of a vector on.
  void find_rows(const Demands& demands, const Cells& cells) {
    rows_.clear();
    if (!demands.skips_land || water_.empty() || !mapped_.holds_columns_of(cells)) {
      for (int j = cells.begin[1]; j < cells.end[1] && cells.size(0) > 0; ++j)
        rows_.push_back({j, cells.begin[0], cells.end[0]});
      return;
    }
    for (const auto [j, begin, end] : water_) {
      const RowPart part{j, std::max(begin / widest_pack * widest_pack, cells.begin[0]),
                         std::min(static_cast<int>(round_up(end, widest_pack)), cells.end[0])};
      if (!cells.holds(1, j) || part.begin >= part.end) continue;
      if (!rows_.empty() && rows_.back().j == j && rows_.back().end >= part.begin) {
        rows_.back().end = part.end;
      } else {
        rows_.push_back(part);
      }
    }
  }

  /// Cuts the rows into strips, only as far as it takes to keep every thread busy, and gives the threads
  /// about as many columns each. Returns how many take part.
  int share_out(const Demands& demands, const Cells& cells) {
    find_rows(demands, cells);
    Index columns = 0;
    for (const RowPart& row : rows_) columns += row.end - row.begin;
    if (columns == 0) return 0;
    const Index team = std::clamp<Index>(
        columns * (demands.listed ? 8 : cells.size(2)) / least_cells_per_thread, 1, threads_);
    const Index longest = std::min<Index>(longest_strip, round_up(divide_up(columns, team), widest_pack));
    strips_.clear();
    firsts_.clear();
    Index before = 0;
    for (const auto [j, begin, end] : rows_) {
      const auto length =
          static_cast<int>(round_up(divide_up(end - begin, divide_up(end - begin, longest)), widest_pack));
      for (int i = begin; i < end; i += length) {
        const RowPart strip{j, i, std::min(i + length, end)};
        const Index middle = before + (strip.end - i) / 2;
        while (std::ssize(firsts_) * columns <= middle * team) firsts_.push_back(std::ssize(strips_));
        strips_.push_back(strip);
        before += strip.end - i;
      }
    }
    firsts_.resize(team + 1, std::ssize(strips_));
    return static_cast<int>(team);
  }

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
  Cells mapped_;
  std::vector<RowPart> water_, rows_, strips_;
  std::vector<Index> firsts_;  ///< Each thread's first strip.
  int heading_ = 1;
  Buffer<double> scratch_;
  std::vector<double> of_strips_;
  std::array<std::vector<double>, result_places> results_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace multigrain::multisplit
