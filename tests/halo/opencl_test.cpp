// Each test runs on a CPU's OpenCL device, and on a GPU's. Only a GPU has memory of its own, and so shows a
// missing transfer or wait.
#include <gtest/gtest.h>
#include <CL/opencl.hpp>
#include <multigrain/halo/gather.hpp>
#include <multigrain/halo/opencl.hpp>

#include <cstdlib>
#include <numeric>

#include "random_case.hpp"
#include "refusal.hpp"

#ifdef MULTIGRAIN_HAS_IO
#include <multigrain/io/io.hpp>
#include <multigrain/io/reader.hpp>

#include "io/sample_field.hpp"
#include "support/scratch.hpp"
#endif

namespace multigrain::halo {
namespace {

class OpenclArray final : public ForeignArray {
 public:
  OpenclArray(cl::CommandQueue queue, std::size_t bytes)
      : queue_(std::move(queue)), buffer_(queue_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, bytes) {}
  ~OpenclArray() override { clFinish(queue_()); }

  /// Does not wait, so that an exchange has to.
  void upload(std::span<const std::byte> bytes) override {
    queue_.finish();
    sent_.assign(bytes.begin(), bytes.end());
    queue_.enqueueWriteBuffer(buffer_, CL_FALSE, 0, sent_.size(), sent_.data());
    uploading_ = true;
  }
  void download(std::span<std::byte> bytes) override {
    if (std::exchange(uploading_, false)) queue_.enqueueBarrierWithWaitList();
    queue_.enqueueReadBuffer(buffer_, CL_TRUE, 0, bytes.size(), bytes.data());
  }
  Field view(const Grid& grid, const FieldOptions& options, Index offset) override {
    return opencl::view<std::byte>(buffer_(), queue_(), grid, options, offset);
  }

 private:
  cl::CommandQueue queue_;
  cl::Buffer buffer_;
  std::vector<std::byte> sent_;
  bool uploading_ = false;
};

class Opencl : public testing::TestWithParam<cl_device_type> {
 protected:
  void SetUp() override {
    std::vector<cl::Platform> platforms;
    cl_uint count = 0;
    if (clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS) cl::Platform::get(&platforms);
    for (const cl::Platform& platform : platforms)
      if (cl_device_id id = nullptr; clGetDeviceIDs(platform(), GetParam(), 1, &id, nullptr) == CL_SUCCESS)
        device_ = cl::Device(id, true);
    if (device_() == nullptr) {
      ASSERT_FALSE(GetParam() == CL_DEVICE_TYPE_GPU && std::getenv("MULTIGRAIN_REQUIRE_GPU") != nullptr);
      GTEST_SKIP() << "OpenCL has no such device";
    }
    context_ = cl::Context(device_);
    queues_ = {cl::CommandQueue(context_, device_, CL_QUEUE_PROFILING_ENABLE),
               cl::CommandQueue(context_, device_, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
  }

  [[nodiscard]] cl::Buffer holding(std::vector<int> values, cl_mem_flags access = CL_MEM_READ_WRITE) const {
    return {context_, access | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(int), values.data()};
  }
  static std::vector<int> read(const cl::CommandQueue& queue, const cl::Buffer& buffer) {
    std::vector<int> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(int));
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(int), values.data());
    return values;
  }

