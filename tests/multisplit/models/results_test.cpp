// Thresholds, the output of shaped grids, and pictures.
#include "common/chart/chart.hpp"
#include "common/chart/lettering.hpp"
#include "common/input/input_files.hpp"
#include "model_file.hpp"

namespace multigrain::multisplit {
namespace {

/// B = t exp(-t). It is 0.2 at -W(-0.2), on the two real branches of Lambert's function.
const std::string passing_wave = R"toml(
  time = { end = 6 }
  species = [{ name = "A", initial = 1 }, { name = "B" }]
  reaction = [{ equation = "A -> B", k = 1 }, { equation = "B ->", k = 1 }]
  probe = [{ at = [0.5, 0.5, 0.5], threshold = { B = 0.2, A = 2 } }]
  solver = { rtol = 1e-6 }
)toml";

void expect_passing_wave(const Solved& solved) {
  const Exposure& wave = solved.results.probes.exposures.at(0);
  EXPECT_NEAR(wave.arrival, 0.2591711018, 1e-5);
  EXPECT_NEAR(wave.last_above, 2.5426413578, 5e-5);
  EXPECT_NEAR(wave.time_above, 2.5426413578 - 0.2591711018, 5e-5);
  EXPECT_NEAR(wave.peak, std::exp(-1), 2e-6);
  EXPECT_NEAR(wave.peak_time, 1, 3e-3);
  const Exposure& never = solved.results.probes.exposures.at(1);
  EXPECT_FALSE(never.arrived());
  EXPECT_NEAR(never.peak, 1, 1e-12);
}

TEST(Threshold, GivesArrivalPeakAndTimeAboveThoughNoOutputTimeSeesThem) {
  expect_passing_wave(solve(passing_wave));
}

TEST(Threshold, CountsOnAcrossARestartAndANewOneFromThere) {
  const CaseFolder folder;
  const std::string path = folder.path("checkpoint.nc");
  const double stop =
      solve(passing_wave, {.options = {.checkpoints = {.path = path, .stop_at = 1.5}}}).results.time;
  const Setting restart{.options = {.checkpoints = {.restart = path}}};
  expect_passing_wave(solve(passing_wave, restart));
  const Exposure late = solve(edited(passing_wave, "0.2", "0.1"), restart).results.probes.exposures.at(0);
  EXPECT_EQ(late.since, stop);
  EXPECT_NEAR(late.time_above, 3.5771520640 - stop, 1e-4);
}

TEST(Threshold, AddsUpSeparateSpells) {
  const Solved solved = solve(R"toml(
    time = { end = 12.5 }
    species = [{ name = "A", nonnegative = false }]
    load = [{ species = "A", rate = "cos(t)" }]
    probe = [{ at = [0.5, 0.5, 0.5], threshold = 0.5 }]
    solver = { rtol = 1e-6 }
  )toml");
  EXPECT_NEAR(solved.results.probes.exposures.at(0).time_above, 2 * (2 * std::numbers::pi / 3), 1e-4);
}

TEST(Probe, BesideADryBankReadsTheWaterAlone) {
  const Solved solved = solve(R"toml(
    grid = { size = [2, 1, 1], x = [0, 2], depth = "if(x < 1, 2, -1)" }
    flow = { level = "1e-9 * t" }
    time = { end = 1 }
    species = [{ name = "A", initial = "if(x < 1, 4, 0)" }]
    probe = [{ at = [0.9, 0.5] }]
  )toml");
  EXPECT_NEAR(solved.probe(1, 0, 0), 4, 1e-6);
}

// The kept sample is this case's output at t = 0 and 1.
const std::string shaped_pond = R"toml(
  grid = { x = [0, 1, 3, 7], sigma = [-1, -0.25, 0], depth = "4 - x" }
  flow = { level = 1 }
  time = { end = 2 }
  species = [{ name = "level", initial = 3 }, { name = "mud", mobile = false, initial = "x" }]
  reaction = [{ equation = "mud ->", k = 1 }]
  output = { every = 1 }
)toml";

