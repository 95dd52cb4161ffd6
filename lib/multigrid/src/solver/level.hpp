// One level of the hierarchy. All calls but the accessors are collective.
#pragma once

#include "ranks/level_layout.hpp"
#include "ranks/redistribution.hpp"

namespace multigrain::multigrid::detail {

class Level {
 public:
  /// The finer level leaves this one's nodes on the blocks `arriving`. If `blocks` differ, they move there.
  Level(Context& context, int points, const Blocks& arriving, const Blocks& blocks);

  [[nodiscard]] const LevelLayout& layout() const { return layout_; }
  [[nodiscard]] int points() const { return points_; }
  [[nodiscard]] Stencils stencils() const;
  /// This rank's cells, with their kinds.
  [[nodiscard]] Tiling tiling() const { return {layout_.cells(), kinds_.data()}; }
  /// The right-hand side and the solution: four planes each, side by side.
  [[nodiscard]] float* b() const { return stencils().of(quantity_count(points_)); }
  [[nodiscard]] float* z() const { return b() + 4 * layout_.frame().plane; }

  /// Sets all to 0, for another operator.
  void clear();
  /// Once its own operator is complete, makes that of `coarse`. `weights` are the caller's, on the finest
  /// level.
  void coarsen(Coarsening coarsening, Level& coarse, const double* weights);
  /// The same for the last level, which is then solved directly.
  void invert(const double* weights);

  // The parts of a V-cycle, from b to z. Each that writes z also fills its halo.
  void descend(Level& coarse);
  void solve_directly();
  void ascend(Level& coarse);

  void add_statistics(Statistics& total) const;

 private:
  /// The level on the blocks of the finer one.
  struct Arrival {
    Buffer<float> buffer;
    Nodes<float> nodes;  ///< Five arrays: the operator's, and afterwards b and z.
    Redistribution inwards, outwards;
  };

  [[nodiscard]] int smoothed_planes() const;
  [[nodiscard]] float* smoothed() const { return z() + 4 * layout_.frame().plane; }
  /// Where the finer level finds or leaves an array.
  [[nodiscard]] Nodes<float> for_finer(float* planes, int arriving) const;
  template <int points>
  [[nodiscard]] CyclePass<points> pass(Nodes<float> coarse) const;

  void classify(const double* weights);
  void receive_operator();
  void receive_b();
  void send_z();
  void clear_vectors();

  Context& context_;
  int points_;
  LevelLayout layout_;
  Coarsening coarsening_;
  Buffer<float> planes_;  ///< The stencils, b, z and the smoothed values.
  Buffer<Kind> kinds_;
  Buffer<double> inverse_;
  std::optional<Arrival> arrival_;
  Halos operator_halos_, b_halos_, z_halos_, smoothed_halos_;
};

}  // namespace multigrain::multigrid::detail
