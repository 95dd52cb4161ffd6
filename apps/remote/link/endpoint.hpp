// TCP addresses and sockets.
#pragma once

#include <multigrain/core/posix/handles.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace multigrain::remote {

inline constexpr int default_port = 7460;

struct Endpoint {
  std::string host = "127.0.0.1";
  int port = default_port;

  /// HOST:PORT, with an IPv6 address in brackets.
  [[nodiscard]] std::string text() const;
};

/// HOST, HOST:PORT or [ADDRESS]:PORT. Throws InputError.
Endpoint parse_endpoint(std::string_view text);
/// A list of them with commas, in which none stands twice and each has a port other than 0.
std::vector<Endpoint> parse_servers(std::string_view text);

using posix::Descriptor;

// These sockets do not block, and are closed by exec. Failures throw Error.
Descriptor connect_to(const Endpoint& server, double timeout_s);
Descriptor listen_at(const Endpoint& place);

Endpoint own_end(const Descriptor& socket);
Endpoint other_end(const Descriptor& socket);

}  // namespace multigrain::remote
