// Baseline: examples/pricer/asian.json with QuantLib's Monte Carlo engine, which uses one core.
// Prints "workload precision steps-per-second price".
#include <chrono>
#include <cstdio>
#include <ql/exercise.hpp>
#include <ql/pricingengines/asian/mc_discr_arith_av_price.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/volatility/equityfx/blackconstantvol.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/time/daycounters/actual360.hpp>

int main() {
  using namespace QuantLib;
  constexpr int fixings = 256;
  constexpr int paths = 20000;
  // Fixings fall on whole days, so the year is 256 days long, and the rate and the variance are scaled up to
  // it.
  constexpr double speed = 360.0 / fixings;
  const Date today(1, January, 2024);
  Settings::instance().evaluationDate() = today;
  const auto curve = [&](double rate) {
    return Handle<YieldTermStructure>(ext::make_shared<FlatForward>(today, rate * speed, Actual360()));
  };
  const auto process = ext::make_shared<BlackScholesMertonProcess>(
      Handle<Quote>(ext::make_shared<SimpleQuote>(100)), curve(0), curve(0.05),
      Handle<BlackVolTermStructure>(
          ext::make_shared<BlackConstantVol>(today, NullCalendar(), 0.2 * std::sqrt(speed), Actual360())));

  std::vector<Date> dates;
  for (int day = 1; day <= fixings; ++day) dates.push_back(today + day);
  DiscreteAveragingAsianOption option(Average::Arithmetic, 0, 0, dates,
                                      ext::make_shared<PlainVanillaPayoff>(Option::Call, 100),
                                      ext::make_shared<EuropeanExercise>(dates.back()));
  option.setPricingEngine(MakeMCDiscreteArithmeticAPEngine<PseudoRandom>(process)
                              .withBrownianBridge(false)
                              .withSamples(paths)
                              .withSeed(1));

  const auto start = std::chrono::steady_clock::now();
  const double price = option.NPV();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::printf("asian double %g %g\n", paths * fixings / time.count(), price);
}
