// Stands in for an MPICH before version 4, such as Cray's, whose claim of CUDA support the tests choose.
#include <gmock/gmock.h>
#include <multigrain/halo/halo.hpp>

#include "support/environment.hpp"

namespace {
bool claims_cuda = false;
}

extern "C" int MPIX_Query_cuda_support() { std::abort(); }

extern "C" int MPIX_GPU_query_support(int gpu_type, int* is_supported) {
  *is_supported = claims_cuda && gpu_type == 0 ? 1 : 0;
  return MPI_SUCCESS;
}

namespace multigrain::halo {
namespace {

TEST(CudaAwareness, ComesFromTheQueryThatCannotAbort) {
  const test::ScopedVariable unstated("MULTIGRAIN_CUDA_AWARE_MPI", "");
  for (const bool claim : {false, true}) {
    claims_cuda = claim;
    EXPECT_EQ(mpi_is_cuda_aware(), claim);
  }
}

TEST(CudaAwareness, OnMpisWordAloneDirectIsUsedOnRequestButNeverTried) {
  claims_cuda = true;
  const Grid grid(MPI_COMM_WORLD, {.cells = {8}});
  std::vector<int> u(layout(grid).elements);
  const auto made = [&](const char* stated, const ExchangeOptions& options) {
    const test::ScopedVariable variable("MULTIGRAIN_CUDA_AWARE_MPI", stated);
    return Exchange(grid, {view(u, grid)}, options);
  };
  const auto has_direct = testing::Contains(testing::Field(&Trial::transport, Transport::direct));

  const Exchange by_default = made(grid.rank() == 0 ? "1" : "", {.simulate_device = true});
  EXPECT_THAT(by_default.trials(), testing::Not(has_direct));
  EXPECT_NE(by_default.transport(), Transport::direct);
  EXPECT_THAT(by_default.report(), testing::HasSubstr("MULTIGRAIN_CUDA_AWARE_MPI=1"));
  EXPECT_EQ(made("", {.transport = Transport::direct, .simulate_device = true}).transport(),
            Transport::direct);
  EXPECT_THAT(made("1", {.simulate_device = true}).trials(), has_direct);
  EXPECT_THAT(made("", {}).trials(), has_direct) << "host fields risk nothing";
}

}  // namespace
}  // namespace multigrain::halo
