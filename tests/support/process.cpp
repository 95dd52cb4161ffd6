#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "support/scratch.hpp"

namespace multigrain::test {

Outcome run(const std::vector<std::string>& command, int timeout_s) {
#ifdef __SANITIZE_ADDRESS__
  timeout_s *= 5;
#endif
  std::vector<std::string> words{"timeout", "--kill-after=5", std::to_string(timeout_s)};
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  const Scratch scratch;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, scratch.path("out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, scratch.path("err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, arguments[0], &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), "posix_spawnp");
  int status = 0;
  waitpid(child, &status, 0);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = scratch.read("out"),
          .err = scratch.read("err")};
}

std::string program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

std::vector<std::string> on_ranks(int ranks, const std::vector<std::string>& command) {
  if (ranks == 0) return command;
  const char* launcher = std::getenv("MULTIGRAIN_MPIEXEC");
  std::vector<std::string> words{launcher != nullptr ? launcher : "mpiexec", "-n", std::to_string(ranks)};
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

bool launcher_is_open_mpi_4() {
  const std::string version = run({on_ranks(1, {}).front(), "--version"}).out;
  return occurrences(version, "OpenRTE) 4") + occurrences(version, "Open MPI) 4") > 0;
}

int occurrences(const std::string& text, const std::string& word) {
  int count = 0;
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + word.size())) ++count;
  return count;
}

}  // namespace multigrain::test
