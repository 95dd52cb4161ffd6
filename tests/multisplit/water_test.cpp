// Beds, tides and the conservation of water. All expected values are closed forms.
#include <numbers>

#include "case_folder.hpp"
#include "multisplit/solver/water/balanced_flow.hpp"
#include "random_estuary.hpp"
#include "support/gpu.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace multigrain::multisplit {
namespace {

using testing::HasSubstr;

double last_probe(const Solved& solved, int probe, int species = 0) {
  return solved.probe(solved.results.probes.times.size() - 1, probe, species);
}

std::string refusal_of_case(const std::string& text) {
  return test::refusal_of([&] { return solve(text); });
}

/// 20 m3/s in a channel 50 m wide, which deepens from 2 to 8 m.
const std::string deepening = R"toml(
  grid = { size = [100, 1, 1], x = [0, 10000], y = [0, 50], depth = "h" }
  time = { end = 400000 }
  define = { h = "2 + 6e-4 * x" }
  flow = { u = "20 / (50 * h)" }
  boundary = { x_min = { type = "outflow", values = { one = 1, c = 1 } }, x_max = "outflow" }
  species = [{ name = "c" }, { name = "one", initial = 1 }]
  reaction = [{ equation = "c ->", k = 2e-5 }]
  probe = [{ at = [5000, 25, -1] }, { at = [9500, 25] }]
  solver = { rtol = 1e-3 }
)toml";

/// The steady state is exp(-k V / Q), where V is the volume upstream.
TEST(Bed, ADeepeningChannelDecaysWithTheVolumeUpstream) {
  const std::string by_discharge = edited(deepening, "u = \"20 / (50 * h)\"", "discharge = 20");
  for (const std::string& text :
       {deepening, by_discharge, edited(by_discharge, "x = [0, 10000]", "x = '5000 * (i + i^2)'"),
        edited(edited(by_discharge, "1, 1]", "1, 3]"), "depth =", "sigma = [-1, -0.4, -0.1, 0], depth =")}) {
    const Solved solved = solve(text);
    EXPECT_NEAR(last_probe(solved, 0) / 0.4168620197, 1, 1e-3) << text;
    EXPECT_NEAR(last_probe(solved, 1) / std::exp(-5e-5 * (2 * 9500 + 3e-4 * 9500 * 9500)), 1, 2e-3) << text;
    EXPECT_LT(furthest_from(solved, 1, 1), 1e-12) << text;
    EXPECT_NEAR(solved.results.budgets[1].initial, 2.5e6, 1e-6) << text;
    EXPECT_NEAR(solved.results.budgets[1].inflow, 8e6, 1e-3) << text;
    EXPECT_LT(solved.results.water.correction, 1e-12) << text;
  }
}

/// With no flux of salt at the head, the steady state is 30 (A / A at the mouth)^(4/3).
void expect_salt_up_a_channel(Device device) {
  const Solved solved = solve(R"toml(
    grid = { size = [100, 1, 1], x = [0, 10000], y = [0, 50], depth = "2 + 6e-4 * x" }
    time = { end = 3e6 }
    flow = { discharge = 20 }
    diffusivity = { x = 500 }
    boundary = { x_min = "outflow", x_max = { type = "fixed", values = { salt = 30 } } }
    species = [{ name = "salt" }]
    probe = [{ at = [5000, 25] }, { at = [0, 25] }, { at = [10000, 25] }]
  )toml",
                              {.device = device});
  EXPECT_NEAR(last_probe(solved, 0) / 16.0310245, 1, 1e-3);
  EXPECT_NEAR(last_probe(solved, 1) / 4.724703937, 1, 2e-3);
  EXPECT_EQ(last_probe(solved, 2), 30);
}

TEST(Bed, SaltDiffusesUpADeepeningChannel) { expect_salt_up_a_channel(Device::cpu); }

