#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/input/input_limits.hpp"
#include "pricer/files/book_file.hpp"
#include "pricer/files/quote_file.hpp"
#include "pricer/surface/fit.hpp"

namespace multigrain::pricer {
namespace {
using app::Entry;

constexpr Index most_assets = 1000;

double read_between(const Entry& entry, double least, double most, const char* hint = "") {
  const double value = entry.number();
  if (value < least || value > most)
    entry.refuse(fmt::format("{} is not between {} and {}{}", value, least, most, hint));
  return value;
}

double read_rate(const Entry& entry) { return read_between(entry, -1, 1, "; write 5% as 0.05"); }

double read_vol(const Entry& entry) {
  if (entry.number() < 0) entry.refuse(fmt::format("{}: a volatility must not be negative", entry.number()));
  return read_between(entry, 0, 10, "; write 20% as 0.2");
}

/// Adds a number that is not negative and exceeds those before it.
void append_increasing(std::vector<double>& values, const Entry& entry) {
  const double value = entry.not_negative();
  if (!values.empty() && value <= values.back())
    entry.refuse(
        fmt::format("{} does not come after {}; sort the list, and give each once", value, values.back()));
  values.push_back(value);
}

std::vector<double> read_increasing(const Entry& entry) {
  std::vector<double> values;
  for (const Entry& element : app::at_most(most_dates, entry.list())) append_increasing(values, element);
  if (values.empty()) entry.refuse("expected at least one number");
  return values;
}

/// [[time, value], ...]
Curve read_points(const Entry& entry, double (*read_value)(const Entry&)) {
  Curve points{{}, {}};
  for (const Entry& point : app::at_most(most_dates, entry.list())) {
    if (!point.is_list() || point.list().size() != 2) point.refuse("expected a pair, [time, value]");
    append_increasing(points.times, point.list()[0]);
    points.values.push_back(read_value(point.list()[1]));
  }
  return points;
}

Curve read_curve(const Entry& entry, double (*read_value)(const Entry&)) {
  if (!entry.is_list()) return {.values = {read_value(entry)}};
  Curve curve = read_points(entry, read_value);
  if (curve.times.empty()) entry.refuse("expected a number, or at least one [time, value]");
  return curve;
}

Curve read_vol_curve(const Entry& entry) {
  Curve curve = read_curve(entry, read_vol);
  for (std::size_t i = 1; i < curve.times.size(); ++i)
    if (curve.variance(curve.times[i]) < curve.variance(curve.times[i - 1]) * (1 - 1e-12))
      entry.list()[i].refuse(
          "the total variance, vol^2 x time, falls here; give implied volatilities by maturity");
  return curve;
}

Heston read_heston(const Entry& entry) {
  entry.allow_only({"v0", "kappa", "theta", "vol_of_vol", "rho"});
  return {.v0 = read_between(entry.at("v0"), 0, 100),
          .kappa = read_between(entry.at("kappa"), 0, 1000),
          .theta = read_between(entry.at("theta"), 0, 100),
          .vol_of_vol = read_vol(entry.at("vol_of_vol")),
          .rho = read_between(entry.at("rho"), -1, 1)};
}

LocalVol read_local_vol(const Entry& entry) {
  entry.allow_only({"times", "spots", "values"});
  LocalVol table{.times = read_increasing(entry.at("times")), .spots = read_increasing(entry.at("spots"))};
  const std::vector<Entry> rows = entry.at("values").list();
  if (rows.size() != table.times.size())
    entry.at("values").refuse(fmt::format("expected {} rows, one for each time", table.times.size()));
  for (const Entry& row : rows) {
    table.values.emplace_back();
    for (const Entry& value : row.list()) table.values.back().push_back(read_vol(value));
    if (table.values.back().size() != table.spots.size())
      row.refuse(fmt::format("expected {} volatilities, one for each spot", table.spots.size()));
  }
  return table;
}

Jumps read_jumps(const Entry& entry) {
  entry.allow_only({"intensity", "mean", "stdev"});
  return {.intensity = read_between(entry.at("intensity"), 0, 1000),
          .mean = read_between(entry.at("mean"), -20, 5),
          .stdev = read_between(entry.at("stdev"), 0, 5)};
}

Quanto read_quanto(const Entry& entry) {
  entry.allow_only({"foreign_rate", "fx_vol", "correlation"});
  return {.foreign_rate = read_curve(entry.at("foreign_rate"), read_rate),
          .fx_vol = read_vol_curve(entry.at("fx_vol")),
          .correlation = read_between(entry.at("correlation"), -1, 1)};
}

std::vector<Dividend> read_dividends(const Entry& entry) {
  const Curve points = read_points(entry, [](const Entry& amount) { return amount.not_negative(); });
  std::vector<Dividend> dividends;
  for (std::size_t i = 0; i < points.times.size(); ++i) {
    if (points.times[i] <= same_date_years)
      entry.list()[i].refuse("a dividend must go ex after today; take today's off the spot");
    if (points.values[i] > 0) dividends.push_back({points.times[i], points.values[i]});
  }
  return dividends;
}

Asset read_asset(const Entry& entry, const Curve& rate, BookFile& file) {
  Asset asset{.name = entry.at("name").text(), .spot = entry.at("spot").positive()};
  if (const auto yield = entry.find("dividend_yield")) asset.dividend_yield = read_curve(*yield, read_rate);
  if (const auto quanto = entry.find("quanto")) asset.quanto = read_quanto(*quanto);
  if (const auto dividends = entry.find("dividends")) asset.dividends = read_dividends(*dividends);
  if (const auto jumps = entry.find("jumps")) asset.jumps = read_jumps(*jumps);

  const auto vol = entry.find("vol");
  const auto heston = entry.find("heston");
  const auto local_vol = entry.find("local_vol");
  const bool quoted = entry.find("implied_vol").has_value();
  if (int{vol.has_value()} + int{heston.has_value()} + int{local_vol.has_value()} + int{quoted} != 1)
    entry.refuse("give exactly one of vol, heston, local_vol and implied_vol");
  for (const char* key : {"fit", "fit_tolerance"})
    if (!quoted && entry.find(key)) entry.at(key).refuse("this key goes with implied_vol");
  if (quoted) asset.implied = read_implied_surface(entry, asset, rate, file);
  if (vol) asset.vol = read_vol_curve(*vol);
  if (heston) asset.heston = read_heston(*heston);
  if (local_vol) asset.local_vol = read_local_vol(*local_vol);
  return asset;
}

Matrix read_matrix(const Entry& entry, const Market& market, BookFile& file) {
  if (entry.is_text()) {
    file.inputs.push_back(entry.file_path());
    return entry.blame([&] { return read_correlation_file(entry.file_path(), market.names()); });
  }
  const int n = static_cast<int>(market.assets.size());
  Matrix matrix(n);
  if (!entry.is_list()) {
    std::fill(matrix.values.begin(), matrix.values.end(), read_between(entry, -1, 1));
    for (int i = 0; i < n; ++i) matrix(i, i) = 1;
    return matrix;
  }
  const std::vector<Entry> rows = entry.list();
  if (std::ssize(rows) != n) entry.refuse(fmt::format("expected {} rows, one for each asset", n));
  for (int i = 0; i < n; ++i) {
    const std::vector<double> row = rows[i].numbers(n);
    for (int j = 0; j < n; ++j) matrix(i, j) = row[j];
  }
  return matrix;
}

Matrix read_correlation(const Entry& entry, const Market& market, Indefinite indefinite, BookFile& file) {
  constexpr double rounding = 1e-9;
  Matrix matrix = read_matrix(entry, market, file);
  for (int i = 0; i < matrix.size; ++i) {
    for (int j = 0; j <= i; ++j) {
      const auto refuse = [&](const std::string& reason) {
        entry.refuse(fmt::format("the correlation of '{}' with '{}' is {}, {}",
                                 app::printable(market.assets[i].name), app::printable(market.assets[j].name),
                                 matrix(i, j), reason));
      };
      if (i == j && std::abs(matrix(i, i) - 1) > rounding) refuse("but must be 1");
      if (std::abs(matrix(i, j)) > 1 + rounding) refuse("which is not between -1 and 1");
      if (std::abs(matrix(i, j) - matrix(j, i)) > rounding)
        refuse(fmt::format("but {} the other way; the matrix must be symmetric", matrix(j, i)));
      matrix(j, i) = matrix(i, j);
    }
  }
  if (is_positive_definite(matrix)) return matrix;
  const double least = least_eigenvalue(matrix);
  if (least >= -eigenvalue_tolerance) return matrix;
  if (indefinite == Indefinite::refuse)
    entry.refuse(fmt::format(
        "the matrix has the negative eigenvalue {:.4g}; mend it, or pass --repair-correlation", least));

  Matrix mended = repaired(matrix);
  double change = 0;
  for (std::size_t i = 0; i < matrix.values.size(); ++i)
    change = std::max(change, std::abs(mended.values[i] - matrix.values[i]));
  file.warnings.push_back(fmt::format(
      "the correlation matrix had the eigenvalue {:.4g}; its repair moved entries by up to {:.3g}", least,
      change));
  return mended;
}
}  // namespace

Market read_market(const Entry& entry, Indefinite indefinite, BookFile& file) {
  entry.allow_only({"rate", "assets", "correlation"});
  Market market{.rate = read_curve(entry.at("rate"), read_rate)};
  const std::vector<Entry> assets = entry.at("assets").list();
  if (assets.empty() || std::ssize(assets) > most_assets)
    entry.at("assets").refuse(fmt::format("expected 1 to {} assets", most_assets));
  for (const Entry& listed : assets) {
    listed.allow_only({"name", "spot", "dividend_yield", "dividends", "vol", "heston", "local_vol", "jumps",
                       "quanto", "implied_vol", "fit", "fit_tolerance"});
    if (!file.asset_numbers.emplace(listed.at("name").text(), file.asset_numbers.size()).second)
      listed.at("name").refuse("another asset has this name");
  }
  for (const Entry& listed : assets) market.assets.push_back(read_asset(listed, market.rate, file));
  if (const auto correlation = entry.find("correlation"))
    market.correlation = read_correlation(*correlation, market, indefinite, file);
  fit_to_quotes(market);
  return market;
}

}  // namespace multigrain::pricer
