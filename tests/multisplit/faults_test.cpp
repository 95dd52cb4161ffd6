// Faults that users of similar programs have reported. Those that need several ranks are in layouts_test.cpp.
#include <numeric>

#include "solve.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace multigrain::multisplit {
namespace {

using testing::HasSubstr;

TEST(TransportFaults, AReactingTopHatStaysAboveMinusAtolAndKeepsItsMass) {
  const Solved solved = solve(R"toml(
    grid = { size = [100, 1, 1], x = [0, 100] }
    time = { end = 40 }
    flow = { u = 1 }
    boundary = { x = "periodic" }
    species = [{ name = "A", initial = "x > 10 and x < 30" }, { name = "B", initial = "2 * (x > 20 and x < 40)" }, { name = "C" }]
    reaction = [{ equation = "A + B -> C", k = 50 }]
  )toml");
  for (int s = 0; s < 3; ++s) EXPECT_GE(solved.results.lowest[s], -solved.results.absolute_tolerances[s]);
  const auto mass = [&](int s) { return std::accumulate(solved.of(s).begin(), solved.of(s).end(), 0.0); };
  EXPECT_GT(mass(2), 9);
  EXPECT_NEAR(mass(0) + mass(2), 20, 1e-10);
  EXPECT_NEAR(mass(1) + mass(2), 40, 1e-10);
}

const std::string entering_step = R"toml(
  grid = { size = [60, 1, 1], x = [0, 60] }
  time = { end = 30 }
  flow = { u = 1 }
  diffusivity = { x = 0.01 }
  boundary = { x_min = { type = "fixed", values = { A = 1 } }, x_max = "outflow" }
  species = [{ name = "A" }]
)toml";

TEST(TransportFaults, AnEnteringStepStaysBetweenItsBounds) {
  for (const char* diffusivity : {"x = 0.01", "x = 0"}) {
    const Solved solved = solve(edited(entering_step, "x = 0.01", diffusivity));
    EXPECT_GE(solved.results.lowest[0], -solved.results.absolute_tolerances[0]);
    EXPECT_LE(*std::max_element(solved.field.begin(), solved.field.end()), 1 + solved.problem.solver.rtol);
    // First-order upwinding would give 0.86 and 0.14.
    EXPECT_GT(solved.field[24], 0.98);
    EXPECT_LT(solved.field[35], 0.02);
  }
}

TEST(TransportFaults, TheBudgetClosesWithTheLimiterAtAFixedInlet) {
  const Solved solved =
      solve(edited(edited(entering_step, "end = 30", "end = 90"), "\"outflow\"", "\"fixed\""));
  EXPECT_LT(worst_defect(solved), 1e-12);
  EXPECT_NEAR(solved.results.budgets[0].inflow, 90, 0.05);
  EXPECT_GT(solved.results.budgets[0].outflow, 25);
}

TEST(TransportFaults, AShortLoadAfterAQuietDayIsNotMissed) {
  for (const char* rate :
       {"{ points = [[86400, 1], [86410, 0]], interpolation = 'step' }", "'t > 86400 and t < 86410'",
        "'abs(t - 86405) < 5'", "'t > 1000 and mod(t, 86400) < 10'"}) {
    const Solved solved = solve(
        std::string(
            "grid = { size = [8, 1, 1], x = [0, 8] }\ntime = { end = 170000 }\ndiffusivity = { x = 1e-3 }\n"
            "species = [{ name = 'A' }]\n[[load]]\nspecies = 'A'\nat = [3.5, 0.5, 0.5]\nrate = ") +
        rate);
    EXPECT_NEAR(solved.results.budgets[0].final, 10, 1e-8) << rate;
    EXPECT_NEAR(solved.results.budgets[0].sources, 10, 1e-8) << rate;
  }
}

