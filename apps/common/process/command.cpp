#include "common/process/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cstdlib>

namespace multigrain::app {

std::string launcher_in(const Words& command) {
  const std::string program = command.empty() ? "" : std::filesystem::path(command.front()).filename();
  return program == "srun" || program.starts_with("mpirun") || program.starts_with("mpiexec") ? program : "";
}

std::vector<char*> argv_of(const Words& command) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

std::filesystem::path folder_of_libraries(const Words& libraries, const Words& ways) {
  std::error_code unknown;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", unknown);
  const auto folder_at = [&](const std::string& way) {
    return (program.parent_path() / way).lexically_normal();
  };
  for (const std::string& way : ways) {
    const auto is_there = [&](const std::string& name) {
      return access((folder_at(way) / name).c_str(), R_OK) == 0;
    };
    if (std::ranges::all_of(libraries, is_there)) return folder_at(way);
  }
  throw InputError(fmt::format("the libraries {} are not in {}; install them with {}",
                               fmt::join(libraries, ", "), folder_at(ways.front()).string(),
                               program.filename().string()));
}

void preload(const std::string& library) {
  const char* others = std::getenv("LD_PRELOAD");
  const std::string list =
      others != nullptr && *others != '\0' ? fmt::format("{}:{}", others, library) : library;
  setenv("LD_PRELOAD", list.c_str(), 1);
}

}  // namespace multigrain::app
