#include "remote/link/endpoint.hpp"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <memory>

namespace multigrain::remote {
namespace {

/// The first socket for one of the host's addresses on which `attempt` returns no error number.
template <class Attempt>
Descriptor first_socket(const Endpoint& place, const std::string& purpose, const Attempt& attempt) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int status = getaddrinfo(place.host.c_str(), std::to_string(place.port).c_str(), &wanted, &found);
  if (status != 0) throw Error("cannot " + purpose + " " + place.text() + ": " + gai_strerror(status));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  int cause = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    Descriptor made(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    cause = made.get() < 0 ? errno : attempt(made.get(), *address);
    if (cause == 0) return made;
  }
  throw Error("cannot " + purpose + " " + place.text() + ": " + std::strerror(cause));
}

Endpoint end_of(const Descriptor& socket, int (*ask)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t bytes = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (ask(socket.get(), address, &bytes) != 0 ||
      getnameinfo(address, bytes, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0)
    return {"unknown", 0};
  return {host.data(), std::stoi(port.data())};
}

}  // namespace

std::string Endpoint::text() const {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + std::to_string(port);
}

Endpoint parse_endpoint(std::string_view text) {
  const auto refuse = [] {
    throw InputError("expected HOST:PORT, as in gpu1:7460 or [::1]:7460, with a port up to 65535");
  };
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  const bool bracketed = text.starts_with('[');
  const std::size_t end = text.find(bracketed ? ']' : ':');
  if (bracketed && end == std::string_view::npos) refuse();
  Endpoint endpoint{.host = std::string(bracketed ? text.substr(1, end - 1) : text.substr(0, end))};
  const auto is_odd = [](unsigned char letter) { return letter <= ' ' || letter == ',' || letter > '~'; };
  if (endpoint.host.empty() || std::ranges::any_of(endpoint.host, is_odd)) refuse();
  text.remove_prefix(endpoint.host.size() + (bracketed ? 2 : 0));
  if (text.empty()) return endpoint;
  const auto [rest, error] = std::from_chars(text.data() + 1, text.data() + text.size(), endpoint.port);
  if (text.front() != ':' || error != std::errc() || rest != text.data() + text.size() || endpoint.port < 0 ||
      endpoint.port > 65535)
    refuse();
  return endpoint;
}

std::vector<Endpoint> parse_servers(std::string_view text) {
  std::vector<Endpoint> servers;
  for (std::size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
    end = text.find(',', begin);
    const Endpoint server = parse_endpoint(text.substr(begin, end - begin));
    if (server.port == 0) throw InputError("give the port that the server prints, not 0");
    for (const Endpoint& earlier : servers)
      if (earlier.text() == server.text()) throw InputError(server.text() + " stands twice; give it once");
    servers.push_back(server);
  }
  return servers;
}

Descriptor connect_to(const Endpoint& server, double timeout_s) {
  return first_socket(server, "reach", [&](int socket, const addrinfo& address) {
    if (connect(socket, address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
    pollfd watched{socket, POLLOUT, 0};
    int ready = 0;
    do ready = poll(&watched, 1, static_cast<int>(1e3 * timeout_s));
    while (ready < 0 && errno == EINTR);
    int cause = ETIMEDOUT;
    socklen_t bytes = sizeof cause;
    if (ready > 0) getsockopt(socket, SOL_SOCKET, SO_ERROR, &cause, &bytes);
    return cause;
  });
}

Descriptor listen_at(const Endpoint& place) {
  return first_socket(place, "listen at", [](int socket, const addrinfo& address) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    return bind(socket, address.ai_addr, address.ai_addrlen) == 0 && listen(socket, SOMAXCONN) == 0 ? 0
                                                                                                    : errno;
  });
}

Endpoint own_end(const Descriptor& socket) { return end_of(socket, getsockname); }
Endpoint other_end(const Descriptor& socket) { return end_of(socket, getpeername); }

}  // namespace multigrain::remote