  const Grid ring_{MPI_COMM_WORLD, {.cells = {2 * size_of(MPI_COMM_WORLD)}, .periodic = {true}}};
  cl::Device device_;
  cl::Context context_;
  std::vector<cl::CommandQueue> queues_;
};

TEST_P(Opencl, RandomExchangesAreRightBothWaysOnQueuesInAndOutOfOrder) {
  // While one plan lives, the others share its program.
  const cl::Buffer kept = holding({0, 0, 0, 0});
  const Exchange first(ring_, {opencl::view<int>(kept(), queues_[0](), ring_)});
  for (unsigned seed = 1; seed <= case_count(16); ++seed)
    for (const Direction direction : {Direction::forward, Direction::reverse})
      check_random_exchange(
          seed, Memory::device, seed % 3 == 0 ? Transport::ipc : Transport::automatic, direction,
          [&](std::size_t bytes) { return std::make_unique<OpenclArray>(queues_[seed % 2], bytes); });
}

TEST_P(Opencl, AnExchangeComesAfterEarlierCommandsWithoutBlockingTheHost) {
  for (const cl::CommandQueue& queue : queues_) {
    const cl::Buffer stale = holding({0, 0, 0, 0});
    const cl::Buffer field = holding({0, 0, 0, 0});
    const cl::Buffer fresh = holding({0, 1, 2, 0});
    Exchange exchange(ring_, {opencl::view<int>(stale(), queue(), ring_)});
    exchange.run();
    exchange.rebind(0, field());

    cl::UserEvent gate(context_);
    const std::vector<cl::Event> closed{gate};
    queue.enqueueCopyBuffer(fresh, field, 0, 0, 4 * sizeof(int), &closed);
    auto pending = exchange.start();
    for (int i = 0; i < 100; ++i) EXPECT_EQ(pending.progress(), ring_.size() == 1);
    gate.setStatus(CL_COMPLETE);
    pending.finish();
    EXPECT_EQ(read(queue, field), (std::vector{2, 1, 2, 1}));
    EXPECT_EQ(exchange.transport(), Transport::staged);
  }
}

TEST_P(Opencl, OnePlanTakesMoreFieldsThanAKernelHasArgumentsAndARelayTakesThemToo) {
  constexpr int arrays = 19;
  std::vector<int> before;
  std::vector<int> after;
  for (int n = 0; n < arrays; ++n) {
    before.insert(before.end(), {0, n, -n, 0});
    after.insert(after.end(), {-n, n, -n, n});
  }
  for (const bool relayed : {false, true}) {
    const cl::Buffer pool = holding(before);
    std::vector<Field> fields;
    fields.reserve(arrays);
    for (int n = 0; n < arrays; ++n)
      fields.push_back(opencl::view<int>(pool(), queues_[0](), ring_, {}, 4 * n));
    if (relayed)
      Relay(ring_, fields).drain();
    else
      Exchange(ring_, fields).run();
    EXPECT_EQ(read(queues_[0], pool), after);
  }
}

TEST_P(Opencl, AFieldIsScatteredAndGathered) {
  const cl::Buffer buffer = holding({-1, -1, -1, -1, -1});
  const Field field = opencl::view<int>(buffer(), queues_[1](), ring_, {}, 1);
  std::vector<int> whole(ring_.cells(0));
  std::iota(whole.begin(), whole.end(), 0);
  scatter(ring_, field, whole);
  const auto first = static_cast<int>(ring_.owned().begin[0]);
  EXPECT_EQ(read(queues_[1], buffer), (std::vector{-1, -1, first, first + 1, -1}));
  EXPECT_EQ(gather<int>(ring_, field), ring_.rank() == 0 ? whole : std::vector<int>{});
}

#ifdef MULTIGRAIN_HAS_IO
class OpenclFiles : public Opencl {
 protected:
  std::string shared_path() {
    std::string path = scratch_.path("f.nc");
    broadcast(MPI_COMM_WORLD, path);
    return path;
  }
  void TearDown() override { barrier(MPI_COMM_WORLD); }

