#include "monitor/child.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>

#include "common/process/command.hpp"
#include "monitor/descendants.hpp"

namespace multigrain::monitor {
namespace {

// With OMP_PROC_BIND set, OpenMP's runtime binds this process to one core as it loads, and the command would
// inherit that. So the binding is noted before any library starts.
std::array<cpu_set_t, 8> launch_binding;
void note_binding(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  sched_getaffinity(0, sizeof launch_binding, launch_binding.data());
}
[[gnu::section(".preinit_array"), gnu::used]] const auto before_libraries = &note_binding;

bool asks_to_end(int signal) {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

}  // namespace

Supervisor::Supervisor() : on_child_before_(std::signal(SIGCHLD, SIG_DFL)) {
  // Faults are this process's own, and job control acts on the whole group.
  sigfillset(&held_);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGTSTP, SIGTTIN, SIGTTOU})
    sigdelset(&held_, signal);
  pthread_sigmask(SIG_BLOCK, &held_, &blocked_before_);
}

void Supervisor::become(char** arguments, Output output, int parent) const {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // the one signal that cannot be passed on
  if (getppid() != parent) _exit(1);
  sched_setaffinity(0, sizeof launch_binding, launch_binding.data());
  std::signal(SIGCHLD, on_child_before_);
  pthread_sigmask(SIG_SETMASK, &blocked_before_, nullptr);
  if (output == Output::to_errors) dup2(STDERR_FILENO, STDOUT_FILENO);
  execvp(arguments[0], arguments);
  const bool missing = errno == ENOENT;
  for (const char* text : {"mg-monitor: ", static_cast<const char*>(arguments[0]),
                           missing ? ": command not found\n" : ": cannot be run\n"})
    if (write(STDERR_FILENO, text, std::strlen(text)) < 0) break;
  _exit(missing ? 127 : 126);
}

Ending Supervisor::run(const app::Words& command, Output output) {
  std::vector<char*> arguments = app::argv_of(command);
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // orphans come here, and their CPU time with them
  const host::Stopwatch watch;
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw Error(std::string("cannot start a process: ") + std::strerror(errno));
  if (child == 0) become(arguments.data(), output, parent);

  Ending ending;
  std::optional<int> status;
  pid_t reaped = 0;
  while (true) {
    int found = 0;
    for (rusage used{}; (reaped = wait4(-1, &found, WNOHANG, &used)) > 0;) {
      if (reaped == child) status = found;
      ending.cpu_s += seconds_of(used.ru_utime) + seconds_of(used.ru_stime);
      ending.resident_bytes = std::max(ending.resident_bytes, std::int64_t{used.ru_maxrss} * 1024);
    }
    if (status) break;
    siginfo_t sent{};
    const int signal = sigwaitinfo(&held_, &sent);
    if (asks_to_end(signal)) interruption_ = signal;
    // What the terminal sends has reached the command already, and SIGPIPE from a warning is not for it.
    if (signal > 0 && signal != SIGCHLD && sent.si_code != SI_KERNEL && sent.si_pid != child &&
        sent.si_pid != parent)
      kill(child, signal);
  }
  ending.seconds = watch.seconds();
  if (reaped == 0) ending.cpu_s += descendants_cpu_s();
  ending.signal = WIFSIGNALED(*status) ? WTERMSIG(*status) : 0;
  ending.status = ending.signal != 0 ? 128 + ending.signal : WEXITSTATUS(*status);
  return ending;
}

void Supervisor::pause(double seconds) {
  for (const host::Stopwatch watch; watch.seconds() < seconds;) {
    const double left_s = std::fmin(seconds - watch.seconds(), 0.5);
    const timespec wait{0, std::lround(std::fmax(left_s, 0) * 1e9)};
    if (const int signal = sigtimedwait(&held_, nullptr, &wait); asks_to_end(signal)) {
      interruption_ = signal;
      return;
    }
  }
}

int pass_on(const Ending& ending) {
  if (ending.signal == 0) return ending.status;
  prctl(PR_SET_DUMPABLE, 0);  // a core dump would replace the command's
  std::signal(ending.signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, ending.signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(ending.signal);
  return ending.status;
}

}  // namespace multigrain::monitor
