#include <gtest/gtest.h>

#include <chrono>
#include <numeric>
#include <thread>

#include "refusal.hpp"
#include "slow_kernels.hpp"
#include "specimen.hpp"
#include "support/gpu.hpp"

namespace multigrain::halo {
namespace {

std::vector<Transport> usable_transports() {
  std::vector<Transport> all{Transport::staged, Transport::ipc};
  if (mpi_is_cuda_aware()) all.push_back(Transport::direct);
  return all;
}

/// A kernel that occupies a stream until the host lets it go.
class Gate {
 public:
  explicit Gate(gpu::StreamHandle stream) {
    flag_[0] = 0;
    if constexpr (gpu::built) wait_on_device(flag_.data(), stream);
    passed_.record(stream);
  }
  [[nodiscard]] bool holds() const { return !passed_.done(); }
  void open() {
    *static_cast<volatile int*>(flag_.data()) = 1;
    passed_.synchronize();
  }

 private:
  Buffer<int> flag_{1, Memory::pinned};
  gpu::Event passed_;
};

Grid torus() { return {MPI_COMM_WORLD, {.cells = {24, 20}, .periodic = {true, true}}}; }

TEST(GpuExchange, ComesAfterSlowWorkThatWritesTheRimOrReadsTheHalo) {
  MULTIGRAIN_NEED_GPU();
  const Grid grid = torus();
  const gpu::Stream stream;
  for (const Transport transport : usable_transports()) {
    SCOPED_TRACE(name(transport));
    std::vector<Specimen> arrays;
    arrays.reserve(4);
    for (int i = 0; i < 4; ++i) arrays.emplace_back(grid, SpecimenOptions{.memory = Memory::device});
    auto [field, before, fresh, after] = std::tie(arrays[0], arrays[1], arrays[2], arrays[3]);
    fresh.fill(2);
    after.fill(2);
    Exchange exchange(grid, {field.field()}, {.transport = transport});

    Gate gate(stream.get());
    gpu::copy(before.data(), field.data(), field.bytes(), stream.get());
    gpu::copy(field.data(), fresh.data(), field.bytes(), stream.get());
    auto pending = exchange.start(stream.get());
    for (int i = 0; i < 20; ++i) {
      pending.progress();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    EXPECT_TRUE(gate.holds()) << "start() or progress() blocked the host";
    gate.open();
    pending.finish();
    gpu::copy(after.data(), field.data(), field.bytes(), stream.get());
    gpu::synchronize(stream.get());
    EXPECT_EQ(before.fault(std::vector<Index>(grid.size(), 0)), "");
    EXPECT_EQ(after.fault(), "");
  }
}

TEST(GpuExchange, FillsTheWallsForWorkThatIsQueuedAfterTheStart) {
  MULTIGRAIN_NEED_GPU();
  const Grid grid(MPI_COMM_SELF, {.cells = {24, 20}});
  const gpu::Stream stream;
  const std::array<Wall, 2> walls{Wall{Fill::Kind::mirror}, Wall{Fill::Kind::function}};
  const SpecimenOptions options{.memory = Memory::device, .walls = {walls, walls}};
  Specimen field(grid, options), seen(grid, options);
  Exchange exchange(grid, {field.field()});
  Gate gate(stream.get());
  const Pending pending = exchange.start(stream.get());
  gpu::copy(seen.data(), field.data(), field.bytes(), stream.get());
  gate.open();
  gpu::synchronize(stream.get());
  EXPECT_EQ(seen.fault(), "");
}

TEST(GpuExchange, InReverseAddsAfterWorkThatIsQueuedBeforeTheFinish) {
  MULTIGRAIN_NEED_GPU();
  const Grid grid = torus();
  const gpu::Stream stream;
  for (const Transport transport : usable_transports()) {
    const SpecimenOptions options{.field = {.number = Number::float64}, .memory = Memory::device};
    Specimen field(grid, options), same(grid, options);
    Exchange exchange(grid, {field.field()}, {.transport = transport, .direction = Direction::reverse});
    exchange.run();  // MPI may set up its own GPU resources at first use
    gpu::synchronize(nullptr);
    field.deposit(2);
    same.deposit(2);
    auto pending = exchange.start(stream.get());
    Gate gate(stream.get());
    gpu::copy(field.data(), same.data(), field.bytes(), stream.get());  // It would undo earlier additions.
    pending.finish();
    gate.open();
    gpu::synchronize(stream.get());
    EXPECT_EQ(field.fault_of_sums(true), "") << name(transport);
  }
}

TEST(GpuExchange, CompletesWhileTheInteriorKernelStillRuns) {
  MULTIGRAIN_NEED_GPU();
  const Grid grid = torus();
  const gpu::Stream interior;
  const gpu::Stream rim;
  for (const Transport transport : usable_transports()) {
    SCOPED_TRACE(name(transport));
    Specimen specimen(grid, {.memory = Memory::device});
    Exchange exchange(grid, {specimen.field()}, {.transport = transport});
    exchange.run();  // MPI may set up its own GPU resources at first use
    specimen.fill(2);
    auto pending = exchange.start(interior.get());
    Gate gate(interior.get());
    pending.finish(rim.get());
    gpu::synchronize(rim.get());
    EXPECT_TRUE(gate.holds());
    gate.open();
    EXPECT_EQ(specimen.fault(), "");
    EXPECT_GT(exchange.statistics().staging_s, 0);
  }
}

TEST(GpuExchange, FillsDeepHalosOfSwappedBuffersBesideAHostField) {
  MULTIGRAIN_NEED_GPU();
  const Grid grid(MPI_COMM_WORLD,
                  {.cells = {1100, 32 * size_of(MPI_COMM_WORLD)}, .periodic = {true, true}, .ranks = {1, 0}});
  const SpecimenOptions deep{.field = {.width = 32}, .padding = {0, 4}, .memory = Memory::device};
  std::array pair{Specimen(grid, deep), Specimen(grid, deep)};
  Specimen last(grid, {.element_bytes = 2, .salt = 2, .memory = Memory::device});
  for (const Memory memory : {Memory::device, Memory::host})
    for (const Transport transport : usable_transports()) {
      SCOPED_TRACE(name(transport));
      Specimen middle(grid, {.element_bytes = 1, .salt = 1, .memory = memory});
      Exchange exchange(grid, {pair[0].field(), middle.field(), last.field()}, {.transport = transport});
      for (int step = 0; step < 3; ++step) {
        for (Specimen* specimen : {&pair[step % 2], &middle, &last}) specimen->fill(step + 2);
        exchange.rebind(0, pair[step % 2].data());
        exchange.run();
        for (Specimen* specimen : {&pair[step % 2], &middle, &last}) EXPECT_EQ(specimen->fault(), "");
      }
      int on_host = 0;
      EXPECT_THAT([&] { exchange.rebind(0, &on_host); }, is_refused_with("GPU memory"));
    }
}

TEST(GpuExchange, TakesMoreFieldsThanOneLaunchDoes) {
  MULTIGRAIN_NEED_GPU();
  const Grid grid = torus();
  std::vector<Specimen> specimens;
  std::vector<Field> fields(70);
  for (int salt = 0; Field & field : fields)
    field = specimens.emplace_back(grid, SpecimenOptions{.salt = salt++, .memory = Memory::device}).field();
  Exchange(grid, fields, Variant::automatic).run();
  for (Specimen& specimen : specimens) EXPECT_EQ(specimen.fault(), "");
}

TEST(GpuExchange, CopiesAFaceOfOverFourGibibytes) {
  MULTIGRAIN_NEED_GPU();
  constexpr Index row = (Index{1} << 29) + 2;
  if (size_of(MPI_COMM_WORLD) > 1 || gpu::free_bytes() < 3 * row * sizeof(double))
    GTEST_SKIP() << "needs one rank and 12 GiB";
  const Grid grid(MPI_COMM_WORLD, {.cells = {row, 1}, .periodic = {false, true}});
  const Buffer<double> u(2 * row, Memory::device);
  gpu::zero(u.data(), u.bytes(), nullptr);
  const double sent = 42;
  double received = 0;
  gpu::copy(u.data() + row - 1, &sent, sizeof sent, nullptr);
  Exchange(grid, {view(u, grid, {.width = {0, {0, 1}}})}).run();
  gpu::copy(&received, u.data() + 2 * row - 1, sizeof received, nullptr);
  gpu::synchronize(nullptr);
  EXPECT_EQ(received, sent);
}

TEST(GpuExchange, KnowsWhichGpuHoldsAnArray) {
  MULTIGRAIN_NEED_GPU();
  EXPECT_EQ(gpu::device_of(Buffer<int>(9, Memory::device).data() + 3), gpu::current());
  EXPECT_EQ(gpu::device_of(Buffer<int>(9, Memory::pinned).data()), std::nullopt);
}

TEST(GpuExchange, FillsTheInnerHaloOfEveryComponent) {
  MULTIGRAIN_NEED_GPU();
  const Grid grid = torus();
  const FieldOptions options{.array_width = 2, .components = 3};
  std::vector<int> on_host(layout(grid, options).elements);
  std::iota(on_host.begin(), on_host.end(), 10'000 * grid.rank());
  const Buffer<int> on_device(std::ssize(on_host), Memory::device);
  std::vector<int> result(on_host.size());
  gpu::copy(on_device.data(), on_host.data(), on_device.bytes(), nullptr);
  Exchange(grid, {view(on_device, grid, options)}).run();
  gpu::copy(result.data(), on_device.data(), on_device.bytes(), nullptr);
  gpu::synchronize(nullptr);
  Exchange(grid, {view(on_host, grid, options)}).run();
  EXPECT_EQ(result, on_host);
}

TEST(GpuExchange, WithAnMpiThatIsNotCudaAwareRefusesDirectAndAutoSaysWhy) {
  MULTIGRAIN_NEED_GPU();
  if (mpi_is_cuda_aware()) GTEST_SKIP() << "this MPI is CUDA-aware";
  const Grid grid = torus();
  Specimen specimen(grid, {.memory = Memory::device});
  EXPECT_THAT([&] { Exchange(grid, {specimen.field()}, {.transport = Transport::direct}); },
              is_refused_with("not CUDA-aware"));
  Exchange exchange(grid, {specimen.field()});
  exchange.run();
  EXPECT_EQ(specimen.fault(), "");
  EXPECT_NE(exchange.transport(), Transport::direct);
  if (grid.size() > 1) {
    EXPECT_THAT(exchange.report(), testing::HasSubstr("not CUDA-aware"));
  }
}

}  // namespace
}  // namespace multigrain::halo
