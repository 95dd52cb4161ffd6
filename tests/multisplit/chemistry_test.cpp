// Mechanisms of many species: their sparse factors, and the GPU kernels that are compiled for them.
#include "multisplit/solver/newton/chemistry.hpp"

#include <fmt/format.h>

#include <numbers>

#include "common/jit/kernel_cache.hpp"
#include "common/jit/nvrtc.hpp"
#include "multisplit/solver/checks.hpp"
#include "solve.hpp"
#include "support/failing_compiler.hpp"
#include "support/gpu.hpp"

namespace multigrain::multisplit {
namespace {

TEST(SparseLu, EliminatesAHubLastSoThatNothingFillsIn) {
  constexpr int size = 30;
  Pattern arrow(size, std::vector<bool>(size));
  for (int n = 0; n < size; ++n) arrow[0][n] = arrow[n][0] = true;
  EXPECT_EQ(SparseLu(arrow).steps.size(), 3 * size - 2);
}

std::string decay_chain(int species) {
  std::string text = "grid = { size = [64, 16, 4] }\ntime = { end = 1 }\n";
  for (int s = 0; s < species; ++s) text += fmt::format("[[species]]\nname = 'S{}'\n", s);
  for (int s = 1; s < species; ++s)
    text += fmt::format("[[reaction]]\nequation = 'S{} -> S{}'\nk = 1\n", s - 1, s);
  return text;
}

TEST(SparseFactors, TakeMemoryInProportionToTheJacobiansEntries) {
  const auto bytes_per_species = [](int species) {
    const Case problem = completed(parse_case(decay_chain(species)));
    const Subdomain domain(MPI_COMM_SELF, problem, partition(problem.mesh, std::vector{1.0}));
    return Footprint(problem, Discretisation(problem), domain).device_bytes / species;
  };
  EXPECT_NEAR(bytes_per_species(most_species) / bytes_per_species(12), 1, 0.05);
}

/// Tracers that take part in nothing, but are too many for exact factors to be cheap.
std::string with_tracers(const std::string& text) {
  std::string tracers;
  for (int s = 0; s < 64; ++s) tracers += fmt::format("{{ name = 'X{}', initial = 1 }}, ", s);
  const std::size_t end = text.find("}]", text.find("\nspecies = ["));
  return text.substr(0, end) + "}, " + tracers + text.substr(end + 1);
}

bool has_exact_factors(const std::string& text) {
  const Case problem = completed(parse_case(text));
  const Subdomain domain(MPI_COMM_SELF, problem, partition(problem.mesh, std::vector{1.0}));
  const auto backend = make_cpu_backend();
  Workspace workspace(problem, domain, *backend);
  return Chemistry(workspace, Discretisation(problem)).has_exact_factors();
}

/// Each species decays at the rate of their sum S, so that S = 1 / (1 + t).
TEST(SparseFactors, MayHaveEveryEntry) {
  constexpr int count = 184;
  std::string text = "grid = { size = [1, 1, 1] }\ntime = { end = 0.1 }\n[define]\nS = '0";
  for (int s = 0; s < count; ++s) text += fmt::format(" + S{}", s);
  text += "'\n";
  for (int s = 0; s < count; ++s) {
    text += fmt::format(
        "[[species]]\nname = 'S{0}'\ninitial = {1}\n[[reaction]]\nequation = 'S{0} ->'\nrate = 'S * S{0}'\n",
        s, 1.0 / count);
  }
  EXPECT_THAT(solve(text).field, testing::Each(testing::DoubleNear(1 / (1.1 * count), 1e-4 / count)));
}

/// A chain of five species, the first two in a fast equilibrium, in a column that mixes in 1 / `mixing`.
std::string mixed_chain(double mixing, int levels) {
  return fmt::format(R"(
grid = {{ size = [3, 2, {}], z = [0, 1] }}
time = {{ end = 3 }}
diffusivity = {{ z = {} }}
solver = {{ rtol = 1e-5 }}
species = [{{ name = 'A', initial = '1 + cos(pi * z)', atol = 1e-8 }},
           {{ name = 'B', initial = '1 + cos(pi * z)', atol = 1e-8 }},
           {{ name = 'C', atol = 1e-8 }}, {{ name = 'D', atol = 1e-8 }}, {{ name = 'E', atol = 1e-8 }}]
reaction = [{{ equation = 'A -> B', k = 1e8 }}, {{ equation = 'B -> A', k = 1e8 }},
            {{ equation = 'B -> C', k = 2 }}, {{ equation = 'C -> D', k = 1e7 }}, {{ equation = 'D -> E', k = 1 }}]
)",
                     levels, mixing);
}

/// The chemistry is linear and the same everywhere, so it multiplies the cosine's own decay on this grid.
void expect_mixed_chain(Device device, double mixing, int levels, bool exact) {
  const std::string text = exact ? mixed_chain(mixing, levels) : with_tracers(mixed_chain(mixing, levels));
  ASSERT_EQ(has_exact_factors(text), exact);
  const Solved solved = solve(text, {.device = device});
  const double end = 3, rate = mixing * std::pow(2 * levels * std::sin(std::numbers::pi / (2 * levels)), 2);
  for (Index cell = 0; cell < solved.problem.mesh.cell_count(); ++cell) {
    const double shape = 1 + std::cos(std::numbers::pi * solved.centre(cell)[2]) * std::exp(-rate * end);
    EXPECT_NEAR(solved.of(0)[cell], shape * std::exp(-end), 1e-4 * shape * std::exp(-end)) << mixing;
    EXPECT_NEAR(solved.of(3)[cell], shape * 2 * end * std::exp(-end), 1e-4 * shape) << mixing;
  }
  double total = 0;
  for (const Budget& budget : solved.results.budgets) total += budget.final - budget.initial;
  EXPECT_NEAR(total, 0, 1e-8 * solved.results.budgets[0].initial) << mixing;
  EXPECT_EQ(solved.results.counts.unsolved_steps, 0) << mixing;
}

TEST(SparseFactors, FollowStiffChemistryUnderWeakAndStrongMixing) {
  for (const bool exact : {false, true}) {
    for (const double mixing : {0.02, 10.0, 1e4}) expect_mixed_chain(Device::cpu, mixing, 19, exact);
  }
}

TEST(SparseFactorsGpu, FollowStiffChemistryInColumnsOfAnyHeight) {
  MULTIGRAIN_NEED_GPU();
  if (test::gpu_is_sanitized()) GTEST_SKIP() << "too many steps for a sanitizer";
  for (const bool exact : {false, true}) {
    expect_mixed_chain(Device::gpu, 0.02, 2, exact);
    expect_mixed_chain(Device::gpu, 1e4, 19, exact);
  }
}

/// Inert tracers change nothing, but that the factors are no longer dense.
void expect_answers_and_steps_of_dense_factors(const std::string& few, const Setting& setting) {
  const Solved dense = solve(few);
  Solved sparse = solve(with_tracers(few), setting);
  sparse.field.resize(dense.field.size());
  EXPECT_LT(tolerances_apart(dense, sparse), 3);
  EXPECT_LT(worst_defect(sparse), 1e-7);
  const Counts &least = dense.results.counts, &counts = sparse.results.counts;
  EXPECT_LT(counts.steps + counts.unsolved_steps, 1.2 * (least.steps + least.unsolved_steps));
}

TEST(SparseFactors, GiveTheAnswersAndStepsOfExactOnes) {
  const std::string few = R"(
grid = { size = [2, 1, 24], z = [0, 1] }
time = { end = 2000 }
diffusivity = { z = '0.05 + 5 * z' }
solver = { rtol = 1e-4 }
reaction = [{ equation = 'A -> B', k = 0.04 }, { equation = '2 B -> B + C', k = 3e7 },
            { equation = 'B + C -> A + C', k = 1e4 }, { equation = 'C -> A', k = '50 * exp(-30 * (1 - z))' }]
load = [{ species = 'A', rate = '0.01 * exp(-20 * z)' }]
species = [{ name = 'A', initial = 1, atol = 1e-7 }, { name = 'B', atol = 1e-11 },
           { name = 'C', atol = 1e-7 }]
)";
  ASSERT_FALSE(has_exact_factors(with_tracers(few)));
  expect_answers_and_steps_of_dense_factors(few, {});
  expect_answers_and_steps_of_dense_factors(edited(few, "1e-7 }]", "1e-7, settling = 0.1 }]"), {});
}

