#include "remote/client/diagnostics.hpp"

#include <unistd.h>
#include <multigrain/core/error.hpp>

#include <cstdio>
#include <mutex>
#include <set>

#include "remote/client/settings.hpp"

namespace multigrain::remote {

void tell(const std::string& text) {
  static std::mutex mutex;
  static auto& told = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  if (told.insert(text).second) dprintf(STDERR_FILENO, "mg-remote: %s\n", text.c_str());
}

void end_program(const std::string& why, int status) {
  // Other threads wait here, so that one cause gives one message. The program's own handlers would call CUDA.
  static std::mutex first;
  first.lock();
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  tell(why);
  _exit(status);
}

void refuse(const std::string& what, const std::string& remedy) {
  const std::string text = what + " is not supported on a remote GPU" + (remedy.empty() ? "" : "; " + remedy);
  try {
    if (inherited_settings().unsupported == OnUnsupported::error) return tell(text);
  } catch (const InputError& error) {
    tell(error.what());
  }
  end_program(text, 2);
}

}  // namespace multigrain::remote
