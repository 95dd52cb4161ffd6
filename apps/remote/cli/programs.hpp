// What the two programs do once their flags are read. Failures throw InputError or Error.
#pragma once

#include "common/cli/command_line.hpp"
#include "remote/client/settings.hpp"

namespace multigrain::remote {

void make_key(const std::string& path);
void run_server(const Endpoint& place, const std::string& key_file);

/// Tries each server, and then becomes the command, with the client's libraries preloaded.
[[noreturn]] void run_remotely(const Settings& settings, const app::Words& command);

/// Answers --help and --version, or else calls `run`. Gives the exit status.
int run_main(const std::string& name, const std::string& help, const app::Words& flags,
             const std::function<void()>& run);

}  // namespace multigrain::remote
