// Graphs by stream capture. The server captures and runs them, but it cannot reach this host's memory. So a
// captured copy from or to the host uses a buffer on the GPU instead, and each launch of the graph fills
// such buffers before it and empties them after it. Functions throw Failure.
#pragma once

#include "remote/client/copies.hpp"

namespace multigrain::remote {

void begin_capture(const Stream& stream);
Word end_capture(const Stream& stream);
/// Asks the server only while a capture is under way on the stream's GPU.
bool is_capturing(const Stream& stream);

/// Notes a captured copy between the host and the GPU, and gives the one to capture in its place.
Copy defer_host_end(const Copy& copy, Device& device);

// Those copies happen outside the graph, so an external event inside it cannot be ordered against them.
void capture_external_record(const Stream& stream);
void capture_external_wait(const Stream& stream);

Word instantiate_graph(Word graph, Word flags);
void launch_graph(Word executable, const Stream& stream);
/// `id` destroys a graph or an executable one.
void destroy_graph(CallId id, Word handle);

}  // namespace multigrain::remote
