#include "linpack/solver/solver.hpp"

#include <omp.h>
#include <multigrain/core/shared_library.hpp>

#include <cmath>

#include "linpack/model/system.hpp"
#include "support/gpu.hpp"

namespace multigrain::linpack {
namespace {

constexpr double hpl_threshold = 16;

std::unique_ptr<Backend> gpu_backend() {
  if constexpr (gpu::built) return make_gpu_backend();
  return nullptr;
}

/// Every grid of all ranks.
std::vector<ProcessGrid> all_grids() {
  const int ranks = size_of(MPI_COMM_WORLD);
  std::vector<ProcessGrid> grids;
  for (int p = 1; p <= ranks; ++p)
    if (ranks % p == 0) grids.push_back({p, ranks / p});
  return grids;
}

void factor(Solver& solver) {
  app::Observer silent;
  EXPECT_TRUE(solver.factor(silent));
}

void expect_pass(const Problem& problem, Backend& backend,
                 Interchanges interchanges = Interchanges::automatic) {
  Solver solver(problem, MPI_COMM_WORLD, backend, interchanges);
  factor(solver);
  solver.substitute();
  EXPECT_LT(solver.check().scaled_residual(problem.n), hpl_threshold) << problem.in_words();
}

/// No block divides its size. Some leave ranks without rows or columns.
void expect_odd_sizes_to_pass(Backend& backend, Interchanges interchanges) {
  for (const ProcessGrid grid : all_grids()) {
    expect_pass({1, 4, grid}, backend, interchanges);
    expect_pass({13, 3, grid, Mapping::column_major}, backend, interchanges);
    expect_pass({131, 17, grid}, backend, interchanges);
  }
}

/// LAPACK's DGESV on the whole system.
struct LapackSolution {
  explicit LapackSolution(int order) : n(order), factors(Index{n} * n), x(n) {
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < n; ++j) factors[j * n + i] = system_entry(i, j);
      x[i] = system_entry(i, n);
    }
    std::vector<int> pivots(n);
    int sides = 1, info = -1;
    SharedLibrary({"liblapack.so.3", "libopenblas.so.0"}, "LAPACK")
        .call<void>("dgesv_", &n, &sides, factors.data(), &n, pivots.data(), x.data(), &n, &info);
    EXPECT_EQ(info, 0);
  }

  int n;
  std::vector<double> factors, x;
};

std::vector<double> on_host(const View& matrix, Backend& backend) {
  std::vector<double> values(matrix.rows * matrix.stride);
  backend.copy(values.data(), matrix.data, std::ssize(values) * Index{sizeof(double)});
  backend.drain();
  return values;
}

/// Any other choice of pivots would give another U.
void expect_lapacks_results(Backend& backend) {
  const LapackSolution lapack(151);
  for (const ProcessGrid grid : all_grids()) {
    const Problem problem{lapack.n, 40, grid};
    SCOPED_TRACE(problem.in_words());
    Solver solver(problem, MPI_COMM_WORLD, backend);
    factor(solver);
    solver.substitute();
    const std::vector<double> x = solver.solution(), matrix = on_host(solver.matrix(), backend);
    Index wrong_in_x = 0, wrong_in_u = 0;
    for (Index i = 0; i < problem.n; ++i) wrong_in_x += std::abs(x[i] - lapack.x[i]) < 1e-10 ? 0 : 1;
    const Layout& layout = solver.layout();
    for (Index i = 0; i < layout.rows; ++i)
      for (Index j = layout.across.before(layout.down.global(i)); j < layout.across.before(problem.n); ++j) {
        const double expected = lapack.factors[layout.across.global(j) * problem.n + layout.down.global(i)];
        wrong_in_u += std::abs(matrix[i * solver.matrix().stride + j] - expected) < 1e-10 ? 0 : 1;
      }
    EXPECT_EQ(wrong_in_x, 0);
    EXPECT_EQ(wrong_in_u, 0);
  }
}

