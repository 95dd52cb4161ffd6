#include <unistd.h>

#include <filesystem>

#include "remote/cli/programs.hpp"
#include "remote/client/greeting.hpp"

namespace multigrain::remote {
namespace {

const app::Words client_libraries = app::split(MULTIGRAIN_CLIENT_LIBRARIES, ':');

/// It is found from this program's own folder, installed or in the build.
std::string client_folder() {
  std::error_code failed;
  const std::filesystem::path programs =
      std::filesystem::read_symlink("/proc/self/exe", failed).parent_path();
  for (const char* way : {MULTIGRAIN_INSTALLED_CLIENT, MULTIGRAIN_BUILT_CLIENT}) {
    std::string folder = (programs / way).lexically_normal();
    const auto is_there = [&](const std::string& name) {
      return access((std::filesystem::path(folder) / name).c_str(), R_OK) == 0;
    };
    if (!std::ranges::all_of(client_libraries, is_there)) continue;
    if (folder.find_first_of(":;$") == std::string::npos) return folder;
    throw InputError("the loader cannot take libraries from " + app::printable(folder) +
                     "; move Multigrain to a folder without ':', ';' or '$' in its path");
  }
  throw InputError("the client's libraries are not in " +
                   (programs / MULTIGRAIN_INSTALLED_CLIENT).lexically_normal().string() +
                   "; install them with mg-remote");
}

std::string value_of(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

void preload_from(const std::string& folder) {
  // This serves dlopen("libcuda.so") and its kin.
  const std::string others = value_of("LD_LIBRARY_PATH");
  setenv("LD_LIBRARY_PATH", (others.empty() ? folder : folder + ':' + others).c_str(), 1);
  // A whole path holds whatever becomes of the search path, but LD_PRELOAD cannot quote a space.
  const std::string prefix = folder.find(' ') == std::string::npos ? folder + '/' : "";
  std::string list = value_of("LD_PRELOAD");  // others come first: a sanitizer insists on it
  for (const std::string& name : client_libraries)
    list.append(list.empty() ? "" : ":").append(prefix).append(name);
  setenv("LD_PRELOAD", list.c_str(), 1);
}

}  // namespace

void run_remotely(Settings settings, const app::Words& command) {
  const std::string folder = client_folder();
  for (const Endpoint& server : settings.servers) greet(server, settings)->close();
  settings.key_file = std::filesystem::absolute(settings.key_file);
  export_settings(settings);
  hide_local_gpus();
  preload_from(folder);

  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  throw InputError("cannot start " + app::printable(command[0]) + ": " + std::strerror(errno));
}

}  // namespace multigrain::remote
