// The prices of scripts, phoenixes and cliquets. scripted_books.json names the source of each of its prices.
#include "scripts.hpp"
#include "support/gpu.hpp"
#include "support/scratch.hpp"

namespace multigrain::pricer {
namespace {

void check_scripted_books(Device device, Index paths, const Sampling& sampling) {
  const auto cases =
      app::read_json(app::read_file(test::source_file("tests/pricer/scripted_books.json"))).list();
  ASSERT_EQ(cases.size(), 12U);
  for (const app::Entry& known : cases) {
    SCOPED_TRACE(known.at("id").text());
    const TradeResult result =
        price(read_book(known.at("book")).book, {.sampling = sampling, .paths = paths}, device);
    EXPECT_TRUE(agrees(result.price, known.at("price").number(), known.at("accuracy").number()));
    // An error that is too large would pass anything.
    EXPECT_LE(result.price.std_error, 1.5 * known.at("most_deviation").number() / std::sqrt(paths));
  }
}

TEST(Scripts, MeetTheReferencePricesWithPhilox) { check_scripted_books(Device::cpu, 1 << 16, {}); }

TEST(Scripts, MeetTheReferencePricesWithSobolInSinglePrecision) {
  check_scripted_books(Device::cpu, 1 << 15, {.generator = Generator::sobol, .single_precision = true});
}

TEST(ScriptsGpu, MeetTheReferencePricesInBothPrecisions) {
  MULTIGRAIN_NEED_GPU();
  for (const bool single : {false, true})
    check_scripted_books(Device::gpu, test::gpu_is_sanitized() ? 1 << 13 : 1 << 20,
                         {.single_precision = single});
}

const std::string steep_heston =
    "'heston': {'v0': 0.04, 'kappa': 2, 'theta': 0.04, 'vol_of_vol': 0.45, 'rho': -0.7}";
const std::string skewed_vol =
    "'local_vol': {'times': [0, 1], 'spots': [50, 100, 200], 'values': [[0.35, 0.25, 0.2], [0.3, 0.22, "
    "0.18]]}";
const std::string jumpy_vol =
    "'vol': 0.2, 'jumps': {'intensity': 1, 'mean': -0.1, 'stdev': 0.1}, 'dividends': [[0.4, 2]]";
const std::string hestons_abc = "'rate': 0.03, 'correlation': 0.5, 'assets': [{'name': 'A', 'spot': 1, " +
                                steep_heston + "}, {'name': 'B', 'spot': 1, " + steep_heston +
                                "}, {'name': 'C', 'spot': 1, " + steep_heston + "}]";
const std::string worst_of_abc = "'underlying': {'worst_of': {'A': 1, 'B': 1, 'C': 1}}, 'maturity': 3";
const std::string scripted_call = "\nat maturity { pay max(level - 100, 0) }";

/// On the same few paths, two trades have the same mean only if they pay the same on each.
void expect_same_paths(const std::string& market, const std::string& first, const std::string& second,
                       Device device) {
  SCOPED_TRACE(second);
  for (const bool single : {false, true}) {
    const PricingOptions options{.sampling = {.reduce_variance = false, .single_precision = single},
                                 .paths = 4096,
                                 .steps_per_year = 12};
    const TradeResult a = price(book_of(market, first), options, device);
    const TradeResult b = price(book_of(market, second), options, device);
    EXPECT_EQ(a.steps, b.steps);
    EXPECT_GT(a.price.value, 0.1);
    EXPECT_NEAR(a.price.value, b.price.value, (single ? 1e-5 : 1e-11) * a.price.value);
  }
}

void check_copies_of_products(Device device) {
  const auto same = [&](const std::string& model, const std::string& keys, const std::string& script) {
    expect_same_paths(one_asset(model), "'underlying': 'A', 'maturity': 1, " + keys, scripted(script),
                      device);
  };
  const std::string barrier = "'product': 'barrier', 'option': 'call', 'strike': 100, ";
  same(
      skewed_vol,
      "'product': 'barrier', 'option': 'put', 'strike': 100, 'lower': 75, 'knock': 'in', 'monitoring': "
      "{'count': 252}",
      "flag hit\nevery 1/252 { if level <= 75 { hit = true } }\nat 1 { if hit { pay max(100 - level, 0) } }");
  same(skewed_vol, barrier + "'lower': 85, 'upper': 130, 'knock': 'out', 'monitoring': {'count': 12}",
       "every 1/12 { if not 85 < level < 130 { stop } }" + scripted_call);
  same(skewed_vol, barrier + "'lower': 90, 'knock': 'out', 'rebate': 3, 'monitoring': {'count': 12}",
       "every 1/12 { if level <= 90 { pay 3; stop } }" + scripted_call);
  for (const std::string& model : {steep_heston, jumpy_vol}) {
    same(model,
         barrier + "'lower': 85, 'upper': 130, 'knock': 'out', 'rebate': 3, 'monitoring': 'continuous'",
         "when level <= 85 or level >= 130 { pay 3; stop }" + scripted_call);
    same(model, barrier + "'upper': 115, 'knock': 'in', 'rebate': 2, 'monitoring': 'continuous'",
         "flag hit; when level >= 115 { hit = true }; at 1 { pay if(hit, max(level - 100, 0), 2) }");
  }
  same(jumpy_vol,
       "'product': 'asian', 'option': 'call', 'strike': 100, 'average': 'geometric', 'fixings': {'count': 8}",
       "var sum; every 1/8 { sum += log(level) }; at 1 { pay max(exp(sum / 8) - 100, 0) }");
  same(steep_heston,
       "'product': 'lookback', 'option': 'put', 'strike': 'extremum', 'monitoring': [0, 0.3, 1]",
       "var best = level; at 0.3, 1 { best = max(best, level) }; at 1 { pay best - level }");

  const std::string note = worst_of_abc +
                           ", 'notional': 100, 'observations': {'count': 6}, 'autocall_level': 1, "
                           "'protection_level': 0.6, ";
  const std::string autocallable =
      note + "'product': 'autocallable', 'redemptions': [104, 108, 112, 116, 120, 124]";
  for (const std::string worst : {"level", "min(A, B, C)"})
    expect_same_paths(hestons_abc, autocallable,
                      scripted("define worst = " + worst +
                                   "\nevery 1/2 { if worst >= 1 { pay 100 + 4 * index; stop } }"
                                   "\nat maturity { pay 100 * if(worst >= 60%, 1, worst) }",
                               worst_of_abc),
                      device);
  // With memory, a coupon that is due only on a call is the autocallable's.
  expect_same_paths(hestons_abc, autocallable,
                    note + "'product': 'phoenix', 'coupon': 4, 'coupon_level': 1, 'memory': true", device);
}

TEST(Scripts, CopiesOfProductsPayTheSameOnEachPath) { check_copies_of_products(Device::cpu); }

TEST(ScriptsGpu, CopiesOfProductsPayTheSameOnEachPath) {
  MULTIGRAIN_NEED_GPU();
  check_copies_of_products(Device::gpu);
}

/// For one_asset(): the chance of touching a level within a year, by the reflection principle.
double chance_of_touch(double level, double years = 1) {
  const double drift = 0.05 - 0.01 - 0.02, deviation = 0.2 * std::sqrt(years);
  const double distance = std::log(level / 100), side = distance > 0 ? 1 : -1;
  return normal_cdf(side * (drift * years - distance) / deviation) +
         std::exp(2 * drift * distance / 0.04) * normal_cdf(-side * (drift * years + distance) / deviation);
}

Estimate price_of_script(const std::string& script, const PricingOptions& options = sobol(1 << 14)) {
  return price(book_of(one_asset(), scripted(script)), options).price;
}

TEST(Scripts, BarriersOnOneSideAreTouchedInTheirOrder) {
  const Estimate between = price_of_script(
      "flag far, near\nwhen level <= 80 { far = true }\nwhen level <= 90 { near = true }\n"
      "at 1 { pay near and not far; pay 1000 * (far and not near) }");
  EXPECT_TRUE(agrees(between, std::exp(-0.05) * (chance_of_touch(90) - chance_of_touch(80))));
  EXPECT_LT(between.std_error, 1e-3);
}

TEST(Scripts, ATouchThatDoesNotStopPaysOnce) {
  EXPECT_NEAR(price_of_script("when level >= 110 { pay 1 }\nevery 0.25 { pay 0 }").value,
              price_of_script("when level >= 110 { pay 1; stop }\nevery 0.25 { pay 0 }").value, 1e-12);
}

// Each half year's return has the same law, so each has the same chance of no touch.
TEST(Scripts, ABarrierMayBeSetOnThePathAndAFlagMayBeCleared) {
  const Estimate coupons = price_of_script(
      "var start = level\nflag hit\nwhen level <= 90% * start { hit = true }\n"
      "every 0.5 { if not hit { pay 1 }; hit = false; start = level }");
  EXPECT_TRUE(agrees(coupons, (std::exp(-0.025) + std::exp(-0.05)) * (1 - chance_of_touch(90, 0.5))));
  EXPECT_LT(coupons.std_error, 2e-3);
}

TEST(Scripts, ABarrierThatIsTouchedTodayStaysTouched) {
  const TradeResult result =
      price(book_of(one_asset(), scripted("when level <= 100 { pay 3; stop }" + scripted_call)),
            {.paths = 1024, .greeks = GreekSet::all()});
  EXPECT_NEAR(result.price.value, 3, 1e-12);
  EXPECT_LT(result.price.std_error, 1e-12);
  EXPECT_EQ(greek(result, Greek::delta).value, 0);
}

TEST(Phoenix, AContinuousKnockInIsADownAndInPut) {
  const std::string note =
      "'product': 'phoenix', 'underlying': 'A', 'initial': {'A': 100}, 'maturity': 1, 'notional': 100, "
      "'observations': [0.5, 1], 'coupon': [1, 2], 'coupon_level': 0, 'autocall_level': 9, ";
  const double bond = std::exp(-0.025) + 102 * std::exp(-0.05);
  const std::string put =
      "'product': 'barrier', 'underlying': 'A', 'maturity': 1, 'option': 'put', 'strike': 100, "
      "'knock': 'in', 'lower': 80, 'monitoring': ";
  const auto expect_bond_less_put = [&](const std::string& keys, const std::string& monitoring) {
    const Estimate a = price(book_of(one_asset(), note + keys), sobol(1 << 14)).price;
    const Estimate b = price(book_of(one_asset(), put + monitoring), sobol(1 << 14)).price;
    EXPECT_TRUE(agrees({a.value + b.value, std::hypot(a.std_error, b.std_error)}, bond)) << keys;
    EXPECT_LT(a.std_error, 0.03);
  };
  expect_bond_less_put("'protection_level': 0.8, 'knock_in': 'continuous'", "'continuous'");
  expect_bond_less_put("'protection_level': 0.8, 'knock_in': {'count': 12}", "{'count': 12}");
  expect_bond_less_put("'protection_level': [0.8, 0], 'knock_in': [0.5, 1]", "[0.5]");
  EXPECT_TRUE(
      agrees(price(book_of(one_asset(), note + "'protection_level': [0.8, 0], 'knock_in': 'continuous'"),
                   sobol(1 << 14))
                 .price,
             price_of_script("flag hit; when level <= 80 to 0.5 { hit = true }; at 0.5 { pay 1 }\n"
                             "at 1 { pay 2 + if(hit, min(level, 100), 100) }")
                 .value));
}

// A payment's interest until maturity must move with the rate and with time.
TEST(Scripts, GreeksAreBlacksForAnOptionThatIsPaidBeforeMaturity) {
  const auto call = [](double spot, double vol, double rate, double years) {
    return std::exp(-rate * years) * black(spot * std::exp((rate - 0.01) * years), 100, vol * vol * years);
  };
  const double h = 1e-4;
  const std::pair<Greek, double> expected[] = {
      {Greek::delta, (call(100 + h, 0.2, 0.05, 0.5) - call(100 - h, 0.2, 0.05, 0.5)) / (2 * h)},
      {Greek::gamma,
       (call(100.01, 0.2, 0.05, 0.5) + call(99.99, 0.2, 0.05, 0.5) - 2 * call(100, 0.2, 0.05, 0.5)) / 1e-4},
      {Greek::vega, (call(100, 0.2 + h, 0.05, 0.5) - call(100, 0.2 - h, 0.05, 0.5)) / (2 * h)},
      {Greek::rho, (call(100, 0.2, 0.05 + h, 0.5) - call(100, 0.2, 0.05 - h, 0.5)) / (2 * h)},
      {Greek::theta, (call(100, 0.2, 0.05, 0.5 - h) - call(100, 0.2, 0.05, 0.5 + h)) / (2 * h)}};
  const TradeResult result = price(book_of(one_asset(), scripted("at 0.5 { pay max(level - 100, 0) }")),
                                   sobol(1 << 15, GreekSet::all()));
  for (const auto& [which, value] : expected) {
    EXPECT_TRUE(agrees(greek(result, which), value, 1e-6)) << static_cast<int>(which);
    EXPECT_LT(greek(result, which).std_error, 0.03 * std::abs(value));
  }
}

TEST(Scripts, DeltaIsWithheldOnlyWhereTodaysPriceDecides) {
  const auto failure_of = [](const std::string& script) {
    return price(book_of(one_asset(), scripted(script)), {.paths = 1024, .greeks = GreekSet::all()}).failure;
  };
  EXPECT_EQ(failure_of("at 0, 1 { if level >= 100 { pay 1 } }"), Failure::undefined);
  EXPECT_EQ(failure_of("when level <= 60 { stop }; at 0.5, 1 { if level >= 100 { pay 1 } }"), Failure::none);
}

TEST(Scripts, ARarePaymentIsFound) {
  const double chance = normal_cdf((0.02 - std::log(3.0)) / 0.2);
  const Estimate rare = price_of_script("at 1 { if level >= 300 { pay 1e9 } }", {.paths = 1 << 14});
  EXPECT_TRUE(agrees(rare, 1e9 * std::exp(-0.05) * chance));
  EXPECT_LT(rare.std_error, 0.1 * rare.value);
}

TEST(Scripts, AHeavyTailIsFound) {
  const Estimate call =
      price(book_of(one_asset("'vol': 4"), scripted(scripted_call)), {.paths = 1 << 14}).price;
  EXPECT_TRUE(agrees(call, std::exp(-0.05) * black(100 * std::exp(0.04), 100, 16)));
  EXPECT_LT(call.std_error, 1);
}

TEST(Scripts, PowersOfTheLevelHaveTheirLognormalMoments) {
  for (const int power : {5, -4}) {
    const Book book =
        book_of(one_asset("'vol': 1"), scripted("at 1 { pay (level / 100)^" + std::to_string(power) + " }"));
    const Estimate moment = price(book, {.paths = 1 << 14}).price;
    EXPECT_TRUE(agrees(moment, std::exp(-0.05 + 0.04 * power + power * (power - 1) / 2.0)));
    EXPECT_LT(moment.std_error, 0.02 * moment.value);
  }
}

TEST(Scripts, TheErrorCoversWhatSinglePrecisionLoses) {
  const PricingOptions single{.sampling = {.generator = Generator::sobol, .single_precision = true},
                              .paths = 1024};
  EXPECT_TRUE(agrees(price_of_script("var sum; every 1/1000 { sum += 0.1 }; at 1 { pay sum }", single),
                     100 * std::exp(-0.05), 0));
  EXPECT_TRUE(
      agrees(price_of_script("var big = 1e10; at 0.5 { big += level }; at 1 { pay big - 1e10 }", single),
             100 * std::exp(0.02 - 0.05)));
  EXPECT_TRUE(agrees(price_of_script("at 1 { pay 1e40 * level }", single), 1e42 * std::exp(-0.01)));
}

}  // namespace
}  // namespace multigrain::pricer
