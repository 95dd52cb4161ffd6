#include "remote/client/graphs.hpp"

#include <set>

#include "remote/protocol/address_ranges.hpp"

namespace multigrain::remote {
namespace {

/// Those of one capture, which its graph and the executables share.
struct HostCopies {
  std::vector<Copy> uploads, downloads;
  Word last_launch = 0;  ///< An event.
};

struct GraphTable {
  std::recursive_mutex mutex;  ///< A graph may be launched into a capture.
  std::map<Device*, std::shared_ptr<HostCopies>> of_captures;
  std::map<Word, std::shared_ptr<HostCopies>> of_handles;
  std::set<Device*> with_external_wait;  ///< In a capture that is under way.
};

GraphTable& graph_table() {
  static GraphTable& table = *new GraphTable;
  return table;
}

constexpr const char* overlapping_captures =
    "a copy from or to the host while two graphs are captured at once";

bool reads_what_is_written(const Copy& upload, const Copy& download) {
  return upload.from.address <
             download.to.address + extent_of(download.to.pitch, download.width, download.height) &&
         download.to.address <
             upload.from.address + extent_of(upload.from.pitch, upload.width, upload.height);
}

void release(const HostCopies& copies, Device& device) {
  if (copies.last_launch != 0) {
    device.wait_for(Wait::event, copies.last_launch);
    forward_call(CallId::cudaEventDestroy, copies.last_launch);
  }
  for (const Copy& copy : copies.uploads) free_on_device(copy.to.address);
  for (const Copy& copy : copies.downloads) free_on_device(copy.from.address);
}

}  // namespace

void begin_capture(const Stream& stream) {
  const std::lock_guard lock(graph_table().mutex);
  if (graph_table().of_captures.contains(&stream.device)) throw Unsupported(overlapping_captures);
  forward_call(CallId::cudaStreamBeginCapture, stream.name(), 0);
  ++stream.device.captures;
}

bool is_capturing(const Stream& stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (stream.device.captures > 0) forward_call(CallId::cudaStreamIsCapturing, stream.name(), &status);
  return status != cudaStreamCaptureStatusNone;
}

Word end_capture(const Stream& stream) {
  GraphTable& table = graph_table();
  const std::lock_guard lock(table.mutex);
  const bool was_capturing = is_capturing(stream);
  Word graph = 0;
  int status = 0;
  try {
    forward_call(CallId::cudaStreamEndCapture, stream.name(), &graph);
  } catch (const Failure& failure) {
    status = failure.status;
  }
  // A capture that has gone wrong ends too.
  if (was_capturing && !is_capturing(stream)) {
    if (--stream.device.captures == 0) table.with_external_wait.erase(&stream.device);
    table.of_handles.erase(graph);  // handles start anew after a reset
    if (const auto copies = table.of_captures.extract(&stream.device); copies && graph != 0)
      table.of_handles[graph] = copies.mapped();
    else if (copies)
      release(*copies.mapped(), stream.device);
  }
  const int queued_status = stream.device.link.take_failure();
  check(status != 0 ? status : queued_status);
  return graph;
}

Copy defer_host_end(const Copy& copy, Device& device) {
  const std::lock_guard lock(graph_table().mutex);
  if (device.captures > 1) throw Unsupported(overlapping_captures);
  auto& copies = graph_table().of_captures[&device];
  if (!copies) copies = std::make_shared<HostCopies>();
  const bool uploads = copy.to.place->space == Space::device;
  if (uploads && graph_table().with_external_wait.contains(&device))
    throw Unsupported("a graph that copies from the host after it waits for an external event");
  for (const Copy& earlier : copies->downloads)
    if (uploads && reads_what_is_written(copy, earlier))
      throw Unsupported("a graph that reads host memory that it has written");
  const CopyEnd buffer{allocate_on(device, copy.width * copy.height), copy.width,
                       Place{Space::device, device.number}};
  const Copy first{buffer, copy.from, copy.width, copy.height},
      second{copy.to, buffer, copy.width, copy.height};
  (uploads ? copies->uploads : copies->downloads).push_back(uploads ? first : second);
  return uploads ? second : first;
}

void capture_external_record(const Stream& stream) {
  const std::lock_guard lock(graph_table().mutex);
  const auto copies = graph_table().of_captures.find(&stream.device);
  if (copies != graph_table().of_captures.end() && !copies->second->downloads.empty() && is_capturing(stream))
    throw Unsupported("a graph that records an external event after it copies to the host");
}

void capture_external_wait(const Stream& stream) {
  const std::lock_guard lock(graph_table().mutex);
  if (is_capturing(stream)) graph_table().with_external_wait.insert(&stream.device);
}

Word instantiate_graph(Word graph, Word flags) {
  Word executable = 0;
  forward_call(CallId::cudaGraphInstantiateWithFlags, &executable, graph, flags);
  GraphTable& table = graph_table();
  const std::lock_guard lock(table.mutex);
  table.of_handles.erase(executable);
  if (table.of_handles.contains(graph)) table.of_handles[executable] = table.of_handles[graph];
  return executable;
}

void launch_graph(Word executable, const Stream& stream) {
  GraphTable& table = graph_table();
  std::unique_lock lock(table.mutex);
  if (!table.of_handles.contains(executable)) {
    lock.unlock();
    return forward_call(CallId::cudaGraphLaunch, executable, stream.name());
  }
  if (is_capturing(stream)) throw Unsupported("a graph with copies from or to the host inside another graph");
  HostCopies& copies = *table.of_handles[executable];
  // Launches on different streams share the buffers, so they take turns.
  const OnGpu there(stream.device.number);
  if (copies.last_launch == 0)
    forward_call(CallId::cudaEventCreateWithFlags, &copies.last_launch, cudaEventDisableTiming);
  forward_call(CallId::cudaStreamWaitEvent, stream.name(), copies.last_launch, 0);
  for (const Copy& copy : copies.uploads) copy_memory(copy, stream.name(), Timing::asynchronous);
  forward_call(CallId::cudaGraphLaunch, executable, stream.name());
  for (const Copy& copy : copies.downloads) copy_memory(copy, stream.name(), Timing::asynchronous);
  forward_call(CallId::cudaEventRecord, copies.last_launch, stream.name());
}

void destroy_graph(CallId id, Word handle) {
  forward_call(id, handle);
  const std::lock_guard lock(graph_table().mutex);
  const auto copies = graph_table().of_handles.extract(handle);
  if (copies && copies.mapped().use_count() == 1) release(*copies.mapped(), device_of_handle(handle));
}

}  // namespace multigrain::remote
