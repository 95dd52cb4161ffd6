// The shallow-water example on PETSc's DMDA: a global vector, a ghosted local one, and SIMD loops over their
// arrays.
//   bench-water-petsc NX NY STEPS
#include <petscdmda.h>

#include "water.hpp"

namespace multigrain::bench {
namespace {

void check(PetscErrorCode status) {
  if (status != 0) throw Error("PETSc failed with code " + std::to_string(status));
}

/// A vector's array, in global indices, for as long as this lives.
class Borrowed {
 public:
  /// Strides, as loading PETSc's pointer to each row would keep GCC from vectorising.
  struct Cells {
    double* origin;
    Index row;
    double& operator()(Index i, Index j, Index, Index n) const { return origin[3 * i + row * j + n]; }
  };

  /// The vector holds `width` cells of each row, from (first_i, first_j).
  Borrowed(Vec vector, Index first_i, Index first_j, Index width) : vector_(vector) {
    check(VecGetArray(vector, &values_));
    cells = {values_ - 3 * (first_i + width * first_j), 3 * width};
  }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() { VecRestoreArray(vector_, &values_); }

  Cells cells{};

 private:
  Vec vector_;
  double* values_ = nullptr;
};

void solve(const Basin& basin) {
  DM dm = nullptr;
  Vec global = nullptr, local = nullptr;
  check(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_GHOSTED, DM_BOUNDARY_GHOSTED, DMDA_STENCIL_STAR, basin.nx,
                     basin.ny, PETSC_DECIDE, PETSC_DECIDE, 3, 1, nullptr, nullptr, &dm));
  check(DMSetUp(dm));
  check(DMCreateGlobalVector(dm, &global));
  check(DMCreateLocalVector(dm, &local));
  DMDALocalInfo info{};
  check(DMDAGetLocalInfo(dm, &info));
  const Index x0 = info.xs, x1 = x0 + info.xm, y0 = info.ys, y1 = y0 + info.ym;
  {
    const Borrowed start(global, x0, y0, info.xm);
    for (Index j = y0; j < y1; ++j)
      for (Index i = x0; i < x1; ++i) start.cells(i, j, 0, 0) = water::Column{basin.nx, basin.ny}(i, j);
  }

  const auto step = [&] {
    check(DMGlobalToLocal(dm, global, INSERT_VALUES, local));
    const Borrowed q(local, info.gxs, info.gys, info.gxm), next(global, x0, y0, info.xm);
    const auto reflect = [&](Index i, Index j, Index from_i, Index from_j) {
      for (int n = 0; n < 3; ++n) q.cells(i, j, 0, n) = q.cells(from_i, from_j, 0, n);
      q.cells(i, j, 0, i != from_i ? 1 : 2) *= -1;
    };
    for (Index j = y0; j < y1 && x0 == 0; ++j) reflect(-1, j, 0, j);
    for (Index j = y0; j < y1 && x1 == basin.nx; ++j) reflect(x1, j, x1 - 1, j);
    for (Index i = x0; i < x1 && y0 == 0; ++i) reflect(i, -1, i, 0);
    for (Index i = x0; i < x1 && y1 == basin.ny; ++i) reflect(i, y1, i, y1 - 1);

    const water::WaveSpeed<Borrowed::Cells> speed_at{q.cells};
    double most = 0;
    for (Index j = y0; j < y1; ++j)
#pragma omp simd reduction(max : most)
      for (Index i = x0; i < x1; ++i) {
        const double speed = speed_at(i, j);
        most = speed > most ? speed : most;
      }
    const water::Step<Borrowed::Cells> advance{q.cells, next.cells, global_max(PETSC_COMM_WORLD, most)};
    for (Index j = y0; j < y1; ++j)
#pragma omp simd
      for (Index i = x0; i < x1; ++i) advance(i, j);
    return advance.speed;
  };
  run_and_report(basin, step, [&] {
    PetscReal volume_m3 = 0;
    check(VecStrideNorm(global, 0, NORM_1, &volume_m3));
    return rank_of(PETSC_COMM_WORLD) == 0 ? volume_m3 : 0;
  });
  check(VecDestroy(&local));
  check(VecDestroy(&global));
  check(DMDestroy(&dm));
}

}  // namespace
}  // namespace multigrain::bench

int main(int argc, char** argv) {
  multigrain::bench::check(PetscInitializeNoArguments());
  multigrain::bench::solve({argc, argv});
  return PetscFinalize();
}
