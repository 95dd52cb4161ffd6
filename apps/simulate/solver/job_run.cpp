#include "simulate/solver/job_run.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <set>

#include "common/text/words.hpp"

namespace multigrain::simulate {

JobRun::JobRun(const Job& job, const Layout& layout, const app::Network& network, double speedup,
               Transfers& transfers)
    : job_(job),
      layout_(layout),
      network_(network),
      speedup_(speedup),
      transfers_(transfers),
      ranks_(job.ranks.size()),
      transfers_by_message_(job.messages.size(), nobody),
      collectives_(job.collectives.size()) {
  for (int rank = static_cast<int>(ranks_.size()) - 1; rank >= 0; --rank) {
    ranks_[rank].run = this;
    ranks_[rank].rank = rank;
    ranks_[rank].next = job.ranks[rank].operations.data();
    transfers.make_ready(ranks_[rank]);
  }
}

std::vector<RankTime> JobRun::times() const {
  std::vector<RankTime> all;
  for (const RankTask& task : ranks_) all.push_back({.end_s = task.clock_s, .compute_s = task.compute_s});
  return all;
}

void JobRun::advance(RankTask& task) {
  for (;; ++task.next) {
    if (!task.waits) {
      const double seconds = task.next->compute_s / speedup_;
      task.clock_s += seconds;
      task.compute_s += seconds;
    }
    if (task.next->action == Action::end) break;
    task.waits = !perform(*task.next, task);
    if (task.waits) return;
  }
  ++ended_;
  end_s_ = std::max(end_s_, task.clock_s);
}

int JobRun::transfer_of(std::uint32_t message) {
  int& transfer = transfers_by_message_[message];
  if (transfer == nobody) transfer = transfers_.open();
  return transfer;
}

CollectiveRun& JobRun::run_of(int collective) {
  std::unique_ptr<CollectiveRun>& run = collectives_[collective];
  if (run) return *run;
  const Collective& call = job_.collectives[collective];
  const Participants::Unit unit = unit_for(call.kind, network_.collectives);
  const Participants& participants =
      participants_.try_emplace({call.group, unit}, job_.groups[call.group], layout_, unit).first->second;
  run = std::make_unique<CollectiveRun>(call, participants, network_, transfers_);
  return *run;
}

bool JobRun::perform(const Operation& operation, RankTask& task) {
  const std::uint32_t subject = operation.subject;
  switch (operation.action) {
    case Action::start_send: {
      const Message& message = job_.messages[subject];
      const Envelope envelope{layout_[task.rank], layout_[message.receiver], task.rank,
                              static_cast<double>(message.bytes), message.mode};
      transfers_.start_send(transfer_of(subject), envelope, task);
      return true;
    }
    case Action::finish_send:
      return transfers_.finish_send(transfer_of(subject), task);
    case Action::start_receive:
      transfers_.start_receive(transfer_of(subject), task);
      return true;
    case Action::finish_receive:
      return transfers_.finish_receive(transfer_of(subject), task);
    case Action::start_collective: {
      const auto [collective, position] = job_.ranks[task.rank].memberships[subject];
      run_of(collective).start(position, task);
      return true;
    }
    case Action::finish_collective: {
      const auto [collective, position] = job_.ranks[task.rank].memberships[subject];
      if (!run_of(collective).finish(position, task)) return false;
      if (run_of(collective).all_finished()) collectives_[collective].reset();
      return true;
    }
    case Action::end:
      break;
  }
  return true;
}

JobRun::Wait JobRun::wait_of(int rank) const {
  const Operation& operation = *ranks_[rank].next;
  if (operation.action == Action::end) return {.text = "has ended"};
  if (operation.action == Action::finish_collective) {
    const int collective = job_.ranks[rank].memberships[operation.subject].collective;
    const Collective& call = job_.collectives[collective];
    const int absent = job_.groups[call.group].at(collectives_[collective]->first_absent());
    return {absent, fmt::format("waits in {} for rank {}", app::printable(job_.calls[call.call]), absent)};
  }
  const Message& message = job_.messages[operation.subject];
  if (operation.action == Action::finish_receive)
    return {message.sender,
            fmt::format("waits for a message from rank {} with tag {}", message.sender, message.tag)};
  return {message.receiver,
          fmt::format("waits for rank {} to receive {} bytes with tag {}", message.receiver, message.bytes,
                      message.tag),
          message.mode == SendMode::standard};
}

void JobRun::refuse_deadlock() const {
  constexpr std::size_t most_named = 4;
  std::string chain;
  std::set<int> seen;
  bool needs_buffer = false;
  int rank = std::ranges::find_if(ranks_, &RankTask::waits)->rank;
  while (rank != nobody && seen.insert(rank).second) {
    const Wait wait = wait_of(rank);
    if (seen.size() <= most_named) chain += fmt::format("rank {} {}; ", rank, wait.text);
    needs_buffer = needs_buffer || wait.needs_buffer;
    rank = wait.for_rank;
  }
  if (seen.size() > most_named) chain += fmt::format("and so on through {} ranks; ", seen.size());
  throw InputError(
      fmt::format("{}: deadlock: {}{}", app::printable(job_.name), chain,
                  needs_buffer ? "if the program relies on MPI to buffer its sends, raise network.eager_limit"
                               : "no run that ended can give this trace, so record it again"));
}

}  // namespace multigrain::simulate
