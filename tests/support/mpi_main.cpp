#include <multigrain/core/mpi.hpp>
#include <multigrain/core/placement.hpp>

#include "support/report.hpp"

int main(int argc, char** argv) {
  using namespace multigrain;
  select_gpu_before_mpi();
  const MpiSession session;
  const int rank = rank_of(MPI_COMM_WORLD);
  const auto status = static_cast<int>(global_max(MPI_COMM_WORLD, test::run_tests(argc, argv, rank)));
  if (status == 0 && rank == 0) test::announce_if_all_skipped();
  return status;
}
