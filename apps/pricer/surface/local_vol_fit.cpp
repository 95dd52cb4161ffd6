// The local volatility is constant in time between expiries, so each expiry is a stage, whose state is the
// calls of the forward equation. Its parameters are the logarithms of the volatilities at the table's spots
// within reach of its quotes. A penalty on their bends makes them a smoothing spline.
#include <algorithm>
#include <cmath>
#include <memory>

#include "pricer/payoff/contract.hpp"
#include "pricer/surface/calibration.hpp"
#include "pricer/surface/forward_equation.hpp"

namespace multigrain::pricer {
namespace {

/// The logarithms of prices between which one expiry's quotes say something of the volatility.
struct QuotedRange {
  double low, high;
  double centre, deviation;
};

std::vector<QuotedRange> quoted_ranges(const Asset& asset, const std::vector<Smile>& smiles) {
  constexpr double farthest_d1 = 4;
  std::vector<QuotedRange> ranges;
  double before = std::log(asset.spot);
  for (const Smile& smile : smiles) {
    const double centre = std::log(smile.units.forward());
    double low = std::min(before, centre), high = std::max(before, centre);
    for (const QuotedOption& option : smile.options) {
      if (std::abs(option.d1) > farthest_d1) continue;
      low = std::min(low, std::log(option.strike * smile.units.unit));
      high = std::max(high, std::log(option.strike * smile.units.unit));
    }
    ranges.push_back({low - 1.5 * smile.deviation, high + 1.5 * smile.deviation, centre, smile.deviation});
    before = centre;
  }
  return ranges;
}

/// Near each expiry's forward they lie `spacing` of its deviations apart, and further out in proportion to
/// the distance. Today's spot lies midway between two, where gamma meets no corner.
Vector table_spots(double spot, const std::vector<QuotedRange>& ranges, double spacing) {
  constexpr std::size_t most_spots = 160;
  const double lowest = std::ranges::min(ranges, {}, &QuotedRange::low).low;
  const double highest = std::ranges::max(ranges, {}, &QuotedRange::high).high;
  const auto gap_at = [&](double x) {
    double gap = HUGE_VAL;
    for (const QuotedRange& range : ranges)
      gap = std::min(gap, spacing * std::max(range.deviation, std::abs(x - range.centre) / 1.5));
    return gap;
  };
  Vector spots;
  for (const double way : {-1.0, 1.0}) {
    for (double x = std::log(spot) + way * std::min(gap_at(std::log(spot)), 1.0) / 2;; x += way * gap_at(x)) {
      spots.push_back(std::exp(x));
      if (x <= lowest || x >= highest) break;
    }
  }
  std::ranges::sort(spots);
  return spots.size() <= most_spots ? spots : table_spots(spot, ranges, 1.25 * spacing);
}

/// Measures a row's bends, and more weakly its slope and its distance from a flat volatility, along the log
/// price in deviations. So the row levels off within about a deviation of the last quote.
class Roughness {
 public:
  Roughness(const Vector& spots, double deviation, double flat_log_vol) : flat_(flat_log_vol) {
    constexpr double tension = 0.5, anchor = 0.03;
    const std::size_t size = spots.size();
    const auto gap = [&](std::size_t i) { return std::log(spots[i + 1] / spots[i]) / deviation; };
    const auto add_slope = [&](Vector& row, std::size_t i, double weight) {
      row[i + 1] += weight / gap(i);
      row[i] -= weight / gap(i);
    };
    for (std::size_t i = 0; i < size; ++i) {
      const bool has_left = i > 0, has_right = i + 1 < size;
      const double root_width = std::sqrt((gap(has_left ? i - 1 : i) + gap(has_right ? i : i - 1)) / 2);
      rows_.emplace_back(size)[i] = anchor * root_width;
      Vector& bend = rows_.emplace_back(size);
      if (has_left) add_slope(bend, i - 1, -1 / root_width);
      if (has_right) add_slope(bend, i, 1 / root_width);
      if (has_right) add_slope(rows_.emplace_back(size), i, tension * std::sqrt(gap(i)));
    }
  }

