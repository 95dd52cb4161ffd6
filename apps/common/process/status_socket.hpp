// Asks the ranks of a job how they are, without MPI, which cannot say who is missing from a collective. Each
// has a UDP port, on the loopback interface if the job is on one node. Nothing is sent until someone asks,
// and a packet without the job's random key is dropped.
#pragma once

#include <mpi.h>
#include <netinet/in.h>
#include <multigrain/core/posix/handles.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace multigrain::app {

class StatusSocket {
 public:
  struct Packet {
    std::uint64_t key = 0;
    std::int32_t rank = 0;  ///< The sender's.
    std::int32_t asks = 0;  ///< 1 for a question, 0 for an answer.
    double waited_s = 0;    ///< For how long the sender has been in one wait for other ranks.
    double reports_s = 0;   ///< In a question: the length of stall that the sender is about to report.
  };

  /// Collective. Nothing else here calls MPI.
  explicit StatusSocket(MPI_Comm comm);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  /// As in "rank 3 (process 4711 on node2)".
  [[nodiscard]] std::string describe(int rank) const;
  /// Readable when a packet has come.
  [[nodiscard]] int descriptor() const { return socket_.get(); }

  /// False if that rank has no port, or its host no address.
  bool ask(int rank, double reports_s);
  /// The next packet that has come, if any. A question is answered with `waited_s`.
  std::optional<Packet> receive(double waited_s);

 private:
  struct Member {
    std::int32_t process = 0;
    std::int32_t host = 0;  ///< Its place in hosts_.
    in_port_t port = 0;
  };
  struct Host {
    std::string name;
    std::optional<in_addr> address;  ///< Looked up when it is first needed.
  };

  int rank_;
  posix::Descriptor socket_;
  std::uint64_t key_ = 0;
  std::vector<Member> members_;
  std::vector<Host> hosts_;
};

}  // namespace multigrain::app
