#include "simulate/solver/collective_run.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace multigrain::simulate {
namespace {

/// The same collective, with the members of `participants` in place of ranks.
Collective among_members(const Collective& collective, const Participants& participants) {
  Collective merged{
      .kind = collective.kind,
      .root = participants.member_of[collective.root],
      .bytes = std::vector<double>(participants.members.size()),
      .received = std::vector<double>(collective.received.empty() ? 0 : participants.members.size())};
  for (std::size_t position = 0; position < participants.member_of.size(); ++position) {
    const int member = participants.member_of[position];
    if (collective.kind == CollectiveKind::allreduce)
      merged.bytes[member] = 0;  // its ranks' data is added up
    merged.bytes[member] += collective.bytes[position];
    if (!merged.received.empty()) merged.received[member] += collective.received[position];
  }
  return merged;
}

}  // namespace

Participants::Participants(const std::vector<int>& group, const Layout& layout, Unit unit) {
  absl::flat_hash_map<int, int> numbers;
  for (const int rank : group) {
    const auto [known, is_new] =
        numbers.try_emplace(unit == Unit::node ? layout[rank] : rank, static_cast<int>(members.size()));
    if (is_new) members.push_back({.node = layout[rank], .leader = rank});
    ++members[known->second].ranks;
    member_of.push_back(known->second);
  }
}

Participants::Unit unit_for(CollectiveKind kind, const app::CollectiveChoices& choices) {
  using enum CollectiveKind;
  const bool synchronises =
      kind == barrier || kind == allreduce || kind == allgather || kind == alltoall || kind == reduce_scatter;
  return choices.node_aware && synchronises ? Participants::Unit::node : Participants::Unit::rank;
}

CollectiveRun::CollectiveRun(const Collective& collective, const Participants& participants,
                             const app::Network& network, Transfers& transfers)
    : participants_(participants),
      network_(network),
      transfers_(transfers),
      schedule_(among_members(collective, participants), network.collectives),
      members_(participants.members.size()),
      started_(participants.member_of.size()) {
  for (int number = 0; number < std::ssize(members_); ++number) {
    members_[number].run = this;
    members_[number].number = number;
    members_[number].round = schedule_.rounds_of(number).first;
  }
  const double all_blocks = std::accumulate(collective.bytes.begin(), collective.bytes.end(), 0.0);
  for (std::size_t position = 0; position < started_.size(); ++position) {
    Member& member = members_[participants.member_of[position]];
    const double own = collective.bytes[position];
    member.bytes_in += collective.kind == CollectiveKind::reduce_scatter ? all_blocks : own;
    member.bytes_out += collective.kind == CollectiveKind::allgather  ? all_blocks
                        : collective.kind == CollectiveKind::alltoall ? collective.received[position]
                                                                      : own;
  }
}

void CollectiveRun::start(int position, const Task& rank) {
  started_[position] = true;
  Member& member = members_[participants_.member_of[position]];
  member.clock_s = std::max(member.clock_s, rank.clock_s);
  if (++member.ranks_started < participants_.members[member.number].ranks) return;
  copy_inside_node(member, member.bytes_in);
  transfers_.make_ready(member);
}

bool CollectiveRun::finish(int position, Task& rank) {
  Member& member = members_[participants_.member_of[position]];
  if (!member.done) {
    member.waiting.push_back(&rank);
    return false;
  }
  rank.clock_s = std::max(rank.clock_s, member.clock_s);
  ++finished_;
  return true;
}

int CollectiveRun::first_absent() const {
  const auto absent = std::find(started_.begin(), started_.end(), false);
  return absent == started_.end() ? nobody : static_cast<int>(absent - started_.begin());
}

// The ranks copy their parts side by side, and signal each other along a binomial tree.
void CollectiveRun::copy_inside_node(Member& member, double bytes) {
  const int ranks = participants_.members[member.number].ranks;
  if (ranks == 1) return;
  const app::SharedMemory& memory = network_.inside_node;
  member.clock_s += std::ceil(std::log2(ranks)) * memory.latency_s + bytes / ranks / memory.bytes_per_s;
  transfers_.traffic().intra_node_bytes += bytes / ranks * (ranks - 1);
  transfers_.traffic().messages += ranks - 1;
}

int CollectiveRun::transfer_to(int member, int round) {
  const auto [place, is_new] = half_open_.try_emplace(std::pair{member, round});
  if (is_new) return place->second = transfers_.open();
  const int number = place->second;
  half_open_.erase(place);
  return number;
}

void CollectiveRun::start_round(Member& member) {
  const int round = member.round++;
  const Step step = schedule_.step(member.number, round);
  if (step.from != nobody) {
    member.receiving = transfer_to(member.number, round);
    transfers_.start_receive(member.receiving, member);
  }
  if (step.to != nobody) {
    const Participants::Member& self = participants_.members[member.number];
    member.sending = transfer_to(step.to, round);
    transfers_.start_send(member.sending,
                          {self.node, participants_.members[step.to].node, self.leader, step.bytes}, member);
  }
}

void CollectiveRun::advance(Member& member) {
  const int end = schedule_.rounds_of(member.number).second;
  while (true) {
    if (member.receiving != nobody && !transfers_.finish_receive(member.receiving, member)) return;
    member.receiving = nobody;
    if (member.sending != nobody && !transfers_.finish_send(member.sending, member)) return;
    member.sending = nobody;
    if (member.round == end) break;
    start_round(member);
  }
  copy_inside_node(member, member.bytes_out);
  member.done = true;
  for (Task* rank : member.waiting) transfers_.make_ready(*rank);
}

}  // namespace multigrain::simulate
