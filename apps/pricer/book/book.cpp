#include "pricer/book/book.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "common/entry.hpp"
#include "pricer/kernel/products.hpp"

namespace multigrain::pricer {
namespace {
using app::Entry;

struct Catalogue {
  Catalogue() {
    Products::for_each([&]<class Product>(Product) {
      names.emplace_back(Product::name);
      keys.push_back({"id", "product", "underlying", "maturity", "quantity"});
      keys.back().insert(keys.back().end(), std::begin(Product::keys), std::end(Product::keys));
      readers.push_back(Product::read);
    });
  }

  app::Words names;
  std::vector<app::Words> keys;
  std::vector<Contract (*)(const TermSheet&)> readers;
};

/// Weights by asset.
std::map<int, double> read_weights(const Entry& entry, Combination combination, const Market& market) {
  std::map<int, double> weights;
  for (const Entry& member : entry.members()) {
    const int asset = member.blame([&] { return find_asset(market, member.key()); });
    const double weight = combination == Combination::basket ? member.number() : member.positive();
    if (!weights.emplace(asset, weight).second) member.refuse("this asset stands twice");
  }
  std::erase_if(weights, [](const auto& weighted) { return weighted.second == 0; });
  if (weights.empty()) entry.refuse("expected at least one asset, with a weight other than 0");
  if (weights.size() > 1 && market.correlation.size == 0)
    entry.refuse("several assets need market.correlation; give 0 if they are independent");
  return weights;
}

Underlying read_underlying(const Entry& entry, const Market& market) {
  Underlying underlying;
  std::map<int, double> weights;
  if (entry.is_table()) {
    const app::Words combinations{"basket", "worst_of", "best_of"};
    entry.allow_only(combinations);
    if (entry.members().size() != 1) entry.refuse("give exactly one of basket, worst_of and best_of");
    const Entry chosen = entry.members()[0];
    const auto combination = static_cast<Combination>(app::parse_choice(chosen.key(), combinations));
    weights = read_weights(chosen, combination, market);
    if (weights.size() > 1) underlying.combination = combination;
  } else {
    const std::string& name = entry.text();
    weights[entry.blame([&] { return find_asset(market, name); })] = 1;
  }

  double sum = 0;
  double least = HUGE_VAL;
  double greatest = 0;
  for (const auto& [asset, weight] : weights) {
    underlying.assets.push_back(asset);
    underlying.weights.push_back(weight);
    const double size = std::abs(weight) * market.assets[asset].spot;
    sum += size;
    least = std::min(least, size);
    greatest = std::max(greatest, size);
  }
  underlying.unit = underlying.combination == Combination::basket     ? sum
                    : underlying.combination == Combination::worst_of ? least
                                                                      : greatest;
  if (!std::isnormal(underlying.unit))
    entry.refuse("weight x spot is too large or too small to compute with");
  return underlying;
}

Trade read_trade(const Entry& entry, const Market& market) {
  static const Catalogue catalogue;
  const int product = entry.at("product").choice(catalogue.names);
  entry.allow_only(catalogue.keys[product]);
  const Entry id = entry.at("id");
  Trade trade{.id = id.is_number() ? fmt::format("{}", id.number()) : id.text(),
              .product = product,
              .product_name = catalogue.names[product],
              .underlying = read_underlying(entry.at("underlying"), market),
              .maturity = entry.at("maturity").not_negative(),
              .quantity = entry.number_or("quantity", 1)};
  if (trade.maturity > most_years)
    entry.at("maturity").refuse(fmt::format("must be at most {}; times are years from today", most_years));
  if (trade.maturity <= same_date_years) trade.maturity = 0;
  trade.contract = catalogue.readers[product](TermSheet(entry, trade.underlying, trade.maturity));
  return trade;
}
}  // namespace

bool Underlying::always_positive() const {
  return std::all_of(weights.begin(), weights.end(), [](double weight) { return weight > 0; });
}

int find_asset(const Market& market, const std::string& name, const std::string& prefix) {
  for (int i = 0; i < std::ssize(market.assets); ++i)
    if (market.assets[i].name == name) return i;
  app::Words names;
  std::vector<int> alike;
  for (const Asset& asset : market.assets) {
    if (app::lower(asset.name) == app::lower(name)) alike.push_back(static_cast<int>(names.size()));
    names.push_back(asset.name);
  }
  if (alike.size() == 1) return alike[0];
  throw InputError(fmt::format("{}market.assets has no '{}'; {}", prefix, app::printable(name),
                               app::printable(app::suggest(name, names))));
}

Book read_book(const Entry& root, Indefinite indefinite) {
  root.check_format(1);
  root.allow_only({"format", "market", "trades"});
  Book book;
  book.market = read_market(root.at("market"), indefinite, book.notes);
  std::set<std::string> ids;
  for (const Entry& entry : root.at("trades").list()) {
    book.trades.push_back(read_trade(entry, book.market));
    if (!ids.insert(book.trades.back().id).second) entry.at("id").refuse("another trade has this id");
  }
  if (book.trades.empty()) root.at("trades").refuse("expected at least one trade");
  return book;
}

}  // namespace multigrain::pricer