/// The water's age is its distance from the inlet, which is the high side.
TEST(Probes, OnOpenSidesReadWhatEntersAndLeaves) {
  const std::string text = R"toml(
    grid = { size = [1, 20, 1], y = [0, 20] }
    time = { end = 100 }
    flow = { v = -1 }
    boundary = { y = { type = "outflow", values = { age = "3 + x" } } }
    species = [{ name = "age" }]
    reaction = [{ equation = "-> age", rate = 1 }]
    probe = [{ at = [0.5, 20] }, { at = [0.5, 0] }]
  )toml";
  const Solved solved = solve(text);
  EXPECT_EQ(solved.probe(0, 0, 0), 0);
  EXPECT_NEAR(last_probe(solved, 0), 3.5, 1e-9);
  EXPECT_NEAR(last_probe(solved, 1), 23.5, 1e-2);
  EXPECT_GT(last_probe(solve(text + "load = [{ species = 'age', at = [0.5, 20], rate = 100 }]"), 0), 100);
}

const std::string basin = R"toml(
  grid = { x = [0, 1000], y = [0, 1000], depth = 4 }
  time = { end = 223560 }
  flow = { level = "-cos(2 * pi * t / 44712)" }
  boundary = { x_max = { type = "outflow", values = { d = 1 } } }
  species = [{ name = "a", initial = 10 }, { name = "b", initial = 10 }, { name = "c" }, { name = "d", initial = 1 }]
  reaction = [{ equation = "b ->", k = 1e-5 }]
  load = [{ species = "c", at = [500, 500], rate = 100 }]
  probe = [{ at = [500, 500] }]
  output = { probe_times = [11178, 22356, 44712, 223560] }
)toml";

/// The flood dilutes as 1 / volume, and the ebb changes nothing.
void expect_tidal_basin(Device device) {
  const Solved solved = solve(basin, {.device = device});
  const std::tuple<int, int, double> expected[] = {
      {0, 0, 7.5}, {1, 0, 6}, {3, 0, 0.7776}, {3, 1, 0.0831471769}, {2, 2, 1.024349438}, {3, 2, 2.361740064}};
  for (const auto& [time, species, value] : expected)
    EXPECT_NEAR(solved.probe(time, 0, species) / value, 1, 2e-3) << value;
  EXPECT_NEAR(solved.field[3], 1, 1e-12);
  EXPECT_LT(worst_defect(solved), 1e-8);
}

TEST(Tide, DilutesAMixedBasin) { expect_tidal_basin(Device::cpu); }

TEST(TideGpu, DilutesAMixedBasin) {
  MULTIGRAIN_NEED_GPU();
  if (test::gpu_is_sanitized()) GTEST_SKIP() << "five tides take too long under a sanitizer";
  expect_tidal_basin(Device::gpu);
}

const std::string inlet = R"toml(
  grid = { size = [50, 1, 4], x = [0, 10000], z = [-4, 0] }
  time = { end = 22356 }
  define = { w = "2 * pi / 44712" }
  flow = { u = "-x * w * sin(w * t) / (4 - cos(w * t))", level = "-cos(w * t)" }
  diffusivity = { z = 0.01 }
  boundary = { x_max = { type = "outflow", values = { one = 1 } } }
  species = [{ name = "spill", initial = "exp(-((x - 5000) / 800)^2)" }, { name = "one", initial = 1 }]
)toml";

/// The water landward of a parcel stays the same, so x times the depth does.
TEST(Tide, PushesASpillUpAnInletAndLosesNone) {
  for (const std::string& text : {inlet, edited(inlet, "z = [-4, 0]", "depth = 4")}) {
    const Solved solved = solve(text);
    EXPECT_NEAR(centre_of(solved)[0], 5000.0 * 3 / 5, 15);
    EXPECT_NEAR(solved.results.budgets[0].final / solved.results.budgets[0].initial, 1, 1e-9);
    EXPECT_NEAR(solved.results.budgets[1].final, 50000, 0.01);
    EXPECT_LT(solved.results.water.correction, 1e-4);
  }
}

TEST(Tide, WhoseLevelIsNotGivenRaisesTheSurface) {
  const std::string text = edited(inlet, ", level = \"-cos(w * t)\"", "");
  const Solved solved = solve(text);
  EXPECT_LT(furthest_from(solved, 1, 1), 1e-12);
  EXPECT_TRUE(solved.results.water.surface_follows_flow);
  EXPECT_NEAR(solved.results.water.departure, std::log(5.0 / 3), 1e-3);

  const Results flooded = solve(edited(text, "-x * w", "-3 * x * w")).results;
  ASSERT_EQ(flooded.ending, Ending::broke_down);
  EXPECT_THAT(flooded.breakdown->cause, HasSubstr("doubled or halved"));
}

