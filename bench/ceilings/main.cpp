// The limits that the CPU kernels run against, for all threads together, as JSON:
//   bench-ceilings BYTES    where BYTES is the size of the arrays whose traffic is to be measured
#include <omp.h>
#include <multigrain/core/buffer.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "loops.hpp"

namespace multigrain::ceilings {
namespace {

/// The work of all threads in a second: the best of three spells, in which no thread waits for another.
double rate_of(Loop loop, double bytes_of_thread, int repeats) {
  const Index elements =
      round_up(std::max<Index>(static_cast<Index>(bytes_of_thread / sizeof(double)), 1), 3 * 64);
  double best = 0;
  for (int spell = 0; spell < 3; ++spell) {
    double rate = 0;
#pragma omp parallel reduction(+ : rate)
    {
      const Buffer<double> values(elements);
      std::fill_n(values.data(), elements, 1.0);
#pragma omp barrier
      const double start_s = omp_get_wtime();
      double work = 0;
      while (omp_get_wtime() - start_s < 0.15)
        work += with_isa(best_isa(), [&](auto isa) { return run_loop<isa()>(loop, values.span(), repeats); });
      rate = work / (omp_get_wtime() - start_s);
    }
    best = std::max(best, rate);
  }
  return best;
}

}  // namespace
}  // namespace multigrain::ceilings

int main(int argc, char** argv) {
  using multigrain::ceilings::Loop;
  using multigrain::ceilings::rate_of;
  const double bytes = argc > 1 ? std::atof(argv[1]) : 1e9;
  constexpr double in_first_cache = 18 << 10;
  std::printf(
      "{\"isa\": \"%s\", \"vector_instructions_per_s\": %g, \"cached_updates_per_s\": %g, \"bytes_per_s\": "
      "%g}\n",
      std::string(name(multigrain::best_isa())).c_str(), rate_of(Loop::arithmetic, in_first_cache, 1 << 16),
      rate_of(Loop::triad, in_first_cache, 1 << 10),
      3 * sizeof(double) * rate_of(Loop::triad, bytes / omp_get_max_threads(), 1));
}
