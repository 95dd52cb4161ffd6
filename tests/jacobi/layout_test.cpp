// The field has the bits of plain serial sweeps, however the work is laid out.
#include <gmock/gmock.h>
#include <omp.h>

#include <random>

#include "jacobi/figures.hpp"
#include "jacobi/files/checkpoint.hpp"
#include "jacobi/reference.hpp"
#include "support/gpu.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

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

void check_random_layouts(Device device) {
  const int ranks = size_of(MPI_COMM_WORLD);
  std::mt19937 random(ranks);
  const auto pick = [&](std::initializer_list<int> choices) {
    return choices.begin()[random() % choices.size()];
  };
  for (int trial = 0; trial < (test::gpu_is_racechecked() ? 8 : 24); ++trial) {
    const Plate plate = busy_plate(pick({3, 5, 37, 263, 1031, 1543}), pick({3, 4, 29, 131, 211}));
    const Kernel kernel{.single = trial % 2 == 0, .accelerated = trial % 4 < 2};
    Options options{.device = device,
                    .depth = pick({0, 0, 1, 2, 3, 7, 12, 17, 53}),
                    .variant = static_cast<halo::Variant>(trial % 3)};
    for (int rank = 0; trial % 5 == 0 && rank < ranks; ++rank)
      options.weights.push_back(rank == 0 ? 1 : pick({0, 1, 5}));
    const Index sweeps = test::gpu_is_racechecked() ? pick({1, 9, 19}) : pick({1, 26, 59});
    omp_set_num_threads(pick({1, 2, 3}));
    Relaxation field(plate, with(kernel, options), MPI_COMM_WORLD);
    sweep(field, sweeps);
    EXPECT_EQ(distance(field, serial_sweeps(plate, kernel, sweeps)), 0)
        << "trial " << trial << ": " << plate.nx << " x " << plate.ny << ", depth " << field.depth();
  }
}

/// The front of the solution crosses tiles without fixed nodes, far enough to underflow a float.
void check_large_plate(Device device) {
  const Plate plate = busy_plate(1499, 1013);
  const Index sweeps = test::gpu_is_racechecked() ? 8 : 100;
  omp_set_num_threads(2);
  for (const Kernel kernel : {Kernel{true, false}, {false, false}, {true, true}, {false, true}}) {
    Relaxation field(plate, with(kernel, {.device = device}), MPI_COMM_WORLD);
    sweep(field, sweeps);
    EXPECT_EQ(distance(field, serial_sweeps(plate, kernel, sweeps)), 0);
  }
}

/// Narrow rows share their margins, and low plates take shorter passes.
void check_thin_plates(Device device) {
  const Index length = test::gpu_is_racechecked() ? 1'201 : 20'011;
  const Index sweeps = test::gpu_is_racechecked() ? 9 : 43;
  omp_set_num_threads(1);
  int trial = 0;
  for (const auto& [nx, ny] : {std::pair<Index, Index>{3, length}, {6, length}, {15, length}, {length, 7}})
    for (const bool single : {false, true}) {
      const Plate plate = busy_plate(nx, ny);
      const Kernel kernel{.single = single, .accelerated = ++trial % 4 < 2};
      Relaxation field(plate, with(kernel, {.device = device}), MPI_COMM_WORLD);
      sweep(field, sweeps);
      EXPECT_EQ(distance(field, serial_sweeps(plate, kernel, sweeps)), 0) << nx << " x " << ny;
    }
}

void check_readings_against_one_cpu(Device device) {
  const double tolerance = test::gpu_is_racechecked() ? 1 : 1e-8;
  omp_set_num_threads(1);
  for (const Method method : {Method::chebyshev, Method::multigrid}) {
    const Plate plate = busy_plate(67, 43);
    const Options options{.tolerance = tolerance, .method = method, .grid_error = false};
    Options spread = options;
    spread.device = device;
    EXPECT_EQ(figures_of(solve(plate, spread, MPI_COMM_WORLD, silent)),
              figures_of(solve(plate, options, MPI_COMM_SELF, silent)));
  }
}

/// The second plate is so narrow that its rows share their margins.
void check_materials_against_one_cpu(Device device) {
  int trial = 0;
  for (const Plate& plate : {mixed_plate(131, 75), mixed_plate(13, 40)})
    for (const Kernel kernel : every_kernel) {
      const Options options = with(kernel, {.iterations = kernel.multigrid ? 4 : 23});
      Options spread = options;
      spread.device = device;
      spread.depth = ++trial % 4;
      spread.variant = static_cast<halo::Variant>(trial % 3);
      omp_set_num_threads(1);
      const Results alone = solve(plate, options, MPI_COMM_SELF, silent);
      omp_set_num_threads(size_of(MPI_COMM_WORLD) == 1 ? 3 : 1);
      EXPECT_EQ(figures_of(solve(plate, spread, MPI_COMM_WORLD, silent)), figures_of(alone))
          << "trial " << trial;
    }
}

