// Random beds, tides and flows, with flats that dry.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "solve.hpp"

namespace multigrain::multisplit {

/// A is 1 and U is 0.7 wherever water comes from; B is a plume. The flow comes from a discharge, from
/// velocities that are far from balanced, from a stream function, or from the tide alone.
inline std::string random_estuary(unsigned seed, double end = 44712) {
  std::mt19937 bits(seed);
  const auto any = [&](double low, double high) {
    return std::lerp(low, high, static_cast<double>(bits()) / 0x1p32);
  };
  const auto wave = [&](double height) {
    const std::array numbers{any(0.3, 1) * height, any(60, 400), any(60, 300), any(0, 6)};
    return fmt::format("{} * sin(x / {} + y / {} + {})", numbers[0], numbers[1], numbers[2], numbers[3]);
  };
  const std::array size{6 + bits() % 7, 1 + bits() % 6, 1 + bits() % 3};
  const std::array waves{wave(1), wave(0.7), wave(0.02), wave(0.02)};
  const std::array tide{any(0.6, 1.4), any(5e3, 3e4), any(0, 6)}, mixing{any(0, 2), any(0, 1), any(0, 0.01)};
  const std::array<std::string, 4> flows{
      fmt::format("discharge = '{} * (1 + 0.5 * sin(t / 5000))'", any(1, 5)),
      fmt::format("u = '{} - 0.03 * cos(t / 7116)'\nv = '{}'", waves[2], waves[3]),
      fmt::format("stream_function = '{} * y / 400'", any(1, 5)), ""};
  return fmt::format(R"toml(
    time = {{ end = {} }}
    define = {{ creek = "0.5 * (1 + sin(t / 3000))" }}
    diffusivity = {{ x = {}, y = {}, z = {} }}
    boundary = {{ {} = {{ type = "outflow", values = {{ A = 1, U = 0.7 }} }} }}
    species = [{{ name = "A", initial = 1 }}, {{ name = "U", initial = 0.7 }}, {{ name = "B", initial = "exp(-((x - 500) / 200)^2)" }}]
    load = [{{ species = "A", at = [950, 200], rate = "creek", water = "creek" }}, {{ species = "U", at = [950, 200], rate = "0.7 * creek" }}]
    output = {{ every = {} }}
    solver = {{ rtol = 1e-3 }}
    [grid]
    size = [{}, {}, {}]
    x = {}
    y = [0, 400]
    depth = "x / 400 - 0.3 + {} + {}"
    {}
    [flow]
    level = "{} * sin(t / 7116 - x / {} + {})"
    max_correction = 1000
    {}
  )toml",
                     end, mixing[0], mixing[1], mixing[2], seed % 4 == 3 ? "x_max" : "x", end / 3, size[0],
                     size[1], size[2], seed % 3 == 0 ? "'400 * i + 600 * i^2'" : "[0, 1000]", waves[0],
                     waves[1], seed % 5 == 4 ? "z = [-4, 1.5]" : "", tide[0], tide[1], tide[2],
                     flows[seed % 4]);
}

/// The furthest that a species is from a value, in the cells that are not land. Land holds 0, so a field with
/// nothing else is infinitely far.
inline double furthest_from(const Solved& solved, int species, double value) {
  if (std::ranges::all_of(solved.of(species), [](double one) { return one == 0; })) return HUGE_VAL;
  double furthest = 0;
  for (const double one : solved.of(species))
    if (one != 0) furthest = std::isnan(one) ? HUGE_VAL : std::max(furthest, std::abs(one - value));
  return furthest;
}

inline void expect_water_conserved(unsigned seed, const Setting& setting, double end = 44712) {
  const Solved solved = solve(random_estuary(seed, end), setting);
  EXPECT_EQ(solved.results.ending, Ending::finished) << seed;
  EXPECT_GT(solved.results.budgets[0].final, 0) << seed;
  EXPECT_LT(furthest_from(solved, 0, 1), 1e-8) << seed;
  EXPECT_LT(furthest_from(solved, 1, 0.7), 1e-8) << seed;
  EXPECT_LT(solved.results.water.departure, 1e-4) << seed;
  for (const Budget& budget : solved.results.budgets)
    EXPECT_LT(std::abs(budget.defect()), 1e-8 * budget.initial) << seed;
}

}  // namespace multigrain::multisplit
