#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "remote/cli/programs.hpp"
#include "remote/client/greeting.hpp"

namespace multigrain::remote {
namespace {

/// As LD_PRELOAD takes them. They are found from this program's own folder, installed or in the build.
std::string client_libraries() {
  const app::Words names = app::split(MULTIGRAIN_CLIENT_LIBRARIES, ':');
  std::error_code failed;
  const std::filesystem::path programs =
      std::filesystem::read_symlink("/proc/self/exe", failed).parent_path();
  for (const char* way : {MULTIGRAIN_INSTALLED_CLIENT, MULTIGRAIN_BUILT_CLIENT}) {
    std::string folder = (programs / way).lexically_normal();
    const auto is_there = [&](const std::string& name) {
      return access((folder + '/' + name).c_str(), R_OK) == 0;
    };
    if (!std::ranges::all_of(names, is_there)) continue;
    // LD_PRELOAD cannot quote these. The program inherits the descriptor, and keeps this process's id.
    if (folder.find_first_of(" :$") != std::string::npos)
      folder = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(open(folder.c_str(), O_PATH));
    std::string list;
    for (const std::string& name : names)
      list.append(list.empty() ? "" : ":").append(folder).append("/").append(name);
    return list;
  }
  throw InputError("the client's libraries are not in " +
                   (programs / MULTIGRAIN_INSTALLED_CLIENT).lexically_normal().string() +
                   "; install them with mg-remote");
}

}  // namespace

void run_remotely(Settings settings, const app::Words& command) {
  std::string preload = client_libraries();
  for (const Endpoint& server : settings.servers) greet(server, settings)->close();
  settings.key_file = std::filesystem::absolute(settings.key_file);
  export_settings(settings);
  // Others come first: a sanitizer insists on it.
  if (const char* others = std::getenv("LD_PRELOAD")) preload.insert(0, others + std::string(":"));
  setenv("LD_PRELOAD", preload.c_str(), 1);

  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  throw InputError("cannot start " + app::printable(command[0]) + ": " + std::strerror(errno));
}

}  // namespace multigrain::remote
