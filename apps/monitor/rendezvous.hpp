// How the monitors of one job start together, end together, and hand in what they read, without MPI. Rank 0
// reads every rank's file, and the others read only that of rank 0.
#pragma once

#include <algorithm>
#include <optional>

#include "monitor/child.hpp"
#include "monitor/job_folder.hpp"

namespace multigrain::monitor {

/// What a rank says of itself before its command starts.
struct Arrival {
  std::string host;
  std::string error;       ///< Why it cannot run.
  std::string flags;       ///< As app::shared_flags() packs them.
  std::string trace_part;  ///< Of rank 0: where the ranks write an MPI trace.
};

/// What all ranks know when their commands start.
struct Start {
  /// By rank, numbered from 0. A rank that has not come has a negative one of its own.
  std::vector<int> nodes;
  std::string trace_part;

  [[nodiscard]] int node_count() const {
    return std::max(*std::max_element(nodes.begin(), nodes.end()) + 1, 1);
  }
};

/// Call the members in this order. A job of one rank makes no folder, and never waits. Nothing waits for a
/// rank that never came or has withdrawn, or for more than a moment once the job has failed.
class Rendezvous {
 public:
  /// Ranks meet in the first of `places`, and in the others too if some do not come there.
  Rendezvous(const Launch& job, const std::vector<std::filesystem::path>& places, Supervisor& supervisor);
  Rendezvous(const Rendezvous&) = delete;
  Rendezvous& operator=(const Rendezvous&) = delete;
  /// Rank 0 removes the folders, and so does a rank that finds no rank 0 in them.
  ~Rendezvous();

  [[nodiscard]] bool is_root() const { return job_.rank == 0; }

  /// Waits for all ranks. If one cannot run, or their flags differ, the reason is printed once, and they get
  /// nothing.
  std::optional<Start> start(const Arrival& own);
  /// True for the first rank that asks for `name`.
  [[nodiscard]] bool claim(const std::string& name) const;
  /// Says that this rank's command has ended.
  void end(const Ending& ending);
  /// Rank 0 must call it; others may.
  void wait_for_all_commands();
  /// Rank 0 gets every rank's report, or nothing for a rank that sent none. The others get an empty list.
  std::vector<std::optional<std::string>> gather(const std::string& report);
  /// Gives rank 0 a moment to speak, before this rank's failure makes the launcher end the job.
  void outlast_rank_zero();

 private:
  /// The messages of a rank, in their order. Only rank 0 sends a decision; in the others' files it is empty.
  enum Stage : std::size_t { arrived, decided, ended, reported };

  struct Decision {
    std::string refusal;
    Start start;
  };

  Decision decide(const Arrival& own);
  Decision learn_decision();
  void leave_together();

  /// Call it at each turn of the wait for the start.
  void enter_folders(double waited_s);
  [[nodiscard]] std::string cannot_write(const JobFolder& folder, int error) const;
  void post(Stage stage, const std::string& message = "");
  [[nodiscard]] RankFile read(int rank) const;
  /// The rank's file, once it holds that stage or waiting is pointless.
  RankFile await(int rank, Stage stage, const host::Stopwatch& waited);
  void pause(double waited_s);

  Launch job_;
  Supervisor& supervisor_;
  std::vector<JobFolder> folders_;
  Messages sent_;
  int first_error_ = 0;  ///< Of entering the first folder.
  bool widened_ = false;
  bool withdrawn_ = false;
  bool failed_ = false;
  bool named_a_wait_ = false;
  bool missed_a_rank_ = false;
  std::optional<host::Stopwatch> since_failure_;
};

}  // namespace multigrain::monitor
