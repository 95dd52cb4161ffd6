// A client's kernels and variables. The driver alone looks inside the code.
#pragma once

#include <memory>

#include "remote/server/device_memory.hpp"
#include "remote/server/handles.hpp"

namespace multigrain::remote {

/// Members throw Failure, or InputError for what no client sends. Those that return bytes give the reply.
class LoadedCode {
 public:
  LoadedCode(Handles& handles, DeviceMemory& memory) : handles_(handles), memory_(memory) {}

  void append(std::string_view piece);
  Word load();
  void unload(Word code);
  std::string find_kernel(Word code, const std::string& name);
  Variable find_variable(Word code, const std::string& name);
  std::string launch(const Launch& launch, Reader& tail);

  [[nodiscard]] cudaKernel_t kernel(Word handle) const { return find(kernels_, handle).real; }

 private:
  struct Code {
    std::string image;
    std::unique_ptr<CUlib_st, cudaError_t (*)(cudaLibrary_t)> library;
    std::vector<Word> variables;
  };
  struct Kernel {
    Word code;
    cudaKernel_t real;
    std::vector<Argument> arguments;
  };

  template <class Map>
  static auto find(Map& map, Word handle) -> decltype((map.begin()->second)) {
    const auto entry = map.find(handle);
    if (entry == map.end()) throw Failure{cudaErrorInvalidResourceHandle};
    return entry->second;
  }
  [[nodiscard]] cudaLaunchAttribute take_attribute(Reader& tail) const;

  Handles& handles_;
  DeviceMemory& memory_;
  std::string pieces_;
  std::unordered_map<Word, Code> codes_;
  std::unordered_map<Word, Kernel> kernels_;
};

}  // namespace multigrain::remote
