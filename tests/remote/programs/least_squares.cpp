// Least squares on cuBLAS alone, as anybody might write it. It forms the normal equations, and solves them
// twice: by conjugate gradients, with scalars on the host, and by a blocked LU. Both must find the known
// solution.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

namespace {

void check(int status, const char* call) {
  if (status == 0) return;
  std::fprintf(stderr, "%s gives %d\n", call, status);
  std::exit(1);
}
#define CHECK(call) check(call, #call)

constexpr int rows = 3000, n = 600, block = 100;
constexpr double one = 1, zero = 0, minus_one = -1;
cublasHandle_t blas = nullptr;

double* on_gpu(const std::vector<double>& values) {
  void* array = nullptr;
  CHECK(cudaMalloc(&array, values.size() * sizeof(double)));
  CHECK(cublasSetVector(static_cast<int>(values.size()), sizeof(double), values.data(), 1, array, 1));
  return static_cast<double*>(array);
}

double* copy_of(const double* vector) {
  double* copy = on_gpu(std::vector<double>(n));
  CHECK(cublasDcopy(blas, n, vector, 1, copy, 1));
  return copy;
}

double* conjugate_gradients(const double* a, const double* b) {
  double *x = on_gpu(std::vector<double>(n)), *r = copy_of(b), *p = copy_of(b), *ap = copy_of(b), rr = 0,
         pap = 0;
  CHECK(cublasDdot(blas, n, r, 1, r, 1, &rr));
  for (const double goal = 1e-28 * rr; rr > goal;) {
    CHECK(cublasDsymv(blas, CUBLAS_FILL_MODE_LOWER, n, &one, a, n, p, 1, &zero, ap, 1));
    CHECK(cublasDdot(blas, n, p, 1, ap, 1, &pap));
    const double before = rr, step = rr / pap, back = -step;
    CHECK(cublasDaxpy(blas, n, &step, p, 1, x, 1));
    CHECK(cublasDaxpy(blas, n, &back, ap, 1, r, 1));
    CHECK(cublasDdot(blas, n, r, 1, r, 1, &rr));
    const double keep = rr / before;
    CHECK(cublasDscal(blas, n, &keep, p, 1));
    CHECK(cublasDaxpy(blas, n, &one, r, 1, p, 1));
  }
  return x;
}

/// The updates take their scalars from the GPU.
double* eliminate(double* a, const double* b) {
  double *x = copy_of(b), *constants = on_gpu({1, -1});
  const auto at = [&](int i, int j) { return a + i + j * n; };
  for (int first = 0; first < n; first += block) {
    const int end = first + block;
    for (int j = first; j < end; ++j) {
      int pivot = 0;
      double value = 0;
      CHECK(cublasIdamax(blas, n - j, at(j, j), 1, &pivot));
      if (pivot > 1) CHECK(cublasDswap(blas, n, at(j, 0), n, at(j + pivot - 1, 0), n));
      if (pivot > 1) CHECK(cublasDswap(blas, 1, x + j, 1, x + j + pivot - 1, 1));
      CHECK(cublasGetVector(1, sizeof value, at(j, j), 1, &value, 1));
      CHECK(cublasDscal(blas, n - j - 1, &(value = 1 / value), at(j + 1, j), 1));
      if (j + 1 < end)
        CHECK(cublasDger(blas, n - j - 1, end - j - 1, &minus_one, at(j + 1, j), 1, at(j, j + 1), n,
                         at(j + 1, j + 1), n));
    }
    if (end == n) break;
    CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    CHECK(cublasDtrsm(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, block,
                      n - end, constants, at(first, first), n, at(first, end), n));
    CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n - end, n - end, block, constants + 1, at(end, first),
                      n, at(first, end), n, constants, at(end, end), n));
    CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
  }
  CHECK(cublasDtrsv(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, n, a, n, x, 1));
  CHECK(cublasDtrsv(blas, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, a, n, x, 1));
  return x;
}

}  // namespace

int main() {
  CHECK(cublasCreate(&blas));
  std::mt19937 random(1);
  std::vector<double> entries(rows * n);
  for (double& entry : entries) entry = random() * 0x1p-31 - 1;
  const double *design = on_gpu(entries), *exact = on_gpu(std::vector<double>(n, 1));
  double *a = on_gpu(std::vector<double>(n * n)), *b = copy_of(exact);
  CHECK(cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, rows, &one, design, CUDA_R_64F, rows, design,
                     CUDA_R_64F, rows, &zero, a, CUDA_R_64F, n, CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT));
  CHECK(cublasDgemv_64(blas, CUBLAS_OP_N, n, n, &one, a, n, exact, 1, &zero, b, 1));

  bool right = true;
  for (double* x : {conjugate_gradients(a, b), eliminate(a, b)}) {
    double error = 0;
    CHECK(cublasDaxpy(blas, n, &minus_one, exact, 1, x, 1));
    CHECK(cublasDnrm2(blas, n, x, 1, &error));
    std::printf("error %.17g\n", error);
    right = right && error < 1e-10;
  }
  CHECK(cublasDestroy(blas));
  return right ? 0 : 1;
}
