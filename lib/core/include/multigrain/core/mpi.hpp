// Checked MPI calls, owners for MPI's handles, and a few collectives.
#pragma once

#include <mpi.h>
#include <multigrain/core/exact_sum.hpp>
#include <multigrain/core/waits.hpp>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace multigrain {

/// Throws MpiError, naming `call`, unless `status` is MPI_SUCCESS.
void check_mpi(int status, const char* call);

/// True between MPI_Init and MPI_Finalize.
bool mpi_is_active() noexcept;

int rank_of(MPI_Comm comm);
int size_of(MPI_Comm comm);

/// Starts MPI with MPI_THREAD_FUNNELED and ends it, unless the program has started it already.
/// While an exception unwinds it leaves MPI as it is, because MPI_Finalize would wait for the other ranks.
class MpiSession {
 public:
  MpiSession();
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  ~MpiSession();

 private:
  bool started_here_ = false;
};

/// Owns a communicator whose failures are returned, not fatal. It may outlive MPI_Finalize.
/// The functions that make one are collective over `parent`, and throw InputError if that is null or an
/// intercommunicator.
class Communicator {
 public:
  Communicator() = default;
  /// Takes over `comm`.
  explicit Communicator(MPI_Comm comm);
  Communicator(Communicator&& other) noexcept : comm_(std::exchange(other.comm_, MPI_COMM_NULL)) {}
  Communicator& operator=(Communicator&& other) noexcept {
    std::swap(comm_, other.comm_);
    return *this;
  }
  ~Communicator();

  static Communicator duplicate(MPI_Comm parent);
  /// The ranks that share this rank's memory.
  static Communicator node(MPI_Comm parent);
  /// The ranks that pass `member` as true; empty on the others.
  static Communicator subset(MPI_Comm parent, bool member);

  [[nodiscard]] MPI_Comm get() const { return comm_; }
  [[nodiscard]] bool empty() const { return comm_ == MPI_COMM_NULL; }
  [[nodiscard]] int rank() const { return rank_of(comm_); }
  [[nodiscard]] int size() const { return size_of(comm_); }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

// All that follows is collective, and gives every rank the same result.

/// Runs `step`, which must not itself communicate. If it throws on any rank, every rank throws the lowest
/// such rank's message: as InputError if it was one, else as Error.
void agree(MPI_Comm comm, const std::function<void()>& step);

void barrier(MPI_Comm comm);

void broadcast(MPI_Comm comm, std::string& bytes, int root = 0);

/// Every rank's bytes, in rank order.
std::vector<std::string> gather_all(MPI_Comm comm, std::string_view bytes);

/// True if every rank gives the same bytes, as far as a 64-bit hash can tell.
bool same_on_all(MPI_Comm comm, std::string_view bytes);

/// For each rank, the number of its node. Nodes are numbered from 0 in the order of their lowest ranks.
std::vector<int> nodes_of_ranks(MPI_Comm comm);

bool on_any_rank(MPI_Comm comm, bool condition);
bool on_all_ranks(MPI_Comm comm, bool condition);

double global_max(MPI_Comm comm, double value);
double global_min(MPI_Comm comm, double value);

/// Replaces each value by its largest over the ranks.
void global_max(MPI_Comm comm, std::span<double> values);

/// Replaces each sum by its total over the ranks. Unsigned totals wrap around. The bits of a total of doubles
/// depend on how its terms were spread over the ranks; those of an ExactSum do not.
void global_sum(MPI_Comm comm, std::span<ExactSum> sums);
void global_sum(MPI_Comm comm, std::span<double> sums);
void global_sum(MPI_Comm comm, std::span<std::int64_t> sums);
void global_sum(MPI_Comm comm, std::span<std::uint64_t> sums);

/// A total whose bits do not depend on how the terms were spread over the ranks.
double global_sum(MPI_Comm comm, ExactSum sum);

}  // namespace multigrain
