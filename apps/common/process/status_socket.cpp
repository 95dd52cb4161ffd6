#include "common/process/status_socket.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>
#include <multigrain/core/host.hpp>
#include <multigrain/core/mpi.hpp>
#include <multigrain/core/wire.hpp>

#include <map>
#include <random>

namespace multigrain::app {
namespace {

/// Any free one, or 0 if there is none.
in_port_t open_port(int socket, in_addr_t interface) {
  sockaddr_in own{.sin_family = AF_INET, .sin_addr = {htonl(interface)}};
  auto* address = reinterpret_cast<sockaddr*>(&own);
  socklen_t length = sizeof own;
  return bind(socket, address, length) == 0 && getsockname(socket, address, &length) == 0 ? own.sin_port : 0;
}

std::optional<in_addr> address_of(const std::string& name) {
  if (name == host::name()) return in_addr{htonl(INADDR_LOOPBACK)};
  const addrinfo wanted{.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(name.c_str(), nullptr, &wanted, &found) != 0) return std::nullopt;
  const in_addr address = reinterpret_cast<const sockaddr_in*>(found->ai_addr)->sin_addr;
  freeaddrinfo(found);
  return address;
}

void send_packet(int socket, const StatusSocket::Packet& packet, const sockaddr_in& to) {
  // One that cannot be sent is like one that is lost.
  sendto(socket, &packet, sizeof packet, 0, reinterpret_cast<const sockaddr*>(&to), sizeof to);
}

}  // namespace

StatusSocket::StatusSocket(MPI_Comm comm)
    : rank_(rank_of(comm)), socket_(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const Member own{
      .process = getpid(),
      .port = open_port(socket_.get(), same_on_all(comm, host::name()) ? INADDR_LOOPBACK : INADDR_ANY)};
  std::random_device random;
  const std::uint64_t part_of_key = std::uint64_t{random()} << 32 | random();
  std::map<std::string, std::int32_t> places;
  for (const std::string& bytes : gather_all(comm, wire::pack(own, host::name(), part_of_key))) {
    std::string name;
    std::uint64_t part = 0;
    wire::unpack(bytes, members_.emplace_back(), name, part);
    key_ ^= part;
    const auto [place, is_new] = places.emplace(name, places.size());
    if (is_new) hosts_.push_back({.name = name});
    members_.back().host = place->second;
  }
}

std::string StatusSocket::describe(int rank) const {
  const Member& member = members_.at(rank);
  return fmt::format("rank {} (process {} on {})", rank, member.process, hosts_[member.host].name);
}

bool StatusSocket::ask(int rank, double reports_s) {
  const Member& member = members_.at(rank);
  Host& host = hosts_[member.host];
  if (!host.address) host.address = address_of(host.name).value_or(in_addr{htonl(INADDR_NONE)});
  if (members_[rank_].port == 0 || member.port == 0 || host.address->s_addr == htonl(INADDR_NONE))
    return false;
  send_packet(socket_.get(), {.key = key_, .rank = rank_, .asks = 1, .reports_s = reports_s},
              {.sin_family = AF_INET, .sin_port = member.port, .sin_addr = *host.address});
  return true;
}

std::optional<StatusSocket::Packet> StatusSocket::receive(double waited_s) {
  for (;;) {
    Packet packet;
    sockaddr_in from{};
    socklen_t length = sizeof from;
    const ssize_t bytes =
        recvfrom(socket_.get(), &packet, sizeof packet, 0, reinterpret_cast<sockaddr*>(&from), &length);
    if (bytes < 0) return std::nullopt;
    if (bytes != sizeof packet || packet.key != key_ || packet.rank < 0 || packet.rank >= size()) continue;
    if (packet.asks != 0)
      send_packet(socket_.get(), {.key = key_, .rank = rank_, .waited_s = waited_s}, from);
    return packet;
  }
}

}  // namespace multigrain::app
