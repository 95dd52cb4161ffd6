#include <omp.h>
#include <multigrain/core/gpu.hpp>

#include "books.hpp"
#include "support/gpu.hpp"
#include "support/scratch.hpp"

namespace multigrain::pricer {
namespace {

void expect_same_bits_on_any_layout(Device device) {
  const Book book = read_book(app::read_json(test::source_file("examples/pricer/desk.json")));
  const int ranks = size_of(MPI_COMM_WORLD);
  std::vector<double> weights(ranks);
  for (int rank = 0; rank < ranks; ++rank) weights[rank] = (rank + 1) % 3;  // some get nothing

  const PricingOptions all_options[] = {
      {.paths = 301, .steps_per_year = 4, .greeks = GreekSet::all()},
      {.sampling = {.generator = Generator::mrg32k3a, .single_precision = true},
       .paths = 40,
       .steps_per_year = 4},
      {.sampling = {.generator = Generator::sobol, .single_precision = true},
       .paths = 20000,
       .target_error = 0.05,
       .steps_per_year = 4}};
  for (const PricingOptions& options : all_options) {
    omp_set_num_threads(3);
    Simulator shared(MPI_COMM_WORLD, make_engine(device), weights);
    if (options.target_error) shared.share_by_queue();
    if (options.paths == 301)
      shared.share_by_cost(std::vector<balance::Cost>(ranks, {.fixed_s = 3}), {}, 100);
    const std::vector<double> figures = figures_of(price_book(book, options, shared));
    omp_set_num_threads(1);
    if (rank_of(MPI_COMM_WORLD) == ranks - 1) {
      EXPECT_EQ(figures, figures_of(price_all(book, options, device)));
    }
  }
}

TEST(Layout, RanksThreadsAndWeightsChangeNoBit) { expect_same_bits_on_any_layout(Device::cpu); }

TEST(LayoutGpu, RanksAndWeightsChangeNoBit) {
  MULTIGRAIN_NEED_GPU();
  expect_same_bits_on_any_layout(Device::gpu);
}

}  // namespace
}  // namespace multigrain::pricer