  [[nodiscard]] Residuals weighted(double weight) const {
    std::vector<Vector> rows = rows_;
    for (Vector& row : rows)
      for (double& value : row) value *= weight;
    return [rows = std::move(rows), flat = flat_](const Vector& log_vols, Slopes slopes) {
      Evaluation terms;
      for (const Vector& row : rows) {
        double& term = terms.values.emplace_back();
        for (std::size_t i = 0; i < row.size(); ++i) term += row[i] * (log_vols[i] - flat);
      }
      if (slopes == Slopes::wanted) terms.slopes = rows;
      return terms;
    };
  }

  [[nodiscard]] double of(const Vector& log_vols) const {
    return std::sqrt(weighted(1)(log_vols, Slopes::skipped).sum_of_squares());
  }

 private:
  double flat_;
  std::vector<Vector> rows_;
};

/// Adds a penalty on neighbouring volatilities that are far apart, which does not weaken. Noisy quotes can be
/// met by spikes and troughs without bound, but paths step over those, and so would not reprice the quotes.
Residuals with_steepness_bounded(Residuals penalty, double tolerance) {
  constexpr double steepest = 0.2;  // in the logarithm
  constexpr double give = 0.1;      // beyond that, for the cost of one quote that is off by the tolerance
  return [penalty = std::move(penalty), weight = tolerance / (give * give)](const Vector& log_vols,
                                                                            Slopes slopes) {
    Evaluation terms = penalty(log_vols, slopes);
    for (std::size_t i = 0; i + 1 < log_vols.size(); ++i) {
      const double rise = log_vols[i + 1] - log_vols[i];
      const double excess = std::max(std::abs(rise) - steepest, 0.0);
      terms.values.push_back(weight * excess * excess);
      if (slopes == Slopes::skipped) continue;
      Vector& row = terms.slopes.emplace_back(log_vols.size());
      row[i + 1] = std::copysign(2 * weight * excess, rise);
      row[i] = -row[i + 1];
    }
    return terms;
  };
}

/// The greatest error, where those beyond 10 delta count half.
double misfit(const Stage& stage, const Vector& state) {
  const Vector errors = stage.residuals(state)(stage.parameters, Slopes::skipped).values;
  double worst = 0;
  for (std::size_t i = 0; i < stage.options.size(); ++i)
    worst = std::max(worst, std::abs(errors[i]) * (stage.options[i].central() ? 1 : 0.5));
  return worst;
}

/// Weakens the penalty by degrees. It does so until the errors are within half the tolerance, and then for as
/// long as that hardly roughens the row: clean quotes are met closely, and noise no closer than is asked.
void fit_row(Stage& stage, const Vector& state, const Roughness& roughness, double vol, double tolerance) {
  constexpr int most_weights = 9;
  constexpr double negligible = 2e-5;
  struct Trial {
    double weight, misfit, roughness;
    Vector parameters;
  };
  std::vector<Trial> trials;
  for (int k = 0; k < most_weights; ++k) {
    const double weight = 0.05 * vol * std::pow(0.4, k);
    stage.penalty = with_steepness_bounded(roughness.weighted(weight), tolerance);
    stage.parameters = least_squares(stage.residuals(state), stage.parameters, 0.01);
    Trial trial{weight, misfit(stage, state), roughness.of(stage.parameters), stage.parameters};
    const auto good = std::ranges::find_if(trials, [&](const Trial& t) { return t.misfit <= tolerance / 2; });
    if (good != trials.end() && trial.roughness > 1.3 * good->roughness + 0.1) break;
    trials.push_back(std::move(trial));
    if (trials.back().misfit < negligible) break;
  }
  // Where the errors have a floor, the smoothest row near that floor.
  const double least = std::ranges::min(trials, {}, &Trial::misfit).misfit;
  const auto chosen = std::ranges::find_if(trials, [&](const Trial& t) { return !(t.misfit > 1.1 * least); });
  stage.penalty = with_steepness_bounded(roughness.weighted(chosen->weight), tolerance);
  stage.parameters = least_squares(stage.residuals(state), chosen->parameters, 1e-7);
}

/// A row holds from one expiry to the next, so it stands twice. Its first time is so close to the expiry
/// before that time steps take the two for one date.
LocalVol table_of(const Vector& expiries, const Vector& spots, const std::vector<int>& first_spots,
                  const std::vector<Vector>& log_vols) {
  LocalVol table{.spots = spots};
  for (std::size_t e = 0; e < expiries.size(); ++e) {
    Vector row;
    for (int i = 0; i < std::ssize(spots); ++i)
      row.push_back(std::exp(
          log_vols[e][std::clamp<std::ptrdiff_t>(i - first_spots[e], 0, std::ssize(log_vols[e]) - 1)]));
    if (e > 0) table.times.push_back(expiries[e - 1] + same_date_years / 100);
    if (e == 0 || e + 1 < expiries.size()) table.times.push_back(expiries[e]);
    table.values.resize(table.times.size(), row);
  }
  return table;
}

Calibration calibrate_on_spacing(const Asset& asset, const Curve& rate, const std::vector<Smile>& smiles,
                                 double spacing, int refinement) {
  const std::vector<QuotedRange> ranges = quoted_ranges(asset, smiles);
  const Vector spots = table_spots(asset.spot, ranges, spacing);
  const Vector levels = ForwardEquation::levels_for(smiles, refinement);
  const Vector finer_levels = ForwardEquation::levels_for(smiles, 2 * refinement);
  Calibration calibration{.first_state = ForwardEquation::payoffs(levels)};
  Vector calls = calibration.first_state;
  Vector finer_calls = ForwardEquation::payoffs(finer_levels);
  Vector expiries;
  std::vector<int> first_spots;
  for (std::size_t e = 0; e < smiles.size(); ++e) {
    const Smile& smile = smiles[e];
    const double from = e == 0 ? 0 : expiries.back();
    expiries.push_back(smile.expiry);
    first_spots.push_back(LocalVol::locate(spots, std::exp(ranges[e].low)).below);
    const Vector own_spots(spots.begin() + first_spots.back(),
                           spots.begin() + LocalVol::locate(spots, std::exp(ranges[e].high)).above + 1);
    const auto equation =
        std::make_shared<const ForwardEquation>(asset, rate, from, smile, levels, own_spots, refinement);
    const double vol = smile.deviation / std::sqrt(smile.expiry);
    Stage& stage = calibration.stages.emplace_back(
        Stage{.prices = [equation](const Vector& at, Vector& state,
                                   Slopes slopes) { return (*equation)(at, state, slopes); },
              .first_quote = smile.first,
              .options = smile.options,
              .parameters = Vector(own_spots.size(), std::log(vol))});
    fit_row(stage, calls, Roughness(own_spots, smile.deviation, std::log(vol)), vol,
            asset.implied.value().tolerance);
    stage.prices(stage.parameters, calls, Slopes::skipped);

    const ForwardEquation finer(asset, rate, from, smile, finer_levels, own_spots, 2 * refinement);
    std::ranges::copy(finer(stage.parameters, finer_calls, Slopes::skipped).values,
                      std::back_inserter(calibration.checked_prices));
  }
  calibration.apply = [=](const std::vector<Vector>& log_vols, Asset& fitted) {
    fitted.local_vol = table_of(expiries, spots, first_spots, log_vols);
  };
  return calibration;
}

double worst_central_error(const Calibration& calibration) {
  double worst = 0;
  for (const Stage& stage : calibration.stages) {
    for (std::size_t i = 0; i < stage.options.size(); ++i) {
      const QuotedOption& option = stage.options[i];
      const double error = calibration.checked_prices[stage.first_quote + i] - option.price;
      if (option.central()) worst = std::max(worst, std::abs(error) / option.vega);
    }
  }
  return worst;
}
}  // namespace

// A table with twice the spots costs the paths more steps, so it serves only where it is needed and helps.
Calibration calibrate_local_vol(const Asset& asset, const Curve& rate, const std::vector<Smile>& smiles) {
  Calibration coarse = calibrate_on_spacing(asset, rate, smiles, 0.3, 1);
  if (worst_central_error(coarse) <= 0.7 * asset.implied.value().tolerance) return coarse;
  Calibration fine = calibrate_on_spacing(asset, rate, smiles, 0.15, 2);
  return worst_central_error(fine) < 0.9 * worst_central_error(coarse) ? std::move(fine) : std::move(coarse);
}

}  // namespace multigrain::pricer
