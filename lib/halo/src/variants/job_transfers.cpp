// Nearly all pairs of ranks in a large job lie to each other as some other pair does, so each such pair's
// messages are worked out once.
#include "variants/job_transfers.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "variants/variant.hpp"

namespace multigrain::halo::detail {
namespace {

/// The blocks along one axis that are not empty, and which of them may exchange cells.
class BlockLine {
 public:
  struct Near {
    int block;
    int relation;  ///< Equal for pairs that exchange the same cells.
  };

  BlockLine(const Grid& grid, int axis, Index reach) : cells_(grid.cells(axis)) {
    std::set<Index> cuts{cells_};
    for (int rank = 0; rank < grid.size(); ++rank) cuts.insert(grid.owned(rank).begin[axis]);
    cuts_.assign(cuts.begin(), cuts.end());
    for (int block = 0; block < size(); ++block)
      near_.push_back(find_near(block, reach, grid.periodic(axis)));
  }

  [[nodiscard]] int size() const { return static_cast<int>(cuts_.size()) - 1; }
  [[nodiscard]] Index relations() const { return std::ssize(relations_); }
  [[nodiscard]] int block_at(Index cell) const {
    return static_cast<int>(std::upper_bound(cuts_.begin(), cuts_.end(), cell) - cuts_.begin()) - 1;
  }
  [[nodiscard]] const std::vector<Near>& near(int block) const { return near_[block]; }

 private:
  std::vector<Near> find_near(int block, Index reach, bool periodic) {
    const Index begin = cuts_[block];
    const Index end = cuts_[block + 1];
    const bool wraps = periodic && reach < cells_;
    std::set<int> others;
    for (Index at = wraps ? begin - reach : std::max<Index>(begin - reach, 0);
         at < (wraps ? end + reach : std::min(end + reach, cells_));) {
      const Index cell = (at + cells_) % cells_;
      others.insert(block_at(cell));
      at += cuts_[block_at(cell) + 1] - cell;
    }
    std::vector<Near> found;
    for (const int other : others) {
      const std::array key{end - begin, cuts_[other] - begin, cuts_[other + 1] - begin,
                           std::min(std::min(begin, cuts_[other]), reach),
                           std::min(cells_ - std::max(end, cuts_[other + 1]), reach)};
      found.push_back({other, relations_.try_emplace(key, relations_.size()).first->second});
    }
    return found;
  }

  Index cells_;
  std::vector<Index> cuts_;
  std::vector<std::vector<Near>> near_;
  std::map<std::array<Index, 5>, int> relations_;
};

class JobMessages {
 public:
  explicit JobMessages(const Plan& plan)
      : plan_(plan),
        x_(plan.grid, 0, plan.reach()[0]),
        y_(plan.grid, 1, plan.reach()[1]),
        z_(plan.grid, 2, plan.reach()[2]),
        ranks_(place(0, 0, z_.size())) {
    for (int rank = 0; rank < plan.grid.size(); ++rank)
      if (const Box& box = plan.grid.owned(rank); !box.empty())
        ranks_[place(x_.block_at(box.begin[0]), y_.block_at(box.begin[1]), z_.block_at(box.begin[2]))] = rank;
  }

  /// By ascending peer. Valid until the next call.
  const Messages& of(int rank) {
    messages_.receives.clear();
    messages_.sends.clear();
    find_peers(rank);
    for (const auto& [peer, relation] : peers_) {
      const auto [known, is_new] = parts_.try_emplace(relation);
      Messages& parts = known->second;
      if (is_new) {
        const Link link = plan_.link(rank, peer);
        parts.receives = in_parts(nullptr, link.in.bytes, peer, plan_.options.max_message_bytes);
        parts.sends = in_parts(nullptr, link.out.bytes, peer, plan_.options.max_message_bytes);
      }
      for (const Message& part : parts.receives) messages_.receives.push_back({nullptr, part.bytes, peer});
      for (const Message& part : parts.sends) messages_.sends.push_back({nullptr, part.bytes, peer});
    }
    return messages_;
  }

 private:
  [[nodiscard]] Index place(Index i, Index j, Index k) const { return i + x_.size() * (j + y_.size() * k); }

  void find_peers(int rank) {
    peers_.clear();
    const Box& box = plan_.grid.owned(rank);
    if (box.empty()) return;
    const auto& near_x = x_.near(x_.block_at(box.begin[0]));
    const auto& near_y = y_.near(y_.block_at(box.begin[1]));
    for (const BlockLine::Near& k : z_.near(z_.block_at(box.begin[2])))
      for (const BlockLine::Near& j : near_y)
        for (const BlockLine::Near& i : near_x)
          if (const int peer = ranks_[place(i.block, j.block, k.block)]; peer != rank)
            peers_.emplace_back(peer,
                                i.relation + x_.relations() * (j.relation + y_.relations() * k.relation));
    std::sort(peers_.begin(), peers_.end());
  }

  const Plan& plan_;
  BlockLine x_;
  BlockLine y_;
  BlockLine z_;
  std::vector<int> ranks_;                     ///< By place in the process grid.
  std::unordered_map<Index, Messages> parts_;  ///< By relation.
  std::vector<std::pair<int, Index>> peers_;
  Messages messages_;
};

Transfers as_transfers(const Messages& messages) {
  Transfers transfers;
  transfers.receives.reserve(messages.receives.size());
  transfers.sends.reserve(messages.sends.size());
  for (const Message& in : messages.receives) transfers.receives.push_back({in.peer, in.bytes});
  for (const Message& out : messages.sends) transfers.sends.push_back({out.peer, out.bytes});
  return transfers;
}

}  // namespace

std::vector<Transfers> job_transfers(const Plan& plan, Variant variant) {
  JobMessages messages(plan);
  std::vector<Transfers> by_rank;
  by_rank.reserve(plan.grid.size());
  for (int rank = 0; rank < plan.grid.size(); ++rank)
    by_rank.push_back(variant == Variant::sync ? as_transfers(in_pairs(messages.of(rank), rank))
                                               : as_transfers(messages.of(rank)));
  return by_rank;
}

}  // namespace multigrain::halo::detail
