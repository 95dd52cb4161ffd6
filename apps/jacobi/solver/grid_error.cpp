#include "jacobi/solver/grid_error.hpp"

#include <omp.h>
#include <multigrain/core/trace.hpp>
#include <multigrain/core/wire.hpp>

#include "jacobi/model/extrapolation.hpp"

namespace multigrain::jacobi {
namespace {

/// While it lives, there are no more threads than a grid of that size keeps busy. On shared cores, thousands
/// of short parallel loops would spend their time waiting for each other.
class ThreadsFor {
 public:
  explicit ThreadsFor(double nodes) {
    omp_set_num_threads(static_cast<int>(std::clamp<double>(nodes / 1e5, 1, before_)));
  }
  ThreadsFor(const ThreadsFor&) = delete;
  ThreadsFor& operator=(const ThreadsFor&) = delete;
  ~ThreadsFor() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

/// One figure's values on the fitted grids.
struct Series {
  double own;    ///< On the plate's grid.
  double scale;  ///< The size of the figures in its unit.
  Doubts doubts;
  std::vector<double> values;
  std::optional<Estimate> estimate;

  void add(double value, double levels_short) {
    values.push_back(value);
    doubts.levels_short = levels_short;
    estimate = std::nullopt;
    if (const auto limit = extrapolate(values, doubts); limit && !std::isnan(own))
      estimate = {limit->value, limit->error, std::abs(own - limit->value) + limit->error};
  }

  /// Whether a finer grid would tell little more.
  [[nodiscard]] bool settled() const {
    if (std::isnan(own) || diverges(values)) return true;
    if (!estimate) return false;
    const double size = std::max(std::abs(estimate->extrapolated), scale / 10);
    const double error = estimate->extrapolated_error;
    return error <= 1e-3 * size &&
           error <= std::max({estimate->grid_error / 4, 1e-5 * size, 4 * doubts.noise});
  }
};

std::vector<Series> series_for(Figures& figures, const Plate& plate, bool curved) {
  const auto [low, high] = std::ranges::minmax(plate.potentials());
  std::vector<Series> all;
  for (const std::vector<Figure*>& alike : figures.by_unit()) {
    double scale = 0;
    for (const Figure* figure : alike) scale = std::fmax(scale, std::abs(figure->value));
    // Potentials come first, the probes' before all. What counts of them is their differences.
    const bool potentials = all.size() < figures.probes.size() + figures.potentials.size();
    if (potentials && plate.charges.empty()) scale = high - low;
    for (const Figure* figure : alike) {
      const double noise = 1e-8 * scale + 4 * DBL_EPSILON * std::abs(figure->value);
      all.push_back({figure->value,
                     scale,
                     {.noise = noise, .curved = curved, .pointwise = all.size() < figures.probes.size()}});
    }
  }
  return all;
}

template <class Visit>
void for_each_figure(Figures& figures, Visit visit) {
  std::size_t number = 0;
  for (const std::vector<Figure*>& alike : figures.by_unit())
    for (Figure* figure : alike) visit(*figure, number++);
}

std::vector<std::optional<Estimate>> estimates_for(Figures& figures, const Plate& plate,
                                                   const std::vector<Conductor>& conductors) {
  const auto solves = static_cast<double>(1 + conductors.size() * (plate.dielectrics.empty() ? 1 : 2));
  const double most_nodes =
      std::min(std::clamp(static_cast<double>(plate.nx * plate.ny) / 3, 6e5, 1.5e6), 4e7 / solves);
  const FittedMeshes meshes(plate);
  std::vector<Series> all = series_for(figures, plate, meshes.curved());
  const bool feasible = meshes.nodes(least_levels - 1) <= most_nodes;
  for (int level = 0; feasible && meshes.nodes(level) <= most_nodes; ++level) {
    if (std::ranges::all_of(all, &Series::settled) && !meshes.may_miss(level - 1)) break;
    const ThreadsFor threads(meshes.nodes(level));
    auto fitted = figures_on(meshes.mesh(level), plate, conductors, !figures.capacitance.names.empty());
    if (!fitted && !all.front().values.empty()) break;
    if (fitted)
      for_each_figure(*fitted, [&](const Figure& figure, std::size_t number) {
        all[number].add(figure.value, meshes.levels_short(level));
      });
  }
  std::vector<std::optional<Estimate>> estimates;
  for (const Series& series : all) estimates.push_back(series.estimate);
  return estimates;
}

}  // namespace

// The grids are small, so the first rank solves them alone.
void estimate_grid_errors(Figures& figures, const Plate& plate, const std::vector<Conductor>& conductors,
                          MPI_Comm comm) {
  const TraceRange range("grid error");
  std::string bytes;
  agree(comm, [&] {
    if (rank_of(comm) == 0) bytes = wire::pack(estimates_for(figures, plate, conductors));
  });
  broadcast(comm, bytes);
  std::vector<std::optional<Estimate>> estimates;
  wire::unpack(bytes, estimates);
  for_each_figure(figures, [&](Figure& figure, std::size_t number) { figure.estimate = estimates[number]; });
}

}  // namespace multigrain::jacobi
