#include "remote/client/settings.hpp"

#include <multigrain/core/error.hpp>

#include <cstdlib>
#include <sstream>

namespace multigrain::remote {
namespace {

constexpr const char* settings_variable = "MULTIGRAIN_REMOTE";

}  // namespace

void export_settings(const Settings& settings) {
  std::string text = std::to_string(settings.timeout_s) +
                     (settings.unsupported == OnUnsupported::stop ? " stop " : " error ");
  for (const Endpoint& server : settings.servers) text += server.text() + ',';
  text.back() = ' ';
  setenv(settings_variable, (text + settings.key_file).c_str(), 1);
}

const Settings& inherited_settings() {
  static const Settings& inherited = *[] {
    const char* text = std::getenv(settings_variable);
    std::istringstream words(text != nullptr ? text : "");
    Settings settings;
    std::string unsupported, servers;
    if (!std::getline(words >> settings.timeout_s >> unsupported >> servers >> std::ws, settings.key_file,
                      '\0'))
      throw InputError(std::string("the variable ") + settings_variable +
                       " is gone; start the program with mg-remote, and let it keep its environment");
    settings.servers = parse_servers(servers);
    settings.unsupported = unsupported == "stop" ? OnUnsupported::stop : OnUnsupported::error;
    return new Settings(settings);
  }();
  return inherited;
}

}  // namespace multigrain::remote