struct StopAt : app::Observer {
  explicit StopAt(double at) : sweep(at) {}
  [[nodiscard]] app::Pauses pauses() const override { return {.stop_at = sweep}; }
  double sweep;
};

/// Sweeps towards `tolerance`, or 300 times without one, but no further than `stop_at`. Files with empty
/// names are left out.
Results solve_in_part(MPI_Comm comm, Options options, std::optional<double> tolerance,
                      const std::string& restart, const std::string& checkpoint = "",
                      double stop_at = HUGE_VAL, const Plate& plate = busy_plate(23, 19)) {
  options.tolerance = tolerance;
  options.grid_error = false;
  if (!tolerance) options.iterations = 300;
  StopAt observer(stop_at);
  Solver solver(plate, options, comm, observer);
  if (!restart.empty()) solver.state() = read_checkpoint(restart, solver.field());
  solver.run();
  if (!checkpoint.empty()) write_checkpoint({checkpoint}, solver.field(), solver.state());
  return solver.results();
}

/// Single precision cannot prove the tolerance, so those solves go through many rounds until they stall.
void check_restarts(Device device) {
  if (size_of(MPI_COMM_WORLD) > 4) GTEST_SKIP() << "more ranks would add only waiting";
  const test::Scratch folder;
  std::string path = folder.path("c.nc");
  broadcast(MPI_COMM_WORLD, path);
  omp_set_num_threads(1);
  std::vector<double> weights(size_of(MPI_COMM_WORLD));
  for (std::size_t rank = 0; rank < weights.size(); ++rank) weights[rank] = (rank + 1) % 3;
  for (const Kernel kernel : {Kernel{true, false}, {false, false}, {true, true}, {false, true}})
    for (const auto tolerance : {std::optional<double>{}, std::optional(1e-9)}) {
      if (test::gpu_is_racechecked() && (tolerance || kernel.single == kernel.accelerated)) continue;
      const Results unbroken = solve_in_part(MPI_COMM_SELF, with(kernel), tolerance, "");
      solve_in_part(MPI_COMM_WORLD, with(kernel, {.device = device, .depth = 7}), tolerance, "", path, 41);
      solve_in_part(MPI_COMM_WORLD, with(kernel, {.device = device, .depth = 32, .weights = weights}),
                    tolerance, path, path, static_cast<double>(unbroken.iterations - 5));
      EXPECT_EQ(figures_of(solve_in_part(MPI_COMM_SELF, with(kernel), tolerance, path)),
                figures_of(unbroken));
    }
  for (const Plate& plate : {busy_plate(67, 43), mixed_plate(67, 43)}) {
    const Results unbroken = solve_in_part(MPI_COMM_SELF, {}, 1e-9, "", "", HUGE_VAL, plate);
    solve_in_part(MPI_COMM_WORLD, {.device = device}, 1e-9, "", path, 2, plate);
    EXPECT_EQ(
        solve_in_part(MPI_COMM_WORLD, {.device = device, .weights = weights}, 1e-9, path, path, 4, plate)
            .iterations,
        4);
    EXPECT_EQ(figures_of(solve_in_part(MPI_COMM_SELF, {}, 1e-9, path, "", HUGE_VAL, plate)),
              figures_of(unbroken));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(Layout, MayChangeAtARestartWithoutChangingABit) { check_restarts(Device::cpu); }

TEST(Checkpoint, GoesOnToAnotherGoal) {
  const test::Scratch folder;
  const std::string path = folder.path("c.nc");
  const Options options{.method = Method::chebyshev};
  solve_in_part(MPI_COMM_SELF, options, std::nullopt, "", path, 17);
  for (const double tolerance : {1e-3, 1e-11}) {
    const Results results = solve_in_part(MPI_COMM_SELF, options, tolerance, path, path);
    EXPECT_TRUE(results.converged);
    EXPECT_LE(results.error_bound, tolerance);
  }
}

TEST(Checkpoint, FromBeforeAThinWallHeldItsNodesGoesOnWithTheWall) {
  const test::Scratch folder;
  Image image{100, 100, std::vector<std::uint8_t>(10'000)};
  const auto plate = [&] { return Plate{.nx = 11, .ny = 11, .electrodes = {{"wall", -3, image}}}; };
  Relaxation unwalled(plate(), {.method = Method::chebyshev}, MPI_COMM_SELF);
  IterationState state;
  converge(unwalled, state, {1e-9}, silent);

  // The checkpoint names the wall, but its field is the one without.
  for (Index row = 20; row < 80; ++row) image.at(43, row) = 1;
  Relaxation field(plate(), {.method = Method::chebyshev}, MPI_COMM_SELF);
  const Rect& nodes = field.block().shape().owned;
  std::vector<double> values(nodes.nodes());
  for (const int age : {0, 1}) {
    unwalled.block().save(age, nodes, values.data());
    field.block().restore(age, nodes, values.data());
  }
  write_checkpoint({folder.path("c.nc")}, field, state);

  state = read_checkpoint(folder.path("c.nc"), field);
  converge(field, state, {1e-9}, silent);
  EXPECT_LE(distance(field, exact_solution(plate())), 1e-9);
}

TEST(Checkpoint, ThatIsDamagedOrOfAnotherProblemIsRefused) {
  const test::Scratch folder;
  solve_in_part(MPI_COMM_SELF, {}, std::nullopt, "", folder.path("c.nc"), 17);
  const auto refusal = [&](const std::string& bytes, const Plate& plate, const Kernel& kernel = {}) {
    Relaxation field(plate, with(kernel), MPI_COMM_SELF);
    return test::refusal_of([&] { return read_checkpoint(folder.write("other.nc", bytes), field); });
  };
  using testing::HasSubstr;
  std::string bytes = folder.read("c.nc");
  Plate plate = busy_plate(23, 19);
  EXPECT_THAT(refusal(bytes, busy_plate(23, 21)), HasSubstr("the size 23x19, not 23x21"));
  EXPECT_THAT(refusal(bytes, plate, {.single = true}), HasSubstr("the precision double, not single"));
  EXPECT_THAT(refusal(bytes, plate, {.accelerated = true}), HasSubstr("the method jacobi, not chebyshev"));
  for (const std::size_t length : {std::size_t{0}, std::size_t{100}, bytes.size() - 1})
    EXPECT_THAT(refusal(bytes.substr(0, length), plate), HasSubstr("cut short"));
  std::string vast = bytes;
  vast[bytes.find("multigrain_checkpoint") + 24 + 4 + 4] ^= 0x40;  // the length of that attribute
  EXPECT_THAT(refusal(vast, plate), HasSubstr("damaged"));
  plate.electrodes[1].potential = 2;
  EXPECT_THAT(refusal(bytes, plate), HasSubstr("0.03] at 1.7, not circle"));
  plate = busy_plate(23, 19);
  plate.dielectrics = {{2, Circle{0.5, 0.5, 0.1}}};
  EXPECT_THAT(refusal(bytes, plate), HasSubstr("the dielectric none, not circle [0.5, 0.5, 0.1] with 2"));
  bytes[bytes.size() - 500] ^= 1;
  EXPECT_THAT(refusal(bytes, busy_plate(23, 19)), HasSubstr("damaged"));
}

TEST(Layout, NeverChangesABit) { check_random_layouts(Device::cpu); }
TEST(Layout, LeavesTheStopAndTheReadingsAlone) { check_readings_against_one_cpu(Device::cpu); }
TEST(Layout, NeverChangesABitWithAllKindsOfMaterial) { check_materials_against_one_cpu(Device::cpu); }
TEST(Layout, HoldsOnThinPlates) { check_thin_plates(Device::cpu); }
TEST(Layout, HoldsOnALargePlate) {
  if (size_of(MPI_COMM_WORLD) > 4) GTEST_SKIP() << "every rank would repeat the serial sweeps";
  check_large_plate(Device::cpu);
}

TEST(GpuLayout, NeverChangesABit) {
  MULTIGRAIN_NEED_GPU();
  check_random_layouts(Device::gpu);
  check_large_plate(Device::gpu);
  check_thin_plates(Device::gpu);
}
TEST(GpuLayout, NeverChangesABitWithAllKindsOfMaterial) {
  MULTIGRAIN_NEED_GPU();
  check_materials_against_one_cpu(Device::gpu);
}
TEST(GpuLayout, HoldsWhereTilesAreJoined) {
  MULTIGRAIN_NEED_GPU();
  if (size_of(MPI_COMM_WORLD) > 1) GTEST_SKIP() << "smaller blocks have too few tiles";
  Plate plate{.nx = 6007, .ny = 7001};
  for (double y = 0.03; y < plate.height(); y += 0.1)  // the fronts from these dots reach many tiles
    for (double x = 0.02; x < 1; x += 0.055) plate.electrodes.push_back({"dot", x + y, Circle{x, y, 0.001}});
  omp_set_num_threads(omp_get_num_procs());
  const Index sweeps = test::gpu_is_racechecked() ? 8 : test::gpu_is_sanitized() ? 16 : 80;
  for (const Kernel kernel : {Kernel{true, false}, {false, false}, {false, true}}) {
    if (test::gpu_is_racechecked() && (kernel.single || kernel.accelerated)) continue;
    const auto checksum_on = [&](Device device) {
      Relaxation field(plate, with(kernel, {.device = device}), MPI_COMM_WORLD);
      sweep(field, sweeps);
      field.error_bound();
      return take_readings(field).checksum;
    };
    EXPECT_EQ(checksum_on(Device::gpu), checksum_on(Device::cpu));
  }
}
TEST(GpuLayout, MayChangeAtARestartWithoutChangingABit) {
  MULTIGRAIN_NEED_GPU();
  check_restarts(Device::gpu);
}
TEST(GpuLayout, LeavesTheStopAndTheReadingsAlone) {
  MULTIGRAIN_NEED_GPU();
  check_readings_against_one_cpu(Device::gpu);
}

}  // namespace
}  // namespace multigrain::jacobi
