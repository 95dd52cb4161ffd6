// What mg-remote tells the libraries that it preloads. It travels in the environment, so that a program's
// children inherit it.
#pragma once

#include <optional>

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

/// Makes CUDA_VISIBLE_DEVICES show no GPU to NVIDIA's own driver, which a program may load by its path.
void hide_local_gpus();
/// The list that the user has given in that variable, before or after that.
std::optional<std::string> chosen_gpus();

}  // namespace multigrain::remote
