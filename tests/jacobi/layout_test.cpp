// The field has the bits of plain serial sweeps, however the work is laid out.
#include <omp.h>

#include <random>

#include "jacobi/reference.hpp"
#include "support/gpu.hpp"

namespace multigrain::jacobi {
namespace {

/// Both signs, an electrode that fills whole tiles, and one on an edge.
Plate busy_plate(Index nx, Index ny) {
  Plate plate{.nx = nx, .ny = ny, .edges = {.left = -0.3, .right = 7.1, .bottom = 0, .top = 2.5}};
  const double height = plate.height();
  plate.electrodes = {{"slab", -4.2, Rectangle{0.6, 0.55 * height, 0.97, height}},
                      {"dot", 1.7, Circle{0.1, 0.3 * height, 0.03}}};
  plate.probes = {{"between", 0.377, 0.41 * height}, {"corner", 1, height}};
  return plate;
}

Relaxation after_sweeps(MPI_Comm comm, const Plate& plate, const RelaxationOptions& options, Index sweeps) {
  Relaxation field(comm, plate, options);
  app::Progress silent(false);
  iterate(field, sweeps, silent);
  return field;
}

void check_random_layouts(Device device) {
  const int ranks = size_of(MPI_COMM_WORLD);
  std::mt19937 random(ranks);
  const auto pick = [&](std::initializer_list<int> choices) {
    return choices.begin()[random() % choices.size()];
  };
  for (int trial = 0; trial < 24; ++trial) {
    const Plate plate = busy_plate(pick({3, 5, 37, 263, 1031, 1543}), pick({3, 4, 29, 131, 211}));
    RelaxationOptions options{.kernel = {.single = trial % 2 == 0, .accelerated = trial % 4 < 2},
                              .device = device,
                              .depth = pick({0, 0, 1, 2, 3, 7, 12, 17, 53}),
                              .variant = static_cast<halo::Variant>(trial % 3)};
    for (int rank = 0; trial % 5 == 0 && rank < ranks; ++rank)
      options.weights.push_back(rank == 0 ? 1 : pick({0, 1, 5}));
    const Index sweeps = pick({1, 26, 59});
    omp_set_num_threads(pick({1, 2, 3}));
    Relaxation field = after_sweeps(MPI_COMM_WORLD, plate, options, sweeps);
    EXPECT_EQ(distance(field, serial_sweeps(plate, options.kernel, sweeps)), 0)
        << "trial " << trial << ": " << plate.nx << " x " << plate.ny << ", depth " << field.depth();
  }
}

/// The front of the solution crosses tiles without fixed nodes, far enough to underflow a float.
void check_large_plate(Device device) {
  const Plate plate = busy_plate(1499, 1013);
  omp_set_num_threads(2);
  for (const Kernel kernel : {Kernel{true, false}, {false, false}, {true, true}, {false, true}}) {
    Relaxation field = after_sweeps(MPI_COMM_WORLD, plate, {.kernel = kernel, .device = device}, 100);
    EXPECT_EQ(distance(field, serial_sweeps(plate, kernel, 100)), 0);
  }
}

void check_readings_against_one_cpu(Device device) {
  const Plate plate = busy_plate(67, 43);
  omp_set_num_threads(1);
  const auto solve = [&](MPI_Comm comm, Device on, int depth) {
    Relaxation field(comm, plate, {.kernel = {.accelerated = true}, .device = on, .depth = depth});
    app::Progress silent(false);
    const Outcome outcome = converge(field, {1e-8}, silent);
    const Readings readings = readings_of(field);
    return std::tuple(outcome.iterations, outcome.error_bound, readings.checksum, readings.probes,
                      readings.charges);
  };
  EXPECT_EQ(solve(MPI_COMM_WORLD, device, 0), solve(MPI_COMM_SELF, Device::cpu, 1));
}

TEST(Layout, NeverChangesABit) { check_random_layouts(Device::cpu); }
TEST(Layout, LeavesTheStopAndTheReadingsAlone) { check_readings_against_one_cpu(Device::cpu); }
TEST(Layout, HoldsOnALargePlate) {
  if (size_of(MPI_COMM_WORLD) > 4) GTEST_SKIP() << "every rank would repeat the serial sweeps";
  check_large_plate(Device::cpu);
}

TEST(GpuLayout, NeverChangesABit) {
  MULTIGRAIN_NEED_GPU();
  check_random_layouts(Device::gpu);
  check_large_plate(Device::gpu);
}
TEST(GpuLayout, LeavesTheStopAndTheReadingsAlone) {
  MULTIGRAIN_NEED_GPU();
  check_readings_against_one_cpu(Device::gpu);
}

}  // namespace
}  // namespace multigrain::jacobi
