// Calls that release the GIL, and how they end when the interpreter exits under a daemon thread. Python would
// unwind such a thread in the middle of a destructor, and MPI would end while the thread is inside it.
#pragma once

#include "bindings.hpp"

namespace multigrain::python {

/// Releases the GIL for its lifetime. The interpreter's exit waits for that to end.
class Unlocked {
 public:
  /// Calls heed_exit() first.
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* thread_;
};

/// True once the interpreter exits on another thread than this. It needs no GIL.
bool must_leave();

/// Raises SystemExit if must_leave(). That ends a thread in silence.
void heed_exit();

}  // namespace multigrain::python