/// The ebb leaves a film of half the dry depth, and the flood dilutes it to 2 m.
TEST(Drying, AFlatKeepsItsFilmUntilTheFlood) {
  const Solved solved = solve(R"toml(
    grid = { depth = 0, dry_depth = 0.1 }
    time = { end = 1 }
    flow = { level = "2 * cos(2 * pi * t)" }
    boundary = { x_max = "outflow" }
    species = [{ name = "A", initial = 8 }]
  )toml");
  EXPECT_NEAR(solved.field[0], 8 * 0.05 / 2, 0.01);
  EXPECT_LT(worst_defect(solved), 1e-9);
}

TEST(Drying, StopsAtALevelThatJumpsOrIsNoNumber) {
  for (const auto& [level, cause] : {std::pair{"if(t < 500, 1, -5)", "flow.level jumps"},
                                     {"sqrt(1 - t / 500)", "flow.level is not a finite number"}}) {
    const Results results = solve(edited(basin, "-cos(2 * pi * t / 44712)", level)).results;
    ASSERT_EQ(results.ending, Ending::broke_down) << level;
    EXPECT_THAT(results.breakdown->cause, HasSubstr(cause));
    EXPECT_NEAR(results.time, 500, 1e-3);
  }
}

TEST(Drying, ADryBankPartsTwoChannels) {
  const Solved solved = solve(R"toml(
    grid = { size = [20, 3, 1], x = [0, 200], y = [0, 30], depth = "if(abs(y - 15) < 5, -1, 2)" }
    time = { end = 1000 }
    flow = { discharge = 10, level = "0.1 * sin(t / 500)" }
    diffusivity = { y = 1 }
    boundary = { x_min = { type = "outflow", values = { A = "y < 10" } }, x_max = "outflow" }
    species = [{ name = "A" }]
    probe = [{ at = [100, 5] }, { at = [100, 25] }]
    solver = { rtol = 1e-3 }
  )toml");
  EXPECT_NEAR(last_probe(solved, 0), 1, 1e-3);
  EXPECT_NEAR(last_probe(solved, 1), 0, 1e-6);
}

TEST(Water, IsConservedOverRandomBedsTidesAndFlows) {
  for (unsigned seed = 0; seed < 12; ++seed) expect_water_conserved(seed, {});
}

TEST(WaterGpu, IsConservedOverRandomBedsTidesAndFlows) {
  MULTIGRAIN_NEED_GPU();
  const bool brief = test::gpu_is_sanitized();
  for (unsigned seed = 0; seed < (brief ? 2 : 5); ++seed)
    expect_water_conserved(seed, {.device = Device::gpu}, brief ? 30 : 44712);
}

/// Enough columns for the GPU to solve for the potential too.
TEST(WaterGpu, IsConservedOnALargeGrid) {
  MULTIGRAIN_NEED_GPU();
  if (test::gpu_is_sanitized()) GTEST_SKIP() << "the grid is too large for a sanitizer";
  const std::string text = edited(random_estuary(0, 0.5), "end =", "max_step = 1, end =");
  const Solved solved = solve(text, {.device = Device::gpu, .size = CellIndex{400, 256, 1}});
  EXPECT_EQ(solved.results.ending, Ending::finished);
  EXPECT_LT(furthest_from(solved, 0, 1), 1e-8);
  EXPECT_LT(worst_defect(solved), 1e-8);
}

std::string in_a_box(const std::string& grid, const std::string& flow, const std::string& boundary) {
  return fmt::format(
      "grid = {{ size = [12, 10, 3], x = [0, 12], y = [0, 10]{} }}\ntime = {{ end = 20 }}\nflow = {{ {} }}\n"
      "boundary = {{ {} }}\nspecies = [{{ name = 'one', initial = 1 }}, {{ name = 'B', initial = 'sin(x)^2' "
      "}}]\n"
      "solver = {{ rtol = 1e-3 }}",
      grid, flow, boundary);
}

