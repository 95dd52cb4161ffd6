#include "linpack/kernels/blas.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <multigrain/core/simd.hpp>

#include <bit>

namespace multigrain::linpack {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr double blas_one = 1, blas_minus_one = -1, blas_zero = 0;
constexpr Index contiguous = 1;

const char* blas_operation(const View& view) { return view.by_rows() ? "T" : "N"; }

SharedLibrary load_blas(const std::string& file) {
  if (!file.empty()) return {{file}, "the BLAS that was asked for"};
  return {{"libopenblas.so.0", "libblas.so.3"}, "OpenBLAS, as the package libopenblas0"};
}

}  // namespace

template <class Signature>
void Blas::bind(Signature*& entry, const char* function) {
  entry = library_.find<Signature>(function);
  if (entry == nullptr) throw Error(fmt::format("this library is no BLAS: it lacks {}", function));
}

Blas::Blas(const std::string& file) : library_(load_blas(file)) {
  bind(dgemm_, "dgemm_");
  bind(dtrsm_, "dtrsm_");
  bind(dgemv_, "dgemv_");
  bind(dtrsv_, "dtrsv_");
  const int threads = omp_get_max_threads();
  for (const char* function : {"openblas_set_num_threads", "MKL_Set_Num_Threads"})
    if (const auto set_threads = library_.find<void(int)>(function)) set_threads(1);
  if (const auto set_threads = library_.find<void(Index)>("bli_thread_set_num_threads")) set_threads(1);
  omp_set_num_threads(threads);  // which an OpenBLAS that is built on OpenMP has just changed
}

std::string Blas::name() const {
  if (const auto configuration = library_.find<const char*()>("openblas_get_config")) return configuration();
  Dl_info found{};
  return dladdr(reinterpret_cast<void*>(dgemm_), &found) != 0 ? found.dli_fname : "a BLAS";
}

std::string Blas::speed_warning() const {
  // OpenBLAS falls back on one of these for a processor that is newer than itself.
  const auto core = library_.find<const char*()>("openblas_get_corename");
  if (core == nullptr || best_isa() == Isa::baseline) return "";
  if (const std::string_view chosen = core(); chosen != "Prescott" && chosen != "Barcelona") return "";
  return fmt::format(
      "OpenBLAS uses its {} kernels, which are several times slower than this processor allows; set "
      "OPENBLAS_CORETYPE={}, or use a newer OpenBLAS",
      core(), best_isa() == Isa::avx512 ? "SkylakeX" : "Haswell");
}

void Blas::subtract_product(const Product& product) const {
  const auto [c, a, b] = product.by_columns();
  dgemm_(blas_operation(a), blas_operation(b), &c.rows, &c.columns, &a.columns, &blas_minus_one, a.data,
         &a.stride, b.data, &b.stride, &blas_one, c.data, &c.stride, 1, 1);
}

void Blas::solve_lower(const View& lower, const View& sides) const {
  dtrsm_("L", "L", "N", "U", &sides.rows, &sides.columns, &blas_one, lower.data, &lower.stride, sides.data,
         &sides.stride, 1, 1, 1, 1);
}

void Blas::negated_product(const View& matrix, const double* x, double* y) const {
  dgemv_("T", &matrix.columns, &matrix.rows, &blas_minus_one, matrix.data, &matrix.stride, x, &contiguous,
         &blas_zero, y, &contiguous, 1);
}

void Blas::solve_upper(const View& upper, double* x) const {
  dtrsv_("L", "T", "N", &upper.rows, upper.data, &upper.stride, x, &contiguous, 1, 1, 1);
}

}  // namespace multigrain::linpack
