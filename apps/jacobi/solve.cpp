#include "jacobi/solve.hpp"

#include <fmt/format.h>

#include "jacobi/schedule.hpp"

namespace multigrain::jacobi {
namespace {

double epsilon_of(const Relaxation& field) {
  return field.block().shape().kernel.single ? FLT_EPSILON : DBL_EPSILON;
}

Spectrum spectrum_of(const Relaxation& field) { return {field.grid().cells(0), field.grid().cells(1)}; }

/// Runs stages, and counts their sweeps.
class Sweeper {
 public:
  Sweeper(Relaxation& field, app::Progress& progress) : field_(field), progress_(progress) {}

  [[nodiscard]] Index done() const { return done_; }
  /// For the progress report.
  void expect(double more_sweeps) { expected_ = static_cast<double>(done_) + more_sweeps; }

  void run(const Stage& stage) {
    const bool accelerated = field_.block().shape().kernel.accelerated;
    Chebyshev weights(stage.low, epsilon_of(field_));
    for (Index left = stage.sweeps; left > 0;) {
      const int sweeps = static_cast<int>(std::min<Index>(left, field_.depth()));
      for (int s = 0; accelerated && s < sweeps; ++s) steps_.at(s) = weights.next();
      field_.advance(sweeps, accelerated ? steps_.data() : nullptr);
      left -= sweeps;
      done_ += sweeps;
      if (progress_.due())
        progress_.update(static_cast<double>(done_) / expected_, fmt::format("sweep {}", done_));
    }
  }

 private:
  Relaxation& field_;
  app::Progress& progress_;
  std::array<Step<double>, RelaxationOptions::most_depth> steps_;
  Index done_ = 0;
  double expected_ = 1;
};

/// The rate is known, so one cycle and one global check usually suffice.
double converge_in_cycles(Relaxation& field, Sweeper& sweeper, const Goal& goal, double bound) {
  const Spectrum spectrum = spectrum_of(field);
  const double unit = field.block().encoding().unit();
  const double aim = std::max(goal.aim, 8 * epsilon_of(field) * unit);
  for (double last = INFINITY; bound > goal.tolerance && bound < 0.7 * last;) {
    const auto stages = spectrum.cycle(sweeper.done() == 0 ? std::max(2 * unit / aim, 10.0)
                                                           : std::clamp(2 * bound / aim, 10.0, 100.0));
    double sweeps = 0;
    for (const Stage& stage : stages) sweeps += static_cast<double>(stage.sweeps);
    sweeper.expect(sweeps);
    for (const Stage& stage : stages) sweeper.run(stage);
    last = std::exchange(bound, field.error_bound());
  }
  return bound;
}

/// The slowest mode falls by a factor e in 1 / lowest sweeps. Electrodes speed that up, so look more often.
double converge_plainly(Relaxation& field, Sweeper& sweeper, const Goal& goal, double bound) {
  constexpr int looks_per_e = 8;
  const double lowest = spectrum_of(field).lowest();
  const Stage stage{.sweeps = round_up(static_cast<Index>(std::ceil(1 / lowest / looks_per_e)), 96)};
  double best = bound;
  for (int idle = 0; bound > goal.tolerance && idle < 3 * looks_per_e;) {
    const double error = std::min(bound, field.block().encoding().unit());
    sweeper.expect(static_cast<double>(stage.sweeps) +
                   std::max(std::log(error / goal.tolerance), 0.0) / lowest);
    sweeper.run(stage);
    bound = field.error_bound();
    idle = bound < 0.9 * best ? 0 : idle + 1;
    if (idle == 0) best = bound;
  }
  return bound;
}

}  // namespace

void iterate(Relaxation& field, Index sweeps, app::Progress& progress) {
  Sweeper sweeper(field, progress);
  sweeper.expect(static_cast<double>(sweeps));
  sweeper.run({spectrum_of(field).lowest(), sweeps});
}

Outcome converge(Relaxation& field, const Goal& goal, app::Progress& progress) {
  Sweeper sweeper(field, progress);
  const auto method = field.block().shape().kernel.accelerated ? converge_in_cycles : converge_plainly;
  const double bound = method(field, sweeper, goal, field.error_bound());
  return {.iterations = sweeper.done(), .converged = bound <= goal.tolerance, .error_bound = bound};
}

Goal default_goal(const Relaxation& field) {
  const double unit = field.block().encoding().unit();
  const double provable = 8 * epsilon_of(field) * spectrum_of(field).gain();
  return {.tolerance = std::clamp(provable, 1e-6, 0.05) * unit, .aim = 1e-6 * unit};
}

}  // namespace multigrain::jacobi
