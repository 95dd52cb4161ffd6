// One reduction over a box, for the CPU and the GPU, on one rank or over a communicator:
//
//   double most = reduce(comm, device, box, op::maximum, MULTIGRAIN_KERNEL([=](Index i) { return v[i]; }));
#pragma once

#include <multigrain/core/loops/reduce_cpu.hpp>
#include <multigrain/core/loops/reduce_gpu.hpp>

#include <utility>

namespace multigrain {
namespace detail {

inline namespace MULTIGRAIN_LOOPS {

/// Gives the reduction that suits the kernel's terms, and this rank's partial result.
template <Traversal traversal, class Operation, class Kernel>
auto reduce_locally(const Executor& executor, const Box& box, const Kernel& kernel) {
  using CpuKernel = std::remove_cvref_t<decltype(cpu_twin(kernel))>;
  using Caller = decltype(caller_for<traversal, CpuKernel>());
  using Term = decltype(Caller::on_cpu(std::declval<CpuKernel>(), 0, 0, 0));
  static_assert(std::is_arithmetic_v<Term> && !std::is_same_v<Term, long double>,
                "a reduction's kernel returns an integer, a float or a double");
  const decltype(reduction_for<Term>(Operation{})) how{};
  const bool on_gpu = executor.on_gpu();
#ifndef __CUDACC__
  if (on_gpu) refuse_gpu_without_nvcc();
#endif
  if (box.empty()) return std::pair(how, how.identity());
  const Box arranged = Caller::arrange(box);
#ifdef __CUDACC__
  constexpr int depth = traversal.depth > 0 ? traversal.depth : 8;
  if (on_gpu)
    return std::pair(how, reduce_on_gpu<Caller, depth>(how, arranged, executor.stream, gpu_twin(kernel)));
#endif
  return std::pair(how, reduce_on_cpu<Caller>(how, arranged, traversal.parallel_from, cpu_twin(kernel)));
}

}  // namespace MULTIGRAIN_LOOPS
}  // namespace detail

inline namespace MULTIGRAIN_LOOPS {

/// Combines what `kernel` returns for each cell of `box`, by one of the operations in `op`. The kernel is
/// called as by for_each, and may write too. On the GPU, this follows the work on the executor's stream and
/// waits for it.
///
/// `op::exact_sum` returns an ExactSum, to which those of other boxes can be added without rounding.
template <Traversal traversal = Traversal{}, class Operation, class Kernel>
[[nodiscard]] auto reduce(const Executor& executor, const Box& box, Operation, const Kernel& kernel) {
  const auto [how, partial] = detail::reduce_locally<traversal, Operation>(executor, box, kernel);
  return how.result(partial);
}

/// Collective. The same over every rank's box, on whichever device each has. All ranks get the result, and
/// that of `op::exact_sum` is a double.
template <Traversal traversal = Traversal{}, class Operation, class Kernel>
[[nodiscard]] auto reduce(MPI_Comm comm, const Executor& executor, const Box& box, Operation,
                          const Kernel& kernel) {
  const auto [how, partial] = detail::reduce_locally<traversal, Operation>(executor, box, kernel);
  return how.global_result(comm, partial);
}

}  // namespace MULTIGRAIN_LOOPS
}  // namespace multigrain
