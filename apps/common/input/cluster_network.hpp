#pragma once

#include "common/input/entry.hpp"
#include "common/model/network.hpp"

namespace multigrain::app {

/// The table `network` of a cluster file, described in docs/comparing/simulation.md. Throws InputError.
Network read_network(const Entry& table);

}  // namespace multigrain::app
