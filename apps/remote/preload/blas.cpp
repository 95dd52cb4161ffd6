// The preloaded libcublas.
#include "remote/preload/exports.hpp"
#include "remote/protocol/signatures.hpp"

using namespace multigrain::remote;

namespace multigrain::remote::signatures {
MULTIGRAIN_BLAS_CALLS(MULTIGRAIN_FORWARD)
}

namespace {

cublasStatus_t copy_matrix(int rows, int columns, int bytes, const void* from, int from_leading, void* to,
                           int to_leading, const cudaStream_t* stream) {
  if (rows < 0 || columns < 0 || bytes <= 0 || from_leading <= 0 || to_leading <= 0)
    return CUBLAS_STATUS_INVALID_VALUE;
  const std::size_t element = bytes;
  const cudaError_t status = stream != nullptr
                                 ? cudaMemcpy2DAsync(to, to_leading * element, from, from_leading * element,
                                                     rows * element, columns, cudaMemcpyDefault, *stream)
                                 : cudaMemcpy2D(to, to_leading * element, from, from_leading * element,
                                                rows * element, columns, cudaMemcpyDefault);
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

}  // namespace

extern "C" {

const char* cublasGetStatusName(cublasStatus_t status) {
  return multigrain_remote_status_name(Library::blas, status);
}
const char* cublasGetStatusString(cublasStatus_t status) {
  return multigrain_remote_status_meaning(Library::blas, status);
}
size_t cublasGetCudartVersion() { return CUDART_VERSION; }

// The addresses tell the direction, and a vector is a matrix of one row.
#define MULTIGRAIN_TRANSFERS(matrix, vector)                                                        \
  MULTIGRAIN_DEFINE(matrix, matrix, 7) { return copy_matrix(a0, a1, a2, a3, a4, a5, a6, nullptr); } \
  MULTIGRAIN_DEFINE(matrix##Async, matrix##Async, 8) {                                              \
    return copy_matrix(a0, a1, a2, a3, a4, a5, a6, &a7);                                            \
  }                                                                                                 \
  MULTIGRAIN_DEFINE(vector, vector, 6) { return copy_matrix(1, a0, a1, a2, a3, a4, a5, nullptr); }  \
  MULTIGRAIN_DEFINE(vector##Async, vector##Async, 7) { return copy_matrix(1, a0, a1, a2, a3, a4, a5, &a6); }
MULTIGRAIN_TRANSFERS(cublasSetMatrix, cublasSetVector)
MULTIGRAIN_TRANSFERS(cublasGetMatrix, cublasGetVector)
}
