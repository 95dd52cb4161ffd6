// Servers and clients that run beside a test. Everything listens on the loopback interface.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <thread>

#include "remote/link/endpoint.hpp"
#include "support/command.hpp"

namespace multigrain::test {

/// It is killed when this goes.
class Background {
 public:
  explicit Background(const Words& command);
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background();

  [[nodiscard]] pid_t id() const { return id_; }
  /// Both of its streams.
  [[nodiscard]] std::string output() const { return scratch_.read("output"); }
  /// The rest of the first line with that text. Throws if there is none within a minute.
  std::string await(const std::string& text) const;
  /// Its status, or 128 and the signal. Throws if it has not ended within a minute.
  int await_end();

 private:
  Scratch scratch_;
  pid_t id_ = -1;
};

enum class Hardware { stand_in, gpu };

class Server : public Background {
 public:
  /// A stand-in's UUID ends in `number`.
  Server(const std::string& key, Hardware hardware, int number = 0);
  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  std::string address_;
};

/// Passes connections on to a server, until it is cut. It then drops all in silence, as a pulled cable does.
class Cable {
 public:
  explicit Cable(const std::string& server);
  ~Cable();
  [[nodiscard]] std::string address() const { return remote::own_end(socket_).text(); }
  void cut() { cut_ = true; }

 private:
  void pass_on(const remote::Endpoint& server);

  remote::Descriptor socket_ = remote::listen_at({.port = 0});
  std::atomic<bool> cut_ = false, ended_ = false;
  std::thread thread_;
};

/// A new key in that folder.
std::string new_key(const Scratch& scratch, const std::string& name = "key");

Words remotely(const std::string& key, const std::string& servers, const Words& command,
               const Words& flags = {});
Words scenarios(const Words& names);

}  // namespace multigrain::test
