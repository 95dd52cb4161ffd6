#include <gtest/gtest.h>

#include "random_case.hpp"
#include "support/environment.hpp"
#include "support/gpu.hpp"

namespace multigrain::halo {
namespace {

void check_random_host_exchanges(Direction direction, unsigned cases) {
  // A simulated device's buffers are host memory, which any MPI can send.
  const test::ScopedVariable aware("MULTIGRAIN_CUDA_AWARE_MPI", "1");
  for (unsigned seed = 1; seed <= case_count(cases); ++seed)
    check_random_exchange(seed, Memory::host, static_cast<Transport>(seed % 10 == 0 ? 3 : seed % 3),
                          direction);
}

TEST(RandomExchange, FillsEveryHaloCellAndTouchesNothingElse) {
  check_random_host_exchanges(Direction::forward, 60);
}

TEST(RandomExchange, InReverseAddsEveryHaloCellToItsSourceInTheStatedOrder) {
  check_random_host_exchanges(Direction::reverse, 30);
}

void check_random_gpu_exchanges(Transport transport) {
  for (unsigned seed = 1; seed <= case_count(16); ++seed)
    for (const Direction direction : {Direction::forward, Direction::reverse})
      check_random_exchange(seed, Memory::device, transport, direction);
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
