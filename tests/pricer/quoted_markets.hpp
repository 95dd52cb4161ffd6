// Short ways to write a market whose asset has quotes.
#pragma once

#include <gmock/gmock.h>

#include "books.hpp"
#include "support/refusal.hpp"

namespace multigrain::pricer {

/// `keys` are those of the asset A, besides its name.
inline std::string market_with(const std::string& keys, const std::string& rate = "0.03") {
  return "'rate': " + rate + ", 'assets': [{'name': 'A', " + keys + "}]";
}

inline Market market_from(const std::string& market) {
  return book_of(market, call_on_a + "'product': 'vanilla'").market;
}

inline std::string why_refused(const std::string& market) {
  return test::refusal_of([&] { return market_from(market); });
}

}  // namespace multigrain::pricer
