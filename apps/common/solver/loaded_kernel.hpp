#pragma once

#include <multigrain/core/shared_library.hpp>

#include <memory>

namespace multigrain::app {

/// Machine code on the current GPU, which the runtime must have started. Members throw Error.
class LoadedKernel {
 public:
  /// `name` is that of an extern "C" kernel.
  LoadedKernel(const std::string& machine_code, const char* name);

  /// `arguments` points at each of the kernel's. `stream` is a cudaStream_t.
  void launch(unsigned blocks, unsigned threads, void** arguments, void* stream) const;

 private:
  SharedLibrary driver_;
  std::shared_ptr<void> module_;
  void* function_ = nullptr;
};

}  // namespace multigrain::app
