#include "jacobi/solver/grid_error.hpp"

#include <omp.h>
#include <multigrain/core/trace.hpp>
#include <multigrain/core/wire.hpp>

#include "common/solver/poller.hpp"
#include "jacobi/model/extrapolation.hpp"
#include "jacobi/model/thin_layers.hpp"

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
  ErrorSources sources;
  std::vector<double> values;
  std::optional<Estimate> estimate;

  void add(double value, double levels_short, bool resolved) {
    values.push_back(value);
    sources.levels_short = levels_short;
    estimate = std::nullopt;
    if (const auto limit = extrapolate(values, sources); limit && resolved && !std::isnan(own))
      estimate = {limit->value, limit->error, std::abs(own - limit->value) + limit->error};
  }

  /// Whether a finer grid would tell little more. `coarser` tells that the last was coarser than the plate's.
  [[nodiscard]] bool settled(bool coarser) const {
    if (std::isnan(own) || diverges(values)) return true;
    if (!estimate) return false;
    const double size = std::max(std::abs(estimate->extrapolated), scale / 10);
    const double error = estimate->extrapolated_error;
    // If the plate's grid is further off than even the first, it may see something that these do not.
    const double first_off = std::abs(values.front() - estimate->extrapolated);
    if (coarser && std::abs(own - estimate->extrapolated) > std::max(first_off, 1e-3 * size) + error)
      return false;
    return error <= 1e-3 * size &&
           error <= std::max({estimate->grid_error / 4, 1e-5 * size, 4 * sources.noise});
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
                                                   const std::vector<Conductor>& conductors,
                                                   const Interrupted& interrupted) {
  const auto solves = static_cast<double>(1 + conductors.size() * (plate.dielectrics.empty() ? 1 : 2));
  const auto own_nodes = static_cast<double>(plate.nx * plate.ny);
  const FittedMeshes meshes(plate);
  std::vector<Series> all = series_for(figures, plate, meshes.curved());
  const ThinLayers layers(plate);
  const std::optional<double> for_layers = layers.nodes_to_resolve(meshes, own_nodes);
  const double most_nodes =
      std::max(std::min(std::clamp(own_nodes / 3, 6e5, 1.5e6), 4e7 / solves), for_layers.value_or(0));
  if (!for_layers || meshes.nodes(least_levels - 1) > most_nodes)
    return std::vector<std::optional<Estimate>>(all.size());

  // With so many cells across a layer, the last three grids have all resolved it.
  constexpr double ample_across = 8, most_levels_short = 4;
  for (int level = 0; meshes.nodes(level) <= most_nodes && !interrupted(); ++level) {
    const Mesh mesh = meshes.mesh(level);
    const ThreadsFor threads(meshes.nodes(level));
    auto fitted = figures_on(mesh, plate, conductors, !figures.capacitance.names.empty(), interrupted);
    if (!fitted && !all.front().values.empty()) break;
    if (!fitted) continue;
    const double layers_short =
        std::clamp(std::log2(ample_across / layers.cells_across(mesh, ThinLayers::narrow_share)), 0.0,
                   most_levels_short);
    const bool resolved = layers.resolved_by(mesh);
    for_each_figure(*fitted, [&](const Figure& figure, std::size_t number) {
      all[number].add(figure.value, std::max(meshes.levels_short(level), layers_short), resolved);
    });
    const auto settled = [&](const Series& series) { return series.settled(meshes.cell(level) > 1); };
    if (layers_short == 0 && !meshes.may_miss(level) && std::ranges::all_of(all, settled)) break;
  }
  std::vector<std::optional<Estimate>> estimates;
  for (const Series& series : all) estimates.push_back(series.estimate);
  return estimates;
}

}  // namespace

// The grids are small, so the first rank solves them alone. The others answer its polls until it has ended.
bool estimate_grid_errors(Figures& figures, const Plate& plate, const std::vector<Conductor>& conductors,
                          MPI_Comm comm, app::Observer& observer) {
  const TraceRange range("grid error");
  const bool solves = rank_of(comm) == 0;
  bool interrupted = false;
  const auto poll_for_end = [&](bool ended) {
    std::array seen{ended ? 1.0 : 0.0, interrupted || observer.interrupted() ? 1.0 : 0.0};
    app::take_largest(comm, seen, !solves);
    if (seen[0] == 0) interrupted = seen[1] > 0;
    return seen[0] > 0;
  };
  std::string bytes;
  agree(comm, [&] {
    if (!solves) {
      for (bool ended = false; !ended;) ended = poll_for_end(false);
      return;
    }
    try {
      bytes = wire::pack(estimates_for(figures, plate, conductors, [&] {
        poll_for_end(false);
        return interrupted;
      }));
    } catch (...) {
      poll_for_end(true);
      throw;
    }
    poll_for_end(true);
  });
  if (interrupted) return false;
  broadcast(comm, bytes);
  std::vector<std::optional<Estimate>> estimates;
  wire::unpack(bytes, estimates);
  for_each_figure(figures, [&](Figure& figure, std::size_t number) { figure.estimate = estimates[number]; });
  return true;
}

}  // namespace multigrain::jacobi
