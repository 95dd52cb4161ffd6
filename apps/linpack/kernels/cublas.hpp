// All calls that mg-linpack makes to cuBLAS. The library is loaded by its soname when a GPU is first used, so
// the program starts without it, and a preloaded library of that name stands in for it.
#pragma once

#include <multigrain/core/gpu.hpp>
#include <multigrain/core/shared_library.hpp>

#include "linpack/kernels/view.hpp"

namespace multigrain::linpack {

/// A handle that queues its work on one stream. Scalars are passed from the host. Backend describes the
/// operations.
class Cublas {
 public:
  /// cublasCreate_v2, cublasSetStream_v2 and cublasSetMathMode; cublasDestroy_v2 at the end.
  explicit Cublas(gpu::StreamHandle stream);

  /// cublasDgemm_v2
  void subtract_product(const Product& product) const;
  /// cublasDtrsm_v2, for sides that are stored by columns.
  void solve_lower(const View& lower, const View& sides) const;
  /// cublasDgemv_v2
  void negated_product(const View& matrix, const double* x, double* y) const;
  /// cublasDtrsv_v2
  void solve_upper(const View& upper, double* x) const;

 private:
  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const;

  SharedLibrary library_;
  std::shared_ptr<void> handle_;
};

}  // namespace multigrain::linpack
