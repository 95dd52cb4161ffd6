// What mg-remote tells the libraries that it preloads. It travels in the environment, so that a program's
// children inherit it.
#pragma once

#include "remote/link/endpoint.hpp"

namespace multigrain::remote {

/// What becomes of a call that cannot be forwarded, after it has been named.
enum class OnUnsupported { stop, error };

struct Settings {
  std::vector<Endpoint> servers;
  std::string key_file;
  int timeout_s = 10;
  OnUnsupported unsupported = OnUnsupported::stop;
};

void export_settings(const Settings& settings);
/// Throws InputError unless mg-remote has started this process or an ancestor.
const Settings& inherited_settings();

}  // namespace multigrain::remote
