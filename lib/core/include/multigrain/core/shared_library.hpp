#pragma once

#include <dlfcn.h>
#include <multigrain/core/error.hpp>

#include <string>
#include <vector>

namespace multigrain {

/// A library that a node may lack, so that programs do not link it. It stays loaded, as it may have threads.
class SharedLibrary {
 public:
  /// The first of the files that loads. Throws Error, which says what it `comes_with`.
  SharedLibrary(const std::vector<std::string>& files, const std::string& comes_with) {
    for (const std::string& file : files)
      if (handle_ == nullptr) handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_NODELETE);
    if (handle_ == nullptr) throw Error("cannot load " + files.at(0) + ", which comes with " + comes_with);
  }

  /// Null if the library has no such function.
  template <class Signature>
  [[nodiscard]] Signature* find(const char* function) const {
    return reinterpret_cast<Signature*>(dlsym(handle_, function));
  }

  /// The arguments must have the types of the function's own.
  template <class Result = int, class... Arguments>
  Result call(const char* function, Arguments... arguments) const {
    const auto entry = find<Result(Arguments...)>(function);
    if (entry == nullptr) throw Error(std::string("cannot find ") + function);
    return entry(arguments...);
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace multigrain