/// A dissolved species in a fast exchange with one that has the given keys, at a slowly changing rate.
std::string sorption(const std::string& keys) {
  return fmt::format(R"toml(
grid = {{ size = [3, 1, 50], z = [0, 10] }}
time = {{ end = 1e8 }}
diffusivity = {{ z = 0.01 }}
reaction = [{{ equation = 'A <-> P', k_reverse = 7e-3, k = '0.01 + 0.005 * sin(t / 1e7)' }}]
species = [{{ name = 'A', initial = 1, atol = 1e-8 }}, {{ name = 'P', atol = 1e-8, {} }}]
)toml",
                     keys);
}

void expect_sorption(const Setting& setting) {
  for (const char* keys : {"settling = 0.1, deposition = 0", "mobile = false"}) {
    SCOPED_TRACE(keys);
    const Solved dense = solve(sorption(keys));
    Solved sparse = solve(with_tracers(sorption(keys)), setting);
    sparse.field.resize(dense.field.size());
    EXPECT_LT(tolerances_apart(dense, sparse), 1);
    const Results& results = sparse.results;
    EXPECT_EQ(results.counts.unsolved_steps, 0);
    EXPECT_LT(results.counts.steps, 1.2 * dense.results.counts.steps);
    EXPECT_NEAR(results.budgets[0].reacted + results.budgets[1].reacted, 0,
                1e-9 * results.budgets[0].initial);
  }
}

