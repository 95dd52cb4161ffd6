#include "multisplit/solver/solver.hpp"

#include <fmt/format.h>
#include <multigrain/core/wire.hpp>

#include <thread>

#include "common/solver/poller.hpp"
#include "multisplit/model/geometry.hpp"
#include "multisplit/solver/checks.hpp"
#include "multisplit/solver/water/balanced_flow.hpp"

namespace multigrain::multisplit {

Results solve(const Case& problem, const Options& options, MPI_Comm comm, app::Observer& observer,
              FieldSink* fields) {
  Solver solver(problem, options, comm, observer);
  solver.start();
  if (fields != nullptr) solver.visit([&](Stepper& stepper) { stepper.send_fields_to(*fields); });
  solver.run();
  return solver.results();
}

Solver::Solver(const Case& problem, const Options& options, MPI_Comm comm, app::Observer& observer)
    : comm_(comm), observer_(observer) {
  agree(comm, [&] {
    case_ = completed(problem);
    discrete_.emplace(case_);
    const auto weights = options.weights.empty() ? std::vector<double>(size_of(comm), 1) : options.weights;
    if (std::ssize(weights) != size_of(comm)) throw InputError("expected one weight for each rank");
    parts_ = partition(case_.mesh, weights);
  });
  const int rank = rank_of(comm);
  const bool works = std::ranges::binary_search(parts_.ranks, rank);
  subdomains_ = Communicator::subset(comm, works);
  if (idle_ranks() > 0) voters_ = Communicator::subset(comm, !works || rank == parts_.ranks[0]);
  if (!voters_.empty()) vote_.emplace(voters_.get());

  if (works) domain_.emplace(subdomains_.get(), case_, parts_);
  const auto check_memory = [&] {
    app::MemoryNeed need;
    if (works) {
      const Footprint footprint(case_, *discrete_, *domain_);
      need = footprint.on(options.device);
      bytes_ = footprint.device_bytes;
    }
    observer.check_memory(need);
  };
  check_memory();
  if (discrete_->correction == Discretisation::Correction::never) {
    bool balanced = true;
    agree(comm, [&] { balanced = !works || is_balanced(case_, *discrete_, *domain_); });
    if (!on_all_ranks(comm, balanced)) {
      discrete_->correct_flow(case_);
      check_memory();
    }
  }
  global_sum(comm, std::span(&bytes_, 1));
  agree(comm, [&] {
    if (!works) return;
    const Workspace& workspace = stepper_.emplace(case_, *discrete_, *domain_, options).workspace();
    check_water(workspace);
    check_field_gaps(workspace);
    check_coefficients(workspace, *discrete_);
  });
}

/// Gives every rank the first subdomain's values.
template <class... Values>
void Solver::share(Values&... values) const {
  std::string bytes = wire::pack(values...);
  broadcast(comm_, bytes, parts_.ranks[0]);
  wire::unpack(bytes, values...);
}

std::string Solver::ask(const std::function<std::string(Stepper&)>& question) {
  std::string answer = stepper_ ? question(*stepper_) : "";
  share(answer);
  return answer;
}

void Solver::refuse_if(const std::function<std::string(Stepper&)>& objection) {
  if (const std::string reason = ask(objection); !reason.empty()) throw InputError(reason);
}

void Solver::pass_on_warnings() {
  std::vector<std::string> all = stepper_ ? stepper_->warnings() : std::vector<std::string>{};
  share(all);
  while (warnings_.size() < all.size()) observer_.warn(warnings_.emplace_back(all[warnings_.size()]));
}

void Solver::start() {
  std::vector<double> initial;
  agree(comm_, [&] { visit([&](Stepper& stepper) { initial = initial_values(stepper.workspace()); }); });
  begin([&](Stepper& stepper) { stepper.start(initial); });
}

void Solver::resume(SavedState saved) {
  begin([&](Stepper& stepper) { stepper.resume(std::move(saved)); });
}

void Solver::begin(const std::function<void(Stepper&)>& set_state) {
  refuse_if([](Stepper& stepper) { return find_lost_source(stepper.workspace()); });
  refuse_if(&Stepper::balance_water);
  visit(set_state);
  pass_on_warnings();
}

Solver::Stop Solver::run() {
  const host::Stopwatch running;
  Stop stop;
  if (stepper_)
    stop = {step_to_the_end(), stepper_->integrator().time(), stepper_->splitting().activity(),
            domain_->owned_cells()};
  wait_for_first_subdomain();
  share(stop.ending, stop.time);
  if (!stepper_) stop.activity.wait_s = running.seconds();
  ending_ = stop.ending;
  return stop;
}

Ending Solver::step_to_the_end() {
  const Integrator& integrator = stepper_->integrator();
  const StepControl& control = integrator.progress().control;
  const double first_time = control.time();
  const std::function detail = [&] {
    return fmt::format("t = {:.6g}, step {:.3g}, order {}", control.time(), control.gaps[0], control.order);
  };
  app::Poller poller(observer_,
                     [&](std::span<double> values) { stepper_->splitting().take_largest(values); });
  const host::Stopwatch stepping;
  const double last_time = std::min(case_.end, observer_.pauses().stop_at);
  while (!integrator.finished()) {
    breakdown_ = stepper_->advance();
    if (breakdown_) break;
    if (domain_->grid().rank() == 0)
      observer_.progress((control.time() - first_time) / (case_.end - first_time), detail);
    if (integrator.finished()) break;
    const double elapsed_s = stepping.seconds();
    stepper_->case_kernels().consider(
        elapsed_s, elapsed_s * (last_time - control.time()) / (control.time() - first_time));
    const auto round = vote_ ? vote_->poll(false) : std::nullopt;
    if (!poller.proceed(control.time(), round && round->largest > 0)) break;
  }
  stepper_->workspace().backend.drain();
  return breakdown_ ? Ending::broke_down : poller.ending();
}

/// Idle ranks sleep here.
void Solver::wait_for_first_subdomain() {
  bool interrupted = false;
  for (std::optional<halo::Tally> round; vote_ && !(round && round->unanimous);) {
    const Waiting waiting;
    interrupted = interrupted || (!stepper_ && observer_.interrupted());
    while (!(round = vote_->poll(true, interrupted ? 1 : 0)))
      std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

Results Solver::results() {
  // After an interruption the outputs come first. NVRTC cannot be stopped, so the destructor still waits.
  if (stepper_ && ending_ != Ending::interrupted) stepper_->case_kernels().finish();
  Results all = stepper_ ? stepper_->summarise() : Results{};
  Breakdown breakdown = breakdown_.value_or(Breakdown{});
  share(all.time, all.counts, all.layout, all.water, all.probes.times, all.probes.values,
        all.probes.exposures, all.budgets, all.absolute_tolerances, all.lowest, all.peak_sizes,
        breakdown.cause, breakdown.place, breakdown.species, breakdown.remedy);
  breakdown.place = world_point(case_, breakdown.place, all.time);
  all.water.place = world_point(case_, all.water.place, all.water.time);
  all.ending = ending_;
  if (ending_ == Ending::broke_down) all.breakdown = breakdown;
  all.layout.bytes = bytes_;
  pass_on_warnings();
  all.warnings = warnings_;
  return all;
}

}  // namespace multigrain::multisplit
