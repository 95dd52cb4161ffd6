#include "multisplit/solver/stepper.hpp"

#include <fmt/format.h>

namespace multigrain::multisplit {
namespace {

std::unique_ptr<Backend> backend_for(const Options& options, [[maybe_unused]] CaseKernels& compiled) {
  if constexpr (gpu::built) {
    if (options.device == Device::gpu) return make_gpu_backend(options.gpu_remedy, compiled);
  }
  return make_cpu_backend();
}

std::size_t count_until(const std::vector<double>& times, double time) {
  return std::upper_bound(times.begin(), times.end(), time) - times.begin();
}

}  // namespace

Stepper::Stepper(const Case& problem, const Discretisation& discrete, const Subdomain& domain,
                 const Options& options)
    : case_(problem),
      exchange_(options.exchange),
      case_kernels_(options.compiler, options.compiling),
      backend_(backend_for(options, case_kernels_)),
      workspace_(problem, domain, *backend_),
      system_(workspace_, discrete),
      water_(discrete.correction == Discretisation::Correction::never
                 ? nullptr
                 : std::make_unique<Water>(workspace_, discrete, system_.coefficients())),
      sources_(workspace_, discrete, system_.coefficients(), system_.state()),
      probes_(workspace_, system_.coefficients().transport(), system_.state()),
      splitting_(system_),
      integrator_(system_, sources_, splitting_, discrete, moving_water()) {
  case_kernels_.consider(0, 0);
}

std::string Stepper::balance_water() { return water_ ? water_->set_up() : ""; }

std::vector<std::vector<double>> Stepper::past_volumes() const {
  std::vector<std::vector<double>> past;
  for (int age = 0; age < integrator_.progress().control.known && moving_water() != nullptr; ++age)
    past.push_back(water_->volumes_at(age));
  return past;
}

void Stepper::start(std::span<const double> initial) {
  splitting_.connect(exchange_);
  integrator_.start(initial);
  record_due_output();
}

void Stepper::resume(SavedState saved) {
  splitting_.connect(exchange_);
  if (Water* water = moving_water()) {
    const StepControl& control = saved.progress.control;
    std::vector<double> times;
    for (int age = 0; age < control.known; ++age) times.push_back(control.time() - control.ages(0)[age]);
    water->resume(times, saved.volumes);
    saved.progress.factor_gamma = 0;  // the last factors were made for a flow that is gone
  }
  integrator_.resume(std::move(saved.progress));
  probes_.resume(std::move(saved.probes), integrator_.time());
  next_field_ = count_until(case_.output.field_times, integrator_.time());
  next_probe_ = count_until(case_.output.probe_times, integrator_.time());
}

void Stepper::send_fields_to(FieldSink& sink) {
  sink_ = &sink;
  record_due_output();
}

std::optional<Breakdown> Stepper::advance() {
  Water* water = moving_water();
  const double before = integrator_.time();
  if (auto breakdown = integrator_.advance())
    return water != nullptr && water->fault() ? water->fault() : breakdown;
  ++steps_;
  probes_.follow(before, integrator_.time(), [&](double time) { return integrator_.interpolation(time); });
  record_due_output();
  return water != nullptr ? water->watch(integrator_.progress().control.gaps[0]) : std::nullopt;
}

void Stepper::record_due_output() {
  const OutputSettings& due = case_.output;
  for (; next_probe_ < count_until(due.probe_times, integrator_.time()); ++next_probe_)
    probes_.record(due.probe_times[next_probe_], integrator_.interpolation(due.probe_times[next_probe_]));
  for (; sink_ != nullptr && next_field_ < count_until(due.field_times, integrator_.time()); ++next_field_) {
    system_.combine(integrator_.interpolation(due.field_times[next_field_]), system_.correction(),
                    workspace_.domain.owned());
    sink_->write(workspace_.domain, due.field_times[next_field_],
                 workspace_.domain.download(*backend_, system_.correction()));
  }
}

Results Stepper::summarise() {
  const Subdomain& domain = workspace_.domain;
  Progress progress = integrator_.progress();
  const LocalSystem::Counts own = system_.counts();
  const auto most = [&](Index count) {
    return static_cast<Index>(global_max(domain.comm(), static_cast<double>(count)));
  };
  Results results{
      .time = integrator_.time(),
      .counts = {progress.steps, progress.rejected_steps, progress.unsolved_steps, progress.outer_iterations,
                 steps_, most(own.krylov_iterations), most(own.factorisations), most(own.passes())},
      .layout = {.subdomains = {domain.grid().ranks(0), domain.grid().ranks(1)}, .overlap = domain.overlap()},
      .water = water_ ? water_->balance() : WaterBalance{},
      .probes = probes_.series(),
      .absolute_tolerances = integrator_.absolute_tolerances(),
      .lowest = progress.lowest,
      .peak_sizes = progress.peak_sizes};
  results.layout.compiled_kernels = static_cast<int>(most(case_kernels_.loaded()));
  if (!case_kernels_.trouble().empty())
    warnings_.push_back("kernels compiled for this case would be faster, but " + case_kernels_.trouble());
  if (const auto& exchange = splitting_.exchange())
    results.layout.exchange = {.variant = exchange->variant(), .transport = exchange->transport()};
  global_sum(domain.comm(), progress.masses);
  const std::vector<double> in_water = integrator_.masses_in_water();
  for (int s = 0; s < case_.species_count(); ++s) {
    const double* terms = progress.masses.data() + Index{s} * budget_terms;
    results.budgets.push_back({progress.initial_masses[s], in_water[s], terms[inflow], terms[outflow],
                               terms[loaded], terms[reacted]});
    // Nothing carries a species on the bed, so all that its loads leave unexplained has reacted.
    if (Budget& budget = results.budgets.back();
        !case_.species[s].mobile && !case_.species[s].production.is(0))
      budget.reacted += budget.defect();
    if (!case_.species[s].nonnegative || progress.lowest[s] >= -integrator_.loosest_tolerance(s)) continue;
    warnings_.push_back(
        fmt::format("{} reached {:.3g}. If it may be negative, set nonnegative = false; if not, check the "
                    "rates that consume it",
                    case_.species[s].name, progress.lowest[s]));
  }
  return results;
}

Footprint::Footprint(const Case& problem, const Discretisation& discrete, const Subdomain& domain)
    : device_bytes(Coefficients::bytes(problem, domain, discrete)), staging_bytes(3 * domain.vector_bytes()) {
  const bool accelerates =
      problem.solver.anderson && (problem.solver.iteration == Iteration::sync || !domain.exchanges());
  device_bytes += domain.vector_bytes() * (LocalSystem::most_vectors + Integrator::vectors +
                                           (accelerates ? Anderson::most_vectors : 0)) +
                  domain.block_bytes(Chemistry::most_entries(problem, discrete));
  std::vector<Expr> compiled = discrete.production;
  const auto add = [&](const auto& more) { compiled.insert(compiled.end(), more.begin(), more.end()); };
  add(discrete.jacobian);
  add(discrete.loads);
  if (discrete.correction != Discretisation::Correction::never) {
    const auto [on_device, on_host] = Water::bytes(problem, domain);
    device_bytes += on_device;
    staging_bytes += on_host;
    if ((variation(discrete.correction_weights) & with_time) != 0) add(discrete.correction_weights);
  }
  for (int axis = 0; axis < 3; ++axis) {
    if ((variation(discrete.face_rates[axis]) & with_time) != 0 ||
        discrete.correction == Discretisation::Correction::each_step)
      add(discrete.face_rates[axis]);
    for (const Species& species : problem.species) add(species.outside[axis]);
  }
  for (const int id : problem.graph->schedule(compiled, is_prepared)) {
    const Node& node = (*problem.graph)[id];
    if (is_prepared(node) && !is_uniform(node)) device_bytes += domain.coefficient_bytes(node.varies);
  }
}

}  // namespace multigrain::multisplit
