#pragma once

#include "remote/link/endpoint.hpp"
#include "remote/link/key.hpp"

namespace multigrain::remote {

/// Gives each connection a process of its own, until SIGINT or SIGTERM comes. Those processes end with this
/// one, which never starts CUDA or reads from a client. Throws InputError without a GPU or the address.
void offer_gpus(const Endpoint& place, const Key& key);

}  // namespace multigrain::remote
