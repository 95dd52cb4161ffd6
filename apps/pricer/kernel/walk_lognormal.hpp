// Prices on lognormal assets with discrete dates. A chunk of four steps goes from random words to the
// payoffs' states without touching main memory, so the limit is arithmetic: integer multiplies and special
// functions for one asset, and the correlation's multiply-adds for many.
#pragma once

#include "pricer/kernel/correlate.hpp"
#include "pricer/kernel/lognormal.hpp"
#include "pricer/kernel/noise.hpp"
#include "pricer/kernel/trades.hpp"

namespace multigrain::pricer {

/// Returns the settled value.
template <class Product, bool may_have_control, class T, class Terms>
MULTIGRAIN_INLINE T follow_one_asset(const Path<T>& path, const TradePlan& trade, const Terms& terms,
                                     T& exponent) {
  const Plan& plan = path.plan;
  const PhiloxNoise<T> noise(path);
  auto state = Product::template start<T>(terms);
  T log2_ratio{};
  Quad<T> levels{};
  noise.template for_each_block<lanes::is_single<T> ? 4 : 2>(
      0, 1, plan.chunks, [&](int chunk, const Quad<T>& normals) {
        levels = advance_lognormal(log2_ratio, path.read(plan.lognormal, chunk), normals);
        observe_chunk<Product>(terms, state, levels, path.read(trade.dates, chunk));
        if (may_have_control && plan.moments.controlled)
          add_weighted(exponent, path.read(trade.control_weights, chunk).shock, normals);
      });
  return Product::settle(terms, state, levels[3]);
}

/// One trade on one asset needs no scratch, and chooses its product outside the loop over time.
template <class T, class Sink>
MULTIGRAIN_INLINE void walk_one_asset(const Path<T>& path, Sink& sink) {
  const TradePlan trade = path.read(path.plan.base.trades);
  T exponent{};
  T value{};
  Products::with(trade.product, [&]<class Product>(Product) {
    with_mode_fixed<Product>(path.template terms<Product>(trade), [&](const auto& terms) {
      // A GPU would spend instructions on the control even where there is none.
      if (lanes::is_scalar<T> && !path.plan.moments.controlled) {
        value = follow_one_asset<Product, false>(path, trade, terms, exponent);
      } else {
        value = follow_one_asset<Product, true>(path, trade, terms, exponent);
      }
    });
  });
  sink.add(0, value, control_value(path, trade, exponent));
}

template <class T, class Sink>
MULTIGRAIN_INLINE void walk_lognormal(const Path<T>& path, Sink& sink) {
  const Plan& plan = path.plan;
  const Trades<T> trades(path, plan.base.trades);
  Noise<T> noise(path);
  trades.start();
  path.clear(plan.slots.log_ratio, path.own_assets());
  MULTIGRAIN_ROLLED
  for (int chunk = 0; chunk < plan.chunks; ++chunk) {
    noise.draw(chunk);
    correlate(path);
    if (plan.moments.controlled) trades.feed_controls(chunk);
    trades.observe(chunk, advance_underlying(path, chunk));
  }
  trades.settle(sink);
}

}  // namespace multigrain::pricer
