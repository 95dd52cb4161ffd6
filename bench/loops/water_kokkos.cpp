// The shallow-water example on Kokkos's arrays and loops. Kokkos has no halo exchange, so it gets ours.
//   bench-water-kokkos NX NY STEPS [rows]
// The loops are MDRangePolicy, or with `rows` a RangePolicy over the rows, around a SIMD loop.
#include <omp.h>
#include <multigrain/halo/halo.hpp>

#include <Kokkos_Core.hpp>

#include "water.hpp"

namespace multigrain::bench {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;
using Values = Kokkos::View<double** [3], Kokkos::LayoutLeft, Host>;
using Rows = Kokkos::RangePolicy<Host>;
using Plane = Kokkos::MDRangePolicy<Host, Kokkos::Rank<2, Kokkos::Iterate::Left, Kokkos::Iterate::Left>>;

struct Shifted {
  Kokkos::View<double** [3], Kokkos::LayoutLeft, Host, Kokkos::MemoryUnmanaged> values;
  double& operator()(Index i, Index j, Index, Index n) const { return values(i + 1, j + 1, n); }
};

void solve(const Basin& basin, bool by_rows) {
  omp_set_num_threads(Host().concurrency());  // for the exchange
  const halo::Grid grid{MPI_COMM_WORLD, {.cells = {basin.nx, basin.ny}}};
  const halo::Box owned = grid.owned();
  const Index nx = owned.size(0), ny = owned.size(1);
  const Plane plane({0, 0}, {nx, ny}, {nx, 4});
  Values q("q", nx + 2, ny + 2), next("next", nx + 2, ny + 2);
  const water::Column column{basin.nx, basin.ny};
  Kokkos::parallel_for(
      plane, [=](Index i, Index j) { q(i + 1, j + 1, 0) = column(owned.begin[0] + i, owned.begin[1] + j); });
  const halo::Boundary walls{halo::Fill::mirror({1}), halo::Fill::mirror({2})};
  halo::Exchange exchange{
      grid, {halo::view(q.data(), grid, {.components = 3, .boundary = walls})}, {.corners = false}};

  const auto step = [&] {
    const water::WaveSpeed<Shifted> speed_at{{q}};
    const auto of_cell = [=](Index i, Index j, double& most) { most = std::max(most, speed_at(i, j)); };
    const auto of_row = [=](Index j, double& result) {
      double most = result;
#pragma omp simd reduction(max : most)
      for (Index i = 0; i < nx; ++i) {
        const double speed = speed_at(i, j);
        most = speed > most ? speed : most;
      }
      result = most;
    };
    double speed = 0;
    if (by_rows)
      Kokkos::parallel_reduce(Rows(0, ny), of_row, Kokkos::Max<double>(speed));
    else
      Kokkos::parallel_reduce(plane, of_cell, Kokkos::Max<double>(speed));
    speed = global_max(grid.comm(), speed);

    exchange.run();
    const water::Step<Shifted> advance{{q}, {next}, speed};
    const auto advance_row = [=](Index j) {
#pragma omp simd
      for (Index i = 0; i < nx; ++i) advance(i, j);
    };
    if (by_rows)
      Kokkos::parallel_for(Rows(0, ny), advance_row);
    else
      Kokkos::parallel_for(plane, advance);
    Kokkos::fence();
    std::swap(q, next);
    exchange.rebind(0, q.data());
    return speed;
  };
  run_and_report(basin, step, [&] {
    double volume_m3 = 0;
    Kokkos::parallel_reduce(
        plane, [=](Index i, Index j, double& sum) { sum += q(i + 1, j + 1, 0); }, volume_m3);
    return volume_m3;
  });
}

}  // namespace
}  // namespace multigrain::bench

int main(int argc, char** argv) {
  const multigrain::MpiSession session;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  multigrain::bench::solve({argc, argv}, argc > 4);
}
