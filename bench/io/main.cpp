// The rates of the files, beside each rank's plain write of as many bytes to a file of its own.
//   bench-io FOLDER [SIDE]
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/output_file.hpp>
#include <multigrain/core/placement.hpp>
#include <multigrain/halo/gather.hpp>
#include <multigrain/io/io.hpp>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "../median.hpp"

namespace multigrain {
namespace {

/// The median of five, in seconds.
double time_of(const std::function<void()>& step) {
  return bench::median_of(5, [&] {
    barrier(MPI_COMM_WORLD);
    const double start_s = MPI_Wtime();
    step();
    return global_max(MPI_COMM_WORLD, MPI_Wtime() - start_s);
  });
}

void measure(const std::string& folder, Index side, Memory memory) {
  const halo::Grid grid(MPI_COMM_WORLD, {.cells = {side, side}});
  std::vector<double> values(halo::layout(grid).elements);
  std::iota(values.begin(), values.end(), 0.0);
  Buffer<double> field(std::ssize(values), memory);
  if (memory == Memory::host)
    std::ranges::copy(values, field.data());
  else
    gpu::copy(field.data(), values.data(), field.bytes(), nullptr);
  const io::Variables state{{"u", field}};
  const std::string path = folder + "/bench-io.nc";
  const std::string own = folder + "/bench-io." + std::to_string(grid.rank());

  const auto report = [&](const char* what, const std::function<void()>& step) {
    const double seconds = time_of(step);
    if (grid.rank() == 0)
      std::printf("%-4s %-12s %9.1f ms %7.2f GB/s\n", memory == Memory::host ? "host" : "GPU", what,
                  1e3 * seconds, 8e-9 * static_cast<double>(side * side) / seconds);
  };
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                               grid.owned().cells() * sizeof(double));
  report("plain write", [&] { replace_file(own, bytes); });
  report("save", [&] { io::save(path, grid, state); });
  report("load", [&] { io::load(path, grid, state); });
  io::Output output(path, grid);
  double time = 0;
  output.write(time, state);
  report("record", [&] { output.write(++time, state); });
  report("gather", [&] { halo::gather<double>(grid, halo::view(field, grid)); });
  std::filesystem::remove(own);
  if (grid.rank() == 0) std::filesystem::remove(path);
}

}  // namespace
}  // namespace multigrain

int main(int argc, char** argv) {
  using namespace multigrain;
  select_gpu_before_mpi();
  const MpiSession session;
  try {
    const Index side = argc > 2 ? std::atoll(argv[2]) : 4096;
    if (argc < 2 || side < 1) throw InputError("usage: bench-io FOLDER [SIDE]");
    measure(argv[1], side, Memory::host);
    if (global_min(MPI_COMM_WORLD, gpu::count()) > 0) measure(argv[1], side, Memory::device);
  } catch (const Error& error) {
    if (rank_of(MPI_COMM_WORLD) == 0) std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
