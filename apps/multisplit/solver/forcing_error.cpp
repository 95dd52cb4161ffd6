#include "multisplit/solver/forcing_error.hpp"

namespace multigrain::multisplit {
namespace {

/// A step may lose rtol times the forcing's mean integral over a stretch, so that the losses of a run do not
/// grow with its length. Each switch and each full swing ends a stretch, and a run has at least these.
constexpr double fewest_stretches = 10;
constexpr double fewest_pieces = 1024, most_pieces = 1e6;
/// Slopes are taken over this part of the time between two switches. Unlike the distance between samples, it
/// is far shorter than any period that steps could follow.
constexpr double slope_span = 1e-8;
/// What swings more often than this between two switches is rounding error.
constexpr double most_swings = 1e6;

/// The places on [0, 1] and the weights of Gauss's rule, which is of higher order than any step.
constexpr std::array<std::array<double, 2>, 3> gauss_rule{
    {{0.1127016653792583, 5.0 / 18}, {0.5, 8.0 / 18}, {0.8872983346207417, 5.0 / 18}}};

/// What samples of an expression show of it.
struct Survey {
  double peak = 0;
  double magnitude = 0;  ///< Its integral.
  double variation = 0;  ///< The integral of the slope's magnitude.

  void add(double value, double slope, double width) {
    if (!std::isfinite(value) || !std::isfinite(slope)) return;
    peak = std::max(peak, std::abs(value));
    magnitude += std::abs(value) * width;
    variation += std::abs(slope) * width;
  }

  [[nodiscard]] double tolerance(double rtol, double switches) const {
    const double swings = peak > 0 ? variation / peak : 0;
    return swings > most_swings * switches
               ? HUGE_VAL
               : rtol * magnitude / std::max({fewest_stretches, switches, swings});
  }
};

/// Calls `visit(time, weight)` for Gauss's rule on pieces of [begin, begin + width] no longer than `longest`.
template <class Visit>
void each_sample(double begin, double width, double longest, Visit visit) {
  const int pieces = static_cast<int>(std::ceil(std::abs(width) / longest));
  for (int piece = 0; piece < pieces; ++piece) {
    for (const auto& [place, weight] : gauss_rule)
      visit(begin + (piece + place) * width / pieces, weight * width / pieces);
  }
}

}  // namespace

ForcingError::ForcingError(const Case& problem, std::span<const Expr> forcing,
                           std::span<const Switch> switches)
    : tape_(problem, forcing), rtol_(problem.solver.rtol) {
  if (forcing.empty()) return;
  const double duration = problem.end - problem.start;
  longest_piece_ = std::clamp(problem.max_step, duration / most_pieces, duration / fewest_pieces);
  std::vector<Survey> surveys(forcing.size());
  std::vector<double> later(forcing.size());
  double begin = problem.start;
  for (const Switch& next : switches) {
    const double span = slope_span * (next.time - begin);
    each_sample(begin, next.time - begin, longest_piece_, [&](double time, double weight) {
      std::ranges::copy(tape_.at(time + span), later.begin());
      const auto values = tape_.at(time);
      for (std::size_t n = 0; n < surveys.size(); ++n)
        surveys[n].add(values[n], (later[n] - values[n]) / span, weight);
    });
    begin = next.time;
  }
  for (const Survey& survey : surveys)
    tolerances_.push_back(survey.tolerance(rtol_, static_cast<double>(switches.size())));
}

void ForcingError::integrate(double begin, double width, std::span<double> sums) {
  each_sample(begin, width, longest_piece_, [&](double time, double weight) {
    const auto values = tape_.at(time);
    for (std::size_t n = 0; n < sums.size(); ++n) sums[n] += weight * values[n];
  });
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
      // The second bound is for a pulse that the survey passed over.
      const double tolerance = std::max(tolerances_[f], rtol_ * std::abs(to_state(0)[f]));
      // What is not a number here may stand in a branch that no cell takes.
      const double error = std::abs(defect) * (size / formula.gamma) / tolerance;
      if (std::isfinite(error)) errors[n] = std::max(errors[n], error);
    }
  }
  return errors;
}

}  // namespace multigrain::multisplit
