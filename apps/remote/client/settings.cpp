#include "remote/client/settings.hpp"

#include <multigrain/core/error.hpp>

#include <cstdlib>
#include <sstream>

namespace multigrain::remote {
namespace {

constexpr const char* settings_variable = "MULTIGRAIN_REMOTE";
constexpr const char* choice_variable = "CUDA_VISIBLE_DEVICES";
/// The driver stops reading at the first entry that names no GPU, so the user's list can follow these.
constexpr std::string_view hiding_entries = "-1,remote";

}  // namespace

std::optional<std::string> chosen_gpus() {
  const char* value = std::getenv(choice_variable);
  if (value == nullptr || value == hiding_entries) return std::nullopt;
  const std::string_view list = value;
  return std::string(list.substr(list.starts_with(hiding_entries) ? hiding_entries.size() + 1 : 0));
}

void hide_local_gpus() {
  const char* value = std::getenv(choice_variable);
  if (value != nullptr && std::string_view(value).starts_with(hiding_entries)) return;
  std::string list(hiding_entries);
  if (value != nullptr) list.append(",").append(value);
  setenv(choice_variable, list.c_str(), 1);
}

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
