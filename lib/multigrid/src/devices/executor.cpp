#include "devices/executor.hpp"

#include <omp.h>

#include <algorithm>
#include <cstring>

#include "devices/cpu_team.hpp"
#include "devices/gpu_launch.hpp"

namespace multigrain::multigrid::detail {

Executor::Executor(Memory memory, gpu::StreamHandle stream)
    : memory_(memory),
      stream_(stream),
      totals_(1, on_gpu() ? Memory::pinned : Memory::host),
      device_totals_(on_gpu() ? 1 : 0, memory) {}

Executor::~Executor() = default;

/// A task is a row of patches, and a tile a run of those that are of one kind. Neighbours that are uniform
/// overlap, and so have the same coefficients.
template <class RunTile>
void Executor::run_on_threads(const Tiling& tiling, Index widest, const RunTile& run_tile) {
  const Index columns = tiling.columns();
  constexpr Index least_cells_for_threads = 2048;
  const int threads = tiling.area.count() < least_cells_for_threads ? 1 : omp_get_max_threads();
  // Wide tiles stream better, but threads need a few tasks each to end together.
  const Index width =
      threads == 1 ? widest : std::clamp<Index>(columns * tiling.rows() / (4 * threads), 1, widest);
  const Index tasks_in_row = divide_up(columns, width);
  const Index patches_in_task = divide_up(columns, tasks_in_row);
  const Index tasks = tasks_in_row * tiling.rows();
  while (std::ssize(workspaces_) < threads) {
    workspaces_.push_back(std::make_unique_for_overwrite<Workspace>());  // its thread touches the pages first
    workspaces_.back()->totals = {};
  }

  const auto run_task = [&](Index task, Workspace& workspace) {
    const Index row = task / tasks_in_row;
    Index column = task % tasks_in_row * patches_in_task;
    const Index end = std::min(columns, column + patches_in_task);
    while (column < end) {
      const Kind kind = tiling.kind(column, row);
      int patches = 1;
      while (column + patches < end && tiling.kind(column + patches, row) == kind) ++patches;
      if (kind != Kind::empty) run_tile(tiling.tile(column, row, patches), workspace);
      column += patches;
    }
  };
  // Even a team of one costs a system call, which is more than a small level takes.
  if (threads == 1) {
    for (Index task = 0; task < tasks; ++task) run_task(task, *workspaces_[0]);
    return;
  }
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (Index task = 0; task < tasks; ++task) run_task(task, *workspaces_[omp_get_thread_num()]);
}

void Executor::run(const VectorKernel& kernel, const Tiling& tiling) {
  if (tiling.area.empty()) return;
  if constexpr (gpu::built)
    if (on_gpu()) return launch(kernel, tiling, device_totals_.data(), stream_);
  const auto entry = with_isa([](auto isa) { return &run_vector_tile<isa()>; });
  const bool smooths = std::visit([](const auto& chosen) { return chosen.scratch_planes > 0; }, kernel);
  run_on_threads(tiling, smooths ? Workspace::smoothed_patches : Workspace::patches,
                 [&](const Tile& tile, Workspace& workspace) { entry(kernel, tile, workspace); });
}

void Executor::run(const ScalarKernel& kernel, const Tiling& tiling) {
  if (tiling.area.empty()) return;
  if constexpr (gpu::built)
    if (on_gpu()) return launch(kernel, tiling, device_totals_.data(), stream_);
  run_on_threads(tiling, Workspace::patches,
                 [&](const Tile& tile, Workspace& workspace) { run_scalar_tile(kernel, tile, workspace); });
}

void Executor::clear(void* data, std::size_t bytes) const {
  if (bytes == 0) return;
  if (on_gpu()) return gpu::zero(data, bytes, stream_);
  constexpr std::size_t part = 128 << 10;
#pragma omp parallel for schedule(static) if (bytes > part)
  for (std::size_t first = 0; first < bytes; first += part)
    std::memset(static_cast<char*>(data) + first, 0, std::min(part, bytes - first));
}

void Executor::copy_rows(void* to, Index to_pitch, const void* from, Index from_pitch, Index width,
                         Index rows) const {
  if (width == 0 || rows == 0) return;
  if constexpr (gpu::built)
    if (on_gpu()) {
      detail::copy_rows(to, to_pitch, from, from_pitch, width, rows, stream_);
      return wait();
    }
  for (Index row = 0; row < rows; ++row)
    std::memcpy(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch,
                width);
}

void Executor::wait() const {
  if (on_gpu()) gpu::synchronize(stream_);
}

void Executor::reduce(const VectorKernel& kernel, const Tiling& tiling) {
  if (on_gpu()) {
    gpu::zero(device_totals_.data(), sizeof(Totals), stream_);
    run(kernel, tiling);
    gpu::copy(totals_.data(), device_totals_.data(), sizeof(Totals), stream_);
    return wait();
  }
  run(kernel, tiling);
  Totals& all = totals_[0] = {};
  for (const auto& workspace : workspaces_) {
    const Totals part = std::exchange(workspace->totals, {});
    for (int k = 0; k < Totals::count; ++k) {
      all.largest[k] = std::max(all.largest[k], part.largest[k]);
      for (int word = 0; word < ExactSum::word_count; ++word) all.sums[k][word] += part.sums[k][word];
    }
  }
}

Executor::Numbers Executor::sums(MPI_Comm comm) const {
  std::array<ExactSum, Totals::count> exact;
  for (int k = 0; k < Totals::count; ++k) std::ranges::copy(totals_[0].sums[k], exact[k].words().begin());
  global_sum(comm, exact);
  Numbers values{};
  std::ranges::transform(exact, values.begin(), &ExactSum::value);
  return values;
}

Executor::Numbers Executor::largest(MPI_Comm comm) const {
  Numbers values = std::to_array(totals_[0].largest);
  global_max(comm, values);
  return values;
}

}  // namespace multigrain::multigrid::detail
