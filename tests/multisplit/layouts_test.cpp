// The answer must not depend on the ranks, the split, the iteration or the device.
#include "random_estuary.hpp"
#include "support/gpu.hpp"
#include "support/scratch.hpp"

namespace multigrain::multisplit {
namespace {

void expect_same_as_on_one_rank(const std::string& text, std::vector<Setting> settings) {
  const Solved alone = solve(text);
  for (std::size_t n = 0; n < settings.size(); ++n) {
    settings[n].comm = MPI_COMM_WORLD;
    const Solved shared = solve(text, settings[n]);
    EXPECT_LT(tolerances_apart(alone, shared), 10) << "setting " << n;
    EXPECT_LT(worst_defect(shared), 1e-7) << "setting " << n;
    for (std::size_t p = 0; p < shared.results.probes.values.size(); ++p)
      EXPECT_NEAR(shared.results.probes.values[p], alone.results.probes.values[p],
                  10 * (alone.results.absolute_tolerances[p % alone.problem.species.size()] +
                        alone.problem.solver.rtol * std::abs(alone.results.probes.values[p])));
  }
}

const Setting asynchronous{.iteration = Iteration::async, .overlap = 2};

TEST(Layouts, AgreeOnAnEstuary) {
  Setting weighted{.overlap = 5};
  for (int rank = 0; rank < size_of(MPI_COMM_WORLD); ++rank) weighted.weights.push_back(rank % 4);
  expect_same_as_on_one_rank(estuary(),
                             {{},
                              asynchronous,
                              {.overlap = 0, .options = {.exchange = {.variant = halo::Variant::sync}}},
                              weighted});
}

TEST(Layouts, AgreeOnTheDiurnalProblem) {
  expect_same_as_on_one_rank(edited(example("diurnal-2d"), "end = 86400", "end = 21600"), {{}, asynchronous});
}

TEST(Layouts, AgreeOnAPeriodicPlane) {
  expect_same_as_on_one_rank(R"toml(
    grid = { size = [9, 8, 1], x = [0, 9], y = [0, 8] }
    time = { end = 6 }
    flow = { u = 1, v = -0.7 }
    boundary = { x = "periodic", y = "periodic" }
    species = [{ name = "A", initial = "1 + exp(-(x - 6)^2 - (y - 2)^2)" }]
    solver = { rtol = 1e-3 }
  )toml",
                             {{.overlap = 1}, asynchronous});
}

TEST(Layouts, AgreeWhereAPlumeLeavesAtABorder) {
  expect_same_as_on_one_rank(R"toml(
    grid = { size = [8, 14, 1], x = [0, 8], y = [0, 14] }
    time = { end = 8 }
    flow = { u = 1 }
    diffusivity = { x = 0.1, y = 0.5 }
    boundary = { x = "outflow" }
    species = [{ name = "A", initial = "exp(-(x - 4)^2 / 2 - (y - 7)^2 / 9)" }]
    solver = { rtol = 1e-3 }
  )toml",
                             {{}, asynchronous});
}

TEST(Layouts, AgreeOnFrontsPulsesAndLayers) {
  expect_same_as_on_one_rank(R"toml(
    grid = { size = [7, 3, 1], x = [0, 7], y = [0, 3], water = "x > 1 or y > 1" }
    time = { end = 1000 }
    diffusivity = { x = "if(abs(x - 3.1) < 0.01, 1e-5, 1e-3)" }
    boundary = { x_max = { type = "fixed", values = { A = "10 * (abs(t - 800 - y) < 2)" } } }
    species = [{ name = "A", initial = 1 }]
    load = [{ species = "A", rate = "(abs(t - 300 - x - y / 3) < 1) + 100 * (x > 6) * exp(-((t - 600 - x) / 0.01)^2)" }]
    solver = { rtol = 1e-3 }
  )toml",
                             {{}});
}

/// Its last steps have diffusion numbers in the hundreds, where the splitting is at its weakest.
TEST(Layouts, AClosedBoxKeepsItsMassAndEvensOut) {
  const std::string box =
      "grid = { size = [31, 1, 1], x = [0, 31] }\ntime = { end = 3000 }\ndiffusivity = { x = 1 }\n"
      "species = [{ name = 'A', initial = '3.1 * (x < 10)' }]\nsolver = { rtol = 1e-3 }";
  for (const Setting& setting : {Setting{}, Setting{.comm = MPI_COMM_WORLD},
                                 Setting{.comm = MPI_COMM_WORLD, .iteration = Iteration::async}}) {
    const Solved solved = solve(box, setting);
    EXPECT_NEAR(solved.results.budgets[0].final, 31, 1e-10);
    for (const double value : solved.field) EXPECT_NEAR(value, 1, 1e-3);
  }
}

/// The water crosses all the cells in each of the last steps. The steady state is exp(-k x / u).
TEST(Layouts, LongStepsDownARiverAreNotCut) {
  const std::string river = R"toml(
    grid = { size = [400, 1, 1], x = [0, 400] }
    time = { end = 50000 }
    define = { k = "(2 + sin(2 * pi * t / 50000)^2) / 1000" }
    flow = { u = 1 }
    boundary = { x = { type = "outflow", values = { A = 1 } } }
    species = [{ name = "A", initial = "exp(-0.002 * x)" }]
    reaction = [{ equation = "A ->", k = "k" }]
    solver = { rtol = 1e-3 }
  )toml";
  for (const Iteration iteration : {Iteration::sync, Iteration::async}) {
    const Solved solved = solve(river, {.comm = MPI_COMM_WORLD, .iteration = iteration});
    // The steps of `async` depend on when its borders arrive.
    if (iteration == Iteration::sync) {
      EXPECT_EQ(solved.results.counts.unsolved_steps, 0);
    }
    for (Index cell = 0; cell < 400; ++cell)
      EXPECT_NEAR(solved.field[cell], std::exp(-0.002 * solved.centre(cell)[0]), 2e-3);
  }
}

