#include "common/jit/nvrtc.hpp"

#include <multigrain/core/shared_library.hpp>

#include <memory>

namespace multigrain::app {

std::span<const KernelHeader> standard_library_headers();

namespace {
constexpr const char* standard_names[] = {"array",   "cmath", "cstddef",     "cstdint",
                                          "utility", "span",  "type_traits", "vector"};
constexpr const char* common_options[] = {"--std=c++20", "--device-as-default-execution-space",
                                          "-DMULTIGRAIN_KERNEL_ONLY", "-DMULTIGRAIN_VERSION=\"\""};

std::vector<KernelHeader> all_headers(const KernelSource& source) {
  std::vector<KernelHeader> headers(source.headers.begin(), source.headers.end());
  headers.push_back(standard_library_headers()[0]);
  for (const char* name : standard_names) headers.push_back({name, "#include \"standard_library.hpp\"\n"});
  return headers;
}

std::vector<const char*> all_options(const KernelSource& source) {
  std::vector<const char*> options(std::begin(common_options), std::end(common_options));
  for (const std::string& option : source.options) options.push_back(option.c_str());
  return options;
}
}  // namespace

CompiledKernel compile_with_nvrtc(const KernelSource& source) {
  const SharedLibrary nvrtc({MULTIGRAIN_NVRTC, MULTIGRAIN_CUDA_LIBRARIES "/" MULTIGRAIN_NVRTC},
                            "the CUDA toolkit, as the package cuda-nvrtc");
  const auto call = [&](const char* function, auto... arguments) {
    if (const int status = nvrtc.call(function, arguments...); status != 0)
      throw Error(std::string(function) +
                  " failed: " + nvrtc.call<const char*>("nvrtcGetErrorString", status));
  };

  std::vector<const char*> names, texts;
  for (const auto& [name, text] : all_headers(source)) {
    names.push_back(name);
    texts.push_back(text);
  }
  void* program = nullptr;
  call("nvrtcCreateProgram", &program, source.text.c_str(), "kernel.cu", static_cast<int>(names.size()),
       texts.data(), names.data());
  const std::shared_ptr<void> owner(program, [&](void* used) { nvrtc.call("nvrtcDestroyProgram", &used); });
  const auto fetch = [&](const std::string& function) {
    std::size_t bytes = 0;
    call((function + "Size").c_str(), program, &bytes);
    std::string fetched(bytes, '\0');
    call(function.c_str(), program, fetched.data());
    return fetched;
  };

  const std::vector<const char*> options = all_options(source);
  const int status =
      nvrtc.call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());
  std::string log = fetch("nvrtcGetProgramLog");
  log.resize(log.find('\0'));
  if (status != 0) throw Error("NVRTC cannot compile a kernel: " + log);
  return {fetch("nvrtcGetCUBIN"), log};
}

std::string identity_of(const KernelSource& source) {
  std::string identity = MULTIGRAIN_NVRTC + source.text;
  for (const auto& [name, text] : all_headers(source)) identity.append(name).append(text);
  for (const char* option : all_options(source)) identity += option;
  return identity;
}

}  // namespace multigrain::app
