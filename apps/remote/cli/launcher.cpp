#include <unistd.h>

#include <filesystem>

#include "common/process/command.hpp"
#include "remote/cli/programs.hpp"
#include "remote/client/greeting.hpp"

namespace multigrain::remote {
namespace {

const app::Words client_libraries = app::split(MULTIGRAIN_CLIENT_LIBRARIES, ':');

std::string client_folder() {
  std::string folder =
      app::folder_of_libraries(client_libraries, {MULTIGRAIN_INSTALLED_CLIENT, MULTIGRAIN_BUILT_CLIENT});
  if (folder.find_first_of(":;$") == std::string::npos) return folder;
  throw InputError("the loader cannot take libraries from " + app::printable(folder) +
                   "; move Multigrain to a folder without ':', ';' or '$' in its path");
}

void preload_from(const std::string& folder) {
  // This serves dlopen("libcuda.so") and its kin.
  const char* others = std::getenv("LD_LIBRARY_PATH");
  setenv("LD_LIBRARY_PATH", (others == nullptr || *others == '\0' ? folder : folder + ':' + others).c_str(),
         1);
  // A whole path holds whatever becomes of the search path, but LD_PRELOAD cannot quote a space.
  const std::string prefix = folder.find(' ') == std::string::npos ? folder + '/' : "";
  for (const std::string& name : client_libraries) app::preload(prefix + name);
}

}  // namespace

void run_remotely(const Settings& settings, const app::Words& command) {
  const std::string folder = client_folder();
  for (const Endpoint& server : settings.servers) greet(server, settings)->close();
  Settings inherited = settings;
  inherited.key_file = std::filesystem::absolute(settings.key_file);
  export_settings(inherited);
  hide_local_gpus();
  preload_from(folder);

  const std::vector<char*> arguments = app::argv_of(command);
  execvp(arguments[0], arguments.data());
  throw InputError("cannot start " + app::printable(command[0]) + ": " + std::strerror(errno));
}

}  // namespace multigrain::remote
