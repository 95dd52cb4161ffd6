// Times the boundary fills and the reverse exchange beside a periodic exchange of the same cells, on one
// rank.
//   bench-halo-fills
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/stopwatch.hpp>
#include <multigrain/halo/halo.hpp>

#include <algorithm>
#include <cstdio>

#include "../median.hpp"

namespace {

using namespace multigrain;
using halo::Fill;

/// The median of 7 bursts. Without a fill, the grid is periodic.
double exchange_us(const halo::Triple& cells, Memory memory, const Fill& fill,
                   halo::Direction direction = halo::Direction::forward) {
  const bool periodic = fill.kind == Fill::Kind::none;
  const bool on_gpu = memory == Memory::device;
  const halo::Grid grid{MPI_COMM_SELF, {.cells = cells, .periodic = {periodic, periodic, periodic}}};
  const halo::FieldOptions options{.width = 2, .boundary = fill};
  const Buffer<double> u(halo::layout(grid, options).elements, memory);
  if (on_gpu)
    gpu::zero(u.data(), u.bytes(), nullptr);
  else
    std::fill_n(u.data(), u.size(), 0.0);
  halo::Exchange exchange{grid, {halo::view(u, grid, options)}, {.direction = direction}};
  constexpr int repeats = 5;
  return 1e6 * bench::median_of(7, [&] {
           const host::Stopwatch watch;
           for (int i = 0; i < repeats; ++i) exchange.run();
           if (on_gpu) gpu::synchronize(nullptr);
           return watch.seconds() / repeats;
         });
}

}  // namespace

int main() {
  const MpiSession session;
  std::puts(
      "| Device | Block | Periodic | Value | Zero gradient | Odd mirror | Function | Periodic, in reverse |\n"
      "|---|---|---|---|---|---|---|---|");
  const Fill ramp = Fill::function([](Index i, Index j, Index k) { return static_cast<double>(i + j + k); });
  for (const Memory memory : {Memory::host, Memory::device})
    for (const halo::Triple& cells : {halo::Triple{2048, 2048}, {256, 256, 256}}) {
      if (memory == Memory::device && gpu::count() == 0) continue;
      std::printf("| %s | %ld^%d |", memory == Memory::host ? "CPU" : "GPU", cells[0], cells[2] > 0 ? 3 : 2);
      for (const Fill& fill : {Fill{}, Fill::value(1), Fill::zero_gradient(), Fill::odd_mirror(), ramp})
        std::printf(" %.0f |", exchange_us(cells, memory, fill));
      std::printf(" %.0f |\n", exchange_us(cells, memory, {}, halo::Direction::reverse));
    }
}
