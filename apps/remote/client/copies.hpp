// Copies and fills, with CUDA's rules for when they read and write host memory. Functions throw Failure.
#pragma once

#include "remote/client/forward.hpp"
#include "remote/client/memory.hpp"

namespace multigrain::remote {

struct CopyEnd {
  Word address = 0;
  Word pitch = 0;
  std::optional<Place> place;  ///< Looked up, unless it is given.
};

struct Copy {
  CopyEnd to, from;
  Word width = 0;
  Word height = 1;
  cudaMemcpyKind kind = cudaMemcpyDefault;
};

/// As cudaMemcpy and as cudaMemcpyAsync.
enum class Timing { blocking, asynchronous };

void copy_memory(Copy copy, cudaStream_t stream, Timing timing);
void fill_memory(const Rows& rows, int value, cudaStream_t stream);

}  // namespace multigrain::remote