void expect_corruption_to_fail(Backend& backend) {
  for (const double error : {1e-7, double{NAN}}) {
    const Problem problem{67, 16, all_grids()[all_grids().size() / 2]};
    Solver solver(problem, MPI_COMM_WORLD, backend);
    factor(solver);
    constexpr Index row = 20, column = 50;
    const Axis down = solver.layout().down, across = solver.layout().across;
    if (down.owner(row) == down.part && across.owner(column) == across.part) {
      const View matrix = solver.matrix();
      const double wrong =
          on_host(matrix, backend)[down.before(row) * matrix.stride + across.before(column)] + error;
      backend.copy(matrix.at(down.before(row), across.before(column)), &wrong, sizeof wrong);
      backend.drain();
    }
    solver.substitute();
    EXPECT_FALSE((Result{.problem = problem, .norms = solver.check()}.passes(hpl_threshold))) << error;
  }
}

class Linpack : public testing::Test {
 protected:
  Linpack() { omp_set_num_threads(size_of(MPI_COMM_WORLD) <= 2 ? 3 : 1); }
  std::unique_ptr<Backend> backend_ = make_cpu_backend();
};

TEST_F(Linpack, PassesTheResidualTestAtSizesThatNoBlockDivides) {
  expect_odd_sizes_to_pass(*backend_, Interchanges::automatic);
}

TEST_F(Linpack, PassesItWithTheGpusOrderOfInterchanges) {
  expect_odd_sizes_to_pass(*backend_, Interchanges::hidden);
}

TEST_F(Linpack, PassesItWhereBHasABlockColumnOfItsOwn) {
  for (const ProcessGrid grid : all_grids()) expect_pass({48, 16, grid}, *backend_);
}

TEST_F(Linpack, PassesItWithPanelsThatTravelInPieces) {
  const Problem problem{1100, 500, all_grids().front()};
  ASSERT_GT(Layout(problem, 0).step(0).panel_words(), Messages::piece_words);
  expect_pass(problem, *backend_);
}

TEST_F(Linpack, FindsLapacksUAndSolution) { expect_lapacks_results(*backend_); }

TEST_F(Linpack, ACorruptedFactorFailsTheResidualTest) { expect_corruption_to_fail(*backend_); }

TEST_F(Linpack, TheNormsAreThoseOfTheWholeSystem) {
  const Problem problem{45, 7, all_grids()[all_grids().size() / 2]};
  Solver solver(problem, MPI_COMM_WORLD, *backend_);
  double a = 0, b = 0;
  for (Index i = 0; i < problem.n; ++i) {
    double row = 0;
    for (Index j = 0; j < problem.n; ++j) row += std::abs(system_entry(i, j));
    a = std::max(a, row);
    b = std::max(b, std::abs(system_entry(i, problem.n)));
  }
  const Norms norms = solver.check();  // of x = 0
  EXPECT_NEAR(norms.a, a, 1e-13);
  EXPECT_EQ(norms.b, b);
  EXPECT_EQ(norms.residual, b);
  EXPECT_DOUBLE_EQ(norms.scaled_residual(problem.n), 0x1p53 / 45);
}

TEST_F(Linpack, OneRanksWishStopsAll) {
  struct Impatient : app::Observer {
    bool interrupted() override { return rank_of(MPI_COMM_WORLD) == size_of(MPI_COMM_WORLD) - 1; }
  } observer;
  for (const ProcessGrid grid : all_grids())
    EXPECT_FALSE(Solver({60, 4, grid}, MPI_COMM_WORLD, *backend_).factor(observer));
}

TEST(LinpackGpu, PassesTheResidualTestAtSizesThatNoBlockDivides) {
  MULTIGRAIN_NEED_GPU();
  const auto backend = gpu_backend();
  expect_odd_sizes_to_pass(*backend, Interchanges::automatic);
  expect_pass({test::gpu_is_sanitized() ? 301 : 2311, 250, all_grids().front()}, *backend);
}

TEST(LinpackGpu, FindsLapacksUAndSolution) {
  MULTIGRAIN_NEED_GPU();
  expect_lapacks_results(*gpu_backend());
}

TEST(LinpackGpu, ACorruptedFactorFailsTheResidualTest) {
  MULTIGRAIN_NEED_GPU();
  expect_corruption_to_fail(*gpu_backend());
}

}  // namespace
}  // namespace multigrain::linpack
