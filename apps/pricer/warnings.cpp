#include "pricer/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace multigrain::pricer {
namespace {

/// One warning for all the trades that `affected` picks.
template <class Affected>
void warn_about(app::Run& run, const Book& book, const BookResult& result, Affected affected,
                const char* text) {
  app::Words ids;
  for (std::size_t t = 0; t < book.trades.size(); ++t)
    if (affected(result.trades[t])) ids.push_back(book.trades[t].id);
  if (ids.empty()) return;
  run.warn(fmt::format("trade '{}'{}: {}", app::printable(ids[0]),
                       ids.size() > 1 ? fmt::format(" and {} more", ids.size() - 1) : "", text));
}

/// When the second moment of a Heston price becomes infinite: the blow-up of its Riccati equation.
double explosion_years(const Heston& model) {
  const double pull = 2 * model.rho * model.vol_of_vol - model.kappa;
  const double discriminant = pull * pull - 2 * model.vol_of_vol * model.vol_of_vol;
  const double root = std::sqrt(std::abs(discriminant));
  if (discriminant < 0) return 2 * std::atan2(root, pull) / root;
  if (pull <= 0) return HUGE_VAL;
  return root > 0 ? 2 * std::atanh(root / pull) / root : 2 / pull;
}

/// Whether it is a call whose spread may come from paths too rare to be drawn.
bool has_heavy_tail(const Market& market, const Trade& trade) {
  constexpr double most_variance = 4;
  const auto heavy = [&](int i) {
    const Asset& asset = market.assets[i];
    return asset.variance(0, trade.maturity) > most_variance ||
           (asset.heston && explosion_years(*asset.heston) <= trade.maturity);
  };
  const std::vector<int>& assets = trade.underlying.assets;
  return trade.contract.proxy.sign > 0 && std::any_of(assets.begin(), assets.end(), heavy);
}

}  // namespace

void warn_of_doubts(app::Run& run, const Book& book, const BookResult& result,
                    const PricingOptions& options) {
  warn_about(
      run, book, result,
      [](const TradeResult& trade) {
        return trade.step_bias > 0 && trade.step_bias >= trade.price.std_error;
      },
      options.steps_per_year ? "the time steps' bias may exceed the standard error; raise --steps-per-year"
                             : "the error given is that of the time steps; --steps-per-year sets finer ones");
  warn_about(
      run, book, result,
      [&](const TradeResult& trade) {
        return has_heavy_tail(book.market, book.trades[&trade - result.trades.data()]);
      },
      "the underlying has a heavy tail, so the price may be off by many standard errors");
  warn_about(
      run, book, result, [](const TradeResult& trade) { return !trade.reached_target; },
      "the target error is out of reach within --max-paths, the precision and the time steps");
}

}  // namespace multigrain::pricer
