#include "multisplit/solver/forcing_error.hpp"

namespace multigrain::multisplit {
namespace {

/// A step may lose rtol times the forcing's mean integral over a stretch, so that the losses of a run do not
/// grow with its length. Stretches end at switches or where the forcing turns, and a run has at least these.
constexpr double fewest_stretches = 10;
constexpr double pieces_of_run = 1024;

/// The places on [0, 1] and the weights of Gauss's rule, which is of higher order than any step.
constexpr std::array<std::array<double, 2>, 3> gauss_rule{
    {{0.1127016653792583, 5.0 / 18}, {0.5, 8.0 / 18}, {0.8872983346207417, 5.0 / 18}}};

/// What samples of an expression, in the order of time, show of it.
struct Survey {
  double magnitude = 0;  ///< Its integral.
  double turns = 0;
  double last = NAN;
  bool rising = false;

  void add(double value, double width) {
    if (!std::isfinite(value)) return;
    magnitude += std::abs(value) * width;
    if (rising ? value < last : value > last) {
      rising = !rising;
      ++turns;
    }
    last = value;
  }
};

}  // namespace

ForcingError::ForcingError(const Case& problem, std::span<const Expr> forcing,
                           std::span<const Switch> switches)
    : tape_(problem, forcing) {
  std::vector<Survey> surveys(forcing.size());
  double begin = problem.start;
  for (const Switch& next : switches) {
    const double length = next.time - begin;
    const int pieces = static_cast<int>(std::ceil(pieces_of_run * length / (problem.end - problem.start)));
    for (int piece = 0; piece < pieces; ++piece) {
      for (const auto& [place, weight] : gauss_rule) {
        const auto values = tape_.at(begin + (piece + place) * length / pieces);
        for (std::size_t n = 0; n < surveys.size(); ++n) surveys[n].add(values[n], weight * length / pieces);
      }
    }
    begin = next.time;
  }
  for (const Survey& survey : surveys) {
    const double stretches = std::max({fewest_stretches, static_cast<double>(switches.size()), survey.turns});
    tolerances_.push_back(problem.solver.rtol * survey.magnitude / stretches);
  }
}

void ForcingError::integrate(double begin, double width, std::span<double> sums) {
  for (const auto& [place, weight] : gauss_rule) {
    const auto values = tape_.at(begin + place * width);
    for (std::size_t n = 0; n < sums.size(); ++n) sums[n] += weight * width * values[n];
  }
}

StepControl::Errors ForcingError::of_step(const StepControl& control, double size, double end,
                                          const std::array<StepControl::Estimator, 3>& estimators) {
  const std::size_t count = tolerances_.size();
  StepControl::Errors errors{};
  if (count == 0) return errors;

  const int states = control.order + (estimators[2].points > 0 ? 1 : 0);
  integrals_.assign(states * count, 0);
  const auto to_state = [&](int age) { return std::span(integrals_).subspan(age * count, count); };
  double time = control.time();
  integrate(time, size, to_state(0));
  for (int age = 1; age < states; time -= control.gaps[age++ - 1]) {
    if (age > 1) std::ranges::copy(to_state(age - 1), to_state(age).begin());
    integrate(time, -control.gaps[age - 1], to_state(age));
  }

  const auto last = tape_.at(end);
  for (int n = 0; n < 3; ++n) {
    if (estimators[n].points == 0) continue;
    StepControl other = control;
    other.order += n - 1;
    const StepControl::Corrector formula = other.corrector(size);
    for (std::size_t f = 0; f < count; ++f) {
      double defect = formula.gamma * last[f] - to_state(0)[f];
      for (int age = 1; age < other.order; ++age) defect += formula.psi[age] * to_state(age)[f];
      // What is not a number here may stand in a branch that is not taken.
      const double error = std::abs(defect) * (size / formula.gamma) / tolerances_[f];
      if (std::isfinite(error)) errors[n] = std::max(errors[n], error);
    }
  }
  return errors;
}

}  // namespace multigrain::multisplit