TEST(SparseFactors, KeepLongStepsAndMassWhereExchangingSpeciesMoveDifferently) { expect_sorption({}); }

TEST(SparseFactorsGpu, KeepLongStepsAndMassWhereExchangingSpeciesMoveDifferently) {
  MULTIGRAIN_NEED_GPU();
  if (test::gpu_is_sanitized()) GTEST_SKIP() << "too many steps for a sanitizer";
  expect_sorption({.device = Device::gpu});
}

TEST(SparseFactors, FillInOnlyForSpeciesThatTurnIntoEachOtherAndMoveDifferently) {
  const std::string settling = with_tracers(sorption("settling = 0.1"));
  EXPECT_TRUE(has_exact_factors(settling));
  EXPECT_FALSE(has_exact_factors(edited(settling, "<-> P', k_reverse = 7e-3", "-> P'")));
  EXPECT_FALSE(has_exact_factors(edited(settling, "name = 'A',", "name = 'A', settling = 0.1,")));
  EXPECT_TRUE(has_exact_factors(edited(settling, "name = 'A',", "name = 'A', settling = 0.2,")));
  EXPECT_FALSE(has_exact_factors(example("ozone")));
}

Solved brief_ozone(Setting setting) {
  setting.size = CellIndex{12, 6, 5};
  return solve(
      edited(example("ozone"), "end = 10800", test::gpu_is_sanitized() ? "end = 1e-6" : "end = 3600"),
      setting);
}

TEST(Ozone, KeepsItsNitrogenAndNearlyThePhotostationaryState) {
  const Solved solved = brief_ozone({});
  const auto index = [&](const char* name) {
    return static_cast<int>(std::ranges::find(solved.problem.species, name, &Species::name) -
                            solved.problem.species.begin());
  };
  double gained = 0, emitted = 0;
  // N2O5 stands twice, for its two atoms.
  for (const char* name : {"NO", "NO2", "NO3", "N2O5", "N2O5", "HONO", "HNO3", "HNO4", "PAN", "RONO2"}) {
    const Budget& budget = solved.results.budgets[index(name)];
    gained += budget.final - budget.initial;
    emitted += budget.sources;
  }
  EXPECT_NEAR(gained / emitted, 1, 1e-8);
  // Leighton's ratio is 1 without peroxy radicals, which raise it.
  const double photolysis = 9e-3 * std::sin(std::numbers::pi * 18000 / 50400);
  const auto aloft = [&](const char* name) { return solved.of(index(name)).back(); };
  EXPECT_THAT(photolysis * aloft("NO2") / (4.7e-4 * aloft("NO") * aloft("O3")),
              testing::AllOf(testing::Gt(1), testing::Lt(1.6)));
}

