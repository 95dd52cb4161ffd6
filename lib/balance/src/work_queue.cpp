#include <multigrain/balance/work_queue.hpp>
#include <multigrain/core/detail/agreement.hpp>
#include <multigrain/core/wire.hpp>

#include <algorithm>
#include <vector>

namespace multigrain::balance {

/// A rank asks for a batch of `least` to `most` units.
struct WorkQueue::Request {
  Index least = 1;
  Index most = 1;
  double units_per_s = 0;  ///< 0 before its first batch.
};

/// An empty one tells the rank to stop.
struct WorkQueue::Batch {
  Index begin = 0;
  Index end = 0;
};

/// Rank 0's view of the queue.
class WorkQueue::Scheduler {
 public:
  Scheduler(Index total, int ranks) : total_(total), speeds_(ranks), active_ranks_(ranks) {}

  [[nodiscard]] int active_ranks() const { return active_ranks_; }

  Batch next_batch(int rank, const Request& request) {
    all_speed_ += request.units_per_s - std::exchange(speeds_[rank], request.units_per_s);
    const Index left = total_ - next_;
    // A quarter of its fair part, since it holds two batches and may yet slow down.
    const double fair = all_speed_ > 0 ? static_cast<double>(left) * speeds_[rank] / all_speed_ : 0;
    const Index size = std::min(left, std::clamp(static_cast<Index>(fair / 4), request.least, request.most));
    const bool would_end_last = speeds_[rank] > 0 && active_ranks_ > 1 &&
                                static_cast<double>(size) > 2 * fair &&
                                2 * speeds_[rank] * active_ranks_ < all_speed_;
    if (size > 0 && !would_end_last) {
      next_ += size;
      return {next_ - size, next_};
    }
    all_speed_ -= std::exchange(speeds_[rank], 0);
    --active_ranks_;
    return {};
  }

 private:
  Index total_;
  Index next_ = 0;
  std::vector<double> speeds_;
  double all_speed_ = 0;
  int active_ranks_;
};

WorkQueue::WorkQueue(MPI_Comm comm, const QueueOptions& options)
    : comm_(detail::private_communicator(comm)),
      guard_(std::make_unique<detail::ThreadGuard>()),
      options_(options) {}

void WorkQueue::run(Index total, Index least, const Work& work) {
  if (!guard_) throw InputError("work queue: it has been moved from");
  const auto lock = guard_->enter_collective();
  // The arguments are compared at the end, so that nobody waits for a late rank before it starts to work.
  const Work within_total = [&](Index begin, Index end) {
    if (work && end <= total) work(begin, end);
  };
  if (comm_.rank() == 0)
    serve_and_work(std::max<Index>(total, 0), std::max<Index>(least, 1), within_total);
  else
    request_and_work(std::max<Index>(least, 1), within_total);
  // This also keeps a quick rank's first request of the next run from being taken for one of this run.
  const double start_s = MPI_Wtime();
  detail::require_same(comm_.get(), wire::pack(total, static_cast<bool>(work)),
                       "work queue: the total, and whether a function is given,");
  statistics_.wait_s += MPI_Wtime() - start_s;
  if (total < 0) throw InputError("a queue cannot hold a negative amount of work");
  if (!work) throw InputError("work queue: there is no function to call");
}

void WorkQueue::do_batch(const Batch& batch, const Work& work, double batch_s, Request& request) {
  const double start_s = MPI_Wtime();
  work(batch.begin, batch.end);
  const auto units = static_cast<double>(batch.end - batch.begin);
  request.units_per_s = units / std::max(MPI_Wtime() - start_s, 1e-9);
  request.most =
      std::max(request.least, static_cast<Index>(std::min(request.units_per_s * batch_s, 16 * units)));
  statistics_.units += batch.end - batch.begin;
  ++statistics_.batches;
}

void WorkQueue::serve_and_work(Index total, Index least, const Work& work) {
  Scheduler scheduler(total, comm_.size());
  const auto answer = [&] {
    const Waiting waiting;
    Request theirs;
    MPI_Status status;
    check_mpi(MPI_Recv(&theirs, sizeof theirs, MPI_BYTE, MPI_ANY_SOURCE, 0, comm_.get(), &status),
              "MPI_Recv");
    const Batch batch = scheduler.next_batch(status.MPI_SOURCE, theirs);
    check_mpi(MPI_Send(&batch, sizeof batch, MPI_BYTE, status.MPI_SOURCE, 0, comm_.get()), "MPI_Send");
    ++statistics_.messages;
  };
  Request own{least, least};
  for (bool working = true; scheduler.active_ranks() > 0;) {
    const double start_s = MPI_Wtime();
    // A probe that finds nothing may have been the one that brought a message in, so it takes two to be sure.
    for (int misses = 0; working && misses < 2;) {
      int waiting = 0;
      check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, 0, comm_.get(), &waiting, MPI_STATUS_IGNORE), "MPI_Iprobe");
      misses = waiting != 0 ? 0 : misses + 1;
      if (waiting != 0) answer();
    }
    if (!working) answer();
    statistics_.wait_s += MPI_Wtime() - start_s;
    if (!working) continue;
    const Batch batch = scheduler.next_batch(0, own);
    working = batch.end > batch.begin;
    if (working) do_batch(batch, work, options_.batch_s / 4, own);
  }
}

void WorkQueue::request_and_work(Index least, const Work& work) {
  Request request{least, least};
  const auto ask = [&] {
    check_mpi(MPI_Send(&request, sizeof request, MPI_BYTE, 0, 0, comm_.get()), "MPI_Send");
    ++statistics_.messages;
  };
  for (ask();;) {
    const double start_s = MPI_Wtime();
    Batch batch;
    {
      const Waiting waiting;
      check_mpi(MPI_Recv(&batch, sizeof batch, MPI_BYTE, 0, 0, comm_.get(), MPI_STATUS_IGNORE), "MPI_Recv");
    }
    if (batch.end > batch.begin) ask();
    statistics_.wait_s += MPI_Wtime() - start_s;
    if (batch.end == batch.begin) return;
    do_batch(batch, work, options_.batch_s, request);
  }
}

}  // namespace multigrain::balance
