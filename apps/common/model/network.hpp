// A cluster's network, and how its MPI uses it. docs/comparing/simulation.md describes each value.
#pragma once

#include <cmath>
#include <map>
#include <optional>

#include "common/model/topology.hpp"

namespace multigrain::app {

inline constexpr int most_network_nodes = 16'384;
/// SimGrid recurses through the links, and must stay within a stack of 8 MiB.
inline constexpr int most_network_cables = 40'000;

/// Of one direction of one cable. Links that never sleep may have NaN for `asleep_w` and `wake_s`.
struct LinkPower {
  double active_w = 0;
  double asleep_w = 0;
  double sleep_after_s = HUGE_VAL;
  double fall_asleep_s = 0;
  double wake_s = 0;
};

enum class CollectiveKind {
  barrier,
  bcast,
  reduce,
  gather,
  scatter,
  allreduce,
  allgather,
  alltoall,
  reduce_scatter,
  scan
};

enum class Algorithm {
  linear,
  binomial,
  scatter_allgather,
  recursive_doubling,
  rabenseifner,
  ring,
  bruck,
  pairwise
};

struct CollectiveChoices {
  bool node_aware = true;
  std::map<CollectiveKind, Algorithm> algorithms;  ///< The others are chosen by size.
};

struct SharedMemory {
  double bytes_per_s = 10e9;  ///< What one rank copies.
  double latency_s = 0.5e-6;
};

struct Network {
  Topology topology;
  double bytes_per_s = 0;  ///< Of a link, each way.
  double latency_s = 0;    ///< Of a link.
  double efficiency = 1;
  double burst_bytes = 0;
  double overhead_s = 0;
  double eager_limit_bytes = 65'536;
  SharedMemory inside_node;
  CollectiveChoices collectives;
  std::optional<LinkPower> link_power;
};

}  // namespace multigrain::app
