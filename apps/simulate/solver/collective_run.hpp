// One collective while it runs. It goes on by itself, so a rank may compute meanwhile.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "simulate/model/layout.hpp"
#include "simulate/solver/schedule.hpp"
#include "simulate/solver/transfers.hpp"

namespace multigrain::simulate {

/// Who carries out an algorithm for a communicator: each of its ranks, or one member for each of its nodes.
struct Participants {
  struct Member {
    int node = 0;
    int leader = 0;  ///< Its first rank.
    int ranks = 0;
  };
  enum class Unit { rank, node };

  Participants(const std::vector<int>& group, const Layout& layout, Unit unit);

  std::vector<Member> members;
  std::vector<int> member_of;  ///< By position in the group.
};

/// Nodes act for their ranks only where every rank must wait for all others anyway.
Participants::Unit unit_for(CollectiveKind kind, const app::CollectiveChoices& choices);

class CollectiveRun {
 public:
  /// Keeps references to all but the collective.
  CollectiveRun(const Collective& collective, const Participants& participants, const app::Network& network,
                Transfers& transfers);
  CollectiveRun(const CollectiveRun&) = delete;
  CollectiveRun& operator=(const CollectiveRun&) = delete;

  void start(int position, const Task& rank);
  /// Moves the rank's clock on. If it returns false, the rank is resumed later, and must ask again.
  bool finish(int position, Task& rank);
  [[nodiscard]] bool all_finished() const { return finished_ == started_.size(); }
  /// The first position in the group that has not started it, or `nobody`.
  [[nodiscard]] int first_absent() const;

 private:
  struct Member final : Task {
    void resume() override { run->advance(*this); }

    CollectiveRun* run = nullptr;
    int number = 0;
    int ranks_started = 0;
    double bytes_in = 0;  ///< What its ranks hand in, and take out.
    double bytes_out = 0;
    int round = 0;
    int sending = nobody;  ///< The transfers of the round.
    int receiving = nobody;
    bool done = false;
    std::vector<Task*> waiting;
  };

  void advance(Member& member);
  void start_round(Member& member);
  int transfer_to(int member, int round);
  void copy_inside_node(Member& member, double bytes);

  const Participants& participants_;
  const app::Network& network_;
  Transfers& transfers_;
  Schedule schedule_;
  std::vector<Member> members_;
  std::vector<bool> started_;
  std::size_t finished_ = 0;
  /// The transfers that only one side has started, by receiver and round.
  absl::flat_hash_map<std::pair<int, int>, int> half_open_;
};

}  // namespace multigrain::simulate
