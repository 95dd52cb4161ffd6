#include <gmock/gmock.h>
#include <omp.h>

#include "books.hpp"
#include "pricer/files/checkpoint.hpp"
#include "support/gpu.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace multigrain::pricer {
namespace {

void expect_same_bits_on_any_layout(Device device) {
  const Book book =
      read_book(app::read_json(app::read_file(test::source_file("examples/pricer/desk.json")))).book;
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
    app::Observer observer;
    RoundRunner rounds(shared, observer);
    const std::vector<double> figures = figures_of(price_book(book, options, rounds));
    omp_set_num_threads(1);
    if (rank_of(MPI_COMM_WORLD) == ranks - 1) {
      EXPECT_EQ(figures, figures_of(price_all(book, options, device)));
    }
  }
}

/// The stops fall within trials, rounds, and the jobs of Greeks. Heston's steps need a trial.
void expect_same_bits_after_restarts(Device device) {
  if (size_of(MPI_COMM_WORLD) > 3) GTEST_SKIP() << "more ranks would add only waiting";
  const app::Entry text =
      app::parse_json(R"({"market": {"rate": 0.05, "assets": [{"name": "A", "spot": 100, "vol": 0.2},
      {"name": "B", "spot": 100, "heston": {"v0": 0.04, "theta": 0.04, "kappa": 1, "vol_of_vol": 0.2, "rho": -0.5}}]},
    "trades": [{"id": "a", "product": "asian", "underlying": "A", "maturity": 1, "option": "put", "strike": 100, "average": "arithmetic", "fixings": {"count": 4}},
               {"id": "b", "product": "vanilla", "underlying": "B", "maturity": 0.1, "option": "call", "strike": 100}]})",
                      "book.json");
  const BookFile input = read_book(text);
  const test::Scratch folder;
  std::string path = folder.path("c.nc");
  broadcast(MPI_COMM_WORLD, path);
  omp_set_num_threads(1);
  const PricingOptions all_options[] = {
      {.paths = 9001, .greeks = GreekSet::all()},
      {.sampling = {.generator = Generator::mrg32k3a, .reduce_variance = false}, .target_error = 0.04},
      {.sampling = {.generator = Generator::sobol, .single_precision = true},
       .paths = 30001,
       .target_error = 1e-4}};
  const std::shared_ptr<Engine> engine = make_engine(device);
  for (const PricingOptions& options : all_options) {
    std::vector<double> figures;
    int parts = 0;
    for (; figures.empty(); ++parts) {
      Simulator simulator(MPI_COMM_WORLD, engine, std::vector<double>(size_of(MPI_COMM_WORLD), 1));
      if (parts % 2 == 1) simulator.share_by_queue();
      StopAt observer(7001.0 * (parts + 1));
      RoundRunner rounds(simulator, observer, parts == 0 ? Ledger{} : read_checkpoint(path, input, options));
      figures = figures_of(price_book(input.book, options, rounds));
      if (figures.empty()) write_checkpoint(MPI_COMM_WORLD, {path}, input, options, rounds.ledger());
    }
    EXPECT_GE(parts, 4);
    if (rank_of(MPI_COMM_WORLD) == 0) {
      EXPECT_EQ(figures, figures_of(price_all(input.book, options, device)));
    }
  }
}

TEST(Layout, RestartsChangeNoBit) { expect_same_bits_after_restarts(Device::cpu); }

TEST(LayoutGpu, RestartsChangeNoBit) {
  MULTIGRAIN_NEED_GPU();
  expect_same_bits_after_restarts(Device::gpu);
}

TEST(Checkpoint, ThatIsDamagedOrOfAnotherBookIsRefused) {
  const test::Scratch folder;
  const std::string kept = test::source_file("tests/formats/pricer-checkpoint-1.nc");
  const std::string original = app::text_of(app::read_file(test::source_file("tests/formats/book-1.json")));
  const auto refusal = [&](const std::string& path, const std::string& from, const std::string& to,
                           Index paths = 4096) {
    const app::Entry text =
        app::parse_json(std::string(original).replace(original.find(from), from.size(), to), "book.json");
    return test::refusal_of(
        [&] { return read_checkpoint(path, read_book(text), {.paths = paths, .greeks = GreekSet::all()}); });
  };
  using testing::HasSubstr;
  EXPECT_EQ(refusal(kept, R"("spot": 100, "vol": 0.2)", R"("vol": 0.20, "spot": 1e2)"), "accepted");
  EXPECT_THAT(refusal(kept, "0.3", "0.31"), HasSubstr("the asset 'B'"));
  EXPECT_THAT(refusal(kept, "0.4", "0.5"), HasSubstr("the correlation"));
  EXPECT_THAT(refusal(kept, "put", "call"), HasSubstr("the trade 'basket'"));
  EXPECT_THAT(refusal(kept, "", "", 5000), HasSubstr("--paths 4096, not --paths 5000"));
  EXPECT_THAT(refusal(test::source_file("tests/formats/jacobi-checkpoint-1.nc"), "", ""),
              HasSubstr("but of mg-jacobi"));
  std::string bytes = app::read_file(kept).bytes;
  bytes[bytes.size() - 500] ^= 1;
  EXPECT_THAT(refusal(folder.write("flipped.nc", bytes), "", ""), HasSubstr("damaged"));
}

TEST(Layout, RanksThreadsAndWeightsChangeNoBit) { expect_same_bits_on_any_layout(Device::cpu); }

TEST(LayoutGpu, RanksAndWeightsChangeNoBit) {
  MULTIGRAIN_NEED_GPU();
  expect_same_bits_on_any_layout(Device::gpu);
}

}  // namespace
}  // namespace multigrain::pricer