void expect_shaped_pond(const std::string& path) {
  const auto near = [](const std::vector<double>& expected) {
    return testing::Pointwise(testing::NanSensitiveDoubleNear(1e-3), expected);
  };
  const NetcdfReader file(path);
  EXPECT_EQ(file.numbers("", "multigrain_format"), std::vector<double>{2});
  EXPECT_EQ(file.text("s", "formula_terms"), "sigma: s eta: level_ depth: depth");
  EXPECT_THAT(values_of(path, "x_bounds"), near({0, 1, 1, 3, 3, 7}));
  EXPECT_THAT(values_of(path, "depth"), near({3.5, 2, -1}));
  EXPECT_THAT(values_of(path, "z"),
              near({1 - 4.5 * 0.625, 1 - 3 * 0.625, 1, 1 - 4.5 * 0.125, 1 - 3 * 0.125, 1}));
  EXPECT_THAT(values_of(path, "volume"), near({4.5 * 0.75, 6 * 0.75, 0, 4.5 * 0.25, 6 * 0.25, 0}));
  const double e = std::numbers::e;
  EXPECT_THAT(values_of(path, "mud"), near({0.5, 2, NAN, 0.5 / e, 2 / e, NAN, 0.5 / e / e, 2 / e / e, NAN}));
}

TEST(ShapedOutput, PlacesItsCellsAndGoesOnAcrossARestart) {
  const CaseFolder folder;
  const std::string output = folder.path("out.nc"), checkpoint = folder.path("checkpoint.nc");
  solve(shaped_pond, {.options = {.output = output, .checkpoints = {.path = checkpoint, .stop_at = 1}}});
  solve(shaped_pond, {.options = {.output = output, .checkpoints = {.restart = checkpoint}}});
  expect_shaped_pond(output);
}

TEST(ShapedOutput, OfTheKeptSampleGoesOnToo) {
  const CaseFolder folder;
  const auto sample = [](const std::string& name) { return test::source_file("tests/formats/" + name); };
  const std::string output = folder.write("out.nc", app::read_file(sample("multisplit-output-2.nc")).bytes);
  solve(shaped_pond, {.options = {.output = output,
                                  .checkpoints = {.restart = sample("multisplit-checkpoint-3-output.nc")}}});
  expect_shaped_pond(output);
}

TEST(Chart, HasItsColoursItsBankItsBarAndItsText) {
  app::Chart chart{"A title", {"x (m)", 0, 400}, {"y (m)", 0, 200}, {"A", 0, 2}, {400, 200}};
  for (int n = 0; n < 400 * 200; ++n)
    chart.values.pixels.push_back(n % 400 < 100 ? 0 : n % 400 < 300 ? 2 : app::Chart::land);
  const app::Raster<app::Colour> picture = app::draw(chart);
  // The runs of one colour across the middle, by their red: viridis begins with 68 and ends with 253.
  std::vector<std::pair<int, int>> runs;
  for (Index column = 0; column < picture.width; ++column) {
    const int red = picture.at(column, picture.height / 2 - 30).red;
    if (runs.empty() || runs.back().first != red) runs.emplace_back(red, 0);
    ++runs.back().second;
  }
  const std::vector<std::pair<int, int>> map{{68, 100}, {253, 200}, {25, 1}, {190, 99}};
  const auto found = std::search(runs.begin(), runs.end(), map.begin(), map.end());
  ASSERT_NE(found, runs.end());
  EXPECT_TRUE(std::any_of(found + 4, runs.end(),
                          [](const auto& run) { return run.first < 255 && run.second == 20; }));
  if (!app::missing_for_lettering().empty()) return;
  const auto ink = [](const char* text) {
    return std::ranges::count_if(app::letter(text, 20).pixels, [](int cover) { return cover > 127; });
  };
  EXPECT_GT(ink("°"), ink("."));
  EXPECT_EQ(ink("W W"), 2 * ink("W"));
}

}  // namespace
}  // namespace multigrain::multisplit
