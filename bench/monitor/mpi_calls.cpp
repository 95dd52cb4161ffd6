// The CPU time of MPI calls that wait for nobody, in ns a call, as JSON: bench-mpi-calls [threads]. With
// "threads", it asks for MPI_THREAD_MULTIPLE. mpi_overhead runs it with and without the profiler.
#include <mpi.h>

#include <array>
#include <cstdio>
#include <ctime>

#include "../median.hpp"

namespace {

const char* separator = "{";

double cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
}

/// The median of several batches, each long enough to pay for writing a trace.
void report(const char* name, int calls_in_step, const auto& step) {
  constexpr int steps = 100'000;
  const double ns = multigrain::bench::median_of(5, [&] {
    const double before = cpu_ns();
    for (int i = 0; i < steps; ++i) step();
    return (cpu_ns() - before) / (steps * calls_in_step);
  });
  std::printf("%s\"%s\": %.1f", separator, name, ns);
  separator = ", ";
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm comm = MPI_COMM_SELF;
  double out = 1;
  double in = 0;
  std::array<MPI_Request, 2> pair{};

  report("MPI_Sendrecv", 1,
         [&] { MPI_Sendrecv(&out, 1, MPI_DOUBLE, 0, 0, &in, 1, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE); });
  report("MPI_Irecv, MPI_Isend, MPI_Waitall", 3, [&] {
    MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, comm, &pair[0]);
    MPI_Isend(&out, 1, MPI_DOUBLE, 0, 0, comm, &pair[1]);
    MPI_Waitall(2, pair.data(), MPI_STATUSES_IGNORE);
  });
  report("MPI_Allreduce", 1, [&] { MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, comm); });

  MPI_Recv_init(&in, 1, MPI_DOUBLE, 0, 0, comm, &pair[0]);
  MPI_Send_init(&out, 1, MPI_DOUBLE, 0, 0, comm, &pair[1]);
  report("MPI_Startall, MPI_Waitall", 2, [&] {
    MPI_Startall(2, pair.data());
    MPI_Waitall(2, pair.data(), MPI_STATUSES_IGNORE);
  });
  MPI_Start(&pair[0]);
  report("MPI_Testany that fails", 1, [&] {
    int index = 0;
    int done = 0;
    MPI_Testany(2, pair.data(), &index, &done, MPI_STATUS_IGNORE);
  });
  MPI_Start(&pair[1]);
  MPI_Waitall(2, pair.data(), MPI_STATUSES_IGNORE);
  for (MPI_Request& request : pair) MPI_Request_free(&request);
  std::puts("}");
  MPI_Finalize();
}
