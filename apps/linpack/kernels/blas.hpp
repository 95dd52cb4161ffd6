// The CPU's BLAS, through its Fortran interface. It is loaded at run time, so a site can use its own without
// a new build, and a GPU node needs none.
#pragma once

#include <multigrain/core/shared_library.hpp>

#include "linpack/kernels/view.hpp"

namespace multigrain::linpack {

/// Each call works on the calling thread alone, and several threads may call at once. Backend describes the
/// operations.
class Blas {
 public:
  explicit Blas(const std::string& file);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string speed_warning() const;

  void subtract_product(const Product& product) const;
  /// For sides that are stored by columns.
  void solve_lower(const View& lower, const View& sides) const;
  void negated_product(const View& matrix, const double* x, double* y) const;
  void solve_upper(const View& upper, double* x) const;

 private:
  /// Little-endian, so it serves a library with integers of 32 bits or of 64.
  using Integer = const Index*;
  using Letter = const char*;
  using In = const double*;
  using Length = std::size_t;  ///< Of each Letter, which Fortran passes last.

  template <class Signature>
  void bind(Signature*& entry, const char* function);

  SharedLibrary library_;
  void (*dgemm_)(Letter, Letter, Integer, Integer, Integer, In, In, Integer, In, Integer, In, double*,
                 Integer, Length, Length) = nullptr;
  void (*dtrsm_)(Letter, Letter, Letter, Letter, Integer, Integer, In, In, Integer, double*, Integer, Length,
                 Length, Length, Length) = nullptr;
  void (*dgemv_)(Letter, Integer, Integer, In, In, Integer, In, Integer, In, double*, Integer,
                 Length) = nullptr;
  void (*dtrsv_)(Letter, Letter, Letter, Integer, In, Integer, double*, Integer, Length, Length,
                 Length) = nullptr;
};

}  // namespace multigrain::linpack
