#include "linpack/kernels/cublas.hpp"

#include <fmt/format.h>

namespace multigrain::linpack {
namespace {

// The values of cublas_api.h, which a build need not have.
enum CublasOperation : int { as_stored = 0, as_transposed = 1 };
enum CublasSide : int { from_left = 0 };
enum CublasFill : int { lower_triangle = 0 };
enum CublasDiagonal : int { stored_diagonal = 0, unit_diagonal = 1 };
enum CublasMath : int { default_math = 0 };

CublasOperation cublas_operation(const View& view) { return view.by_rows() ? as_transposed : as_stored; }

/// Sides and strides are below 2^31. The library's own offsets have 64 bits.
int narrow(Index count) { return static_cast<int>(count); }

}  // namespace

template <class... Arguments>
void Cublas::call(const char* function, Arguments... arguments) const {
  if (const int status = library_.call(function, arguments...); status != 0)
    throw DeviceError(fmt::format("{} failed with status {}", function, status));
}

Cublas::Cublas(gpu::StreamHandle stream)
    : library_({MULTIGRAIN_CUBLAS, MULTIGRAIN_CUDA_LIBRARIES "/" MULTIGRAIN_CUBLAS},
               "the CUDA toolkit, as the package libcublas") {
  void* handle = nullptr;
  call("cublasCreate_v2", &handle);
  handle_.reset(handle, library_.find<int(void*)>("cublasDestroy_v2"));
  call("cublasSetStream_v2", handle, stream);
  call("cublasSetMathMode", handle, default_math);
}

void Cublas::subtract_product(const Product& product) const {
  const auto [c, a, b] = product.by_columns();
  const double minus_one = -1, one = 1;
  call("cublasDgemm_v2", handle_.get(), cublas_operation(a), cublas_operation(b), narrow(c.rows),
       narrow(c.columns), narrow(a.columns), &minus_one, a.data, narrow(a.stride), b.data, narrow(b.stride),
       &one, c.data, narrow(c.stride));
}

void Cublas::solve_lower(const View& lower, const View& sides) const {
  const double one = 1;
  call("cublasDtrsm_v2", handle_.get(), from_left, lower_triangle, as_stored, unit_diagonal,
       narrow(sides.rows), narrow(sides.columns), &one, lower.data, narrow(lower.stride), sides.data,
       narrow(sides.stride));
}

void Cublas::negated_product(const View& matrix, const double* x, double* y) const {
  const double minus_one = -1, zero = 0;
  call("cublasDgemv_v2", handle_.get(), as_transposed, narrow(matrix.columns), narrow(matrix.rows),
       &minus_one, matrix.data, narrow(matrix.stride), x, 1, &zero, y, 1);
}

void Cublas::solve_upper(const View& upper, double* x) const {
  call("cublasDtrsv_v2", handle_.get(), lower_triangle, as_transposed, stored_diagonal, narrow(upper.rows),
       upper.data, narrow(upper.stride), x, 1);
}

}  // namespace multigrain::linpack