TEST(Layouts, OneCellLeavesTheOtherRanksIdle) { expect_same_as_on_one_rank(example("rober"), {{}}); }

std::string estuary_for_gpu() {
  if (!test::gpu_is_racechecked()) return estuary();
  const std::string brief =
      edited(edited(estuary(), "end = 1500", "end = 30, max_step = 30"), "every = 500", "every = 10");
  return edited(brief, "settling =", "atol = 1e-4, settling =");
}

/// Stops in `first` and goes on in `second`, which extends the output.
void expect_restart(const std::string& text, Setting first, Setting second) {
  const double every = parse_case(text).end / 3;
  const test::Scratch scratch;
  std::string folder = scratch.path();
  broadcast(MPI_COMM_WORLD, folder);
  first.comm = second.comm = MPI_COMM_WORLD;
  first.options = {.output = folder + "out.nc",
                   .checkpoints = {.path = folder + "half.nc", .stop_at = 1.4 * every}};
  second.options = {.output = folder + "out.nc", .checkpoints = {.restart = folder + "half.nc"}};
  solve(text, first);
  const Solved resumed = solve(text, second);
  const Solved unbroken = solve(text, {.options = {.output = scratch.path("unbroken.nc")}});
  EXPECT_LT(tolerances_apart(unbroken, resumed), 10);
  EXPECT_LT(worst_defect(resumed), 1e-7);
  const NetcdfReader output(folder + "out.nc");
  EXPECT_EQ(output.read("time"), (std::vector<double>{0, every, 2 * every, 3 * every}));
  EXPECT_THAT(output.read("B"), testing::Pointwise(testing::DoubleNear(0.01),
                                                   NetcdfReader(scratch.path("unbroken.nc")).read("B")));
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(Layouts, ACheckpointRestartsOnOtherRanks) {
  Setting two_ranks{.weights = std::vector<double>(size_of(MPI_COMM_WORLD))};
  two_ranks.weights[0] = 1;
  two_ranks.weights[1] = 3;
  expect_restart(estuary(), {}, two_ranks);
}

TEST(Layouts, ConserveWaterOverRandomBeds) {
  for (const unsigned seed : {0, 1, 7}) expect_water_conserved(seed, {.comm = MPI_COMM_WORLD}, 5000);
  expect_water_conserved(2, {.comm = MPI_COMM_WORLD, .iteration = Iteration::async, .overlap = 2}, 3000);
}

/// An island, a closed pond and a periodic axis cross the borders between the ranks.
TEST(Layouts, AgreeOnACorrectedFlow) {
  expect_same_as_on_one_rank(R"toml(
    grid = { size = [9, 12, 2], x = [0, 9], y = [0, 12], depth = "2 + sin(x + y)", water = "abs(y - 9.5) > 0.5 and abs(x - 4.5) + abs(y - 4) > 2" }
    time = { end = 4 }
    flow = { u = "1 + 0.2 * sin(t + x)", v = "0.1 * sin(y)", max_correction = 2 }
    boundary = { x = "periodic" }
    species = [{ name = "A", initial = "1 + sin(x / 3 + y / 2)" }]
    load = [{ species = "A", at = [0.5, 11], rate = 1, water = 0.2 }]
    solver = { rtol = 1e-3 }
  )toml",
                             {{.overlap = 2}});
}

TEST(Layouts, ACheckpointOfATideRestartsOnOtherRanks) {
  Setting two_ranks{.weights = std::vector<double>(size_of(MPI_COMM_WORLD))};
  two_ranks.weights[0] = 1;
  two_ranks.weights[1] = 2;
  expect_restart(random_estuary(0, 1500), {}, two_ranks);
}

TEST(LayoutsGpu, ConserveWaterOverRandomBeds) {
  MULTIGRAIN_NEED_GPU();
  const Device mixed = rank_of(MPI_COMM_WORLD) == 0 ? Device::gpu : Device::cpu;
  expect_water_conserved(1, {.comm = MPI_COMM_WORLD, .device = mixed}, test::gpu_is_sanitized() ? 30 : 5000);
}

TEST(LayoutsGpu, AgreeWithTheCpuAloneOrBesideIt) {
  MULTIGRAIN_NEED_GPU();
  const Device mixed = rank_of(MPI_COMM_WORLD) == 0 ? Device::gpu : Device::cpu;
  expect_same_as_on_one_rank(
      estuary_for_gpu(),
      {{.device = Device::gpu}, {.device = Device::gpu, .iteration = Iteration::async}, {.device = mixed}});
}

TEST(LayoutsGpu, ACheckpointRestartsOnTheOtherDevice) {
  MULTIGRAIN_NEED_GPU();
  const Device mixed = rank_of(MPI_COMM_WORLD) == 0 ? Device::gpu : Device::cpu;
  expect_restart(estuary_for_gpu(), {.device = mixed},
                 {.device = mixed == Device::gpu || rank_of(MPI_COMM_WORLD) > 1 ? Device::cpu : Device::gpu});
}

}  // namespace
}  // namespace multigrain::multisplit
