// Reductions on the CPU. Terms go through a short array, one SIMD lane to an element, which leaves no chain
// of dependent steps.
#pragma once

#include <multigrain/core/loops/reduction.hpp>
#include <multigrain/core/loops/threads.hpp>

#include <utility>
#include <vector>

namespace multigrain::detail {

template <class Caller, class Reduction, class Kernel>
auto reduce_on_cpu(Reduction, const Box& box, Index parallel_from, const Kernel& shared) {
  using I = typename Caller::Integer;
  using Partial = typename Reduction::Partial;
  std::vector<Partial> partials(omp_get_max_threads(), Reduction::identity());
  share_among_threads(box, parallel_from, [&](const ThreadShare& share) MULTIGRAIN_SIMD_ENTRY {
    const Kernel kernel = shared;
    constexpr int width = 128;
    alignas(64) Partial lanes[width];
    for (Partial& lane : lanes) lane = Reduction::identity();
    share.for_rows<I>([&](I begin, I end, I b, I c) MULTIGRAIN_SIMD_ENTRY {
      const auto add = [&](I first, I count) MULTIGRAIN_SIMD_ENTRY {
#pragma omp simd
        for (I n = 0; n < count; ++n)
          lanes[n] = Reduction::combine(lanes[n], Reduction::lift(Caller::on_cpu(kernel, first + n, b, c)));
      };
      for (; begin < end; begin += width) add(begin, std::min<I>(width, end - begin));
    });
    for (int half = width / 2; half > 0; half /= 2)
      for (int n = 0; n < half; ++n) lanes[n] = Reduction::combine(lanes[n], lanes[half + n]);
    partials[share.thread] = lanes[0];
  });
  Partial total = Reduction::identity();
  for (const Partial partial : partials) total = Reduction::combine(total, partial);
  return total;
}

inline constexpr int exact_batch = 512;
/// Adds up to `exact_batch` terms with SIMD instructions, and overwrites them.
void add_batch(ExactSum& sum, std::span<double> terms);

template <class Caller, class Kernel>
ExactSum reduce_on_cpu(ExactSummation, const Box& box, Index parallel_from, const Kernel& shared) {
  using I = typename Caller::Integer;
  std::vector<ExactSum> partials(omp_get_max_threads());
  share_among_threads(box, parallel_from, [&](const ThreadShare& share) MULTIGRAIN_SIMD_ENTRY {
    const Kernel kernel = shared;
    ExactSum sum;
    alignas(64) double terms[exact_batch];
    int held = 0;
    share.for_rows<I>([&](I begin, I end, I b, I c) MULTIGRAIN_SIMD_ENTRY {
      while (begin < end) {
        const I count = std::min<I>(exact_batch - held, end - begin);
        double* const free = terms + held;
#pragma omp simd
        for (I n = 0; n < count; ++n) free[n] = static_cast<double>(Caller::on_cpu(kernel, begin + n, b, c));
        begin += count;
        held += count;
        if (held == exact_batch) add_batch(sum, std::span(terms, std::exchange(held, 0)));
      }
    });
    add_batch(sum, std::span(terms, held));
    partials[share.thread] = sum;
  });
  for (std::size_t thread = 1; thread < partials.size(); ++thread) partials[0].add(partials[thread]);
  return partials[0];
}

}  // namespace multigrain::detail
