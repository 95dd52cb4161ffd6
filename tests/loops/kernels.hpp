// The loops under test, in a file that nvcc compiles where the build has CUDA.
#pragma once

#include <multigrain/halo/loops.hpp>

namespace multigrain::test {

/// A dense array over a box, with axis 0 fastest.
template <class T>
struct Dense {
  T* values;
  Index i0, j0, k0, width, height;

  Dense(T* data, const Box& box)
      : values(data),
        i0(box.begin[0]),
        j0(box.begin[1]),
        k0(box.begin[2]),
        width(box.size(0)),
        height(box.size(1)) {}
  MULTIGRAIN_INLINE T& operator()(Index i, Index j = 0, Index k = 0) const {
    return values[i - i0 + width * (j - j0 + height * (k - k0))];
  }
};

/// Memory that both the host and that device reach.
inline Memory shared_with(Device device) { return device == Device::gpu ? Memory::pinned : Memory::host; }

/// The ways to write a kernel, named by its indices. "Later" ones return their stores.
enum class Form { i, i_later, ij, ij_later, ijk, ikj_later, kji_functor };

/// Adds 1 to each cell of `box`.
void count_visits(const Executor& executor, Form form, const Box& box, Dense<int> visits);

template <class T, class Sum>
struct Reduced {
  Sum sum;
  double exact_sum;
  T minimum, maximum;
};

/// Over all ranks of `comm`.
Reduced<double, double> reduce_doubles(MPI_Comm comm, const Executor& executor, const Box& box,
                                       Dense<double> terms);
Reduced<float, double> reduce_floats(const Executor& executor, Index count, const float* terms);
Reduced<int, Index> reduce_integers(const Executor& executor, const Box& box, Dense<int> terms);
std::uint64_t largest_unsigned(MPI_Comm comm, const Executor& executor, std::uint64_t first, Index count);

/// Sets `next` to the sum of the four cells that lie two steps away in `now`, which `exchange` serves.
void add_neighbours(halo::Exchange& exchange, const halo::Array<int>& now, halo::View<int> next);

}  // namespace multigrain::test