TEST(TransportFaults, ATinyPuffGivesTheScaledAnswerWithDefaultTolerances) {
  const Setting coarse{.size = {{32, 12, 4}}};
  const Solved usual = solve(example("puff"), coarse);
  Solved tiny = solve(edited(example("puff"), "mass = 10000", "mass = 1e-8"), coarse);
  for (double& value : tiny.field) value *= 1e12;
  EXPECT_LT(tolerances_apart(usual, tiny), 0.01);
}

TEST(TransportFaults, AReversedTideActsAsAFreshStartFromThatState) {
  const test::Scratch scratch;
  const std::string tide = R"toml(
    grid = { size = [50, 1, 1], x = [0, 50] }
    time = { start = 0, end = 40 }
    flow = { u = "if(t < 20, 1, -1)" }
    diffusivity = { x = 0.05 }
    boundary = { x = { type = "outflow", values = { A = 0.1 } } }
    species = [{ name = "A", atol = 1e-6, initial = "exp(-(x - 25)^2 / 20)" }]
  )toml";
  solve(edited(tide, "end = 40", "end = 20 }\noutput = { times = [20]"),
        {.options = {.output = scratch.path("ebb.nc")}});
  const Solved fresh = solve(edited(edited(tide, "start = 0", "start = 20"), "\"exp(-(x - 25)^2 / 20)\"",
                                    "{ file = 'ebb.nc', variable = 'A' }"),
                             {.file = scratch.path("case.toml")});
  EXPECT_LT(tolerances_apart(solve(tide), fresh), 10);
}

TEST(TransportFaults, ADayEqualsTwoHalvesWithARestart) {
  const test::Scratch scratch;
  const std::string checkpoint = scratch.path("noon.nc");
  const std::string day = example("diurnal-2d");
  const Solved unbroken = solve(day);
  const Setting restart{.options = {.checkpoints = {.restart = checkpoint}}};

  EXPECT_EQ(solve(day, {.options = {.checkpoints = {.path = checkpoint, .stop_at = 43200}}}).results.ending,
            Ending::stopped);
  const Solved resumed = solve(day, restart);
  EXPECT_EQ(resumed.field, unbroken.field);
  EXPECT_EQ(resumed.results.probes.values, unbroken.results.probes.values);
  EXPECT_EQ(resumed.results.budgets[1].outflow, unbroken.results.budgets[1].outflow);

  solve(edited(day, "end = 86400", "end = 43200"), {.options = {.checkpoints = {.path = checkpoint}}});
  EXPECT_LT(tolerances_apart(unbroken, solve(day, restart)), 10);
}

TEST(Checkpoints, OfFormatOneStillRestart) {
  const Solved resumed =
      solve(example("diurnal-2d"),
            {.options = {
                 .checkpoints = {.restart = test::source_file("tests/formats/multisplit-checkpoint-1.nc")}}});
  EXPECT_LT(resumed.results.counts.steps_of_this_run, resumed.results.counts.steps - 100);
  EXPECT_NEAR(resumed.probe(12, 1, 1), 9.106e11, 1e8);
}

TEST(Checkpoints, ThatAreDamagedOrForeignAreRefused) {
  const test::Scratch scratch;
  const std::string day = example("diurnal-2d");
  solve(day, {.options = {.output = scratch.path("out.nc"),
                          .checkpoints = {.path = scratch.path("whole.nc"), .stop_at = 100}}});
  const std::string bytes = scratch.read("whole.nc");
  std::string flipped = bytes;
  flipped[bytes.size() - 500] ^= 1;
  const auto refused = [&](const std::string& path, const std::string& text) {
    return test::refusal_of([&] { return solve(text, {.options = {.checkpoints = {.restart = path}}}); });
  };
  EXPECT_THAT(refused(scratch.write("half.nc", bytes.substr(0, bytes.size() / 2)), day),
              HasSubstr("cut short"));
  EXPECT_THAT(refused(scratch.write("most.nc", bytes.substr(0, bytes.size() - 30)), day),
              HasSubstr("damaged"));
  EXPECT_THAT(refused(scratch.write("flipped.nc", flipped), day), HasSubstr("damaged"));
  EXPECT_THAT(refused(scratch.path("out.nc"), day), HasSubstr("not a checkpoint"));
  EXPECT_THAT(refused(scratch.path("whole.nc"), edited(day, "[10, 1, 10]", "[12, 1, 10]")),
              HasSubstr("written for the grid 10x1x10"));
}

