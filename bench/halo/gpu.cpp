// The GPU's copy bandwidth, and the time of an exchange of GPU fields by each transport.
//   mpirun -np 2 bench-halo-gpu
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/placement.hpp>
#include <multigrain/halo/halo.hpp>

#include <cstdio>

#include "../median.hpp"

namespace {

using namespace multigrain;

template <class Queue>
double median_s(int repeats, const Queue& queue) {
  return bench::median_of(7, [&] {
    const double start_s = MPI_Wtime();
    for (int i = 0; i < repeats; ++i) queue();
    gpu::synchronize(nullptr);
    return (MPI_Wtime() - start_s) / repeats;
  });
}

void time_copy() {
  const Buffer<std::byte> from(Index{1} << 31, Memory::device);
  const Buffer<std::byte> to(from.size(), Memory::device);
  const double copy_s = median_s(5, [&] { gpu::copy(to.data(), from.data(), to.bytes(), nullptr); });
  std::printf("copy, bytes read and written: %.0f GB/s\n", 2e-9 * static_cast<double>(to.bytes()) / copy_s);
}

void time_exchanges(const halo::Triple& block, Index width) {
  const int last_axis = block[2] > 0 ? 2 : 1;
  halo::GridOptions options{.cells = block, .periodic = {true, true, true}, .ranks = {1, 1, 1}};
  options.ranks[last_axis] = size_of(MPI_COMM_WORLD);
  options.cells[last_axis] *= options.ranks[last_axis];
  const halo::Grid grid{MPI_COMM_WORLD, options};
  const Buffer<double> u(halo::layout(grid, {.width = width}).elements, Memory::device);
  for (const auto transport : {halo::Transport::staged, halo::Transport::direct, halo::Transport::ipc}) {
    if (transport == halo::Transport::direct && !halo::mpi_is_cuda_aware()) continue;
    halo::Exchange exchange{grid, {halo::view(u, grid, {.width = width})}, {.transport = transport}};
    const double exchange_s = global_max(grid.comm(), median_s(10, [&] { exchange.run(); }));
    if (grid.rank() == 0)
      std::printf("%ld^%d, width %ld, %s: %.1f us\n", block[0], last_axis + 1, width, name(transport).data(),
                  1e6 * exchange_s);
  }
}

}  // namespace

int main() {
  select_gpu_before_mpi();
  const MpiSession session;
  if (place(MPI_COMM_WORLD, {.device = Device::gpu}).rank == 0) time_copy();
  barrier(MPI_COMM_WORLD);
  time_exchanges({4096, 4096}, 1);
  time_exchanges({16384, 16384}, 32);
  time_exchanges({512, 512, 512}, 2);
}
