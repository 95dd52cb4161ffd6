// Kernels that are compiled for a job's shape.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <future>
#include <regex>
#include <thread>

#include "books.hpp"
#include "common/jit/kernel_cache.hpp"
#include "common/jit/nvrtc.hpp"
#include "pricer/greeks/greek_jobs.hpp"
#include "pricer/plan/least_steps.hpp"
#include "support/failing_compiler.hpp"
#include "support/gpu.hpp"
#include "support/scratch.hpp"

namespace multigrain::pricer {
namespace {

Book worst_of_note(double spot, double years) {
  const std::string model =
      "'heston': {'v0': 0.04, 'kappa': 2, 'theta': 0.04, 'vol_of_vol': 0.45, 'rho': -0.7}";
  return book_of(
      fmt::format(
          "'rate': 0.03, 'correlation': 0.5, 'assets': [{{'name': 'A', 'spot': {}, {}}}, {{'name': 'B', "
          "'spot': 1, 'local_vol': {{'times': [0], 'spots': [0.5, 1, 2], 'values': [[0.3, 0.2, 0.2]]}}}}, "
          "{{'name': 'C', 'spot': 1, {}}}]",
          spot, model, model),
      fmt::format(
          "'product': 'script', 'underlying': {{'worst_of': {{'A': 1, 'B': 1, 'C': 1}}}}, 'maturity': {}, "
          "'script': ['flag hit', 'every 1/12 {{ if level <= 0.7 {{ hit = true }} }}', "
          "'at maturity {{ pay if(hit, level, 1) + A / 100 }}']",
          years));
}

Job note_job(const Book& book) {
  const Group group = group_trades(book)[0];
  return price_job(group, make_grid(group, 60), {.single_precision = true});
}

/// Prices, step trials and Greeks of every group of the examples, under each generator and precision in turn.
std::vector<Job> example_jobs() {
  std::vector<Job> jobs{note_job(worst_of_note(1, 1))};
  int turn = 0;
  const auto next_sampling = [&] {
    ++turn;
    return Sampling{.generator = static_cast<Generator>(turn / 2 % 3),
                    .reduce_variance = turn % 5 != 0,
                    .single_precision = turn % 2 == 0};
  };
  const Book rough = book_of(
      "'rate': 0.03, 'correlation': 0.4, 'assets': [{'name': 'A', 'spot': 1, 'dividends': [[0.3, 0.02]], "
      "'heston': {'v0': 0.04, 'kappa': 1, 'theta': 0.04, 'vol_of_vol': 0.7, 'rho': -0.6}}, {'name': 'B', "
      "'spot': 1, 'jumps': {'intensity': 2, 'mean': -0.1, 'stdev': 0.1}, 'local_vol': {'times': [0], "
      "'spots': [0.5, 1, 2], 'values': [[0.3, 0.2, 0.25]]}}]",
      "'product': 'barrier', 'underlying': {'worst_of': {'A': 1, 'B': 1}}, 'maturity': 1, 'option': 'call', "
      "'strike': 0.9, 'lower': 0.7, 'knock': 'out', 'rebate': 0.1, 'monitoring': 'continuous'");
  const Group pair = group_trades(rough)[0];
  jobs.push_back(price_job(pair, make_grid(pair, 3, 8), {}, {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}));
  // More constants than a kernel's arguments hold, and then code so long that its draws stay in a loop.
  const auto worst_of = [](int count, const std::string& model) {
    std::vector<std::string> assets;
    for (int i = 0; i < count; ++i)
      assets.push_back(fmt::format("{{'name': 'S{}', 'spot': 1, {}}}", i, model));
    return book_of(fmt::format("'rate': 0.03, 'correlation': 0.3, 'assets': [{}]", fmt::join(assets, ", ")),
                   underlying_of("worst_of", count, 1) +
                       "'product': 'vanilla', 'maturity': 1, 'option': 'put', 'strike': 1");
  };
  const Book wide =
      worst_of(17, "'local_vol': {'times': [0], 'spots': [0.8, 1.1, 1.2], 'values': [[0.3, 0.2, 0.25]]}");
  const Group of_wide = group_trades(wide)[0];
  jobs.push_back(price_job(of_wide, make_grid(of_wide, 6), {}));
  const Book five =
      worst_of(5, "'heston': {'v0': 0.04, 'kappa': 2, 'theta': 0.04, 'vol_of_vol': 0.3, 'rho': 0}");
  const Group of_five = group_trades(five)[0];
  jobs.push_back(
      difference_job(of_five, make_grid(of_five, 50), {}, GreekSet::all(), {.relative_error = 1e-3}));
  for (const char* file : {"examples/pricer/desk.json", "examples/pricer/scripts.json"}) {
    const Book book = read_book(app::read_json(app::read_file(test::source_file(file)))).book;
    for (const Group& group : group_trades(book)) {
      jobs.push_back(price_job(group, make_grid(group, 10), next_sampling()));
      if (!steps_are_exact(group))
        jobs.push_back(price_job(group, make_grid(group, 5, 2), next_sampling(), {{1}, {1, -1}}));
      const Group alone{group.process, {group.trades[0]}};
      jobs.push_back(difference_job(alone, make_grid(alone, 10), next_sampling(), GreekSet::all(),
                                    {.relative_error = 1e-3}));
    }
  }
  std::erase_if(jobs, [](const Job& job) { return !shaped_source(job, 90); });
  return jobs;
}

bool has_nvrtc() {
  setenv("CUDA_CACHE_DISABLE", "1", 1);  // a kernel from NVRTC's own cache comes without a log
  try {
    app::compile_with_nvrtc({.options = {"--gpu-architecture=sm_90"}});
    return true;
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), testing::HasSubstr("cannot load libnvrtc"));
    return false;
  }
}

