// The two ends of a relay's link. No function here waits.
#pragma once

#include <multigrain/halo/statistics.hpp>

#include "packer.hpp"
#include "requests.hpp"

namespace multigrain::halo::detail {

/// Opens each message. Its size keeps the cells behind it aligned.
struct Stamp {
  Index version = 0;
  Index last = 0;  ///< 1 in the message of a drain.
};

struct RingSetting {
  const Plan& plan;
  MPI_Comm comm;
  Queue* queue;
  std::vector<Buffer<std::byte>>& buffers;
};

/// Room for one message.
struct Slot {
  std::byte* data;
  std::vector<Message> parts;
  Packer packer;
  Requests requests;
};

class Outbox {
 public:
  Outbox(const RingSetting& setting, const Link& link, int in_flight);

  /// Starts to pack the rim, unless every slot is taken.
  bool load(Addresses fields, const Stamp& stamp);
  /// Sends what has been packed, and frees the slots that the neighbour has matched.
  void advance();

  [[nodiscard]] bool empty() const { return freed_ == loaded_; }
  /// Of the last rim loaded.
  [[nodiscard]] Index version() const { return version_; }
  void count_one(Statistics& statistics) const;

 private:
  Slot& slot(Index number) { return slots_[number % slots_.size()]; }

  MPI_Comm comm_;
  std::vector<Slot> slots_;
  Index bytes_;
  bool same_node_;
  Index version_ = 0;
  // Counts of messages: freed_ <= sent_ <= loaded_.
  Index freed_ = 0;
  Index sent_ = 0;
  Index loaded_ = 0;
};

class Inbox {
 public:
  Inbox(const RingSetting& setting, const Link& link, int in_flight);

  /// Takes in what has arrived, and posts receives on the free slots. True if there is a new rim to unload.
  bool advance();
  /// Starts to unpack the newest rim, and returns its version.
  Index unload(Addresses fields);

  /// The neighbour's last message before a drain has come. No more are taken until reopen().
  [[nodiscard]] bool ended() const { return ended_; }
  void reopen() { ended_ = false; }

 private:
  Slot& slot(Index number) { return slots_[number % slots_.size()]; }
  void post_receives();

  MPI_Comm comm_;
  std::vector<Slot> slots_;
  bool ended_ = false;
  // Counts of messages: unloaded_ <= arrived_ <= posted_.
  Index unloaded_ = 0;
  Index arrived_ = 0;
  Index posted_ = 0;
};

}  // namespace multigrain::halo::detail
