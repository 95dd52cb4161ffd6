// The calls that are forwarded as they are. Each line makes the client's function, what travels, and the
// server's call, so the two cannot disagree. The types come from NVIDIA's headers.
//
//   X(name, dispatch, what becomes of each argument...)        calls.hpp explains the words
#pragma once

// clang-format off
#define MULTIGRAIN_RUNTIME_CALLS(X) \
  X(cudaMemGetInfo, waits, out, out) \
  X(cudaDeviceGetLimit, waits, out, in) \
  X(cudaDeviceSetLimit, waits, in, in) \
  X(cudaDeviceGetCacheConfig, waits, out) \
  X(cudaDeviceSetCacheConfig, waits, in) \
  X(cudaDeviceGetStreamPriorityRange, waits, out, out) \
  X(cudaCtxResetPersistingL2Cache, queued) \
  X(cudaStreamCreate, waits, made) \
  X(cudaStreamCreateWithFlags, waits, made, in) \
  X(cudaStreamCreateWithPriority, waits, made, in, in) \
  X(cudaStreamDestroy, waits, gone) \
  X(cudaEventCreate, waits, made) \
  X(cudaEventCreateWithFlags, waits, made, in) \
  X(cudaEventDestroy, queued, gone) \
  X(cudaEventQuery, waits, in) \
  X(cudaEventElapsedTime, waits, out, in, in) \
  X(cudaFuncGetAttributes, waits, out, kernel) \
  X(cudaFuncSetAttribute, waits, kernel, in, in) \
  X(cudaFuncSetCacheConfig, waits, kernel, in) \
  X(cudaOccupancyMaxActiveBlocksPerMultiprocessor, waits, out, kernel, in, in) \
  X(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, waits, out, kernel, in, in, in) \
  X(cudaOccupancyAvailableDynamicSMemPerBlock, waits, out, kernel, in, in)

// These also have a twin for programs that are built with a default stream for each thread.
#define MULTIGRAIN_STREAM_CALLS(X) \
  X(cudaStreamQuery, waits, in) \
  X(cudaStreamGetFlags, waits, in, out) \
  X(cudaStreamGetPriority, waits, in, out) \
  X(cudaStreamGetAttribute, waits, in, in, out) \
  X(cudaStreamSetAttribute, waits, in, in, given) \
  X(cudaStreamIsCapturing, waits, in, out) \
  X(cudaEventRecord, queued, in, in) \
  X(cudaGraphUpload, queued, in, in)

// The client's own functions of these names do more, and forward the call as one step.
// The server has one thread for all of the client's, so only the relaxed mode of capture can work there.
#define MULTIGRAIN_RUNTIME_STEPS(X) \
  X(cudaMemsetAsync, queued, device, in, in, in) \
  X(cudaMemset2DAsync, queued, device, in, in, in, in, in) \
  X(cudaMemcpyAsync, queued, device, device, in, fixed(cudaMemcpyDeviceToDevice), in) \
  X(cudaMemcpy2DAsync, queued, device, in, device, in, in, in, fixed(cudaMemcpyDeviceToDevice), in) \
  X(cudaEventRecordWithFlags, queued, in, in, in) \
  X(cudaStreamWaitEvent, queued, in, in, in) \
  X(cudaStreamBeginCapture, waits, in, fixed(cudaStreamCaptureModeRelaxed)) \
  X(cudaStreamEndCapture, waits, in, made) \
  X(cudaGraphInstantiateWithFlags, waits, made, in, in) \
  X(cudaGraphLaunch, queued, in, in) \
  X(cudaGraphDestroy, waits, gone) \
  X(cudaGraphExecDestroy, waits, gone)

