// Trials on parts of a case, from which a split of its slabs among unlike ranks is calibrated.
#include <numeric>

#include "multisplit/solver/checks.hpp"
#include "multisplit/solver/solver.hpp"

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
  mesh.edges[axis].clear();
  problem.flow.max_correction = HUGE_VAL;  // the cut may pass through the flow
  mesh.low[axis] += spacing * static_cast<double>(skipped);
  mesh.high[axis] -= spacing * static_cast<double>(spare - skipped);
  mesh.cells[axis] = slabs;
  std::erase_if(problem.point_loads, [&](const PointLoad& load) {
    return load.location.at[axis] < mesh.low[axis] || load.location.at[axis] >= mesh.high[axis];
  });
  problem.probes.clear();
  problem.output = {};
  return problem;
}

/// A subdomain takes only its blocks.
Partition slabs_of(const Mesh& mesh, int axis, const std::vector<Index>& shares) {
  Partition parts{.blocks = {std::vector{mesh.cells[0]}, std::vector{mesh.cells[1]}}};
  if (shares.size() > 1) parts.blocks[axis] = shares;
  return parts;
}

/// Takes time steps, and starts over when the case ends.
class SlabTrial {
 public:
  SlabTrial(MPI_Comm comm, const Case& whole, const std::vector<Index>& shares, Options options)
      : case_(some_slabs(completed(whole), std::accumulate(shares.begin(), shares.end(), Index{0}))),
        discrete_(case_),
        domain_(comm, case_, slabs_of(case_.mesh, slab_axis(whole.mesh), shares)),
        options_(std::move(options)) {}

  /// Returns its passes, and adds to `waited_s`.
  double step(double& waited_s) {
    if (!stepper_) start();
    if (!std::exchange(warm_, true)) warm_up();
    const Index before = stepper_->system().counts().passes();
    waited_s -= stepper_->splitting().activity().wait_s;
    const bool goes_on = advance();
    waited_s += stepper_->splitting().activity().wait_s;
    const auto passes = static_cast<double>(stepper_->system().counts().passes() - before);
    if (!goes_on) stepper_.reset();
    return passes;
  }

 private:
  void start() {
    const Workspace& workspace = stepper_.emplace(case_, discrete_, domain_, options_).workspace();
    check_water(workspace);
    check_coefficients(workspace, discrete_);
    std::ignore = stepper_->balance_water();
    stepper_->start(initial_values(workspace));
  }

  /// The first steps are unlike the rest: they make the vectors, and each factors anew as the step grows.
  void warm_up() {
    for (int step = 0; step < 4; ++step)
      if (!advance()) return start();
  }

  /// Waits for the step. False if no other can follow.
  bool advance() {
    const bool broke_down = stepper_->advance().has_value();
    stepper_->workspace().backend.drain();
    return !broke_down && !stepper_->integrator().finished();
  }

  Case case_;
  Discretisation discrete_;
  Subdomain domain_;
  Options options_;
  std::optional<Stepper> stepper_;
  bool warm_ = false;
};

}  // namespace

balance::Workload slab_workload(const Case& problem, const Options& options, MPI_Comm comm) {
  const Index slabs = problem.mesh.cells[slab_axis(problem.mesh)];
  const auto waited_s = std::make_shared<double>();
  const auto trial = [=, &problem](MPI_Comm ranks, const std::vector<Index>& shares) -> balance::Step {
    return [waited_s, state = std::make_shared<SlabTrial>(ranks, problem, shares, options)] {
      return state->step(*waited_s);
    };
  };
  const Index slab_unknowns = problem.mesh.cell_count() / slabs * problem.species_count();
  balance::Workload workload{.units = slabs,
                             .alone = [=](Index units) { return trial(MPI_COMM_SELF, {units}); },
                             .largest_trial = divide_up(1 << 22, slab_unknowns),
                             .waited_s = [waited_s] { return *waited_s; }};
  if (slabs >= size_of(comm))
    workload.together = [=](const std::vector<Index>& shares) { return trial(comm, shares); };
  return workload;
}

std::function<app::MemoryNeed(Index)> memory_of_slabs(const Case& problem, Device device) {
  const Case whole = completed(problem);
  const Index slabs = whole.mesh.cells[slab_axis(whole.mesh)];
  const Subdomain domain(MPI_COMM_SELF, whole, slabs_of(whole.mesh, 0, {slabs}));
  return [slabs, all = Footprint(whole, Discretisation(whole), domain).on(device)](Index units) {
    constexpr Index overlap_and_halo = 8;
    const double part =
        std::min(1.0, static_cast<double>(units + overlap_and_halo) / static_cast<double>(slabs));
    return app::MemoryNeed{part * all.host_bytes, part * all.gpu_bytes};
  };
}

}  // namespace multigrain::multisplit
