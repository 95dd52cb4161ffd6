#pragma once

#include <multigrain/meter/meter.hpp>

#include "jacobi/solver/hierarchy.hpp"
#include "jacobi/solver/options.hpp"

namespace multigrain::jacobi {

/// For the sweeps of one exchange.
using Steps = std::array<Step<double>, Options::most_depth>;

/// What a rank needs for a block of that plate.
app::MemoryNeed memory_for(const BlockShape& shape, const Plate& plate, Device device);

/// The field, spread over the ranks, and the sweeps or cycles on it. Members that change it are collective.
class Relaxation {
 public:
  /// `observer`, if any, is asked before anything large is allocated.
  Relaxation(Plate plate, const Options& options, MPI_Comm comm, app::Observer* observer = nullptr)
      : Relaxation(std::move(plate), std::nullopt, options, comm, observer) {}
  /// On that mesh, if one is given.
  Relaxation(Plate plate, const std::optional<Mesh>& mesh, const Options& options, MPI_Comm comm,
             app::Observer* observer);

  /// One exchange, then up to depth() sweeps. A plain kernel ignores `steps`.
  void advance(int sweeps, const Steps& steps);

  /// For the multigrid kernel. The first call builds the levels.
  multigrid::Result cycle(const multigrid::Goal& goal, Hierarchy::Start start = Hierarchy::Start::afresh);
  /// Lets the block save that age, for a checkpoint. False if it is all 0. Multigrid's two ages share an
  /// array, so age 0 must come last.
  [[nodiscard]] bool store(int age) const;
  /// After the block has restored that age. Likewise, and after spectrum().
  void load(int age);
  /// Frees the levels. Multigrid's search direction goes with them.
  void drop_levels();

  /// The first call on a plate that is not uniform takes a solve or two, and must come before multigrid
  /// changes the field: see Hierarchy::response().
  const Spectrum& spectrum();
  /// About the largest distance of the solution from the offset. Likewise.
  double scale();
  /// Whether charge takes the field far beyond the fixed potentials. Likewise.
  bool charge_dominates();
  /// Adds to loss().
  void allow_for(double error) { loss_ += error; }
  /// The part of the error's bound that no iteration lowers: that of the fixed potentials.
  [[nodiscard]] double loss() const { return block_->encoding().loss() + loss_; }
  /// The largest residual, as it is stored, with which the error's bound is within `bound`. It may be 0.
  double residual_for(double bound);

  /// A bound on the largest distance from the exact discrete solution. It calls exchange_rim().
  double error_bound();
  /// Leaves a fresh halo of 2 nodes.
  void exchange_rim();

  /// As app::take_largest(). The time counts as waiting.
  void take_largest(std::span<double> values);

  /// Waits for the GPU, and tells what this rank has done.
  meter::Activity drain();

  [[nodiscard]] const Kernel& kernel() const { return block_->shape().kernel; }
  [[nodiscard]] int depth() const { return depth_; }
  [[nodiscard]] const halo::Grid& grid() const { return grid_; }
  [[nodiscard]] const Block& block() const { return *block_; }
  [[nodiscard]] Block& block() { return *block_; }
  [[nodiscard]] const halo::Exchange& exchange() const { return *exchange_; }

 private:
  Hierarchy& hierarchy();
  const Response& response();
  double bound_from_norms();
  [[nodiscard]] Pass next_pass(int sweeps, const Step<double>* steps) const;
  [[nodiscard]] Rect area_for(int sweeps_after) const;
  [[nodiscard]] Rect independent_part(int sweeps) const;
  void sweep(const Pass& pass, std::initializer_list<Rect> areas, const std::function<void()>& poll = {});
  void exchange_and_sweep(const Pass& pass, const Rect& area);
  [[nodiscard]] bool coupled() const { return cuts_[0] || cuts_[1]; }

  halo::Grid grid_;
  Cuts cuts_;
  std::unique_ptr<Backend> backend_;
  int depth_ = 1;
  std::optional<Block> block_;
  std::optional<halo::Exchange> exchange_, narrow_exchange_;
  Device device_;
  std::unique_ptr<Hierarchy> hierarchy_;
  std::optional<Response> response_;
  multigrid::Result cycled_;  ///< Of the last call of cycle().
  meter::Activity dropped_;   ///< The traffic of levels that are gone.
  double loss_ = 0;
  double reduction_s_ = 0;
};

}  // namespace multigrain::jacobi
