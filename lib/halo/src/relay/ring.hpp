// The two ends of a relay's link. No function here waits.
#pragma once

#include <multigrain/core/detail/requests.hpp>
#include <multigrain/halo/statistics.hpp>

#include "packing/packer.hpp"

namespace multigrain::halo::detail {

using multigrain::detail::in_parts;
using multigrain::detail::Message;
using multigrain::detail::Requests;

/// Opens each message. Its size keeps the cells behind it aligned.
struct alignas(16) RelayHeader {
  Index version = 0;
  bool last = false;     ///< The message of a drain.
  bool repeats = false;  ///< No cells follow: they are those of the message before. Only with `last`.
};

struct RingContext {
  const Plan& plan;
  MPI_Comm comm;
  Queue* queue;
  std::vector<Buffer<std::byte>>& buffers;
};

/// Room for one message in a ring.
struct RingEntry {
  std::byte* data;
  std::vector<Message> parts;
  Packer packer;
  Requests requests;
};

class SendRing {
 public:
  SendRing(const RingContext& context, const Link& link, int in_flight);

  /// Starts to pack the rim, unless every entry is taken.
  bool pack(Addresses fields, const RelayHeader& header);
  /// Sends what has been packed, and frees the entries that the neighbour has matched.
  void advance();

  [[nodiscard]] bool empty() const { return freed_ == packed_; }
  /// Of the last rim packed.
  [[nodiscard]] Index version() const { return newest_.version; }
  /// Whether the last rim packed has this version, and no drain has ended with it.
  [[nodiscard]] bool has_published(Index version) const {
    return newest_.version == version && !newest_.last;
  }
  /// Counts the last message packed.
  void count_one(Statistics& statistics) const;

 private:
  RingEntry& entry(Index number) { return entries_[number % entries_.size()]; }

  MPI_Comm comm_;
  std::vector<RingEntry> entries_;
  Index bytes_;
  bool same_node_;
  RelayHeader newest_{.last = true};
  // Counts of messages: freed_ <= sent_ <= packed_.
  Index freed_ = 0;
  Index sent_ = 0;
  Index packed_ = 0;
};

class ReceiveRing {
 public:
  ReceiveRing(const RingContext& context, const Link& link, int in_flight);

  /// Takes in what has arrived, and posts receives on the free entries. True if there is a new rim to unpack.
  bool advance();
  /// Starts to unpack the newest rim, and returns its version.
  Index unpack(Addresses fields);

  /// The neighbour's last message before a drain has come. No more are taken until reopen().
  [[nodiscard]] bool ended() const { return ended_; }
  void reopen() { ended_ = false; }

 private:
  RingEntry& entry(Index number) { return entries_[number % entries_.size()]; }
  void post_receives();

  MPI_Comm comm_;
  std::vector<RingEntry> entries_;
  bool ended_ = false;
  // Counts of messages: unpacked_ <= arrived_ <= posted_.
  Index unpacked_ = 0;
  Index arrived_ = 0;
  Index posted_ = 0;
};

}  // namespace multigrain::halo::detail