TEST(Breakdowns, NameTheTimePlaceAndSpecies) {
  const std::string lake =
      "grid = { size = [5, 1, 1], x = [0, 5] }\ntime = { end = 2 }\n"
      "species = [{ name = 'A', initial = 1 }, { name = 'B', initial = 1 }]\n[[reaction]]\nequation = '-> "
      "B'\nrate = ";
  const std::pair<const char*, double> cases[] = {{"'B^2 * (abs(x - 3.5) < 0.1)'", 1.0},
                                                  {"'sqrt(0.5 + 10 * abs(x - 3.5) - t)'", 0.5},
                                                  {"'if(B > 0.2, -1, 1) * (abs(x - 3.5) < 0.1)'", 0.8}};
  for (const auto& [rate, time] : cases) {
    const Results results = solve(lake + rate).results;
    ASSERT_EQ(results.ending, Ending::broke_down) << rate;
    EXPECT_NEAR(results.time, time, 0.01) << rate;
    EXPECT_EQ(results.breakdown->place[0], 3.5) << rate;
    EXPECT_EQ(results.breakdown->species, 1) << rate;
  }
}

TEST(Breakdowns, NameTheSpeciesWhoseForcingIsNotANumber) {
  const std::string lake =
      "grid = { size = [10, 1, 1], x = [0, 10] }\ntime = { end = 2 }\ndiffusivity = { x = 1 }\n"
      "species = [{ name = 'A', initial = 1 }, { name = 'B' }]\n";
  const std::pair<const char*, const char*> cases[] = {
      {"load = [{ species = 'B', at = [9.5, 0.5, 0.5], rate = 'sqrt(1 - t)' }]", "a load"},
      {"load = [{ species = 'B', rate = 'sqrt(10.5 - x - t)' }]", "a load"},
      {"boundary = { x_max = { type = 'fixed', values = { B = 'sqrt(1 - t)' } } }", "a boundary value"}};
  for (const auto& [forcing, cause] : cases) {
    const Results results = solve(lake + forcing).results;
    ASSERT_EQ(results.ending, Ending::broke_down) << forcing;
    EXPECT_THAT(results.breakdown->cause, HasSubstr(cause));
    EXPECT_EQ(results.breakdown->species, 1) << forcing;
    EXPECT_EQ(results.breakdown->place[0], 9.5) << forcing;
  }
}

TEST(AutomaticTolerances, IgnoreAnUnrelatedSpeciesAndALaterInflow) {
  const Solved grown = solve(R"toml(
    time = { end = 10 }
    species = [{ name = "N", initial = 1e6 }, { name = "A" }]
    reaction = [{ equation = "-> A", rate = "1e-6 + A" }]
  )toml");
  EXPECT_NEAR(grown.field[1] / (1e-6 * std::expm1(10)), 1, 2e-3);
  const Solved decayed = solve(R"toml(
    time = { end = 20 }
    flow = { u = "t > 19" }
    boundary = { x = { type = "outflow", values = { A = "1e6 * (t > 19)" } } }
    species = [{ name = "A", initial = 1 }]
    reaction = [{ equation = "A ->", k = 5 }]
    probe = [{ at = [0.5, 0.5, 0.5] }]
    output = { probe_times = [0.4] }
  )toml");
  EXPECT_NEAR(decayed.probe(0, 0, 0), std::exp(-2), 1e-4);
}

TEST(AutomaticTolerances, LetASpeciesAppearAtNoKnownSwitch) {
  for (const char* source : {"reaction = [{ equation = '-> B', rate = 'A * (t > 2 * x)' }]",
                             "load = [{ species = 'B', rate = 't > 2 * x' }]"}) {
    const Solved solved =
        solve(std::string("time = { end = 3 }\nspecies = [{ name = 'A', initial = 1 }, { name = 'B' }]\n") +
              source);
    EXPECT_NEAR(solved.field[1], 2, 1e-4) << source;
  }
}