std::optional<CaseSource> source_of_residual(const std::string& text) {
  const Case problem = completed(parse_case(text));
  const Subdomain domain(MPI_COMM_SELF, problem, partition(problem.mesh, std::vector{1.0}));
  const auto backend = make_cpu_backend();
  Workspace workspace(problem, domain, *backend);
  Chemistry chemistry(workspace, Discretisation(problem));
  const Residual kernel{
      .columns = {.transport = {.species = problem.species_count()}, .factors = chemistry.factors({}, 0)},
      .reactions = chemistry.reactions().program()};
  return source_of_kernel(*backend, kernel, 1024, 90);
}

TEST(CaseKernels, HaveTheSameSourceForOtherNumbers) {
  const std::string text = mixed_chain(1, 4);
  EXPECT_EQ(source_of_residual(text).value().source.text,
            source_of_residual(edited(mixed_chain(2, 9), "k = 1e7", "k = 5e6")).value().source.text);
  EXPECT_NE(source_of_residual(text).value().source.text,
            source_of_residual(edited(text, "D -> E", "D -> A")).value().source.text);
}

TEST(CaseKernels, CompileWithoutAGpu) {
  try {
    EXPECT_THAT(app::compile_with_nvrtc(source_of_residual(mixed_chain(1, 4)).value().source).machine_code,
                testing::HasSubstr(case_kernel_name));
  } catch (const Error& error) {
    ASSERT_THAT(error.what(), testing::HasSubstr("cannot load libnvrtc"));
    GTEST_SKIP() << "NVRTC is missing";
  }
}

TEST(CaseKernels, AreCompiledOnlyForSolvesThatOutlastTheCompilerAndAFailureIsOnlyReported) {
  const auto compiler = std::make_shared<test::FailingCompiler>();
  CaseKernels kernels(compiler, Compiling::automatic);
  kernels.add(1, {.compile_s = 2});
  kernels.consider(1, 1000);
  kernels.consider(1000, 1);
  kernels.finish();
  EXPECT_EQ(compiler->compilations, 0);
  kernels.consider(3, 10);
  kernels.finish();
  EXPECT_EQ(kernels.trouble(), "no compiler");
  EXPECT_EQ(compiler->compilations, 1);
  EXPECT_EQ(kernels.find(1), nullptr);

  CaseKernels demanded(compiler, Compiling::always);
  demanded.add(1, {.compile_s = 2});
  EXPECT_THROW(demanded.consider(0, 0), Error);
}

TEST(CaseKernelsGpu, GiveTheBitsOfTheInterpreterAndAgreeWithTheCpu) {
  MULTIGRAIN_NEED_GPU();
  const Setting compiled{.device = Device::gpu, .compiler = std::make_shared<app::KernelCache>("")};
  const Solved sparse = brief_ozone(compiled);
  EXPECT_EQ(sparse.results.layout.compiled_kernels, 3);
  EXPECT_EQ(sparse.field, brief_ozone({.device = Device::gpu}).field);
  EXPECT_LT(tolerances_apart(brief_ozone({}), sparse), 1);
  if (test::gpu_is_sanitized()) return;
  EXPECT_EQ(solve(mixed_chain(10, 19), compiled).field,
            solve(mixed_chain(10, 19), {.device = Device::gpu}).field);
  const Solved dense = solve(estuary(), compiled);
  EXPECT_EQ(dense.results.layout.compiled_kernels, 2);
  EXPECT_EQ(dense.field, solve(estuary(), {.device = Device::gpu}).field);
}

}  // namespace
}  // namespace multigrain::multisplit
