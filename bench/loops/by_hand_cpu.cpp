#include "by_hand.hpp"

namespace multigrain::bench {
namespace {

template <class Real, int axes, int radius>
void sweep_rows(const Sweep<Real> s) {
#pragma omp parallel for collapse(2) firstprivate(s)
  for (int k = 0; k < s.nz; ++k)
    for (int j = 0; j < s.ny; ++j) {
      const Real* __restrict__ from = s.from + j * s.dy + k * s.dz;
      Real* __restrict__ to = s.to + j * s.dy + k * s.dz;
      const auto cell = [=](Index i) {
        return Star<Real, axes, radius>::of(
            [=](int x, int y, int z) { return from[i + x + y * s.dy + z * s.dz]; });
      };
#pragma omp simd
      for (int i = 0; i < s.nx; ++i) to[i] = cell(i);
    }
}

template <class Real>
double reduce_line(Goal goal, const Real* terms, Index count) {
  Real result = 0;
  if (goal == Goal::sum) {
#pragma omp parallel for simd reduction(+ : result)
    for (Index i = 0; i < count; ++i) result += terms[i];
  } else {
#pragma omp parallel for simd reduction(max : result)
    for (Index i = 0; i < count; ++i) result = terms[i] > result ? terms[i] : result;
  }
  return result;
}

}  // namespace

template <class Real, int axes, int radius>
Loop sweep_on_cpu(const Sweep<Real>& sweep) {
  return [=] { sweep_rows<Real, axes, radius>(sweep); };
}

template <class Real>
std::function<double()> reduction_on_cpu(Goal goal, const Real* terms, Index count) {
  return [=] { return reduce_line(goal, terms, count); };
}

template Loop sweep_on_cpu<double, 2, 1>(const Sweep<double>&);
template Loop sweep_on_cpu<float, 2, 1>(const Sweep<float>&);
template Loop sweep_on_cpu<double, 3, 1>(const Sweep<double>&);
template Loop sweep_on_cpu<float, 3, 4>(const Sweep<float>&);
template std::function<double()> reduction_on_cpu(Goal, const double*, Index);
template std::function<double()> reduction_on_cpu(Goal, const float*, Index);

}  // namespace multigrain::bench
