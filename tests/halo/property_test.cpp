#include <gtest/gtest.h>

#include "environment.hpp"
#include "random_case.hpp"
#include "support/gpu.hpp"

namespace multigrain::halo {
namespace {

/// Three rounds use both sets of buffers and one of them again, each with another way to call.
void check_random_exchange(unsigned seed, Memory memory, Transport transport) {
  RandomCase random(seed, memory);
  const auto variant = static_cast<Variant>(seed % 16 == 0 ? 3 : random.draw(0, 2));
  SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << name(variant) << ", " << name(transport));
  Exchange exchange(random.grid, random.fields(),
                    {.variant = variant,
                     .transport = transport,
                     .corners = random.corners,
                     .max_message_bytes = random.max_message_bytes,
                     .simulate_device = random.simulate_device});
  std::vector<Index> none(random.grid.size(), 0);
  for (Specimen& specimen : random.specimens) EXPECT_EQ(specimen.fault(none), "") << "after construction";

  for (int round = 0; round < 3; ++round) {
    for (Specimen& specimen : random.specimens) specimen.fill(round + 2);
    if (round == 0) {
      exchange.run();
    } else {
      auto pending = exchange.start();
      while (round == 2 && !pending.progress()) continue;
      pending.finish();
    }
    for (Specimen& specimen : random.specimens) EXPECT_EQ(specimen.fault(random.corners), "") << round;
  }
}

TEST(RandomExchange, FillsEveryHaloCellAndTouchesNothingElse) {
  // A simulated device's buffers are host memory, which any MPI can send.
  const ScopedVariable aware("MULTIGRAIN_CUDA_AWARE_MPI", "1");
  for (unsigned seed = 1; seed <= case_count(60); ++seed)
    check_random_exchange(seed, Memory::host, static_cast<Transport>(seed % 10 == 0 ? 3 : seed % 3));
}

void check_random_gpu_exchanges(Transport transport) {
  for (unsigned seed = 1; seed <= case_count(16); ++seed)
    check_random_exchange(seed, Memory::device, transport);
}

TEST(RandomGpuExchange, IsRightWhenStaged) {
  MULTIGRAIN_NEED_GPU();
  check_random_gpu_exchanges(Transport::staged);
}

TEST(RandomGpuExchange, IsRightByIpc) {
  MULTIGRAIN_NEED_GPU();
  check_random_gpu_exchanges(Transport::ipc);
}

TEST(RandomGpuExchange, IsRightWhenDirect) {
  MULTIGRAIN_NEED_GPU();
  if (!mpi_is_cuda_aware()) GTEST_SKIP() << "this MPI is not CUDA-aware";
  check_random_gpu_exchanges(Transport::direct);
}

}  // namespace
}  // namespace multigrain::halo