const std::string open_ends = "x = { type = 'outflow', values = { one = 1 } }";

TEST(Correction, KeepsAUniformValueInABox) {
  for (const std::string& text :
       {in_a_box("", "u = '1 + 0.1 * sin(x + y + 5 * z)'", open_ends),
        in_a_box(", water = 'abs(x - 6) + abs(y - 5) > 2'", "u = 1, max_correction = 0.5", open_ends),
        in_a_box("", "u = '1 + 0.1 * sin(x - t)', w = '0.01 * x'", open_ends),
        in_a_box("", "u = 'if(t > 17 and t < 17.01, 1 + x / 50, 1)'", open_ends),
        in_a_box("", "u = '1 + 0.1 * sin(pi * x / 6)', v = 1", "x = 'periodic', y = 'periodic'"),
        in_a_box(", scheme = 'central'", "u = '1 + 0.1 * sin(pi * x / 6)'", "x = 'periodic'"),
        in_a_box(", scheme = 'central'", "u = '0.1 + 0.001 * x * cos(t)'", "")}) {
    const Solved solved = solve(text);
    EXPECT_EQ(solved.results.ending, Ending::finished) << text;
    EXPECT_LT(furthest_from(solved, 0, 1), 1e-10) << text;
    EXPECT_GT(solved.results.water.correction, 1e-3) << text;
    EXPECT_LT(worst_defect(solved), 1e-7) << text;
  }
}

/// The inlet keeps its flow, so the velocity falls from 1 + x / 50 to 1. Over the 13 faces, the means are
/// 0.12 and 1.12.
TEST(Correction, IsReportedAsAPartOfTheMeanSpeed) {
  const Solved solved = solve(in_a_box("", "u = '1 + x / 50'", open_ends));
  EXPECT_NEAR(solved.results.water.correction, 0.12 / 1.12, 1e-9);
  EXPECT_NEAR(solved.results.budgets[0].outflow, 10 * 20, 1e-8);
}

TEST(Correction, IsNotMadeToAFlowThatIsSureToBalance) {
  const auto needs_none = [](const CaseFile& file) {
    const Case problem = completed(file);
    const Subdomain domain(MPI_COMM_SELF, problem, partition(problem.mesh, std::vector{1.0}));
    return is_balanced(problem, Discretisation(problem), domain);
  };
  EXPECT_TRUE(needs_none(parse_case(example("river"), beside_examples({.size = CellIndex{40, 20, 3}}))));
  EXPECT_TRUE(needs_none(parse_case(example("diurnal-2d"))));
  EXPECT_TRUE(needs_none(parse_case(in_a_box("", "u = 'y * sin(t) + z * (t > 3)'", open_ends))));
  EXPECT_FALSE(needs_none(parse_case(in_a_box("", "u = '1 + x * exp(-((t - 9) / 1e-3)^2)'", open_ends))));
}

TEST(Correction, IsRefusedIfLargeWithThePlaceAndTheTime) {
  EXPECT_THAT(refusal_of_case(in_a_box("", "u = 1", "x_min = 'outflow'")),
              testing::ContainsRegex("correction of 100%.* = .11.5, 0.5, 0.83+. and t = 0"));
  const Results later =
      solve(in_a_box("", "u = 'if(abs(t - 17.5) < 0.5 and x > 6.5, -9, 1)', level = 1", open_ends)).results;
  ASSERT_EQ(later.ending, Ending::broke_down);
  EXPECT_NEAR(later.time, 17, 0.01);
  EXPECT_EQ(later.breakdown->place[0], 6.5);
  EXPECT_THAT(later.breakdown->cause, HasSubstr("would need a correction"));
}

/// The last cell would move at a third of its given speed.
TEST(Correction, IsRefusedByDefaultIfItNearlyHalvesTheFlow) {
  EXPECT_THAT(refusal_of_case(in_a_box("", "u = '1 + x / 7'", open_ends)), HasSubstr("correction of 46%"));
  const Solved allowed = solve(in_a_box("", "u = '1 + x / 7', max_correction = 0.5", open_ends));
  EXPECT_NEAR(allowed.results.water.correction, 6.0 / 13, 1e-9);
}

