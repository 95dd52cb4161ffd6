#include "linpack/solver/sizing.hpp"

#include <multigrain/core/error.hpp>

#include <array>
#include <cmath>

namespace multigrain::linpack {
namespace {

/// A square grid sends the least. But on GPUs a process row costs more than a column, since every pivot then
/// passes through the hosts.
ProcessGrid grid_for(const Resources& resources) {
  const int ranks = resources.ranks, row_cost = resources.gpus ? 3 : 1;
  ProcessGrid best{1, ranks};
  for (int p = 2; p * p <= ranks; ++p)
    if (ranks % p == 0 && row_cost * p + ranks / p <= row_cost * best.p + best.q) best = {p, ranks / p};
  return best;
}

/// Wide blocks make fast products, and narrow ones keep the panels short and the shares even.
Index block_for(Index n, const ProcessGrid& grid, const Resources& resources) {
  constexpr std::array<Index, 5> on_gpus{2048, 1024, 512, 256, 128};
  constexpr std::array<Index, 6> on_cpus{384, 256, 192, 128, 96, 64};
  const auto workers = static_cast<double>(grid.ranks() * (resources.gpus ? 1 : resources.threads));
  const double widest = static_cast<double>(n) / ((resources.gpus ? 24 : 12) * std::sqrt(workers));
  const std::span<const Index> blocks = resources.gpus ? std::span<const Index>(on_gpus) : on_cpus;
  const auto found =
      std::ranges::find_if(blocks, [&](Index nb) { return static_cast<double>(nb) <= widest; });
  return found == blocks.end() ? blocks.back() : *found;
}

}  // namespace

std::vector<Problem> problems_of(const Series& series, const Resources& resources) {
  constexpr Index open = 0;
  const auto or_open = [](const std::vector<Index>& list) { return list.empty() ? std::vector{open} : list; };
  std::vector<Problem> problems;
  for (const ProcessGrid& grid : series.grids.empty() ? std::vector{grid_for(resources)} : series.grids)
    for (const Index size : or_open(series.sizes))
      for (const Index block : or_open(series.blocks)) {
        const auto of_size = [&](Index n) {
          return Problem{n, block == open ? block_for(n, grid, resources) : block, grid, series.mapping};
        };
        if (size != open) {
          problems.push_back(of_size(size));
          continue;
        }
        Index fitting = 0;
        for (Index leap = Problem::largest_n / 2; leap > 0; leap /= 2)
          if (resources.fits(of_size(fitting + leap))) fitting += leap;
        if (fitting == 0) throw InputError("no memory is free for a matrix");
        Problem& chosen = problems.emplace_back(of_size(fitting));
        if (chosen.n > chosen.nb) chosen.n -= chosen.n % chosen.nb;
      }
  return problems;
}

}  // namespace multigrain::linpack