// A routine with sizes of 32 and of 64 bits, in its real, its complex, or all four precisions.
#define MULTIGRAIN_WIDTHS(X, name, ...) X(name, queued, __VA_ARGS__) X(name##_64, queued, __VA_ARGS__)
#define MULTIGRAIN_PAIR(X, one, other, ...) \
  MULTIGRAIN_WIDTHS(X, cublas##one, __VA_ARGS__) MULTIGRAIN_WIDTHS(X, cublas##other, __VA_ARGS__)
#define MULTIGRAIN_REAL(X, name, ...) MULTIGRAIN_PAIR(X, S##name, D##name, __VA_ARGS__)
#define MULTIGRAIN_COMPLEX(X, name, ...) MULTIGRAIN_PAIR(X, C##name, Z##name, __VA_ARGS__)
#define MULTIGRAIN_FOUR(X, name, ...) MULTIGRAIN_REAL(X, name, __VA_ARGS__) MULTIGRAIN_COMPLEX(X, name, __VA_ARGS__)
// An array on the GPU, and its stride or leading dimension.
#define MULTIGRAIN_ARRAY device, in

#define MULTIGRAIN_BLAS_ROUTINES(X, A) \
  MULTIGRAIN_FOUR(X, copy_v2, in, in, A, A) \
  MULTIGRAIN_FOUR(X, swap_v2, in, in, A, A) \
  MULTIGRAIN_FOUR(X, scal_v2, in, in, scalar, A) \
  MULTIGRAIN_FOUR(X, axpy_v2, in, in, scalar, A, A) \
  MULTIGRAIN_REAL(X, rot_v2, in, in, A, A, scalar, scalar) \
  MULTIGRAIN_REAL(X, dot_v2, in, in, A, A, result) \
  MULTIGRAIN_COMPLEX(X, dotu_v2, in, in, A, A, result) \
  MULTIGRAIN_COMPLEX(X, dotc_v2, in, in, A, A, result) \
  MULTIGRAIN_REAL(X, nrm2_v2, in, in, A, result) \
  MULTIGRAIN_PAIR(X, Scnrm2_v2, Dznrm2_v2, in, in, A, result) \
  MULTIGRAIN_REAL(X, asum_v2, in, in, A, result) \
  MULTIGRAIN_PAIR(X, Isamax_v2, Idamax_v2, in, in, A, result) \
  MULTIGRAIN_PAIR(X, Icamax_v2, Izamax_v2, in, in, A, result) \
  MULTIGRAIN_PAIR(X, Isamin_v2, Idamin_v2, in, in, A, result) \
  MULTIGRAIN_FOUR(X, gemv_v2, in, in, in, in, scalar, A, A, scalar, A) \
  MULTIGRAIN_REAL(X, symv_v2, in, in, in, scalar, A, A, scalar, A) \
  MULTIGRAIN_FOUR(X, trmv_v2, in, in, in, in, in, A, A) \
  MULTIGRAIN_FOUR(X, trsv_v2, in, in, in, in, in, A, A) \
  MULTIGRAIN_REAL(X, ger_v2, in, in, in, scalar, A, A, A) \
  MULTIGRAIN_COMPLEX(X, geru_v2, in, in, in, scalar, A, A, A) \
  MULTIGRAIN_REAL(X, syr_v2, in, in, in, scalar, A, A) \
  MULTIGRAIN_FOUR(X, gemm_v2, in, in, in, in, in, in, scalar, A, A, scalar, A) \
  MULTIGRAIN_FOUR(X, gemmBatched, in, in, in, in, in, in, scalar, A, A, scalar, A, in) \
  MULTIGRAIN_FOUR(X, gemmStridedBatched, in, in, in, in, in, in, scalar, A, in, A, in, scalar, A, in, in) \
  MULTIGRAIN_FOUR(X, symm_v2, in, in, in, in, in, scalar, A, A, scalar, A) \
  MULTIGRAIN_FOUR(X, syrk_v2, in, in, in, in, in, scalar, A, scalar, A) \
  MULTIGRAIN_COMPLEX(X, herk_v2, in, in, in, in, in, scalar, A, scalar, A) \
  MULTIGRAIN_FOUR(X, syr2k_v2, in, in, in, in, in, scalar, A, A, scalar, A) \
  MULTIGRAIN_FOUR(X, trmm_v2, in, in, in, in, in, in, in, scalar, A, A, A) \
  MULTIGRAIN_FOUR(X, trsm_v2, in, in, in, in, in, in, in, scalar, A, A) \
  MULTIGRAIN_FOUR(X, trsmBatched, in, in, in, in, in, in, in, scalar, A, A, in) \
  MULTIGRAIN_FOUR(X, geam, in, in, in, in, in, scalar, A, scalar, A, A) \
  MULTIGRAIN_FOUR(X, dgmm, in, in, in, in, A, A, A) \
  X(cublasSgetrfBatched, queued, in, in, A, device, device, in) \
  X(cublasDgetrfBatched, queued, in, in, A, device, device, in) \
  X(cublasSgetrsBatched, waits, in, in, in, in, A, device, A, out, in) \
  X(cublasDgetrsBatched, waits, in, in, in, in, A, device, A, out, in) \
  X(cublasGemmEx, queued, in, in, in, in, in, in, scalar, device, in, in, device, in, in, scalar, device, in, in, in, in)

#define MULTIGRAIN_BLAS_CALLS(X) \
  X(cublasCreate_v2, waits, made) \
  X(cublasDestroy_v2, waits, gone) \
  X(cublasGetVersion_v2, waits, in, out) \
  X(cublasGetProperty, waits, in, out) \
  X(cublasSetStream_v2, queued, in, in) \
  X(cublasGetStream_v2, waits, in, known) \
  X(cublasSetWorkspace_v2, waits, in, device, in) \
  X(cublasSetPointerMode_v2, queued, in, in) \
  X(cublasGetPointerMode_v2, waits, in, out) \
  X(cublasSetMathMode, queued, in, in) \
  X(cublasGetMathMode, waits, in, out) \
  X(cublasSetAtomicsMode, queued, in, in) \
  X(cublasGetAtomicsMode, waits, in, out) \
  X(cublasSetSmCountTarget, waits, in, in) \
  X(cublasGetSmCountTarget, waits, in, out) \
  MULTIGRAIN_BLAS_ROUTINES(X, MULTIGRAIN_ARRAY)

// What the meter reads. All of them only read.
#define MULTIGRAIN_NVML_CALLS(X) \
  X(nvmlDeviceGetMigMode, waits, card, out, out) \
  X(nvmlDeviceGetTotalEnergyConsumption, waits, card, out) \
  X(nvmlDeviceGetFieldValues, waits, card, fixed(1), both) \
  X(nvmlDeviceGetPowerUsage, waits, card, out) \
  X(nvmlDeviceGetEnforcedPowerLimit, waits, card, out) \
  X(nvmlDeviceGetClockInfo, waits, card, in, out) \
  X(nvmlDeviceGetMaxClockInfo, waits, card, in, out) \
  X(nvmlDeviceGetMemoryInfo, waits, card, out) \
  X(nvmlDeviceGetUtilizationRates, waits, card, out) \
  X(nvmlDeviceGetComputeRunningProcesses_v3, waits, card, out, fixed(0))

#define MULTIGRAIN_ALL_CALLS(X) \
  MULTIGRAIN_RUNTIME_CALLS(X) MULTIGRAIN_STREAM_CALLS(X) MULTIGRAIN_RUNTIME_STEPS(X) \
  MULTIGRAIN_BLAS_CALLS(X) MULTIGRAIN_NVML_CALLS(X)
// clang-format on
