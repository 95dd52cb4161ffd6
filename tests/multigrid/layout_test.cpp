// What must not change the bits.
#include <gtest/gtest.h>
#include <omp.h>
#include <multigrain/core/buffer.hpp>

#include "specimen.hpp"
#include "support/gpu.hpp"

namespace multigrain::multigrid::test {
namespace {

const Goal few_iterations{.max_iterations = 3};

std::vector<Problem> assorted_problems() {
  std::vector<Problem> all;
  for (const char* name : {"coax", "microstrip", "flat", "tall", "lakes"})
    all.push_back(problems::make(name, 450, 333));
  all.push_back(problems::make("lines", 2100, 20));
  for (Index seed = 0; seed < 6; ++seed) all.push_back(random_problem(seed, 300));
  return all;
}

void expect_same(const Solution& got, const Solution& wanted, const Problem& problem) {
  EXPECT_TRUE(same_bits(got.u, wanted.u)) << problem.nx << " x " << problem.ny;
  EXPECT_EQ(got.result.residual.largest, wanted.result.residual.largest);
  EXPECT_EQ(got.result.imbalance, wanted.result.imbalance);
  EXPECT_EQ(got.statistics.floating_pieces, wanted.statistics.floating_pieces);
}

/// Rank 0 has the top, and the others lie side by side below it. The last has nothing, if there are over
/// three.
halo::Grid uneven_grid(const Problem& problem) {
  const Index rank = rank_of(MPI_COMM_WORLD);
  const Index below = std::min(size_of(MPI_COMM_WORLD) - 1, 2);
  const Index cut = below == 0 ? 0 : problem.ny * 5 / 8;
  const auto edge = [&](Index k) { return problem.nx * k * k / (below * below); };
  const halo::Box box = rank == 0       ? halo::Box{{0, cut}, {problem.nx, problem.ny}}
                        : rank <= below ? halo::Box{{edge(rank - 1), 0}, {edge(rank), cut}}
                                        : halo::Box{};
  return {MPI_COMM_WORLD, {.cells = {problem.nx, problem.ny}}, box};
}

TEST(MultigridBits, AreTheSameForAnyRanksBlocksAndThreads) {
  const int threads = omp_get_max_threads();
  for (const Problem& problem : assorted_problems()) {
    omp_set_num_threads(1);
    const Solution alone = Specimen(problem, MPI_COMM_SELF).solve(few_iterations);
    expect_same(
        Specimen(problem, uneven_grid(problem)).solve(few_iterations, {.variant = halo::Variant::sync}),
        alone, problem);
    omp_set_num_threads(size_of(MPI_COMM_WORLD) == 1 ? 3 : 1);
    expect_same(Specimen(problem).solve(few_iterations), alone, problem);
  }
  omp_set_num_threads(threads);
}

TEST(MultigridBits, AfterAnUpdateAreThoseOfANewSolver) {
  const Specimen first(problems::make("inclusions", 260, 150));
  Solver solver(first.grid, first.arrays.matrix());
  for (const char* name : {"river", "coax", "tall", "lakes", "points"}) {
    const Specimen next(problems::make(name, 260, 150), first.grid);
    solver.update(next.arrays.matrix());
    const Solution fresh = next.solve(few_iterations);
    expect_same(next.solve(solver, few_iterations), fresh, next.problem);
    expect_same(next.solve(solver, few_iterations), fresh, next.problem);
  }
}

TEST(MultigridBits, AfterAStopAndARestartAreThoseOfAnUnbrokenSolve) {
  const Specimen specimen(problems::make("lines", 200, 170));
  const Solution unbroken = specimen.solve({.largest = 1e-13});
  std::vector<double> u = specimen.arrays.u;
  std::vector<float> direction(u.size());
  Solver solver(specimen.grid, specimen.arrays.matrix());
  const auto save_at_third = [&](const Progress& progress) {
    if (progress.iterations == 3) {
      solver.copy_solution({u.data()});
      solver.copy_direction({direction.data()});
    }
    return progress.iterations < 5;
  };
  const Result stopped = specimen.solve(solver, {.largest = 1e-13, .proceed = save_at_third}).result;
  EXPECT_EQ(stopped.ending, Ending::stopped);
  EXPECT_EQ(stopped.iterations, 5);

  const Result rest = Solver(specimen.grid, specimen.arrays.matrix())
                          .solve({u.data()}, {}, {.largest = 1e-13}, {direction.data()});
  EXPECT_EQ(3 + rest.iterations, unbroken.result.iterations);
  EXPECT_TRUE(same_bits(specimen.gathered(u), unbroken.u));
}

/// With NaN between the rows, and in the links that leave the grid.
void expect_padding_to_be_ignored(Device device) {
  const Specimen specimen(problems::make("microstrip", 150, 131));
  const halo::Box block = specimen.grid.owned();
  const Index width = block.size(0);
  const Index pitch = width + 3;
  const auto padded = [&](const std::vector<double>& dense, Index last_x, Index last_y) {
    std::vector<double> rows(pitch * block.size(1), NAN);
    for (Index k = 0; k < block.cells(); ++k)
      if (block.begin[0] + k % width <= last_x && block.begin[1] + k / width <= last_y)
        rows[k / width * pitch + k % width] = dense[k];
    return rows;
  };
  const auto east = padded(specimen.arrays.east, 148, 130);
  const auto north = padded(specimen.arrays.north, 149, 129);
  auto u = padded(specimen.arrays.u, 149, 130);
  Solver(specimen.grid, {{east.data(), pitch}, {north.data(), pitch}, {specimen.arrays.fixed.data()}},
         {.device = device})
      .solve({u.data(), pitch}, {}, few_iterations);
  std::erase_if(u, [](double value) { return std::isnan(value); });
  ASSERT_EQ(std::ssize(u), block.cells());
  EXPECT_TRUE(same_bits(specimen.gathered(u), specimen.solve(few_iterations).u));
}

TEST(MultigridBits, DoNotDependOnWhatLiesAroundTheBlock) { expect_padding_to_be_ignored(Device::cpu); }

TEST(MultigridGpu, IgnoresWhatLiesAroundTheBlock) {
  MULTIGRAIN_NEED_GPU();
  expect_padding_to_be_ignored(Device::gpu);
}

TEST(MultigridGpu, GivesTheBitsOfTheCpuAloneAndBesideIt) {
  MULTIGRAIN_NEED_GPU();
  const gpu::Stream stream;
  const Device mixed = rank_of(MPI_COMM_WORLD) % 2 == 0 ? Device::gpu : Device::cpu;
  for (const Problem& problem : assorted_problems()) {
    const Specimen specimen(problem);
    const Solution on_cpu = specimen.solve(few_iterations);
    expect_same(specimen.solve(few_iterations, {.device = Device::gpu}), on_cpu, problem);
    expect_same(specimen.solve(few_iterations, {.device = mixed, .stream = stream.get()}), on_cpu, problem);
  }
}

TEST(MultigridGpu, WorksOnArraysInItsOwnMemoryAfterAnUpdate) {
  MULTIGRAIN_NEED_GPU();
  const Specimen specimen(problems::make("river", 300, 257));
  const auto uploaded = [](const std::vector<double>& values) {
    Buffer<double> copy(std::ssize(values), Memory::device);
    gpu::copy(copy.data(), values.data(), copy.bytes(), nullptr);
    return copy;
  };
  const auto east = uploaded(specimen.arrays.east);
  const auto north = uploaded(specimen.arrays.north);
  const auto f = uploaded(specimen.arrays.f);
  const auto u = uploaded(specimen.arrays.u);
  Solver solver(specimen.grid, {.east = {nullptr, 0, 100}}, {.device = Device::gpu});
  static_cast<void>(specimen.solve(solver, few_iterations));
  solver.update({{east.data()}, {north.data()}});
  solver.solve({u.data()}, {f.data()}, {.reduction = 1e-9});
  std::vector<double> got(u.size());
  gpu::copy(got.data(), u.data(), u.bytes(), nullptr);
  gpu::synchronize(nullptr);
  EXPECT_TRUE(same_bits(specimen.gathered(got), specimen.solve({.reduction = 1e-9}).u));
  EXPECT_THROW(Solver(specimen.grid, {{east.data()}}), InputError);
}

}  // namespace
}  // namespace multigrain::multigrid::test
