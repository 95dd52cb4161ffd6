#include "unlocked.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace multigrain::python {
namespace {

std::atomic<std::thread::id> exiting_thread;
std::atomic<bool> exit_has_gone_on = false;
int calls_under_way = 0;  ///< The GIL guards it.

/// Lets no other thread begin a call, and waits for those under way. False if one has not ended in time.
bool end_calls(double seconds) {
  exiting_thread = std::this_thread::get_id();
  const auto limit = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (calls_under_way > 0 && std::chrono::steady_clock::now() < limit) {
    const nb::gil_scoped_release unlocked;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  exit_has_gone_on = true;
  return calls_under_way <= 0;
}

}  // namespace

Unlocked::Unlocked() {
  heed_exit();
  ++calls_under_way;
  thread_ = PyEval_SaveThread();
}

Unlocked::~Unlocked() {
  while (exit_has_gone_on && must_leave()) pause();  // there may be no interpreter to return to
  PyEval_RestoreThread(thread_);
  --calls_under_way;
}

bool must_leave() {
  const std::thread::id exiting = exiting_thread;
  return exiting != std::thread::id() && exiting != std::this_thread::get_id();
}

void heed_exit() {
  if (!must_leave()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw nb::python_error();
}

void bind_unlocked(nb::module_& module) {
  using namespace nb::literals;
  pthread_atfork(nullptr, nullptr, [] { calls_under_way = 0; });  // a fork has none of the other threads
  module.def("end_calls", &end_calls, "seconds"_a);
}

}  // namespace multigrain::python