/// The flow of the stream function y + sin(pi x / 6) sin(pi y / 5), sampled three times as coarsely.
TEST(Correction, BalancesAFlowFromACoarserFile) {
  constexpr double pi = std::numbers::pi;
  const CaseFolder folder;
  const std::vector<double> xs{0, 3, 6, 9, 12}, ys{0, 2.5, 5, 7.5, 10};
  std::vector<double> u, v;
  for (const double y : ys) {
    for (const double x : xs) {
      u.push_back(1 + pi / 5 * std::sin(pi * x / 6) * std::cos(pi * y / 5));
      v.push_back(-pi / 6 * std::cos(pi * x / 6) * std::sin(pi * y / 5));
    }
  }
  folder.write_netcdf("flow.nc",
                      {{"y", {"y"}, ys}, {"x", {"x"}, xs}, {"u", {"y", "x"}, u}, {"v", {"y", "x"}, v}});
  const std::string flow =
      "u = { file = 'flow.nc', variable = 'u' }, v = { file = 'flow.nc', variable = 'v' }";
  const Solved solved = folder.solved(in_a_box("", flow, open_ends));
  EXPECT_LT(furthest_from(solved, 0, 1), 1e-10);
  EXPECT_GT(solved.results.water.correction, 0.01);
  EXPECT_NEAR(solved.results.budgets[0].outflow, 10 * 20, 1e-8);
}

/// The middle level is land from x = 3 to 9, and the lowest from 5 to 7: no water can pass below.
void expect_no_flow_into_a_dead_end(Device device) {
  const std::string deck = ", water = 'abs(x - 6) > 3 or abs(z - 0.5) > 0.2'";
  const std::string dead_end = ", water = 'z > 0.7 or abs(x - 6) > if(z > 0.3, 3, 1)'";
  const auto run = [&](const std::string& grid, const std::string& flow) {
    return solve(in_a_box(grid, flow, open_ends), {.device = device});
  };
  for (const char* flow : {"discharge = 5", "discharge = '5 + t'", "u = 1"}) {
    EXPECT_THAT(test::refusal_of([&] { return run(dead_end, flow); }), HasSubstr("land that lies between"));
  }
  const Results later = run(dead_end, "u = 'z > 0.7 or abs(t - 17.5) < 0.1', max_correction = 9").results;
  ASSERT_EQ(later.ending, Ending::broke_down);
  EXPECT_NEAR(later.time, 17.4, 0.01);
  EXPECT_NEAR(std::abs(later.breakdown->place[0] - 6), 1.5, 1e-9);
  EXPECT_LT(furthest_from(run(deck, "discharge = '5 + t'"), 0, 1), 1e-10);
}

TEST(Correction, IsRefusedWhereLandBlocksIt) { expect_no_flow_into_a_dead_end(Device::cpu); }

TEST(WaterGpu, ReadsItsSidesAndFindsDeadEnds) {
  MULTIGRAIN_NEED_GPU();
  expect_no_flow_into_a_dead_end(Device::gpu);
  if (!test::gpu_is_sanitized()) expect_salt_up_a_channel(Device::gpu);
}

TEST(Loads, DiluteTheRiverWithTheirWater) {
  const std::string river = R"toml(
    grid = { size = [100, 1, 1], x = [0, 1000] }
    time = { end = 3000 }
    flow = { u = 1 }
    boundary = { x_min = { type = "outflow", values = { c = 10 } }, x_max = "outflow" }
    species = [{ name = "c" }]
    load = [{ species = "c", at = [505, 0.5, 0.5], rate = 2, water = 1 }]
    probe = [{ at = [900, 0.5, 0.5] }]
    solver = { rtol = 1e-3 }
  )toml";
  for (const std::string& text :
       {river, edited(river, "u = 1", "discharge = 1"), edited(river, "u = 1", "u = '1 + (x > 505)'"),
        edited(river, "water = 1", "water = 'min(t / 1000, 1)'")}) {
    const Solved solved = solve(text);
    EXPECT_NEAR(last_probe(solved, 0), 6, 1e-3) << text;
    EXPECT_LT(solved.results.water.correction, 1e-4) << text;
  }
}

