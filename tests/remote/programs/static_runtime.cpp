// Linked as nvcc links by default.
#include <cuda_runtime_api.h>

int main() {
  int count = 0;
  cudaGetDeviceCount(&count);
}
