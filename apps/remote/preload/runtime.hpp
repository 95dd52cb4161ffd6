// What the functions of the preloaded libcudart share.
#pragma once

#include <cuda_runtime_api.h>

#include "remote/client/forward.hpp"
#include "remote/preload/exports.hpp"

namespace multigrain::remote {

/// In a handler: the status for the exception in hand. It also becomes the thread's last error, if it is the
/// runtime's. What no status can convey ends the program.
int status_of_exception(Library library);

/// No exception may reach the program.
template <class Work>
cudaError_t runtime_call(const Work& work) {
  try {
    require_usable_links();
    work();
    return cudaSuccess;
  } catch (...) {
    return static_cast<cudaError_t>(status_of_exception(Library::runtime));
  }
}

/// What a pointer of the program's points to. Throws Failure if it is null.
template <class T>
T& target_of(T* pointer) {
  if (pointer == nullptr) throw Failure{cudaErrorInvalidValue};
  return *pointer;
}

/// For a function that gives one value.
template <class T, class Work>
cudaError_t runtime_result(T* result, const Work& work) {
  return runtime_call([&] {
    T& target = target_of(result);
    if constexpr (std::is_pointer_v<T> && std::is_same_v<decltype(work()), Word>)
      target = from_word<T>(work());
    else
      target = work();
  });
}

}  // namespace multigrain::remote

/// The function that a program calls in place of `name` if it is built with a default stream for each thread.
#define MULTIGRAIN_PER_THREAD(name, suffix, arity)         \
  MULTIGRAIN_DEFINE(name##suffix, name, arity) {           \
    const multigrain::remote::PerThreadDefault per_thread; \
    return name(BOOST_PP_ENUM_PARAMS(arity, a));           \
  }
