#pragma once

#include <multigrain/core/portable.hpp>

namespace multigrain::halo {

/// One rank's totals. Traffic is what it sent to other ranks.
struct Statistics {
  double wait_s = 0;     ///< The host's time in MPI calls.
  double staging_s = 0;  ///< Packing, unpacking and staging: by the host, or on the exchange's own stream.
  Index intra_node_bytes = 0;
  Index inter_node_bytes = 0;
  Index messages = 0;

  Statistics& operator+=(const Statistics& more) {
    wait_s += more.wait_s;
    staging_s += more.staging_s;
    intra_node_bytes += more.intra_node_bytes;
    inter_node_bytes += more.inter_node_bytes;
    messages += more.messages;
    return *this;
  }
};

}  // namespace multigrain::halo
