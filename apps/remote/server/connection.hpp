#pragma once

#include "remote/link/endpoint.hpp"
#include "remote/link/key.hpp"

namespace multigrain::remote {

/// For a connection to show the key.
inline constexpr double handshake_s = 5;

/// Serves one connection, in a process that has no other purpose, and ends that process. The system then
/// frees all that the client had. `unproven` is closed as soon as the client has shown the key.
[[noreturn]] void serve_connection(Descriptor socket, const Key& key, Descriptor unproven);

}  // namespace multigrain::remote
