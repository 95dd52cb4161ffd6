// Union-find, for the connected parts of a grid.
#pragma once

#include <multigrain/core/portable.hpp>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace multigrain::detail {

/// Members are numbered from 0, and each starts in a set of its own. A set is named by its lowest member, so
/// the names do not depend on the order of the joins.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t members = 0) : parents_(members) {
    std::iota(parents_.begin(), parents_.end(), Index{0});
  }

  /// Returns the new member.
  Index add() { return parents_.emplace_back(std::ssize(parents_)); }

  /// The lowest member of the same set.
  Index lowest(Index member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(Index one, Index other) {
    one = lowest(one);
    other = lowest(other);
    parents_[std::max(one, other)] = std::min(one, other);
  }

 private:
  std::vector<Index> parents_;
};

}  // namespace multigrain::detail
