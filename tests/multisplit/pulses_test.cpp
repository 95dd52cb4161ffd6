// No pulse, front or threshold is stepped over, wherever a case may hold one.
#include <fmt/format.h>

#include <numbers>
#include <random>

#include "case_folder.hpp"
#include "support/gpu.hpp"
#include "support/scratch.hpp"

namespace multigrain::multisplit {
namespace {

const double root_pi = std::sqrt(std::numbers::pi);

std::string loaded_by(const std::string& rate, double end, const std::string& rest = "") {
  return fmt::format(
      "time.end = {}\nspecies = [{{ name = 'A' }}]\nload = [{{ species = 'A', rate = '{}' }}]\n{}\n", end,
      rate, rest);
}

void expect_mass(const Solved& solved, double mass, const std::string& what = "") {
  EXPECT_EQ(solved.results.ending, Ending::finished) << what;
  EXPECT_NEAR(solved.results.budgets[0].final / mass, 1, 10 * solved.problem.solver.rtol) << what;
  EXPECT_LT(worst_defect(solved), 1e-6) << what;
}

const std::string ten_km = "grid = { size = [100, 1, 1], x = [0, 10000] }\n";

TEST(Pulses, ASpillOfTwoMinutesInAMonthArrives) {
  expect_mass(solve(loaded_by("exp(-((t - 1000000) / 60)^2)", 2592000)), 60 * root_pi);
}

TEST(Pulses, AReleaseEachNoonArrivesThirtyTimes) {
  expect_mass(solve(loaded_by("sin(pi * t / 86400)^200000", 2592000)),
              30 * 86400 / (root_pi * std::sqrt(1e5)));
}

TEST(Pulses, ThatCountBrieflyInEachOfManyCellsTakeNoMoreStepsForMoreLevels) {
  const std::string flats = loaded_by(
      "if(z < dz and abs(offset) < 150 + x / 12, 1e-6 * min(20 * max(depth, 0), 1), 0)", 44712, R"toml(
    grid = { x = [0, 6000], y = [-600, 600] }
    solver.rtol = 1e-3
    [define]
    offset = "y - 150 * sin(2 * pi * x / 4000)"
    bed = "(5 + x / 1500) * exp(-(offset / (90 + x / 40))^2) + 0.6 * sin(x / 310) * cos(y / 170) - 0.7"
    depth = "bed + 1.1 * cos(2 * pi * t / 44712)"
  )toml");
  const auto steps = [&](Index levels) {
    return solve(flats, {.size = CellIndex{240, 80, levels}, .options = {.checkpoints = {.stop_at = 600}}})
        .results.counts.steps;
  };
  EXPECT_LT(steps(8), 2 * steps(1));
}

TEST(Pulses, AreNotSoughtInTheFilmOfADryingBed) {
  const std::string flats = R"toml(
    grid = { size = [200, 1, 1], x = [0, 1000], depth = "x / 300 - 1" }
    time.end = 20000
    flow.level = "cos(t / 7116)"
    boundary.x_max = "outflow"
    species = [{ name = "mud" }, { name = "bed", initial = 100, mobile = false }]
    reaction = [{ equation = "bed -> mud", k = 1e-6 }]
    [solver]
    rtol = 1e-3
  )toml";
  EXPECT_LE(solve(flats).results.counts.steps,
            1.02 * solve(flats + "test_forcing = false").results.counts.steps);
}

/// B falls from 100 as exp(-t / 1e6), and A is made at `rate` in each of three cells.
void expect_windows(Device device) {
  const auto made_by = [&](const std::string& rate) {
    return solve(
        "time.end = 2e6\ngrid.size = [3, 1, 1]\nspecies = [{ name = 'A' }, { name = 'B', initial = '100 + 10 "
        "* x' }]\n"
        "reaction = [{ equation = 'B ->', k = 1e-6 }, { equation = '-> A', rate = '" +
            rate + "' }]",
        {.device = device});
  };
  for (const double low : {20.0, 33.3, 50.0, 70.0, 91.0}) {
    const double time = 1e6 * std::log1p(0.5 / low), middle = low + 0.25;
    expect_mass(made_by(fmt::format("if(B > {} and B < {}, 1, 0)", low, low + 0.5)), time, "two levels");
    expect_mass(made_by(fmt::format("abs(B - {}) < 0.25", middle)), time, "a distance");
    expect_mass(made_by(fmt::format("B * exp(-((B - {}) / 0.05)^2)", low)), 5e4 * root_pi, "a bell");
    expect_mass(made_by(fmt::format("B * max(0, 1 - abs(B - {}) / 0.1)", low)), 1e5, "a tent");
    expect_mass(made_by(fmt::format("B * (tanh((B - {}) / 0.01) - tanh((B - {}) / 0.01))", low, middle)), 5e5,
                "two ramps");
  }
}

TEST(Windows, OfAConcentrationAreNotLeaptOver) { expect_windows(Device::cpu); }

TEST(WindowsGpu, OfAConcentrationAreNotLeaptOver) {
  MULTIGRAIN_NEED_GPU();
  expect_windows(Device::gpu);
}

TEST(Zones, ThatHoldNoCentreAreRefused) {
  for (const char* rate : {"abs(x - 1000) < 10", "1 + t * (x <= 1010 and x >= 990)",
                           "abs(x - 10 * t) < 5 and abs(y - 0.2) < 0.1", "if((x - 1000)^2 + y^2 < 1, 5, 1)"})
    EXPECT_THAT(test::refusal_of([&] { return solve(loaded_by(rate, 100, ten_km)); }),
                testing::HasSubstr("holds no cell's centre"))
        << rate;
  EXPECT_THAT(test::refusal_of([&] {
                return solve(ten_km + "time.end = 1\nspecies = [{ name = 'A', initial = 'x < 20' }]");
              }),
              testing::HasSubstr("the initial value of A"));
  // One zone lies outside the grid, and the other only takes away.
  expect_mass(solve(loaded_by("(x > 20000) + if(x < 10, 0, 1)", 1, ten_km)), 10000);
}

TEST(Pulses, ThatRepeatArriveEachTime) {
  constexpr double pi = std::numbers::pi;
  expect_mass(solve(loaded_by("exp(-((mod(t, 86400) - 40000) / 0.01)^2)", 864000)), 0.1 * root_pi);
  expect_mass(solve(loaded_by("sin(2 * pi * t) > 0.9999999999", 30)), 30 * std::acos(0.9999999999) / pi);
  expect_mass(solve(loaded_by("max(0, sin(2 * pi * t) - 0.999999)", 10)),
              10 * std::sqrt(2e-6) * 2e-6 / (3 * pi));
  expect_mass(solve(loaded_by("mod(t, 1)", 300)), 150);
}

TEST(Pulses, ThatRiseSmoothlyFromNothingArrive) {
  expect_mass(solve(loaded_by("max(t - 1e6, 0)^3 * exp(-max(t - 1e6, 0))", 2e6)), 6);
}

TEST(Pulses, AFloorCostsStepsOnlyWhereItActs) {
  for (const auto& [rate, mass] :
       {std::pair{"floor(t / 60) == 20000", 60.0}, {"if(abs(t - 1e6) < 5, mod(t, 0.5), 0)", 2.5}}) {
    const Solved solved = solve(loaded_by(rate, 2592000));
    expect_mass(solved, mass, rate);
    EXPECT_LT(solved.results.counts.steps, 2000) << rate;
  }
}

TEST(Pulses, ASmallOneIsNotLostBesideALargeOne) {
  const Solved solved = solve(loaded_by("if(t > 0, 1e-9 * exp(-(t - 1e5)^2) + exp(-((t - 9e5) / 100)^2), 0)",
                                        1e6, "probe = [{ at = [0, 0, 0] }]\noutput.probe_times = [2e5]"));
  EXPECT_NEAR(solved.probe(0, 0, 0), 1e-9 * root_pi, 1e-12);
}

TEST(Pulses, ThatShareAFunctionWithAConcentrationAct) {
  for (const std::string rate :
       {"max(0, 75 * A * (1 - ((t - 1e6) / 0.01)^2))", "exp(log(100 * A / sqrt(pi)) - ((t - 1e6) / 0.01)^2)",
        "if(t > 1e6, 100 * A * exp(-100 * (t - 1e6)), 0)"}) {
    const Solved solved = solve(
        "time.end = 2e6\nspecies = [{ name = 'A', initial = 1 }]\n"
        "reaction = [{ equation = 'A ->', rate = '" +
        rate + "' }]");
    expect_mass(solved, std::exp(-1), rate);
  }
}

TEST(Pulses, OfDiffusivityMixAsMuchAsTheirArea) {
  for (const std::string pulse :
       {"exp(-((t - 3e5) / 0.001)^2) / (0.001 * sqrt(pi))", "500 * (abs(t - 3e5 * y) < 0.001)"}) {
    const Solved solved = solve(
        "grid = { size = [2, 2, 1], x = [0, 2] }\ntime.end = 1e6\n"
        "species = [{ name = 'A', initial = 'x < 1' }]\ndiffusivity.x = '" +
        pulse + "'");
    for (const int cell : {0, 2}) EXPECT_NEAR(solved.field[cell], (1 + std::exp(-2)) / 2, 1e-3) << pulse;
  }
}

TEST(Pulses, APoleThatCannotBeIntegratedStopsTheRun) {
  EXPECT_EQ(solve(loaded_by("1 / (t - 0.5)^2", 1)).results.ending, Ending::broke_down);
  expect_mass(solve(loaded_by("1 / sqrt(t)", 1)), 2);
}

TEST(Thresholds, AreFoundWhereTheirSidesRunTogether) {
  constexpr double pi = std::numbers::pi;
  expect_mass(solve(loaded_by("min(sin(t), 0.5) < sin(t)", 20 * pi)), 20 * pi / 3);
  expect_mass(solve(loaded_by("if(max(0, sin(t)), 1, 0)", 20 * pi)), 10 * pi);
  expect_mass(solve(loaded_by("t * t - 2000 * t + 1e6 < 0.0001", 1e6)), 0.02);
}

TEST(Thresholds, OnASeriesAreFoundBetweenItsPoints) {
  const std::string level = "define.level.points = [[0, 0], [1e6, 1e6]]";
  expect_mass(solve(loaded_by("abs(level - 3e5) < 0.001", 1e6, level)), 0.002);
  expect_mass(solve(loaded_by("exp(-((level - 3e5 * x) / 0.01)^2)", 1e6, level)), 0.01 * root_pi);
}

TEST(Thresholds, OnAGriddedFieldAreFoundBetweenItsFrames) {
  const CaseFolder folder;
  const FileVariable time{"time", {"time"}, {0, 50, 240}}, x{"x", {"x"}, {0, 1}};
  folder.write_netcdf("level.nc", {time, x, {"v", {"time", "x"}, {0, 0, 50, 50, 240, 240}}});
  folder.write_netcdf("tilted.nc", {time, x, {"v", {"time", "x"}, {0, 90, 50, 140, 240, 330}}});
  const auto solved = [&](const std::string& rate, const std::string& file) {
    return folder.solved(loaded_by(
        rate, 240, "grid.size = [9, 1, 1]\ndefine.level = { variable = 'v', file = '" + file + "' }"));
  };
  for (const char* file : {"level.nc", "tilted.nc"}) {
    expect_mass(solved("abs(level - 100) < 0.5", file), 1, file);
    expect_mass(solved("exp(-((level - 100) / 1e-4)^2)", file), 1e-4 * root_pi, file);
  }
}

TEST(Fronts, AShowerThatPassesOverTheGridFallsWhole) {
  expect_mass(solve(loaded_by("if(abs(x - 10 * (t - 100000)) < 1500, 1, 0)", 259200, ten_km)), 3e6);
  expect_mass(solve(loaded_by("if(abs(x - 10 * (t - 30000)) < 1500, 1, 0)", 86400, ten_km)), 3e6);
}

/// Each cell has two switches of its own.
void expect_oblique_front(Device device, int cells) {
  const Solved solved =
      solve(loaded_by("abs(x + 0.377 * y - 10 * (t - 1e5)) < 1500", 259200,
                      fmt::format("grid = {{ size = [{0}, {0}, 2], x = [0, 1e4], y = [0, 1e4] }}\n", cells) +
                          "reaction = [{ equation = 'A ->', k = 1e-6 }]"),
            {.device = device});
  EXPECT_LT(solved.results.counts.steps, 1000);
  EXPECT_LT(worst_defect(solved), 1e-9);
  for (Index n = 0; n < std::ssize(solved.field); ++n) {
    const double passes = 1e5 + (solved.centre(n)[0] + 0.377 * solved.centre(n)[1]) / 10;
    ASSERT_NEAR(solved.field[n], 300 * std::exp(-1e-6 * (259200 - passes)), 0.3);
  }
}

TEST(Fronts, TakeFarFewerStepsThanTheCellsHaveSwitches) { expect_oblique_front(Device::cpu, 80); }

TEST(FrontsGpu, TakeFarFewerStepsThanTheCellsHaveSwitches) {
  MULTIGRAIN_NEED_GPU();
  expect_oblique_front(Device::gpu, test::gpu_is_sanitized() ? 3 : 80);
}

TEST(Fronts, ProbesAreRightWhileOnePasses) {
  const Solved solved = solve(loaded_by("x < 10 * (t - 1000)", 86400,
                                        ten_km + "probe = [{ at = [5050, 0.5, 0.5] }]\n"
                                                 "output.probe_times = [1400, 1504, 1505, 1506, 1900]"));
  EXPECT_THAT(solved.results.probes.values, testing::Pointwise(testing::DoubleNear(1e-6), {0, 0, 0, 1, 395}));
}

TEST(Fronts, ARestartWithinOneRepeatsTheUnbrokenRun) {
  const test::Scratch scratch;
  const std::string text = loaded_by("abs(x - 10 * (t - 500)) < 1500", 3000,
                                     "grid = { size = [10, 1, 1], x = [0, 1e4] }\ndiffusivity.x = 1000");
  solve(text, {.options = {.checkpoints = {.path = scratch.path("c.nc"), .stop_at = 1000}}});
  EXPECT_EQ(solve(text, {.options = {.checkpoints = {.restart = scratch.path("c.nc")}}}).field,
            solve(text).field);
}

/// Of a variable s, with its integral.
struct PulseShape {
  const char* formula;
  double area;
};
const PulseShape pulse_shapes[] = {{"exp(-s^2)", root_pi},
                                   {"abs(s) < 1", 2},
                                   {"s >= 0 and s <= 1", 1},
                                   {"floor(s) == 0", 1},
                                   {"max(0, 1 - abs(s))", 1},
                                   {"max(0, 1 - s^2)", 4.0 / 3},
                                   {"if(s^2 < 1, cos(pi * s / 2), 0)", 4 / std::numbers::pi},
                                   {"if(s > 0, exp(-s), 0)", 1},
                                   {"exp(-abs(s))", 2},
                                   {"max(s, 0)^3 * exp(-max(s, 0))", 6},
                                   {"1 / (1 + s^4)^2", 3 * std::numbers::pi / (4 * std::numbers::sqrt2)},
                                   {"tanh(s + 1) - tanh(s - 1)", 4},
                                   {"erf(s + 2) - erf(s - 2)", 8},
                                   {"clamp(s + 1, 0, 1) - clamp(s - 1, 0, 1)", 2},
                                   {"sqrt(max(0, 1 - s^2))", std::numbers::pi / 2}};

/// Places for the pulse p, which has an area of 1. Each ends with that mass of A in a unit of volume.
struct PulsePlace {
  const char* text;
  double mass;
  bool takes_position = true;
};
const PulsePlace pulse_places[] = {
    {"species = [{ name = 'A' }]\nload = [{ species = 'A', rate = 'p' }]", 1},
    {"species = [{ name = 'A' }]\nload = [{ species = 'A', rate = 'p', at = [0.5, 0.5, 0.5] }]", 1, false},
    {"species = [{ name = 'A' }]\nload = [{ species = 'A', rate = 'p' }]\ndiffusivity.y = '0.1 / run'", 1},
    {"species = [{ name = 'A' }]\nreaction = [{ equation = '-> A', rate = 'p' }]", 1},
    {"species = [{ name = 'A', initial = 1 }]\nreaction = [{ equation = 'A ->', k = 'p' }]", std::exp(-1)},
    {"species = [{ name = 'A' }]\nflow.u = 'p'\nboundary.x = { type = 'outflow', values.A = 1 }",
     -std::expm1(-1)},
    {"species = [{ name = 'A' }]\nflow.u = '1e-9 / run'\nboundary.x = { type = 'outflow', values.A = '1e9 * "
     "run * p' }",
     1}};

TEST(Pulses, OfRandomShapePlaceAndWidthDeliverTheirMass) {
  std::mt19937_64 random(13);
  const auto uniform = [&](double low, double high) {
    return low + (high - low) * static_cast<double>(random() >> 11) * 0x1p-53;
  };
  for (int trial = 0; trial < 210; ++trial) {
    const PulseShape& shape = pulse_shapes[trial % std::size(pulse_shapes)];
    const PulsePlace& place = pulse_places[trial / std::size(pulse_shapes) % std::size(pulse_places)];
    const double run = std::pow(10, uniform(-2, 8)), start = random() % 2 == 0 ? 0 : uniform(-1, 1) * run;
    const double width = run * (random() % 4 == 0 ? 1e-9 : std::pow(10, uniform(-9, -2.5)));
    const double crossing = place.takes_position && random() % 2 == 0 ? uniform(-0.2, 0.2) * run : 0;
    const std::string text = fmt::format(
        "grid.size = [1, {}, 1]\ntime = {{ start = {}, end = {} }}\nsolver.rtol = {}\n{}\n"
        "[define]\nrun = {}\ns = '(t - {} - {} * y) / {}'\np = '({}) / {}'\n",
        crossing == 0 ? 1 : 4, start, start + run, std::array{1e-3, 1e-4, 1e-4, 1e-5}[random() % 4],
        place.text, run, start + uniform(0.3, 0.7) * run, crossing, width, shape.formula, shape.area * width);
    expect_mass(solve(text), place.mass, text);
  }
}

}  // namespace
}  // namespace multigrain::multisplit
