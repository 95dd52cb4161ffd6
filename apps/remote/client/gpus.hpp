// The servers' GPUs, numbered in the order of the servers. Functions throw Failure with the runtime's status.
#pragma once

#include <vector>

#include "remote/client/link.hpp"

namespace multigrain::remote {

/// A GPU as its server describes it. Looking at it makes no context.
struct Gpu {
  GpuDescription description;
  Endpoint server;
  Link* inquiries;  ///< The server's link for what needs no context, so that it never waits behind work.
  int ordinal;      ///< The server's own number for it.
};

/// Those that CUDA_VISIBLE_DEVICES leaves. The first call connects to every server.
const std::vector<Gpu>& gpus();
const Gpu& gpu_numbered(int number);

/// With what a remote GPU cannot do turned off.
int attribute_of(int gpu, cudaDeviceAttr attribute);

}  // namespace multigrain::remote
