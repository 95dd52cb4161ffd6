#include "remote/server/libraries.hpp"

#include <cublas_v2.h>
#include <dlfcn.h>
#include <multigrain/core/gpu.hpp>

#include <map>

namespace multigrain::remote {
namespace {

/// Adds a library to the process's own, unless it has one with that function already.
void load_library(const std::string& file, const char* first_function) {
  if (dlsym(RTLD_DEFAULT, first_function) == nullptr &&
      dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr)
    throw Unsupported(file + ", which the server cannot load,");
}

template <class Signature>
Signature* find_as(Library library, const char* name) {
  return reinterpret_cast<Signature*>(find_function(library, name));
}

}  // namespace

void* find_function(Library library, const char* name) {
  if (library == Library::blas)
    load_library("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR), "cublasCreate_v2");
  if (library == Library::nvml) load_library("libnvidia-ml.so.1", "nvmlInit_v2");
  void* const function = dlsym(RTLD_DEFAULT, name);
  if (function == nullptr) throw Unsupported(name + std::string(", which the server's library lacks,"));
  return function;
}

void* find_driver_function(const char* name) {
  constexpr unsigned first_with_all = 12040;
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, first_with_all, cudaEnableDefault, nullptr);
  if (function == nullptr) throw Unsupported(name + std::string(", which the server's driver lacks,"));
  return function;
}

void* nvml_card(Word ordinal) {
  if (ordinal >= static_cast<Word>(gpu::count())) throw Failure{invalid_value_status(Library::nvml)};
  static std::map<Word, void*> cards;
  void*& card = cards[ordinal];
  if (card != nullptr) return card;
  check(find_as<int()>(Library::nvml, "nvmlInit_v2")());
  const std::string uuid = gpu::properties(static_cast<int>(ordinal)).uuid;
  check(find_as<int(const char*, void**)>(Library::nvml, "nvmlDeviceGetHandleByUUID")(uuid.c_str(), &card));
  return card;
}

std::string explain(Library library, int status) {
  constexpr std::array<std::array<const char*, 2>, 3> functions{
      {{"cudaGetErrorName", "cudaGetErrorString"},
       {"cublasGetStatusName", "cublasGetStatusString"},
       {"nvmlErrorString", "nvmlErrorString"}}};
  std::string texts;
  for (const char* function : functions.at(to_word(library))) {
    const char* text = find_as<const char*(int)>(library, function)(status);
    texts.append(text != nullptr ? text : "unknown").push_back('\0');
  }
  return texts;
}

}  // namespace multigrain::remote
