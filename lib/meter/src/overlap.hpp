// No part is counted twice. subtract() and add_gpus() are the public side of this.
#pragma once

#include "channel.hpp"

namespace multigrain::meter {

/// The channels' parts, without second views of one counter, and with a meter of the whole node reduced to
/// what the others do not account for.
std::vector<Part> disjoint_parts(std::vector<Channel>& channels);

}  // namespace multigrain::meter
