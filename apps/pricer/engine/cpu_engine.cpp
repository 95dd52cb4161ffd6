#include <omp.h>
#include <multigrain/core/buffer.hpp>

#include <algorithm>

#include "pricer/engine/cpu_kernels.hpp"
#include "pricer/engine/engine.hpp"

namespace multigrain::pricer {
namespace {

class CpuEngine final : public Engine {
 public:
  CpuEngine() {
    // Starts the threads now, which is slow once.
#pragma omp parallel
    {
#pragma omp barrier
    }
  }

  void begin(const Job& job) override {
    job_ = &job;
    plan_ = with_coarse_walks(job.plan);
    plan_.tables = job.tables.data();
    workers_.clear();
    for (int thread = 0; thread < threads_; ++thread) workers_.emplace_back(plan_);
  }

  void simulate(const TileRange& tiles) override {
    const auto kernel = with_isa([](auto isa) { return &simulate_strip<isa()>; });
    const bool single = job_->tables.single();
    const double tile_steps = job_->asset_steps_per_path * tile_paths;
    const Index at_once = std::clamp<Index>(static_cast<Index>(1e5 / (strip_tiles * tile_steps)), 1, 16);
#pragma omp parallel num_threads(threads_)
    {
      Worker& worker = workers_[omp_get_thread_num()];
      const TileWork work{worker.scratch.data(), worker.columns.data(), worker.moments.data()};
#pragma omp for schedule(dynamic, at_once)
      for (Index first = tiles.begin / strip_tiles * strip_tiles; first < tiles.end; first += strip_tiles) {
        const TileRange own{std::max(first, tiles.begin), std::min(first + strip_tiles, tiles.end),
                            tiles.paths};
        kernel(plan_, single, own, work);
        const int count = worker.sums.per_sample;
        for (Index tile = own.begin; tile < own.end; ++tile) {
          ExactSum* totals = worker.sums.of_tile(tile);
          for (int i = 0; i < count; ++i) totals[i].add(work.moments[tile % strip_tiles * count + i]);
        }
      }
    }
  }

  void collect(MomentSums& sums) override {
    for (const Worker& worker : workers_) sums.add(worker.sums);
  }

  [[nodiscard]] double batch_asset_steps() const override { return 2e7 * threads_; }
  [[nodiscard]] Index parallel_tiles() const override { return Index{strip_tiles} * threads_; }
  [[nodiscard]] int host_copies() const override { return threads_; }

 private:
  struct Worker {
    explicit Worker(const Plan& plan)
        : sums(plan),
          scratch((4 * plan.slots.quads + plan.slots.values + 1) * vector_bytes(best_isa()) *
                  bundled_vectors(best_isa())),
          columns(plan.columns),
          moments(round_up(Index{strip_tiles} * sums.per_sample, 16)) {}  // no two threads' on one cache line

    MomentSums sums;
    Buffer<std::byte> scratch;
    Buffer<TileColumn> columns;
    Buffer<double> moments;
  };

  int threads_ = omp_get_max_threads();
  const Job* job_ = nullptr;
  Plan plan_;
  std::vector<Worker> workers_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine() { return std::make_unique<CpuEngine>(); }

}  // namespace multigrain::pricer
