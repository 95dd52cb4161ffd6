// Shares a job's tiles out over the ranks, and adds up their tallies.
#pragma once

#include <multigrain/core/mpi.hpp>
#include <multigrain/meter/meter.hpp>

#include <functional>

#include "pricer/engine/engine.hpp"

namespace multigrain::pricer {

class Simulator {
 public:
  /// Hears what fraction of this rank's tiles is done.
  using Listener = std::function<void(double)>;

  /// `weights` has one for each rank of `comm`, which is not owned.
  Simulator(MPI_Comm comm, std::unique_ptr<Engine> engine, std::vector<double> weights);

  /// Collective. Every rank gets the sums over all the tiles.
  Tally run(const Job& job, const TileRange& tiles, const Listener& listener = {});

  /// Of this rank, so far.
  [[nodiscard]] const meter::Activity& activity() const { return activity_; }
  [[nodiscard]] double asset_steps() const { return asset_steps_; }

 private:
  [[nodiscard]] TileRange my_part(const TileRange& tiles) const;

  MPI_Comm comm_;
  std::unique_ptr<Engine> engine_;
  std::vector<double> weights_;
  bool spans_nodes_;
  meter::Activity activity_;
  double asset_steps_ = 0;
};

}  // namespace multigrain::pricer
