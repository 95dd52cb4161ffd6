// No part is counted twice. subtract() and add_gpus() are the public side of this.
#pragma once

#include "channel.hpp"

namespace multigrain::meter {

/// A remote GPU is filed under its server, as HOST:PORT, and no meter of this node covers it.
bool is_remote(const Part& part);

/// The channels' parts, without second views of one counter, and with a meter of the whole node reduced to
/// what the others do not account for.
std::vector<Part> disjoint_parts(std::vector<Channel>& channels);

}  // namespace multigrain::meter
