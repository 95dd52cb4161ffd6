#include "remote/client/greeting.hpp"

#include "remote/protocol/messages.hpp"

namespace multigrain::remote {

std::unique_ptr<Channel> greet(const Endpoint& server, const Settings& settings) {
  const Key key = read_key(settings.key_file);
  Descriptor socket;
  try {
    socket = connect_to(server, settings.timeout_s);
  } catch (const Error& error) {
    throw Error(error.what() + std::string("; is mg-gpu-server listening there?"));
  }
  bool holds_key = false;
  try {
    auto channel = std::make_unique<Channel>(std::move(socket), key, Side::client, settings.timeout_s);
    holds_key = true;
    channel->send(head_of(Hello{protocol_fingerprint(), to_word(settings.timeout_s)}, 1));
    std::optional<std::string> frame;
    while (!(frame = channel->receive())) {
      if (!channel->ending().empty()) throw Error(channel->ending());
      if (!channel->exchange()) channel->wait(Channel::heartbeat_s);
    }
    Reader reply(*frame);
    if (reply.take<ResponseHeader>().kind != ResponseHeader::reply)
      throw InputError(std::string(reply.rest()));
    return channel;
  } catch (const InputError& error) {
    throw InputError("the server " + server.text() + " refuses this client: " + error.what() +
                     (holds_key ? "" : " than " + settings.key_file + "; copy the server's"));
  } catch (const Error& error) {
    throw Error("cannot use the server " + server.text() + ": " + error.what());
  }
}

}  // namespace multigrain::remote
