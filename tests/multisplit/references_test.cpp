// The examples against published tables and closed forms.
#include <numbers>

#include "solve.hpp"
#include "support/gpu.hpp"
#include "support/scratch.hpp"

namespace multigrain::multisplit {
namespace {

Solved expect_table(const std::string& name, double tolerance, Device device = Device::cpu) {
  Solved solved = solve(example(name), {.device = device});
  const auto& times = solved.results.probes.times;
  double worst = 0;
  for (const app::Entry& row :
       app::read_json(app::read_file(test::source_file("tests/multisplit/data/references.json")))
           .at(name)
           .at("rows")
           .list()) {
    const auto time = std::find(times.begin(), times.end(), row.at("t").number()) - times.begin();
    for (int s = 0; s < solved.problem.species_count(); ++s) {
      const auto listed = row.find(solved.problem.species[s].name);
      for (std::size_t probe = 0; probe < solved.problem.probes.size(); ++probe) {
        const double expected = listed ? listed->numbers().at(probe) : 0;
        EXPECT_NEAR(solved.probe(time, probe, s), expected,
                    listed ? tolerance * expected : solved.results.absolute_tolerances[s])
            << name;
        if (listed) worst = std::max(worst, std::abs(solved.probe(time, probe, s) / expected - 1));
      }
    }
  }
  std::cout << name << ": largest relative error " << worst << '\n';
  EXPECT_LT(worst_defect(solved), 1e-10) << name;
  return solved;
}

TEST(References, DiurnalMatchesTheSundialsTableAndKeepsItsNegativeValues) {
  EXPECT_LT(expect_table("diurnal-2d", 1e-3).results.lowest[1], -1.01e11);
}
TEST(References, DiurnalInThreeDimensionsMatchesItsTable) { expect_table("diurnal-3d", 1e-3); }
TEST(References, PolluMatchesItsTable) { expect_table("pollu", 1e-4); }
TEST(References, RoberMatchesItsTable) { expect_table("rober", 1e-4); }

void expect_the_first_steps_of_the_cpu(const std::string& name) {
  const test::Scratch scratch;
  const auto on = [&](Device device) {
    const RunOptions options{.checkpoints = {.path = scratch.path("c.nc")},
                             .interrupted = [steps = 0]() mutable { return ++steps == 12; }};
    return solve(example(name), {.device = device, .options = options});
  };
  EXPECT_LT(tolerances_apart(on(Device::cpu), on(Device::gpu)), 1) << name;
}

TEST(ReferencesGpu, MatchTheirTables) {
  MULTIGRAIN_NEED_GPU();
  for (const char* name : {"diurnal-2d", "diurnal-3d", "pollu", "rober"})
    expect_the_first_steps_of_the_cpu(name);
  if (test::gpu_is_racechecked()) return;
  for (const char* name : {"diurnal-2d", "diurnal-3d"}) expect_table(name, 1e-3, Device::gpu);
  for (const char* name : {"pollu", "rober"}) expect_table(name, 1e-4, Device::gpu);
}

/// The mean distance of a species from a closed form.
double mean_error(const Solved& solved, int species, double (*exact)(const Point&)) {
  double total = 0;
  for (Index n = 0; n < std::ssize(solved.of(species)); ++n)
    total += std::abs(solved.of(species)[n] - exact(solved.centre(n)));
  return total / static_cast<double>(solved.of(species).size());
}

double puff_at_1200(const Point& at) {
  const auto gauss = [](double distance, double sigma, double diffusivity) {
    const double variance = sigma * sigma + 2 * diffusivity * 1200;
    return std::exp(-distance * distance / (2 * variance)) / std::sqrt(2 * std::numbers::pi * variance);
  };
  double vertical = 0;
  for (int image = -2; image <= 2; ++image)
    vertical += gauss(at[2] - 1.5 - 10 * image, 0.4, 0.002) + gauss(at[2] + 1.5 - 10 * image, 0.4, 0.002);
  return 1e4 * std::exp(-2e-4 * 1200) * gauss(at[0] - 1000, 40, 2) * gauss(at[1] - 24, 6, 0.05) * vertical;
}

TEST(References, ThePuffConvergesAtSecondOrder) {
  const double coarse = mean_error(solve(example("puff"), {.size = {{80, 34, 10}}}), 0, puff_at_1200);
  const Solved fine = solve(example("puff"));
  const double order = std::log2(coarse / mean_error(fine, 0, puff_at_1200));
  std::cout << "puff: order " << order << '\n';
  EXPECT_GT(order, 1.8);
  EXPECT_NEAR(fine.results.budgets[0].final, 7866.2786, 0.5);
}

double steady_deficit(const Point& at) {
  const double decay = 0.35 / 86400, reaeration = 0.7 / 86400, amplitude = decay * 20 / (reaeration - decay);
  const auto fall = [&](double rate) { return std::exp((0.1 - std::sqrt(0.01 + 400 * rate)) / 200 * at[0]); };
  return amplitude * fall(decay) + (1 - amplitude) * fall(reaeration);
}

TEST(References, TheOxygenSagConvergesAtSecondOrder) {
  // The closed form is for an endless river, so the last kilometres before the outlet are left out.
  const auto error = [](Index cells) {
    const Solved solved = solve(example("streeter-phelps"), {.size = {{cells, 1, 1}}});
    double worst = 0;
    for (Index n = 0; n < cells / 2; ++n)
      worst = std::max(worst, std::abs(solved.of(1)[n] - steady_deficit(solved.centre(n))));
    EXPECT_NEAR(solved.probe(1, 1, 1), 5.030182, 3e-3);
    return worst;
  };
  const double order = std::log2(error(1000) / error(2000));
  std::cout << "streeter-phelps: order " << order << '\n';
  EXPECT_GT(order, 1.8);
}

TEST(References, TheRiverConservesWaterAndMatterAndItsTideCarriesThePlumeUpstream) {
  const Solved solved = solve(example("river"), beside_examples({.size = {{48, 16, 3}}}));
  EXPECT_EQ(solved.results.warnings, std::vector<std::string>{});
  EXPECT_LT(worst_defect(solved), 1e-9);
  EXPECT_NEAR(solved.results.budgets[0].sources, 250 * (7200 * (1.2 + 2 + 1.5) + 3600 * 4.5 + 19512 * 1.5),
              1e-3);
  EXPECT_LT(solved.probe(10, 0, 0), 2);  // the intake's BOD on the ebb
  EXPECT_GT(solved.probe(36, 0, 0), 3);  // and on the flood
}

}  // namespace
}  // namespace multigrain::multisplit