TEST(ShapedSource, IsTheSameForAnotherMarketAndMaturity) {
  EXPECT_EQ(shaped_source(note_job(worst_of_note(1, 1)), 90).value().source.text,
            shaped_source(note_job(worst_of_note(0.9, 3)), 90).value().source.text);
}

TEST(ShapedSource, CompilesToAKernelThatKeepsNoArrayInMemory) {
  if (!has_nvrtc()) GTEST_SKIP() << "NVRTC is missing";
  const Job job = note_job(worst_of_note(1, 1));
  app::KernelSource source = shaped_source(job, 90).value().source;
  source.options.emplace_back("--ptxas-options=-v");
  const app::CompiledKernel kernel = app::compile_with_nvrtc(source);
  EXPECT_THAT(kernel.machine_code, testing::HasSubstr(shaped_kernel_name));
  std::smatch stack;
  ASSERT_TRUE(std::regex_search(kernel.log, stack, std::regex(R"((\d+) bytes stack frame)"))) << kernel.log;
  EXPECT_LT(std::stoi(stack[1]), job.plan.slots.values * sizeof(float));
}

TEST(ShapedSource, CompilesForEveryProduct) {
  if (!has_nvrtc()) GTEST_SKIP() << "NVRTC is missing";
  app::KernelSource source = shaped_source(note_job(worst_of_note(1, 1)), 90).value().source;
  source.text.clear();
  for (const auto& [name, text] : source.headers)
    if (std::string_view(name).starts_with("pricer/products/"))
      source.text += fmt::format("#include \"{}\"\n", name);
  EXPECT_THAT(source.text, testing::HasSubstr("barrier.hpp"));
  EXPECT_EQ(app::compile_with_nvrtc(source).log, "");
}

TEST(ShapedKernels, AreCompiledOnlyForJobsThatOutlastTheCompilerAndAFailureIsOnlyReported) {
  const auto compiler = std::make_shared<test::FailingCompiler>();
  ShapedKernels kernels(compiler, Compiling::automatic);
  const Job job = note_job(worst_of_note(1, 1));
  kernels.begin(job, 90);
  EXPECT_EQ(kernels.kernel(1e6), nullptr);
  EXPECT_EQ(compiler->searches, 0);
  EXPECT_EQ(kernels.kernel(1e10), nullptr);
  kernels.consider(0.5);
  EXPECT_EQ(compiler->searches, 1);
  EXPECT_EQ(compiler->compilations, 0);

  kernels.consider(100);
  while (kernels.kernel(1e10) == nullptr && kernels.trouble().empty()) std::this_thread::yield();
  EXPECT_EQ(kernels.trouble(), "no compiler");
  kernels.consider(100);
  EXPECT_EQ(compiler->compilations, 1);
}

TEST(ShapedKernels, ThatAreDemandedFailTheRunAndThoseThatAreRefusedAreNotSought) {
  const auto compiler = std::make_shared<test::FailingCompiler>();
  const Job job = note_job(worst_of_note(1, 1));
  ShapedKernels never(compiler, Compiling::never), always(compiler, Compiling::always);
  never.begin(job, 90);
  EXPECT_EQ(never.kernel(1e12), nullptr);
  EXPECT_EQ(compiler->searches, 0);
  always.begin(job, 90);
  EXPECT_THROW(always.kernel(1), Error);
}

std::vector<double> sums_on_gpu(const Job& job, const std::shared_ptr<ShapedKernels>& shaped) {
  return moment_sums_of(job, *make_engine(Device::gpu, {}, shaped), 4000);
}

TEST(ShapedGpu, KernelsGiveTheBitsOfThoseForAnyShape) {
  MULTIGRAIN_NEED_GPU();
  const test::Scratch folder;
  const auto cache = std::make_shared<app::KernelCache>(folder.path("cache"));
  const std::vector<Job> jobs = example_jobs();
  ASSERT_GE(jobs.size(), 15);
  std::vector<std::future<void>> checks;
  checks.reserve(jobs.size());
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    checks.push_back(std::async(std::launch::async, [&, j] {
      const auto shaped = std::make_shared<ShapedKernels>(cache, Compiling::always);
      EXPECT_EQ(sums_on_gpu(jobs[j], shaped), sums_on_gpu(jobs[j], nullptr)) << "job " << j;
      EXPECT_EQ(shaped->loaded(), 1);
    }));
  }
  for (auto& check : checks) check.get();
}

}  // namespace
}  // namespace multigrain::pricer
