#include "simulate/files/message_matching.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <utility>

namespace multigrain::simulate {

std::uint32_t MessageMatching::add(const RankLog::Send& send) {
  const auto number = static_cast<std::uint32_t>(job_.messages.size());
  if (number >> subject_bits != 0) throw InputError("the job has over 2^29 messages; trace a shorter run");
  const Message& message = job_.messages.emplace_back(send.message);
  sent_to_[message.receiver].push_back({message.sender, send.communicator, message.tag, number});
  return number;
}

std::uint32_t MessageMatching::add(int rank, const RankLog::Receive& receive) {
  const auto number = static_cast<std::uint32_t>(received_by_[rank].size());
  received_by_[rank].push_back({receive.sender, receive.communicator, receive.tag, number});
  return number;
}

std::vector<std::uint32_t> MessageMatching::messages_received_by(int rank) {
  std::vector<End> sends = std::exchange(sent_to_[rank], {});
  std::vector<End> receives = std::exchange(received_by_[rank], {});
  std::sort(sends.begin(), sends.end());
  std::sort(receives.begin(), receives.end());
  std::vector<std::uint32_t> messages(receives.size());
  auto send = sends.begin();
  for (const End& receive : receives) {
    while (send != sends.end() && send->channel() < receive.channel()) ++send;
    if (send == sends.end() || send->channel() != receive.channel())
      throw InputError(
          fmt::format("deadlock: rank {} waits for a message with tag {} that rank {} never sends; record a "
                      "run that ends normally",
                      rank, receive.tag, receive.sender));
    messages[receive.number] = (send++)->number;
  }
  return messages;
}

void MessageMatching::finish() {
  std::size_t unreceived = job_.messages.size();
  for (int rank = 0; rank < std::ssize(job_.ranks); ++rank) {
    const std::vector<std::uint32_t> messages = messages_received_by(rank);
    unreceived -= messages.size();
    for (Operation& operation : job_.ranks[rank].operations)
      if (operation.action == Action::start_receive || operation.action == Action::finish_receive)
        operation.subject = messages[operation.subject];
  }
  job_.messages.shrink_to_fit();
  if (unreceived > 0) job_.warnings.push_back(fmt::format("no rank receives {} of its messages", unreceived));
}

}  // namespace multigrain::simulate
