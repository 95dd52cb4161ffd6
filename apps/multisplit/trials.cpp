#include "multisplit/trials.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <numeric>
#include <utility>

namespace multigrain::multisplit {
namespace {

/// That many slabs from where the water begins. The cells keep their size, so that the solver has as much to
/// do in each.
Case some_slabs(Case problem, Index slabs) {
  Mesh& mesh = problem.mesh;
  const int axis = slab_axis(mesh);
  slabs = std::max(slabs, std::min<Index>(mesh.cells[axis], 2));
  const Index spare = mesh.cells[axis] - slabs;
  const Index skipped = std::min(first_wet_slab(problem, axis).value_or(0), std::max<Index>(spare, 0));
  const double spacing = mesh.spacing(axis);
  mesh.low[axis] += spacing * static_cast<double>(skipped);
  mesh.high[axis] -= spacing * static_cast<double>(spare - skipped);
  mesh.cells[axis] = slabs;
  std::erase_if(problem.point_loads, [&](const PointLoad& load) {
    return load.site.at[axis] < mesh.low[axis] || load.site.at[axis] >= mesh.high[axis];
  });
  problem.probes.clear();
  problem.output = {};
  return problem;
}

Partition slabs_of(const Mesh& mesh, int axis, const std::vector<Index>& shares) {
  Partition parts{.blocks = {std::vector{mesh.cells[0]}, std::vector{mesh.cells[1]}},
                  .ranks = std::vector<int>(shares.size())};
  if (shares.size() > 1) parts.blocks[axis] = shares;
  std::iota(parts.ranks.begin(), parts.ranks.end(), 0);
  return parts;
}

/// Takes time steps, and starts over when the case ends.
class SlabTrial {
 public:
  SlabTrial(MPI_Comm comm, Case whole, const std::vector<Index>& shares, Device device,
            const halo::ExchangeOptions& exchange)
      : axis_(slab_axis(whole.mesh)),
        case_(some_slabs(std::move(whole), std::accumulate(shares.begin(), shares.end(), Index{0}))),
        discrete_(case_),
        domain_(comm, case_, slabs_of(case_.mesh, axis_, shares)),
        device_(device),
        exchange_(exchange) {}

  /// Returns its passes, and adds to `waited_s`.
  double step(double& waited_s) {
    if (!simulation_) start();
    const Index before = simulation_->passes();
    waited_s -= simulation_->splitting().activity().wait_s;
    const bool goes_on = simulation_->trial_step();
    waited_s += simulation_->splitting().activity().wait_s;
    const auto passes = static_cast<double>(simulation_->passes() - before);
    if (!goes_on) simulation_.reset();
    return passes;
  }

 private:
  /// The first steps are unlike the rest: they make the vectors, and each factors anew as the step grows.
  void start() {
    const auto afresh = [&] {
      std::ignore = simulation_
                        .emplace(case_, discrete_, domain_, device_,
                                 RunOptions{.exchange = exchange_, .checks_inputs = false})
                        .prepare();
    };
    afresh();
    if (std::exchange(warm_, true)) return;
    bool goes_on = true;
    for (int step = 0; step < 4 && goes_on; ++step) goes_on = simulation_->trial_step();
    if (!goes_on) afresh();
  }

  bool warm_ = false;
  int axis_;
  Case case_;
  Discretisation discrete_;
  Subdomain domain_;
  Device device_;
  halo::ExchangeOptions exchange_;
  std::optional<Simulation> simulation_;
};

}  // namespace

app::Divisible slabs_to_share(MPI_Comm comm, Device device, const halo::ExchangeOptions& exchange,
                              const std::function<Case()>& load) {
  Case problem = load();
  const Index slabs = problem.mesh.cells[slab_axis(problem.mesh)];
  const Discretisation discrete(problem);
  const Subdomain whole(MPI_COMM_SELF, problem, slabs_of(problem.mesh, 0, {slabs}));
  const app::MemoryNeed all{Simulation::staging_bytes(whole),
                            Simulation::device_bytes(problem, discrete, whole)};

  const auto waited_s = std::make_shared<double>();
  const auto trial = [=](MPI_Comm ranks, const std::vector<Index>& shares) -> balance::Step {
    return [waited_s, state = std::make_shared<SlabTrial>(ranks, load(), shares, device, exchange)] {
      return state->step(*waited_s);
    };
  };
  const Index slab_unknowns = problem.mesh.cell_count() / slabs * problem.species_count();
  app::Divisible work{
      .workload = {.units = slabs,
                   .alone = [=](Index units) { return trial(MPI_COMM_SELF, {units}); },
                   .largest_trial = divide_up(1 << 22, slab_unknowns),
                   .waited_s = [waited_s] { return *waited_s; }},
      .description = fmt::format("multisplit, {}, {} cells, {} species",
                                 std::filesystem::path(problem.file).filename().string(),
                                 fmt::join(problem.mesh.cells, " x "), problem.species_count()),
      .memory =
          [=](Index units) {
            constexpr Index overlap_and_halo = 8;
            const double part =
                std::min(1.0, static_cast<double>(units + overlap_and_halo) / static_cast<double>(slabs));
            return device == Device::gpu ? app::MemoryNeed{part * all.host_bytes, part * all.gpu_bytes}
                                         : app::MemoryNeed{part * (all.host_bytes + all.gpu_bytes)};
          },
      // A border also costs outer iterations, which a cost for each pass cannot show.
      .least_gain = 0.25};
  if (slabs >= size_of(comm))
    work.workload.together = [=](const std::vector<Index>& shares) { return trial(comm, shares); };
  return work;
}

}  // namespace multigrain::multisplit
