// Diffusivity through layers, and coefficients that go wrong during a run.
#include <fmt/format.h>

#include "case_folder.hpp"
#include "support/gpu.hpp"
#include "support/refusal.hpp"

namespace multigrain::multisplit {
namespace {

/// The steady value at 0.775 between 1 at the low end and 0 at the high one: the share of the resistance that
/// lies above that point.
double behind_layers(const std::string& diffusivity, const Setting& setting = {},
                     const std::string& axis = "z") {
  const Solved solved =
      solve(fmt::format("grid.size = [{2}, 1, {3}]\ntime.end = 1e4\nsolver.rtol = 1e-7\n"
                        "species = [{{ name = 'c' }}]\ndiffusivity.{0} = {1}\n"
                        "boundary = {{ {0}_min = {{ type = 'fixed', values.c = 1 }}, {0}_max = 'fixed' }}",
                        axis, diffusivity, axis == "x" ? 20 : 1, axis == "z" ? 20 : 1),
            setting);
  EXPECT_EQ(solved.results.ending, Ending::finished) << diffusivity;
  return solved.field[15];
}

TEST(Layers, ThatMeetOnAFaceGiveTheExactProfile) {
  EXPECT_NEAR(behind_layers("'if(z < 0.5, 1, 0.01)'"), 22.5 / 50.5, 1e-6);
  EXPECT_NEAR(behind_layers("'if(x < 0.5, 1, 0.01)'", {}, "x"), 22.5 / 50.5, 1e-6);
}

TEST(Layers, ThinnerThanACellResistInFull) {
  EXPECT_NEAR(behind_layers("'if(z > 0.51 and z < 0.54, 1e-4, 1)'"), 0.225 / 300.97, 1e-8);
  EXPECT_NEAR(behind_layers("'if(abs(z - 0.013) < 1e-7, 1e-6, 1)'"), 0.225 / 1.2, 1e-6);
  EXPECT_NEAR(behind_layers("'1 / (1 + 1e5 * exp(-((z - 0.513) / 1e-5)^2))'"), 0.225 / (1 + std::sqrt(M_PI)),
              1e-6);
  EXPECT_EQ(behind_layers("'abs(z - 0.513) > 0.001'"), 0);
}

void expect_layers_that_change_with_time(Device device) {
  const Setting setting{.device = device};
  EXPECT_NEAR(behind_layers("'(1 + t / 1e4) * if(abs(z - 0.51) < 0.001, 0.002, 1)'", setting), 0.225 / 1.998,
              1e-5);
  EXPECT_NEAR(behind_layers("'if(abs(z - 0.51 - t / 1e6) < 0.001, 0.002, 1 + t / 1e4)'", setting),
              0.1125 / 1.499, 1e-4);
  EXPECT_NEAR(behind_layers("'0.001 + z * (1 + t / 1e4)'", setting), std::log(2.001 / 1.551) / std::log(2001),
              1e-5);
}

TEST(Layers, MayChangeWithTime) { expect_layers_that_change_with_time(Device::cpu); }

TEST(LayersGpu, MayChangeWithTime) {
  MULTIGRAIN_NEED_GPU();
  expect_layers_that_change_with_time(Device::gpu);
}

TEST(Layers, MayComeFromAFieldThatIsFinerThanTheGrid) {
  const CaseFolder folder;
  const FileVariable z{"z", {"z"}, {0, 0.51, 0.511, 0.513, 0.514, 1}}, time{"time", {"time"}, {0, 5e3, 1e4}};
  folder.write_netcdf("steady.nc", {z, {"v", {"z"}, {1, 1, 1e-3, 1e-3, 1, 1}}});
  folder.write_netcdf(
      "timed.nc",
      {time, z, {"v", {"time", "z"}, {1, 1, 1, 1, 1, 1, 1, 1, 1e-3, 1e-3, 1, 1, 1, 1, 1e-3, 1e-3, 1, 1}}});
  for (const std::string file : {"steady.nc", "timed.nc"}) {
    EXPECT_NEAR(
        behind_layers("{ variable = 'v', file = '" + file + "' }", {.file = folder.path("case.toml")}),
        0.225 / (0.996 + 2 + 0.002 * std::log(1000) / 0.999), 1e-6);
  }
}

TEST(Layers, ResistAcrossAPeriodicEndAndBetweenCentralNodes) {
  const std::string ring =
      "grid.size = [2, 1, 1]\ntime.end = 0.25\nspecies = [{ name = 'c', initial = 'x < 0.5' }]\n";
  EXPECT_NEAR(solve(ring + "boundary.x = 'periodic'\ndiffusivity.x = 'abs(x - 0.9) > 0.01'").field[0],
              (1 + std::exp(-2)) / 2, 1e-3);
  EXPECT_EQ(solve("grid = { size = [4, 1, 1], scheme = 'central' }\ntime.end = 9\ndiffusivity.x = 'abs(x - "
                  "0.4) > 0.01'\n"
                  "species = [{ name = 'c', initial = 'x < 0.5' }]")
                .field,
            (std::vector<double>{1, 1, 0, 0}));
}

const std::string tidal_reach =
    "grid = { size = [50, 1, 1], x = [0, 10000] }\ntime.end = 44712\nboundary.x = 'outflow'\n"
    "species = [{ name = 'c', initial = '1 + exp(-((x - 5000) / 400)^2)' }]\n";

void expect_stops_at_bad_coefficients(Device device) {
  const std::tuple<const char*, const char*, double> cases[] = {
      {"diffusivity.x = '2 * sin(2 * pi * t / 44712)'", "diffusivity.x is negative", 22356},
      {"diffusivity.x = '1 + (x - t) / 1e4'", "diffusivity.x is negative", 10100},
      {"diffusivity.x = '1 - 2 * exp(-((t - 30000) / 0.01)^2)'", "diffusivity.x is negative", 30000},
      {"diffusivity.x = 'if(t > 20000 and abs(x - 3030) < 1, -1, 1)'", "diffusivity.x is negative", 20000},
      {"flow.u = '1e-3 * sqrt(20000 - t)'", "flow.u is not a finite number", 20000}};
  for (const auto& [line, cause, time] : cases) {
    const Results results = solve(tidal_reach + line, {.device = device}).results;
    ASSERT_EQ(results.ending, Ending::broke_down) << line;
    EXPECT_THAT(results.breakdown->cause, testing::HasSubstr(cause)) << line;
    EXPECT_NEAR(results.time, time, 0.01) << line;
  }
}

TEST(Coefficients, StopTheRunWhenTheyGoWrong) { expect_stops_at_bad_coefficients(Device::cpu); }

TEST(CoefficientsGpu, StopTheRunWhenTheyGoWrong) {
  MULTIGRAIN_NEED_GPU();
  expect_stops_at_bad_coefficients(Device::gpu);
}

TEST(Coefficients, AreRefusedIfNegativeBetweenTwoCentres) {
  EXPECT_THAT(test::refusal_of([] { return solve(tidal_reach + "diffusivity.x = 'abs(x - 3030) - 1'"); }),
              testing::HasSubstr("diffusivity.x is negative or not a finite number around (3000, "));
}

}  // namespace
}  // namespace multigrain::multisplit
