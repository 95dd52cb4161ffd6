#include <gmock/gmock.h>
#include <omp.h>

#include "books.hpp"
#include "pricer/files/checkpoint.hpp"
#include "support/gpu.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace multigrain::pricer {
namespace {

BookFile scripts_example() {
  return read_book(app::read_json(app::read_file(test::source_file("examples/pricer/scripts.json"))));
}

void expect_scripts_to_keep_their_bits(Device device) {
  const Book book = scripts_example().book;
  const PricingOptions all_options[] = {
      {.paths = 301, .steps_per_year = 4, .greeks = GreekSet::all()},
      {.sampling = {.generator = Generator::sobol, .single_precision = true},
       .paths = 3000,
       .steps_per_year = 4}};
  for (const PricingOptions& options : all_options) {
    omp_set_num_threads(3);
    app::Observer observer;
    const BookResult shared = price_book(book, options, MPI_COMM_WORLD, observer, device);
    EXPECT_EQ(shared.ending, app::Ending::finished);
    omp_set_num_threads(1);
    if (rank_of(MPI_COMM_WORLD) == 0) {
      EXPECT_EQ(figures_of(shared), figures_of(price_all(book, options, device)));
    }
  }
}

TEST(ScriptLayout, FiguresKeepTheirBitsOverRanksAndThreads) {
  expect_scripts_to_keep_their_bits(Device::cpu);
}

TEST(ScriptLayoutGpu, FiguresKeepTheirBitsOverRanks) {
  MULTIGRAIN_NEED_GPU();
  expect_scripts_to_keep_their_bits(Device::gpu);
}

TEST(ScriptLayout, AScriptFileIsAnInputThatARestartChecks) {
  BookFile input = scripts_example();
  EXPECT_THAT(input.inputs, testing::ElementsAre(testing::EndsWith("tarn.payoff")));
  const test::Scratch folder;
  std::string path = folder.path("c.nc");
  broadcast(MPI_COMM_WORLD, path);
  write_checkpoint(MPI_COMM_WORLD, {path}, input, {}, {});
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(read_checkpoint(path, input, {}).finished.empty());
  input.scripts.at("tarn.payoff") += "at 1 { pay 1 }";
  EXPECT_THAT(test::refusal_of([&] { return read_checkpoint(path, input, {}); }),
              testing::HasSubstr("tarn.payoff"));
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace
}  // namespace multigrain::pricer
