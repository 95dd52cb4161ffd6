#include "kernels.hpp"

namespace multigrain::test {

struct CountVisit {
  Dense<int> visits;
  MULTIGRAIN_INLINE void operator()(int i, int j, int k) const { ++visits(i, j, k); }
};

void count_visits(const Executor& executor, Form form, const Box& box, Dense<int> visits) {
  constexpr Traversal ikj{.order = {0, 2, 1}, .depth = 7}, kji{.order = {2, 1, 0}, .depth = 3};
  switch (form) {
    case Form::i:
      return for_each(executor, box, MULTIGRAIN_KERNEL([=](Index i) { ++visits(i); }));
    case Form::i_later:
      return for_each(executor, box, MULTIGRAIN_KERNEL([=](Index i) {
                        return [=, before = visits(i)] { visits(i) = before + 1; };
                      }));
    case Form::ij:
      return for_each(executor, box, MULTIGRAIN_KERNEL([=](int i, int j) { ++visits(i, j); }));
    case Form::ij_later:
      return for_each(executor, box, MULTIGRAIN_KERNEL([=](Index i, Index j) {
                        return [=, before = visits(i, j)] { visits(i, j) = before + 1; };
                      }));
    case Form::ijk:
      return for_each(executor, box,
                      [=] MULTIGRAIN_HOST_DEVICE(Index i, Index j, Index k) { ++visits(i, j, k); });
    case Form::ikj_later:
      return for_each<ikj>(executor, box, MULTIGRAIN_KERNEL([=](int i, int j, int k) {
                             return [=, before = visits(i, j, k)] { visits(i, j, k) = before + 1; };
                           }));
    case Form::kji_functor:
      return for_each<kji>(executor, box, CountVisit{visits});
  }
}

Reduced<double, double> reduce_doubles(MPI_Comm comm, const Executor& executor, const Box& box,
                                       Dense<double> terms) {
  return {reduce(comm, executor, box, op::sum, terms), reduce(comm, executor, box, op::exact_sum, terms),
          reduce(comm, executor, box, op::minimum, terms), reduce(comm, executor, box, op::maximum, terms)};
}

Reduced<float, double> reduce_floats(const Executor& executor, Index count, const float* terms) {
  const Box box{.end = count};
  const auto term = MULTIGRAIN_KERNEL([=](Index i) { return terms[i]; });
  return {reduce(executor, box, op::sum, term), reduce(executor, box, op::exact_sum, term).value(),
          reduce(executor, box, op::minimum, term), reduce(executor, box, op::maximum, term)};
}

Reduced<int, Index> reduce_integers(const Executor& executor, const Box& box, Dense<int> terms) {
  const auto term = MULTIGRAIN_KERNEL([=](int i, int j) { return terms(i, j); });
  return {reduce(executor, box, op::sum, term), reduce(executor, box, op::exact_sum, term).value(),
          reduce(executor, box, op::minimum, term), reduce(executor, box, op::maximum, term)};
}

std::uint64_t largest_unsigned(MPI_Comm comm, const Executor& executor, std::uint64_t first, Index count) {
  return reduce(comm, executor, {.end = count}, op::maximum,
                MULTIGRAIN_KERNEL([=](Index i) { return first + i; }));
}

void add_neighbours(halo::Exchange& exchange, const halo::Array<int>& now, halo::View<int> next) {
  const halo::View<const int> u = now;
  halo::overlap(now.executor(), now.grid(), exchange, 2, MULTIGRAIN_KERNEL([=](Index i, Index j) {
                  next(i, j) += u(i - 2, j) + u(i + 2, j) + u(i, j - 2) + u(i, j + 2);
                }));
}

}  // namespace multigrain::test
