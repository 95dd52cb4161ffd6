#include "simulate/files/collective_matching.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text/words.hpp"
#include "simulate/files/otf2_calls.hpp"

namespace multigrain::simulate {
namespace {

struct Share {
  CollectiveKind kind;
  double bytes = 0;
};

/// The sizes in a record count the data once for each rank that gets it, as Score-P writes them. That
/// includes the rank itself, unless the call is in place, which the record does not say. So a size is taken
/// to be of a call in place only if it does not divide by the number of ranks. Nothing for a call that need
/// not wait.
std::optional<Share> share_in(const RankLog::CollectiveCall& call, std::size_t ranks) {
  using enum CollectiveKind;
  const auto for_each_rank = [&](std::uint64_t bytes) {
    return static_cast<double>(bytes) / static_cast<double>(bytes % ranks == 0 ? ranks : ranks - 1);
  };
  const auto sent = static_cast<double>(call.sent);
  const auto received = static_cast<double>(call.received);
  switch (call.operation) {
    case OTF2_COLLECTIVE_OP_BARRIER:
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE:
    case OTF2_COLLECTIVE_OP_ALLOCATE:
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE:
      return Share{barrier};
    case OTF2_COLLECTIVE_OP_BCAST:
      return Share{bcast, received};
    case OTF2_COLLECTIVE_OP_REDUCE:
      return Share{reduce, sent};
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
      return Share{gather, sent};
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
      return Share{scatter, received};
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
      return Share{allreduce, for_each_rank(call.sent)};
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
      return Share{allgather, for_each_rank(call.sent)};
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
      return Share{alltoall, sent};
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
      return Share{reduce_scatter, for_each_rank(call.received)};
    case OTF2_COLLECTIVE_OP_SCAN:
      return Share{scan, (sent + received) / static_cast<double>(ranks + 1)};
    case OTF2_COLLECTIVE_OP_EXSCAN:
      return Share{scan, (sent + received) / static_cast<double>(ranks - 1)};
    case OTF2_COLLECTIVE_OP_DESTROY_HANDLE:
    case OTF2_COLLECTIVE_OP_DEALLOCATE:
    case OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE:
      return std::nullopt;
    default:
      refuse_damage(fmt::format("OTF2 has no collective operation {}", call.operation));
  }
}

bool has_root(CollectiveKind kind) {
  using enum CollectiveKind;
  return kind == bcast || kind == reduce || kind == gather || kind == scatter;
}

}  // namespace

int CollectiveMatching::number_of_call(OTF2_RegionRef region) {
  const auto [known, is_new] = calls_.emplace(region, job_.calls.size());
  if (is_new) job_.calls.push_back(definitions_.region(region).name);
  return known->second;
}

void CollectiveMatching::warn_once(const std::string& text) {
  if (std::ranges::find(job_.warnings, text) == job_.warnings.end()) job_.warnings.push_back(text);
}

std::optional<Membership> CollectiveMatching::join(int rank, const RankLog::CollectiveCall& call) {
  const Communicator& comm = definitions_.communicator(call.communicator);
  const RankGroup& group = definitions_.groups[comm.group];
  const std::string& name = definitions_.region(call.region).name;
  if (comm.other_group >= 0) {
    if (call.operation >= OTF2_COLLECTIVE_OP_CREATE_HANDLE) return std::nullopt;
    throw InputError(fmt::format("it calls {} on an intercommunicator, where only messages can be replayed",
                                 app::printable(name)));
  }
  if (group.ranks.size() < 2) return std::nullopt;
  std::optional<Share> share = share_in(call, group.ranks.size());
  if (!share) return std::nullopt;
  const bool among_neighbours = name.find("eighbor_") != std::string::npos;
  if (among_neighbours) share = {CollectiveKind::alltoall, static_cast<double>(call.sent)};

  const auto position_of = [&](int member) {
    const auto found = group.positions.find(member);
    if (found == group.positions.end())
      refuse_damage(
          fmt::format("the communicator '{}' does not hold rank {}", app::printable(comm.name), member));
    return found->second;
  };
  const int position = position_of(rank);
  const int root =
      has_root(share->kind) ? position_of(definitions_.rank_of(call.communicator, call.root, rank)) : 0;
  Sequence& sequence = sequences_[call.communicator];
  sequence.joined.resize(group.ranks.size());
  const int turn = sequence.joined[position]++;
  if (turn == std::ssize(sequence.collectives)) {
    sequence.collectives.push_back(static_cast<int>(job_.collectives.size()));
    const std::vector<double> zeros(group.ranks.size());
    job_.collectives.push_back({share->kind, comm.group, number_of_call(call.region), root, zeros,
                                share->kind == CollectiveKind::alltoall ? zeros : std::vector<double>()});
    if (share->kind == CollectiveKind::alltoall &&
        (among_neighbours || call.operation != OTF2_COLLECTIVE_OP_ALLTOALL))
      warn_once(fmt::format("a trace holds only each rank's totals of {}, so they are spread over all ranks",
                            app::printable(name)));
  }

  Collective& collective = job_.collectives[sequence.collectives[turn]];
  if (collective.kind != share->kind || collective.root != root)
    throw InputError(
        fmt::format("deadlock: its collective number {} on '{}' is {}, where a lower rank calls {}{}; all "
                    "ranks must make the same calls in the same order",
                    turn + 1, app::printable(comm.name), app::printable(name),
                    app::printable(job_.calls[collective.call]),
                    collective.kind == share->kind ? " with another root" : ""));
  collective.bytes[position] = share->bytes;
  if (!collective.received.empty()) collective.received[position] = static_cast<double>(call.received);
  return Membership{sequence.collectives[turn], position};
}

void CollectiveMatching::finish() {
  for (const auto& [id, sequence] : sequences_) {
    const auto fewest = std::ranges::min_element(sequence.joined);
    if (*fewest == std::ssize(sequence.collectives)) continue;
    const Communicator& comm = definitions_.communicator(id);
    throw InputError(fmt::format(
        "deadlock: rank {} never calls {}, collective number {} on '{}', in which others wait for it; record "
        "a run that ends normally",
        definitions_.groups[comm.group].ranks[fewest - sequence.joined.begin()],
        app::printable(job_.calls[job_.collectives[sequence.collectives[*fewest]].call]), *fewest + 1,
        app::printable(comm.name)));
  }
  for (const RankGroup& group : definitions_.groups) job_.groups.push_back(group.ranks);
}

}  // namespace multigrain::simulate
