// Times the making of a grid and an exchange for one rank of a large job, which a rehearsal stands in for.
//   bench-halo-planning [RANKS...]
#include <multigrain/core/stopwatch.hpp>
#include <multigrain/halo/halo.hpp>

#include <cstdio>
#include <string>

namespace {

using namespace multigrain;

class LargeJob final : public halo::Rehearsal {
 public:
  LargeJob(int ranks, int ranks_per_node) : ranks_(ranks), ranks_per_node_(ranks_per_node) {}

  [[nodiscard]] std::vector<int> nodes() const override {
    std::vector<int> all(ranks_);
    for (int rank = 0; rank < ranks_; ++rank) all[rank] = rank / ranks_per_node_;
    return all;
  }
  int add_exchange(halo::Variant, std::vector<halo::Transfers> by_rank) override {
    for (const halo::Transfers& transfers : by_rank) messages += std::ssize(transfers.sends);
    return 0;
  }
  void start(int) override {}
  void finish(int) override {}
  void reduce(Index) override {}

  Index messages = 0;

 private:
  int ranks_;
  int ranks_per_node_;
};

void time_planning(int ranks, int ranks_per_node, const halo::Triple& cells) {
  LargeJob job(ranks, ranks_per_node);
  host::Stopwatch watch;
  const halo::Grid grid{job, {.cells = cells, .periodic = {true, true, false}}};
  const double grid_s = watch.lap_s();
  const halo::FieldOptions options{.width = 2, .components = 5, .boundary = halo::Fill::mirror({3})};
  std::vector<double> q(halo::layout(grid, options).elements);
  watch.lap_s();
  const halo::Exchange exchange{grid, {halo::view(q, grid, options)}};
  const double exchange_s = watch.lap_s();
  std::printf("| %d | %d | %d x %d x %d | %ld | %.3f | %.3f | %.3f |\n", ranks, ranks_per_node, grid.ranks(0),
              grid.ranks(1), grid.ranks(2), job.messages, grid_s, exchange_s, grid_s + exchange_s);
}

}  // namespace

int main(int argc, char** argv) {
  const MpiSession session;
  std::vector<int> counts;
  for (int i = 1; i < argc; ++i) counts.push_back(std::stoi(argv[i]));
  if (counts.empty()) counts = {100'000, 110'880};  // The second has the most process grids of any near it.
  std::puts(
      "| Ranks | On a node | Process grid | The job's messages | Grid, s | Exchange, s | Both, s |\n"
      "|---|---|---|---|---|---|---|");
  for (const int ranks : counts) {
    for (const int ranks_per_node : {1, 100, 128}) time_planning(ranks, ranks_per_node, {3001, 3001, 3001});
    time_planning(ranks, 100, {100'003, 100'003});
  }
}
