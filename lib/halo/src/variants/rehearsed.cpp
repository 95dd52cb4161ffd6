#include "variants/rehearsed.hpp"

#include <multigrain/halo/rehearsal.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace multigrain::halo::detail {
namespace {

/// Finds the ranks near a block in a time that does not grow with the job. The blocks form a process grid.
class NearRanks {
 public:
  explicit NearRanks(const Plan& plan) : grid_(plan.grid), reach_(plan.reach()) {
    for (int rank = 0; rank < grid_.size(); ++rank) {
      const Box& box = grid_.owned(rank);
      if (box.empty()) continue;
      owners_[box.begin] = rank;
      for (int axis = 0; axis < 3; ++axis) begins_[axis][box.end[axis]] = box.begin[axis];
    }
  }

  /// All that may exchange cells with `rank`.
  [[nodiscard]] std::set<int> of(int rank) const {
    const Box& box = grid_.owned(rank);
    std::set<int> ranks;
    if (box.empty()) return ranks;
    for (const Index z : begins_near(box, 2))
      for (const Index y : begins_near(box, 1))
        for (const Index x : begins_near(box, 0)) ranks.insert(owners_.at({x, y, z}));
    ranks.erase(rank);
    return ranks;
  }

 private:
  [[nodiscard]] std::vector<Index> begins_near(const Box& box, int axis) const {
    const Index cells = grid_.cells(axis);
    Index from = box.begin[axis] - reach_[axis];
    Index to = box.end[axis] + reach_[axis];
    if (!grid_.periodic(axis) || reach_[axis] >= cells) {
      from = std::max<Index>(from, 0);
      to = std::min(to, cells);
    }
    std::vector<Index> found;
    while (from < to) {
      const Index cell = (from + cells) % cells;
      const auto& [end, begin] = *begins_[axis].upper_bound(cell);
      found.push_back(begin);
      from += end - cell;
    }
    return found;
  }

  const Grid& grid_;
  Triple reach_;
  std::map<Triple, int> owners_;                  ///< By the first cell of a block.
  std::array<std::map<Index, Index>, 3> begins_;  ///< Along each axis, by the end of a block.
};

Transfers transfers_of(const Plan& plan, Variant variant, int rank, const std::set<int>& peers) {
  Messages messages;
  for (const int peer : peers) {
    const Link link = plan.link(rank, peer);
    const auto list = [&](std::vector<Message>& all, const MessageLayout& message) {
      const auto parts = in_parts(nullptr, message.bytes, peer, plan.options.max_message_bytes);
      all.insert(all.end(), parts.begin(), parts.end());
    };
    list(messages.receives, link.in);
    list(messages.sends, link.out);
  }
  if (variant == Variant::sync) messages = in_pairs(messages, rank);
  Transfers transfers;
  for (const Message& in : messages.receives) transfers.receives.push_back({in.peer, in.bytes});
  for (const Message& out : messages.sends) transfers.sends.push_back({out.peer, out.bytes});
  return transfers;
}

class RehearsedCalls final : public MpiCalls {
 public:
  RehearsedCalls(Rehearsal& rehearsal, int exchange) : rehearsal_(rehearsal), exchange_(exchange) {}

  void begin() override { rehearsal_.start(exchange_); }
  /// Only a replay can tell when the messages arrive, so they are waited for as late as can be.
  bool test() override { return false; }
  void wait() override { rehearsal_.finish(exchange_); }

 private:
  Rehearsal& rehearsal_;
  int exchange_;
};

}  // namespace

std::unique_ptr<MpiCalls> rehearsed_calls(const Plan& plan, Variant variant) {
  const NearRanks near(plan);
  std::vector<Transfers> by_rank;
  for (int rank = 0; rank < plan.grid.size(); ++rank)
    by_rank.push_back(transfers_of(plan, variant, rank, near.of(rank)));
  Rehearsal& rehearsal = *plan.grid.rehearsal();
  return std::make_unique<RehearsedCalls>(rehearsal, rehearsal.add_exchange(variant, std::move(by_rank)));
}

}  // namespace multigrain::halo::detail
