#pragma once

namespace multigrain {

/// Names a scope on the timeline of Nsight Systems (an NVTX range). Does nothing in a build without CUDA.
class TraceRange {
 public:
  explicit TraceRange(const char* label) noexcept;
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();  // NOLINT(performance-trivially-destructible): it ends the range in a CUDA build
};

}  // namespace multigrain
