// GPUs in other nodes. A process under mg-remote sees only those. Its kernels cannot reach host memory,
// and neither MPI nor other processes can reach its GPU memory.
#pragma once

#include <string>

namespace multigrain::gpu {

/// True under mg-remote. It does not start CUDA.
bool is_remote() noexcept;

/// The server that holds the GPU, as HOST:PORT. Empty unless it is a remote GPU of this process.
std::string server_of(const std::string& uuid);

}  // namespace multigrain::gpu
