// A variant is a way to call MPI. To add one, write its file and list it here.
#pragma once

#include <multigrain/core/detail/requests.hpp>
#include <multigrain/halo/exchange.hpp>

namespace multigrain::halo::detail {

using multigrain::detail::in_parts;
using multigrain::detail::Message;
using multigrain::detail::Requests;

/// The messages of one exchange, which never change. Those of one peer are adjacent.
struct Messages {
  MPI_Comm comm = MPI_COMM_NULL;
  std::vector<Message> receives;
  std::vector<Message> sends;
};

inline constexpr int halo_tag = 0;

/// The calls that carry them.
class MpiCalls {
 public:
  virtual ~MpiCalls() = default;
  /// The send buffers are full, and the receive buffers free.
  virtual void begin() = 0;
  /// Whether all messages have left and arrived.
  virtual bool test() = 0;
  virtual void wait() = 0;
};

/// The messages of `rank` in the order of its blocking calls: send i goes with receive i, and one of the two
/// may have no peer.
Messages in_pairs(const Messages& messages, int rank);

std::unique_ptr<MpiCalls> sync_calls(const Messages& messages);
std::unique_ptr<MpiCalls> async_calls(const Messages& messages);
std::unique_ptr<MpiCalls> persistent_calls(const Messages& messages);

struct VariantEntry {
  Variant id;
  std::string_view name;
  std::unique_ptr<MpiCalls> (*make)(const Messages&);
  /// A trial has no work to overlap with, so a variant that cannot overlap must win by this factor.
  double penalty;
};

inline constexpr std::array variants{VariantEntry{Variant::persistent, "persistent", persistent_calls, 1},
                                     VariantEntry{Variant::async, "async", async_calls, 1},
                                     VariantEntry{Variant::sync, "sync", sync_calls, 1.25}};

}  // namespace multigrain::halo::detail
