#include "solver/level.hpp"

#include "solver/dense_inverse.hpp"

namespace multigrain::multigrid::detail {
namespace {

constexpr int coarse_arrays = Galerkin<9, 1, 1>::results;

/// Calls f with `points` as a constant.
template <class F>
void with_points(int points, const F& f) {
  if (points == 5)
    f(std::integral_constant<int, 5>{});
  else
    f(std::integral_constant<int, 9>{});
}

template <int points>
ScalarKernel galerkin(const Interpolation& interpolation, Nodes<float> coarse) {
  if (!interpolation.coarsening.y) return Galerkin<points, 1, 0>{{}, interpolation, coarse};
  if (!interpolation.coarsening.x) return Galerkin<points, 0, 1>{{}, interpolation, coarse};
  return Galerkin<points, 1, 1>{{}, interpolation, coarse};
}

}  // namespace

Level::Level(Context& context, int points, const Blocks& arriving, const Blocks& blocks)
    : context_(context),
      points_(points),
      layout_(context, blocks),
      planes_(layout_.allocate<float>(4 * quantity_count(points) + 8 + smoothed_planes())) {
  Executor& executor = context.executor;
  agree(context.comm(), [&] {
    kinds_ = Buffer<Kind>(tiling().columns() * tiling().rows(), executor.memory());
    if (arriving == blocks) return;
    // A cell's second node may lie just beyond the grid.
    const Area held = intersect(grown(arriving.areas[context.grid.rank()], 2 * reach + 1),
                                {0, 0, blocks.nx + 1, blocks.ny + 1});
    Buffer<float> buffer(coarse_arrays * held.count(), executor.memory());
    executor.clear(buffer.data(), buffer.bytes());
    const Nodes<float> nodes = rows_of(buffer.data(), held, held.width());
    arrival_.emplace(Arrival{std::move(buffer),
                             nodes,
                             {context.grid, executor, arriving, blocks.grown(2 * LevelLayout::widest_halo)},
                             {context.grid, executor, blocks, arriving.grown(2 * reach)}});
  });
  smoothed_halos_ = layout_.halos({layout_.field(smoothed(), smoothed_planes(), reach)});
  if (arrival_) return;
  b_halos_ = layout_.halos({layout_.field(b(), 4, reach)});
  z_halos_ = layout_.halos({layout_.field(z(), 4, points == 5 ? 1 : reach)});
  operator_halos_ = layout_.halos(
      {layout_.field(stencils().of(leak), 4 * (quantity_count(points) - leak), LevelLayout::widest_halo)});
}

Stencils Level::stencils() const {
  return {planes_.data(), layout_.frame(), layout_.blocks().nx, layout_.blocks().ny};
}

int Level::smoothed_planes() const {
  return 3 - (points_ == 5 ? Smoother<5>::first_kept : Smoother<9>::first_kept);
}

Nodes<float> Level::for_finer(float* planes, int arriving) const {
  return arrival_ ? arrival_->nodes.after(arriving) : layout_.by_node(planes);
}

void Level::clear() { context_.executor.clear(planes_.data(), planes_.bytes()); }

void Level::clear_vectors() { context_.executor.clear(b(), 8 * layout_.frame().plane * sizeof(float)); }

void Level::classify(const double* weights) {
  context_.executor.run(Classify{{}, stencils(), points_, weights, tiling(), kinds_.data()},
                        {layout_.cells()});
}

void Level::coarsen(Coarsening coarsening, Level& coarse, const double* weights) {
  Executor& executor = context_.executor;
  coarsening_ = coarsening;
  classify(weights);
  const Interpolation interpolation{stencils(), coarsening, b(), z()};
  with_points(points_, [&](auto points) {
    executor.run(ShareEdges<points()>{{}, interpolation}, {layout_.cells(reach)});
    if (coarsening.x && coarsening.y)
      executor.run(ShareCentres<points()>{{}, interpolation}, {layout_.cells(1)});
    if (coarse.arrival_) executor.clear(coarse.arrival_->buffer.data(), coarse.arrival_->buffer.bytes());
    executor.run(galerkin<points()>(interpolation, coarse.for_finer(coarse.stencils().of(leak), 0)),
                 tiling());
  });
  clear_vectors();
  coarse.receive_operator();
}

void Level::receive_operator() {
  Executor& executor = context_.executor;
  if (arrival_) {
    for (int k = 0; k < coarse_arrays; ++k)
      arrival_->inwards.run(arrival_->nodes.after(k).read_only(), layout_.by_node(stencils().of(leak + k)));
    executor.clear(arrival_->buffer.data(), arrival_->buffer.bytes());
  }
  operator_halos_.fill();
  executor.run(InvertDiagonal{{}, stencils()}, {layout_.cells(reach + 1)});
}

void Level::invert(const double* weights) {
  classify(weights);
  clear_vectors();
  agree(context_.comm(), [&] {
    if (layout_.nodes().empty()) return;
    const Executor& executor = context_.executor;
    const HostMirror planes(executor, planes_.data(), planes_.size());
    Stencils on_host = stencils();
    on_host.data = planes.data();
    std::vector<double> inverse = dense_inverse(on_host, points_);
    inverse.resize(inverse.size() + SolveCoarsest::group);
    if (inverse_.size() == 0) inverse_ = Buffer<double>(std::ssize(inverse), executor.memory());
    const auto bytes = static_cast<Index>(inverse_.bytes());
    executor.copy_rows(inverse_.data(), bytes, inverse.data(), bytes, bytes, 1);
  });
}

void Level::receive_b() {
  if (arrival_) arrival_->inwards.run(for_finer(b(), 0).read_only(), layout_.by_node(b()));
  b_halos_.fill();
}

void Level::send_z() {
  if (arrival_) arrival_->outwards.run(layout_.by_node(z()).read_only(), for_finer(z(), 1));
  z_halos_.fill();
}

template <int points>
CyclePass<points> Level::pass(Nodes<float> coarse) const {
  return {{}, stencils(), coarsening_, b(), smoothed(), coarse};
}

void Level::descend(Level& coarse) {
  receive_b();
  with_points(points_, [&](auto points) {
    context_.executor.run(Descend<points()>{pass<points()>(coarse.for_finer(coarse.b(), 0))}, tiling());
  });
  smoothed_halos_.fill();
}

void Level::solve_directly() {
  receive_b();
  const Area& nodes = layout_.nodes();
  const SolveCoarsest kernel{{},
                             inverse_.data(),
                             static_cast<int>(nodes.width()),
                             static_cast<int>(nodes.height()),
                             layout_.by_node(b()).read_only(),
                             layout_.by_node(z())};
  context_.executor.run(kernel, kernel.groups());
  send_z();
}

void Level::ascend(Level& coarse) {
  with_points(points_, [&](auto points) {
    context_.executor.run(Ascend<points()>{pass<points()>(coarse.for_finer(coarse.z(), 1)), z()}, tiling());
  });
  send_z();
}

void Level::add_statistics(Statistics& total) const {
  ++total.levels;
  total.bytes += static_cast<Index>(planes_.bytes() + kinds_.bytes() + inverse_.bytes());
  for (const Halos* halos : {&operator_halos_, &b_halos_, &z_halos_, &smoothed_halos_})
    total.halo += halos->statistics();
  if (!arrival_) return;
  total.bytes += static_cast<Index>(arrival_->buffer.bytes());
  total.halo += arrival_->inwards.statistics();
  total.halo += arrival_->outwards.statistics();
}

}  // namespace multigrain::multigrid::detail
