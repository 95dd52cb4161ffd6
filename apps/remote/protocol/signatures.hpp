// The declarations of the forwarded calls. Inside this namespace, `decltype(NAME)` is each one's type.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <array>

namespace multigrain::remote::signatures {

/// The header overloads this name.
extern "C" cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                       const void*, const void*, cudaDataType, int, const void*, cudaDataType,
                                       int, const void*, void*, cudaDataType, int, cublasComputeType_t,
                                       cublasGemmAlgo_t);

// NVML's header is not part of every toolkit. Its structures only need their sizes here.
using Card = void*;
int nvmlDeviceGetMigMode(Card, unsigned*, unsigned*);
int nvmlDeviceGetTotalEnergyConsumption(Card, unsigned long long*);
int nvmlDeviceGetFieldValues(Card, int, std::array<long long, 5>*);
int nvmlDeviceGetPowerUsage(Card, unsigned*);
int nvmlDeviceGetEnforcedPowerLimit(Card, unsigned*);
int nvmlDeviceGetClockInfo(Card, int, unsigned*);
int nvmlDeviceGetMaxClockInfo(Card, int, unsigned*);
int nvmlDeviceGetMemoryInfo(Card, std::array<long long, 3>*);
int nvmlDeviceGetUtilizationRates(Card, std::array<unsigned, 2>*);
int nvmlDeviceGetComputeRunningProcesses_v3(Card, unsigned*, void*);

}  // namespace multigrain::remote::signatures
