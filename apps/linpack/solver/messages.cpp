#include "linpack/solver/messages.hpp"

#include <algorithm>

namespace multigrain::linpack {

Messages::Messages(MPI_Comm comm)
    : comm_(Communicator::duplicate(comm)), nodes_(nodes_of_ranks(comm)), node_(nodes_[comm_.rank()]) {}

void Messages::send(Requests& requests, int peer, Tag tag, const double* words, Index count) {
  const meter::PhaseTimer timer(activity_.wait_s);
  for (Index sent = 0; sent < count; sent += piece_words) {
    check_mpi(MPI_Isend(words + sent, static_cast<int>(std::min(piece_words, count - sent)), MPI_DOUBLE, peer,
                        static_cast<int>(tag), comm(), requests.add_send()),
              "MPI_Isend");
    ++activity_.messages;
  }
  (nodes_[peer] == node_ ? activity_.intra_node_bytes : activity_.inter_node_bytes) +=
      count * Index{sizeof(double)};
}

void Messages::receive(Requests& requests, int peer, Tag tag, double* words, Index count) {
  const meter::PhaseTimer timer(activity_.wait_s);
  for (Index received = 0; received < count; received += piece_words)
    check_mpi(MPI_Irecv(words + received, static_cast<int>(std::min(piece_words, count - received)),
                        MPI_DOUBLE, peer, static_cast<int>(tag), comm(), requests.add_receive()),
              "MPI_Irecv");
}

void Messages::signal(Requests& requests, int peer, Tag tag) {
  check_mpi(MPI_Isend(nullptr, 0, MPI_DOUBLE, peer, static_cast<int>(tag), comm(), requests.add_send()),
            "MPI_Isend");
  ++activity_.messages;
}

void Messages::expect_signal(Requests& requests, int peer, Tag tag) {
  check_mpi(MPI_Irecv(nullptr, 0, MPI_DOUBLE, peer, static_cast<int>(tag), comm(), requests.add_receive()),
            "MPI_Irecv");
}

bool Messages::test(std::span<MPI_Request> requests) {
  if (requests.empty()) return true;
  const meter::PhaseTimer timer(activity_.wait_s);
  int done = 0;
  // Open MPI looks at the requests before it makes progress, so only a second call sees what that completed.
  for (int call = 0; call < 2 && done == 0; ++call)
    check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE),
              "MPI_Testall");
  return done != 0;
}

void Messages::wait(std::span<MPI_Request> requests) {
  if (requests.empty()) return;
  const meter::PhaseTimer timer(activity_.wait_s);
  const Waiting waiting;
  check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE),
            "MPI_Waitall");
}

}  // namespace multigrain::linpack