/// A quarter of a ring, in which the potential flow is a free vortex: u = Q / (h r log(r2 / r1)).
TEST(CurvilinearGrid, CarriesADischargeRoundABend) {
  const Solved solved = solve(R"toml(
    define = { r = "100 + 100 * j", angle = "pi / 2 * i" }
    grid = { size = [40, 10, 1], x = "r * cos(angle)", y = "r * sin(angle)", depth = 2 }
    time = { end = 3000 }
    flow = { discharge = 100 }
    boundary = { x = "outflow" }
    species = [{ name = "age" }, { name = "one", initial = 1 }]
    reaction = [{ equation = "-> age", rate = 1 }]
    probe = [{ at = [81.317, 81.317] }, { at = [123.744, 123.744] }]
    solver = { rtol = 1e-3 }
  )toml");
  const auto age = [](double radius) {
    return std::numbers::pi / 4 * radius * radius * 2 * std::numbers::ln2 / 100;
  };
  EXPECT_NEAR(last_probe(solved, 0) / age(115), 1, 5e-3);
  EXPECT_NEAR(last_probe(solved, 1) / age(175), 1, 5e-3);
  EXPECT_NEAR(solved.results.budgets[1].initial / (2 * std::numbers::pi / 4 * 30000), 1, 1e-3);
}

TEST(FixedLevels, AreCutByTheBed) {
  const Solved solved = solve(R"toml(
    grid = { size = [4, 1, 3], x = [0, 4], z = [-7, -3, -1, 0], depth = "2 * x - 1.5" }
    time = { end = 100 }
    diffusivity = { x = 1, z = 1 }
    species = [{ name = "A", initial = "z > -1" }]
  )toml");
  // The first column is land, and the others are 1.5, 3.5 and 5.5 deep.
  EXPECT_EQ(std::ranges::count(solved.field, 0.0), 4);
  EXPECT_LT(furthest_from(solved, 0, 3 / 10.5), 1e-4);
}

const std::string mud_on_a_bed = R"toml(
  grid = { size = [2, 1, 4], x = [0, 6], depth = 2 }
  time = { end = 3000 }
  diffusivity = { z = 10 }
  species = [{ name = "mud", initial = 3, settling = 0.01, settles_to = "bed" }, { name = "bed", initial = "x", mobile = false }]
  reaction = [{ equation = "bed -> mud", k = 0.005 }]
  probe = [{ at = [1.5, 0.5] }]
)toml";

/// In the end w mud = k bed, and the first column holds 2 mud + bed = 7.5.
void expect_mud_on_a_bed(Device device) {
  const Solved solved = solve(mud_on_a_bed, {.device = device});
  EXPECT_NEAR(last_probe(solved, 0, 0), 7.5 / 4, 5e-3);
  EXPECT_NEAR(solved.of(1)[0], 7.5 / 2, 5e-3);
  EXPECT_NEAR(solved.results.budgets[0].final + solved.results.budgets[1].final, 36 + 18, 1e-3);
}

TEST(BedSpecies, ExchangeWithTheWaterAbove) { expect_mud_on_a_bed(Device::cpu); }

TEST(BedSpecies, StayWhereTheyAreUnderATide) {
  const Solved solved = solve(R"toml(
    grid = { size = [5, 1, 2], x = [0, 10], depth = 2 }
    time = { end = 10 }
    flow = { discharge = 1, level = "sin(t)" }
    diffusivity = { x = 1, z = 1 }
    boundary = { x = "outflow" }
    species = [{ name = "bed", initial = "x", mobile = false }]
    load = [{ species = "bed", rate = 0.1 }, { species = "bed", at = [1, 0.5], rate = 0.4 }]
  )toml");
  EXPECT_THAT(solved.field, testing::Pointwise(testing::DoubleNear(1e-9), {4, 4, 6, 8, 10, 0, 0, 0, 0, 0}));
  EXPECT_NEAR(solved.results.budgets[0].sources, 14, 1e-9);
  EXPECT_LT(worst_defect(solved), 1e-12);
}

/// dc/dt = -k c^2 / h.
TEST(Settling, MayGrowWithTheConcentration) {
  const Solved solved = solve(
      "grid = { z = [0, 2] }\ntime = { end = 900 }\nspecies = [{ name = 'mud', initial = 4, settling = '1e-3 "
      "* mud' }]");
  EXPECT_NEAR(solved.field[0] * (1 + 4e-3 * 900 / 2) / 4, 1, 1e-3);
}

