#include "processes.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <multigrain/core/stopwatch.hpp>

#include <array>
#include <csignal>

namespace multigrain::test {
namespace {

template <class Condition>
bool comes_true(const Condition& holds) {
  for (const host::Stopwatch watch; watch.seconds() < 60; usleep(5000))
    if (holds()) return true;
  return false;
}

Words server_command(const std::string& key, Hardware hardware, int number) {
  Words command{program("mg-gpu-server"), "--key", key, "--listen", "127.0.0.1:0"};
  if (hardware == Hardware::stand_in)
    command.insert(command.begin(),
                   {"env", "LD_PRELOAD=" + program("stand-in-gpu.so"),
                    "ASAN_OPTIONS=verify_asan_link_order=0", "STAND_IN_NUMBER=" + std::to_string(number)});
  return command;
}

}  // namespace

Background::Background(const Words& command) {
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, scratch_.write("output", "").c_str(),
                                   O_WRONLY | O_APPEND, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  const int failure = posix_spawnp(&id_, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::runtime_error("cannot start " + command[0]);
}

Background::~Background() {
  if (id_ > 0 && kill(id_, SIGKILL) == 0) waitpid(id_, nullptr, 0);
}

std::string Background::await(const std::string& text) const {
  std::string all;
  if (!comes_true([&] { return (all = output()).find('\n', all.find(text)) != std::string::npos; }))
    throw std::runtime_error("no line has '" + text + "' in:\n" + all);
  all.erase(0, all.find(text) + text.size());
  return all.substr(0, all.find('\n'));
}

int Background::await_end() {
  int status = 0;
  if (!comes_true([&] { return waitpid(id_, &status, WNOHANG) == id_; }))
    throw std::runtime_error("it goes on, after:\n" + output());
  id_ = -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Server::Server(const std::string& key, Hardware hardware, int number)
    : Background(server_command(key, hardware, number)), address_(await("listening at ")) {
  address_.resize(address_.find(','));
}

Cable::Cable(const std::string& server)
    : thread_([this, server] { pass_on(remote::parse_endpoint(server)); }) {}

Cable::~Cable() {
  ended_ = true;
  thread_.join();
}

void Cable::pass_on(const remote::Endpoint& server) {
  std::vector<remote::Descriptor> ends;  // in pairs
  while (!ended_) {
    std::vector<pollfd> watched;
    for (const remote::Descriptor& end : ends) watched.push_back({end.get(), POLLIN, 0});
    watched.push_back({socket_.get(), POLLIN, 0});
    poll(watched.data(), cut_ ? 0 : watched.size(), 20);
    for (std::size_t i = 0; i < ends.size(); ++i) {
      if (watched[i].revents == 0) continue;
      std::array<char, 65536> bytes;
      const ssize_t length = read(ends[i].get(), bytes.data(), bytes.size());
      if (length <= 0 || send(ends[i ^ 1].get(), bytes.data(), length, MSG_NOSIGNAL) < 0)
        ends[i] = remote::Descriptor(), ends[i ^ 1] = remote::Descriptor();
    }
    if (watched.back().revents == 0) continue;
    ends.emplace_back(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    fcntl(ends.emplace_back(remote::connect_to(server, 10)).get(), F_SETFL, 0);
  }
}

std::string new_key(const Scratch& scratch, const std::string& name) {
  run({program("mg-gpu-server"), "--new-key", scratch.path(name)});
  return scratch.path(name);
}

Words remotely(const std::string& key, const std::string& servers, const Words& command, const Words& flags) {
  const Words environment{"env", "-u", "CUDA_VISIBLE_DEVICES", "ASAN_OPTIONS=verify_asan_link_order=0"};
  return environment + Words{program("mg-remote"), "--key", key, "--server", servers} + flags + Words{"--"} +
         command;
}

Words scenarios(const Words& names) { return Words{program("mg-remote-scenarios")} + names; }

}  // namespace multigrain::test
