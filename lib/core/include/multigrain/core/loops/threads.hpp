// How a loop shares a box among the CPU's threads, and gets the widest SIMD instructions.
//
// A kernel gets those by being inlined into one of the functions run_as_*. Clang's MULTIGRAIN_SIMD_ENTRY
// inlines only one level of calls, so every function between there and the kernel has it too.
#pragma once

#include <omp.h>
#include <multigrain/core/loops/kernel.hpp>
#include <multigrain/core/simd.hpp>

#include <algorithm>

namespace multigrain::detail {

template <class Work>
MULTIGRAIN_SIMD_ENTRY void run_as_baseline(const Work& work) {
  work();
}
#ifdef __x86_64__
template <class Work>
MULTIGRAIN_SIMD_ENTRY __attribute__((target("avx2,fma,bmi2"))) void run_as_avx2(const Work& work) {
  work();
}
template <class Work>
MULTIGRAIN_SIMD_ENTRY __attribute__((target("avx512f,avx512dq,avx512vl,avx512bw,fma,bmi2"))) void
run_as_avx512(const Work& work) {
  work();
}
#endif

/// Runs the copy of `work`, and of all that it calls, that was compiled for `isa`.
template <class Work>
void run_as([[maybe_unused]] Isa isa, const Work& work) {
#ifdef __x86_64__
  if (isa == Isa::avx512) return run_as_avx512(work);
  if (isa == Isa::avx2) return run_as_avx2(work);
#endif
  run_as_baseline(work);
}

/// One thread's run of a box's cells. It may begin and end inside a row, so any shape splits evenly.
struct ThreadShare {
  Box box;
  int thread = 0;
  int threads = 1;

  /// Calls `row(begin, end, b, c)`.
  template <class I, class Row>
  MULTIGRAIN_SIMD_ENTRY void for_rows(const Row& row) const {
    const Box all = box;
    const Index width = all.size(0), height = all.size(1), each = divide_up(all.cells(), threads);
    const Index first = each * thread;
    Index a = first % width, b = first / width % height, c = first / width / height;
    for (Index left = std::min(each, all.cells() - first); left > 0; a = 0) {
      const Index count = std::min(width - a, left);
      row(static_cast<I>(all.begin[0] + a), static_cast<I>(all.begin[0] + a + count),
          static_cast<I>(all.begin[1] + b), static_cast<I>(all.begin[2] + c));
      left -= count;
      if (++b == height) b = 0, ++c;
    }
  }
};

/// Calls `work(share)` on each thread, with the widest instructions that the processor has.
template <class Work>
void share_among_threads(const Box& box, Index parallel_from, const Work& work) {
  const Isa isa = best_isa();
  const auto run = [&](const ThreadShare& share) {
    run_as(isa, [&]() MULTIGRAIN_SIMD_ENTRY { work(share); });
  };
  if (box.cells() < parallel_from || omp_get_max_threads() == 1) return run({box});
#pragma omp parallel
  run({box, omp_get_thread_num(), omp_get_num_threads()});
}

}  // namespace multigrain::detail
