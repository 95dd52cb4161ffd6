#pragma once

#include "common/input/entry.hpp"
#include "common/model/cluster.hpp"

namespace multigrain::app {

/// The file behind --cluster, described in docs/comparing/energy.md. Throws InputError.
Cluster read_cluster(const Entry& file);

/// The part of it that a run on real hardware uses. The rest is checked too.
meter::Site read_site(const Entry& file);

}  // namespace multigrain::app