const std::string small_pond = R"toml(
  grid = { size = [10, 1, 1], water = "x < 0.8" }
  time = { end = 10 }
  species = [{ name = "A", initial = 1 }]
  probe = [{ at = [0.2, 0.5, 0.5] }]
)toml";

TEST(Checkpoints, GoOnFromTheEndButRefuseOtherLandUnitsOrProbes) {
  const test::Scratch scratch;
  solve(small_pond, {.options = {.checkpoints = {.path = scratch.path("pond.nc")}}});
  const Setting restart{.options = {.checkpoints = {.restart = scratch.path("pond.nc")}}};
  EXPECT_EQ(solve(edited(small_pond, "end = 10", "end = 20"), restart).results.probes.times,
            (std::vector<double>{0, 10, 20}));
  const auto refused = [&](const std::string& from, const std::string& to) {
    return test::refusal_of([&] { return solve(edited(small_pond, from, to), restart); });
  };
  EXPECT_THAT(refused("x < 0.8", "x < 0.5"), HasSubstr("grid.water"));
  EXPECT_THAT(refused("x < 0.8", "1"), HasSubstr("grid.water"));
  EXPECT_THAT(refused("end = 10", "end = 10, units = 'days'"), HasSubstr("same units"));
  EXPECT_THAT(refused("probe = [", "probe = [{ at = [0.1, 0.5, 0.5] }, "), HasSubstr("same probes"));
}

TEST(Checkpoints, RefuseAnOutputThatAnotherRunWrote) {
  const test::Scratch scratch;
  const std::string pond = small_pond + "output = { every = 1 }";
  const std::string checkpoint = scratch.path("pond.nc");
  const auto warnings_of_restart = [&](const std::string& output) {
    return solve(pond, {.options = {.output = scratch.path(output), .checkpoints = {.restart = checkpoint}}})
        .results.warnings;
  };
  solve(pond,
        {.options = {.output = scratch.path("own.nc"), .checkpoints = {.path = checkpoint, .stop_at = 5}}});
  solve(edited(pond, "initial = 1", "initial = 2"), {.options = {.output = scratch.path("other.nc")}});
  solve(edited(pond, "end = 10", "end = 2"), {.options = {.output = scratch.path("short.nc")}});
  for (const char* output : {"own.nc", "own.nc", "new.nc", "new.nc"})
    EXPECT_THAT(warnings_of_restart(output), testing::IsEmpty()) << output;
  for (const char* output : {"other.nc", "short.nc"}) {
    const std::vector<double> before = NetcdfReader(scratch.path(output)).read("time");
    EXPECT_THAT(test::refusal_of([&] { return warnings_of_restart(output); }), HasSubstr("or a new name"));
    EXPECT_EQ(NetcdfReader(scratch.path(output)).read("time"), before);
  }
}

TEST(TransportFaults, AGridWithoutWaterIsRefused) {
  for (const std::string water : {"0", "'x > 2'"}) {
    EXPECT_THAT(test::refusal_of([&] {
                  return solve("grid = { size = [4, 2, 2], water = " + water +
                               " }\ntime = { end = 1 }\nspecies = [{ name = 'A' }]");
                }),
                HasSubstr("every cell is land"));
  }
}

TEST(Warnings, TellOfNegativeValues) {
  const Solved drained = solve(
      "time = { end = 2 }\nspecies = [{ name = 'A', initial = 1 }]\nreaction = [{ equation = 'A ->', rate = "
      "1 }]");
  EXPECT_NEAR(drained.field[0], -1, 1e-9);
  EXPECT_THAT(drained.results.warnings, testing::ElementsAre(HasSubstr("A reached -1")));
}

}  // namespace
}  // namespace multigrain::multisplit
