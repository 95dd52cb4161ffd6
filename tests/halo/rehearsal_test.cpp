#include <gtest/gtest.h>
#include <multigrain/halo/halo.hpp>

#include <map>

#include "packing/plan.hpp"
#include "refusal.hpp"

namespace multigrain::halo {
namespace {

class NotedRehearsal final : public Rehearsal {
 public:
  explicit NotedRehearsal(std::vector<int> nodes) : nodes_(std::move(nodes)) {}

  [[nodiscard]] std::vector<int> nodes() const override { return nodes_; }
  int add_exchange(Variant /*variant*/, std::vector<Transfers> all) override {
    by_rank = std::move(all);
    return 7;
  }
  void start(int exchange) override { calls += "start " + std::to_string(exchange) + ", "; }
  void finish(int exchange) override { calls += "finish " + std::to_string(exchange); }
  void reduce(Index /*bytes*/) override { calls += "reduce"; }

  std::vector<Transfers> by_rank;
  std::string calls;

 private:
  std::vector<int> nodes_;
};

std::map<int, int> bytes_by_peer(const std::vector<Transfer>& transfers) {
  std::map<int, int> bytes;
  for (const Transfer& transfer : transfers)
    if (transfer.peer != MPI_PROC_NULL) bytes[transfer.peer] += transfer.bytes;
  return bytes;
}

TEST(Rehearsal, PlaysTheMiddleRankAndListsTheFacesAndCornersOfAll) {
  NotedRehearsal job({0, 1, 2, 3, 4, 5, 6, 7, 8});
  const Grid grid(job, {.cells = {30, 60}, .ranks = {3, 3}});
  EXPECT_EQ(grid.rank(), 4);
  std::vector<double> u(14 * 24, 1.0);
  Exchange exchange(grid, {view(u, grid, {.width = 2})});
  EXPECT_EQ(bytes_by_peer(job.by_rank.at(0).sends),
            (std::map<int, int>{{1, 2 * 20 * 8}, {3, 2 * 10 * 8}, {4, 2 * 2 * 8}}));
  EXPECT_EQ(job.by_rank.at(4).receives.size(), 8);

  Pending pending = exchange.start();
  EXPECT_FALSE(pending.progress());
  pending.finish();
  EXPECT_EQ(job.calls, "start 7, finish 7");
  EXPECT_EQ(u, std::vector<double>(14 * 24, 1.0));
}

TEST(Rehearsal, SendsWhatTheRealJobSends) {
  const std::vector<std::pair<GridOptions, FieldOptions>> cases{
      {{.cells = {23}}, {.width = 9}},
      {{.cells = {5}, .periodic = {true}}, {.width = 11}},
      {{.cells = {17, 9}, .periodic = {true, false}}, {.width = {{3, 0}, {1, 2}}, .components = 2}},
      {{.cells = {6, 7, 8}, .periodic = {false, true, true}}, {.width = 0, .staggered = {true, true, true}}}};
  for (const auto& [cells, options] : cases) {
    for (const Variant variant : {Variant::sync, Variant::async}) {
      const auto exchange_on = [variant, field = options](const Grid& grid) {
        std::vector<float> u(layout(grid, field).elements);
        Exchange exchange(grid, {view(u.data(), grid, field)},
                          {.variant = variant, .transport = Transport::staged, .max_message_bytes = 40});
        exchange.run();
        return exchange.statistics();
      };
      const Grid real(MPI_COMM_WORLD, cells);
      const Statistics sent = exchange_on(real);
      NotedRehearsal job(nodes_of_ranks(MPI_COMM_WORLD));
      exchange_on(Grid(job, cells));

      Index messages = 0, bytes = 0;
      for (const Transfer& out : job.by_rank.at(real.rank()).sends) {
        messages += out.peer != MPI_PROC_NULL ? 1 : 0;
        bytes += out.bytes;
      }
      EXPECT_EQ(messages, sent.messages);
      EXPECT_EQ(bytes, sent.intra_node_bytes + sent.inter_node_bytes);
      for (const auto& [peer, received] : bytes_by_peer(job.by_rank.at(real.rank()).receives))
        EXPECT_EQ(bytes_by_peer(job.by_rank.at(peer).sends)[real.rank()], received);
    }
  }
}

TEST(Rehearsal, OfManyUnevenBlocksListsForEachPairWhatItsOwnPlanHolds) {
  NotedRehearsal job(std::vector<int>(9 * 8));
  const Grid grid(job, {.cells = {22, 19},
                        .periodic = {true, false},
                        .blocks = {{{2, 2, 2, 0, 5, 2, 2, 2, 5}, {1, 2, 2, 2, 2, 2, 7, 1}}}});
  const FieldOptions options{
      .width = {{3, 1}, {4, 2}}, .staggered = {false, true}, .boundary = Fill::mirror()};
  std::vector<float> u(layout(grid, options).elements);
  const Exchange exchange(grid, {view(u, grid, options)});
  const detail::Plan plan(grid, {view(u, grid, options)}, {.max_message_bytes = 1});
  for (int rank = 0; rank < grid.size(); ++rank) {
    std::map<int, int> sent;
    for (int peer = 0; peer < grid.size(); ++peer)
      if (const Index bytes = plan.link(rank, peer).out.bytes; bytes > 0 && peer != rank)
        sent[peer] = static_cast<int>(bytes);
    EXPECT_EQ(bytes_by_peer(job.by_rank.at(rank).sends), sent) << rank;
  }
}

TEST(Rehearsal, RefusesAJobWithoutRanksAndARelay) {
  NotedRehearsal nobody({});
  EXPECT_THAT([&] { const Grid grid(nobody, {.cells = {8}}); }, is_refused_with("a node for each rank"));
  NotedRehearsal job({0, 1});
  const Grid grid(job, {.cells = {8}});
  std::vector<double> u(6);
  EXPECT_THAT([&] { const Relay relay(grid, {view(u, grid)}); }, is_refused_with("cannot be rehearsed"));
}

}  // namespace
}  // namespace multigrain::halo
