// Carries messages between nodes, in simulated time.
//
// All messages from one node to another are one flow. A flow that starts wakes the links of its route one
// after another, and then moves at the rate that the fabric gives it. Working out the rates takes time in
// proportion to the number of flows, so with many flows it is done for several starts and ends at once. Until
// then, a new flow has an equal part of its fullest link.
#pragma once

#include <cstdint>
#include <queue>
#include <vector>

#include "common/model/network.hpp"
#include "simulate/solver/fabric.hpp"
#include "simulate/solver/flow.hpp"
#include "simulate/solver/link_sleep.hpp"

namespace multigrain::simulate {

enum class Sharing { batched, exact };

/// The sender of messages that pass those of the ranks.
inline constexpr int control_channel = -1;

struct Injection {
  int from = 0;  ///< A node.
  int to = 0;
  int sender = 0;  ///< A rank, or the control channel.
  int token = 0;   ///< The caller's name for the message.
  double bytes = 0;
};

struct Delivery {
  int token = 0;
  double left_s = 0;  ///< When the last byte left its node.
  double arrives_s = 0;
};

class Interconnect {
 public:
  Interconnect(const app::Network& network, Sharing sharing);

  /// `at_s` must not be before the last step.
  void inject(const Injection& message, double at_s);
  /// The time of the next step; infinite if nothing is under way.
  [[nodiscard]] double next_s() const;
  /// Returns the messages that have left in this step. The list holds until the next.
  const std::vector<Delivery>& step();
  [[nodiscard]] SleepTotals sleep_until(double end_s) const { return sleep_.totals(cables_, end_s); }

 private:
  enum class Cause : std::uint8_t { injection, link_awake };
  struct Event {
    double at_s;
    std::uint64_t order;
    Cause cause;
    int route;
    int sender;
    int token;
    double bytes;
    bool operator<(const Event& other) const {
      return at_s > other.at_s || (at_s == other.at_s && order > other.order);
    }
  };
  /// When a flow's next message will have left. It counts only while the route's `timer_s` agrees.
  struct Timer {
    double at_s;
    int route;
    bool operator<(const Timer& other) const {
      return at_s > other.at_s || (at_s == other.at_s && route > other.route);
    }
  };
  struct Route {
    Flow flow;
    std::span<const Hop> hops;
    int from = 0;
    int held = 0;    ///< How many of its links it keeps awake; 0 if it is idle.
    int place = -1;  ///< In `moving_`.
    double timer_s = HUGE_VAL;
  };
  /// What a node may send at once, after a pause.
  struct Bucket {
    double bytes = 0;
    double idle_since_s = 0;
    int busy_routes = 0;
  };

  void enqueue(const Event& message);
  void wake_links(int number);
  void expire_timer(int number);
  void deliver(int number);
  void set_timer(int number);
  void start_moving(int number);
  void stop_moving(Route& route);
  [[nodiscard]] bool is_contended(const Route& route) const;
  void note_change();
  void share_links();

  Fabric& fabric_;
  double cables_;
  double payload_per_s_;
  double latency_s_;
  double burst_bytes_;
  Sharing sharing_;
  LinkSleep sleep_;

  std::priority_queue<Event> events_;
  std::vector<Timer> timers_;  ///< A heap. Each sharing moves most of them, and so builds it anew.
  std::uint64_t scheduled_ = 0;
  double now_s_ = 0;
  std::vector<Route> routes_;
  std::vector<Bucket> buckets_;     ///< By node.
  std::vector<int> flows_on_link_;  ///< Those that move.
  std::vector<int> moving_;
  std::size_t changes_ = 0;  ///< Since the links were last shared.
  double share_at_s_ = HUGE_VAL;
  std::vector<Delivery> delivered_;
};

}  // namespace multigrain::simulate