 private:
  test::Scratch scratch_;
};

TEST_P(OpenclFiles, AreSavedAndLoadedFromAnyLayout) {
  const std::string path = shared_path();
  // A value before the array makes an offset, and a buffer even for a rank without cells.
  const auto shifted = [](std::vector<int> values) {
    values.insert(values.begin(), -1);
    return values;
  };
  int turn = 0;
  for (const test::FieldCase& one : test::field_cases) {
    SCOPED_TRACE(one.name);
    const cl::CommandQueue& queue = queues_[++turn % 2];
    const Grid grid(MPI_COMM_WORLD, one.grid);
    const test::SampleField<int> sample(grid, one.field);
    const cl::Buffer saved = holding(shifted(sample.filled()));
    const cl::Buffer loaded = holding(shifted(sample.held()));
    io::save(path, grid, {{"u", opencl::view<int>(saved(), queue(), grid, one.field, 1)}});
    const std::vector<int> whole = sample.whole();
    EXPECT_EQ(io::Reader(path).read("u"), std::vector<double>(whole.begin(), whole.end()));
    io::load(path, grid, {{"u", opencl::view<int>(loaded(), queue(), grid, one.field, 1)}});
    EXPECT_EQ(read(queue, loaded), shifted(sample.filled()));
    barrier(MPI_COMM_WORLD);
  }
}

TEST_P(OpenclFiles, TakeTheNumbersOfAnElementAsComponents) {
  const std::string path = shared_path();
  const auto first = static_cast<int>(ring_.owned().begin[0]);
  const std::vector<int> pairs{0, 0, 0, 0, first, -first, first + 1, -first - 1, 0, 0};
  const cl::Buffer saved = holding(pairs);
  const cl::Buffer loaded = holding(std::vector<int>(pairs.size()));
  const auto state = [&](const cl::Buffer& buffer) {
    return io::Variables{{"up,down", opencl::view<std::array<int, 2>>(buffer(), queues_[1](), ring_, {}, 1)}};
  };
  io::Output(path, ring_).write(0.5, state(saved));
  std::vector<double> counted(ring_.cells(0));
  std::iota(counted.begin(), counted.end(), 0);
  EXPECT_EQ(io::Reader(path).read("up"), counted);
  io::load(path, ring_, state(loaded));
  EXPECT_EQ(read(queues_[1], loaded), pairs);
}

INSTANTIATE_TEST_SUITE_P(OnCpu, OpenclFiles, testing::Values(CL_DEVICE_TYPE_CPU));
INSTANTIATE_TEST_SUITE_P(OnGpu, OpenclFiles, testing::Values(CL_DEVICE_TYPE_GPU));
#endif

TEST_P(Opencl, BuffersThatCannotServeAreRefusedOnEveryRank) {
  const cl::Buffer good = holding({0, 0, 0, 0});
  const cl::Buffer brief = holding({0, 0, 0});
  const auto field = [&](const cl::Buffer& buffer, int queue = 0, Index offset = 0) {
    return opencl::view<int>(buffer(), queues_[queue](), ring_, {}, offset);
  };
  const auto made = [&](const std::vector<Field>& fields) { return [=, this] { Exchange(ring_, fields); }; };
  EXPECT_THAT(made({field(ring_.rank() == 0 ? brief : good)}), is_refused_with("has 3 elements"));
  EXPECT_THAT(made({field(good, 0, 1)}), is_refused_with("has 16 bytes, and needs 20"));
  EXPECT_THAT(made({field(good, 0), field(good, 1)}), is_refused_with("share one queue"));
  EXPECT_THAT(made({opencl::view<int>(good(), nullptr, ring_)}), is_refused_with("queue is null"));
  const cl::Buffer constant = holding({0, 0, 0, 0}, CL_MEM_READ_ONLY);
  EXPECT_THAT(made({field(constant)}), is_refused_with("CL_MEM_READ_WRITE"));
  const cl::Buffer stranger(cl::Context(device_), CL_MEM_READ_WRITE, 16);
  EXPECT_THAT(made({field(stranger)}), is_refused_with("different contexts"));
  EXPECT_THAT([&] { Exchange(ring_, {field(good)}, {.transport = Transport::direct}); },
              is_refused_with("cannot read OpenCL buffers"));
  Exchange exchange(ring_, {field(good)});
  EXPECT_THAT([&] { exchange.rebind(0, brief()); }, is_refused_with("has 12 bytes"));
}

INSTANTIATE_TEST_SUITE_P(OnCpu, Opencl, testing::Values(CL_DEVICE_TYPE_CPU));
INSTANTIATE_TEST_SUITE_P(OnGpu, Opencl, testing::Values(CL_DEVICE_TYPE_GPU));

}  // namespace
}  // namespace multigrain::halo
