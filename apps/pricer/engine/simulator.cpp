#include "pricer/engine/simulator.hpp"

#include <multigrain/core/split.hpp>
#include <multigrain/core/trace.hpp>

#include <algorithm>
#include <numeric>

namespace multigrain::pricer {

Simulator::Simulator(MPI_Comm comm, std::unique_ptr<Engine> engine, std::vector<double> weights)
    : comm_(comm),
      engine_(std::move(engine)),
      weights_(std::move(weights)),
      spans_nodes_(Communicator::node(comm).size() < size_of(comm)) {}

TileRange Simulator::my_part(const TileRange& tiles) const {
  const std::vector<Index> shares = split_by_weight(tiles.end - tiles.begin, weights_);
  const int rank = rank_of(comm_);
  const Index begin = std::accumulate(shares.begin(), shares.begin() + rank, tiles.begin);
  return {begin, begin + shares[rank], tiles.paths};
}

Tally Simulator::run(const Job& job, const TileRange& tiles, const Listener& listener) {
  const TileRange mine = my_part(tiles);
  const double tile_steps = job.asset_steps_per_path * tile_paths;
  Tally tally(job.plan);
  if (mine.begin < mine.end) {
    const TraceRange trace("simulate");
    engine_->begin(job);
    const Index batch = std::max(static_cast<Index>(engine_->batch_asset_steps() / tile_steps),
                                 8 * engine_->parallel_tiles());
    for (Index begin = mine.begin; begin < mine.end; begin += batch) {
      const Index end = std::min(begin + batch, mine.end);
      engine_->simulate({begin, end, mine.paths});
      if (listener) listener(static_cast<double>(end - mine.begin) / (mine.end - mine.begin));
    }
    engine_->collect(tally);
    asset_steps_ += tile_steps * (mine.end - mine.begin);
  }
  if (weights_.size() == 1) return tally;

  const meter::PhaseTimer timer(activity_.wait_s);
  global_sum(comm_, tally.sums);
  ++activity_.messages;
  (spans_nodes_ ? activity_.inter_node_bytes : activity_.intra_node_bytes) +=
      tally.sums.size() * ExactSum::word_count * sizeof(std::int64_t);
  return tally;
}

}  // namespace multigrain::pricer
