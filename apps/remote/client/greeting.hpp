#pragma once

#include "remote/client/settings.hpp"
#include "remote/link/channel.hpp"

namespace multigrain::remote {

/// A channel to a server that has accepted this client. Errors name the server: InputError for another key or
/// another version, and Error if it cannot be reached.
std::unique_ptr<Channel> greet(const Endpoint& server, const Settings& settings);

}  // namespace multigrain::remote
