// The libraries report failure by these exceptions alone. They never print or exit.
#pragma once

#include <stdexcept>

namespace multigrain {

/// A failure during a run, and the base of the others.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request cannot be met as given. The message names the cause and the remedy.
class InputError : public Error {
 public:
  using Error::Error;
};

/// An MPI call failed.
class MpiError : public Error {
 public:
  using Error::Error;
};

/// A CUDA call failed, or the build has no CUDA.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace multigrain
