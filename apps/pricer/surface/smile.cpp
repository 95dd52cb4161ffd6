#include "pricer/surface/smile.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "pricer/book/black.hpp"
#include "pricer/payoff/contract.hpp"

namespace multigrain::pricer {
namespace {
constexpr double d1_at_90_delta = 1.2816;
}  // namespace

ForwardUnits::ForwardUnits(const Asset& asset, const Curve& rate, double time) {
  const auto unit_at = [&](double t) {
    Carry carry = asset.carry(rate, 0, t);
    carry.quanto = 0;
    return asset.spot * std::exp(carry.total());
  };
  unit = unit_at(time);
  for (const Dividend& dividend : asset.dividends)
    if (dividend.time <= time + same_date_years) paid += dividend.amount / unit_at(dividend.time);
}

double black_price(double forward, double strike, double deviation) {
  const double sign = strike < forward ? -1 : 1;
  const double d1 = black_d1(forward, strike, deviation);
  return black_formula(sign, forward, strike, d1, d1 - deviation);
}

QuotedOption::QuotedOption(const Quote& quote, const ForwardUnits& units)
    : level(units.level_of(quote.strike)),
      forward(1 - units.paid),
      strike(quote.strike / units.unit),
      root_years(std::sqrt(quote.expiry)) {
  const double deviation = quote.vol * root_years;
  d1 = black_d1(forward, strike, deviation);
  price = black_price(forward, strike, deviation);
  const double d = std::min(std::abs(d1), d1_at_90_delta);
  vega = forward * root_years * std::exp(-d * d / 2) / std::sqrt(2 * std::numbers::pi);
}

double QuotedOption::implied_vol(double other_price) const {
  if (!(other_price > 1e-8 * vega && other_price < std::min(forward, strike))) return NAN;
  double low = 0, high = 20;
  for (int halving = 0; halving < 56; ++halving) {
    const double middle = (low + high) / 2;
    (black_price(forward, strike, middle) < other_price ? low : high) = middle;
  }
  return high / root_years;
}

double QuotedOption::call() const { return price + std::max(1 - level, 0.0); }

bool QuotedOption::central() const { return std::abs(d1) <= d1_at_90_delta; }

std::vector<Smile> smiles_of(const Asset& asset, const Curve& rate) {
  const std::vector<Quote>& quotes = asset.implied.value().quotes;
  std::vector<Smile> smiles;
  double nearest = 0;
  for (std::size_t q = 0; q < quotes.size(); ++q) {
    if (smiles.empty() || quotes[q].expiry != smiles.back().expiry) {
      smiles.push_back({quotes[q].expiry, ForwardUnits(asset, rate, quotes[q].expiry), q});
      nearest = HUGE_VAL;
    }
    Smile& smile = smiles.back();
    const QuotedOption& option = smile.options.emplace_back(quotes[q], smile.units);
    if (std::abs(option.level - 1) >= nearest) continue;
    nearest = std::abs(option.level - 1);
    smile.deviation = std::exp2(std::round(4 * std::log2(quotes[q].vol * option.root_years)) / 4);
  }
  return smiles;
}

}  // namespace multigrain::pricer