/// Kynch's problem: the mud packs to the concentration at which it stops settling, and no further.
void expect_hindered_settling(Device device) {
  const Solved solved = solve(R"toml(
    grid = { size = [1, 1, 20] }
    time = { end = 5 }
    species = [{ name = "mud", initial = 0.3, settling = "1 - mud", deposition = 0 }]
    solver = { rtol = 1e-3 }
  )toml",
                              {.device = device});
  for (int level = 0; level < 20; ++level)
    EXPECT_NEAR(solved.field[level], level < 6 ? 1 : 0, level == 5 || level == 6 ? 0.5 : 0.01) << level;
  EXPECT_NEAR(solved.results.budgets[0].final, 0.3, 1e-6);
}

TEST(Settling, ThatIsHinderedPacksABed) { expect_hindered_settling(Device::cpu); }

TEST(SettlingGpu, PacksABedAndFeedsItsSpecies) {
  MULTIGRAIN_NEED_GPU();
  expect_hindered_settling(Device::gpu);
  expect_mud_on_a_bed(Device::gpu);
}

TEST(Checkpoints, OfFormatThreeStillRestart) {
  const Setting restart{
      .options = {.checkpoints = {.restart = test::source_file("tests/formats/multisplit-checkpoint-3.nc")}}};
  const Solved resumed = solve(basin, restart);
  EXPECT_LT(resumed.results.counts.steps_of_this_run, resumed.results.counts.steps - 50);
  EXPECT_NEAR(resumed.field[0] / 0.7776, 1, 2e-3);
  EXPECT_LT(worst_defect(resumed), 1e-8);
  EXPECT_THAT(test::refusal_of([&] { return solve(edited(basin, "depth = 4", "depth = 5"), restart); }),
              HasSubstr("the same grid, depth and level"));
}

TEST(WaterKeys, AreRefusedWithTheirCure) {
  const std::tuple<const char*, const char*, const char*, const char*> cases[] = {
      {"", "discharge = 1", "x_min = 'outflow'", "a side to enter by and one to leave by"},
      {"", "discharge = 1, u = 1", "x = 'outflow'", "give no velocities"},
      {"", "discharge = 1, inlet = 'y_max'", "x = 'outflow'", "that side is closed"},
      {", depth = 'abs(x - 6) - 1'", "discharge = 1", "x = 'outflow'", "no water leads from x_min"},
      {", depth = -3", "", "", "every cell is land"},
      {", depth = 't'", "", "", "may not depend on time"},
      {", depth = 1", "w = 1", "", "w follows from continuity"},
      {", depth = 1", "level = 'sqrt(x - 3)'", "", "flow.level: its value at (0.5, 0.5"},
      {"", "level = 1", "z_max = 'outflow'", "no water crosses the bed or the surface"},
      {", depth = 1, scheme = 'central'", "", "", "need the scheme"},
      {", depth = 1, sigma = [0, 0.5, 1]", "", "", "from -1 at the bed"},
      {", z = [0, 2, 1]", "", "", "positions rise"},
      {", water = 'abs(z - 0.5) > 0.2'", "u = '1 + x / 99 * (z > 0.5)'", "x = 'outflow'",
       "land that lies between the levels"}};
  for (const auto& [grid, flow, boundary, cure] : cases)
    EXPECT_THAT(refusal_of_case(in_a_box(grid, flow, boundary)), HasSubstr(cure));
  EXPECT_THAT(refusal_of_case(edited(basin, "x = [0, 1000], y = [0, 1000]", "x = 'i + j', y = 'j'")),
              HasSubstr("45 degrees from orthogonal"));
  EXPECT_THAT(refusal_of_case(edited(basin, "rate = 100", "rate = 100, water = -1")),
              HasSubstr("at least 0"));
  EXPECT_THAT(refusal_of_case(edited(mud_on_a_bed, ", mobile = false", "")),
              HasSubstr("give it mobile = false"));
}

}  // namespace
}  // namespace multigrain::multisplit
