// Streams, events and graphs, and the calls that are forwarded as they are.
#include "remote/client/graphs.hpp"
#include "remote/preload/runtime.hpp"

using namespace multigrain::remote;

MULTIGRAIN_RUNTIME_CALLS(MULTIGRAIN_FORWARD)
MULTIGRAIN_STREAM_CALLS(MULTIGRAIN_FORWARD)
#define MULTIGRAIN_STREAM_TWIN(name, ...) MULTIGRAIN_PER_THREAD(name, _ptsz, MULTIGRAIN_ARITY(__VA_ARGS__))
MULTIGRAIN_STREAM_CALLS(MULTIGRAIN_STREAM_TWIN)

extern "C" {

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call([&] { stream_named(stream).synchronize(); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return runtime_result(device, [&] { return stream_named(stream).device.number; });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtime_call([&] { device_of_handle(to_word(event)).wait_for(Wait::event, to_word(event)); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return runtime_call([&] {
    if ((flags & cudaEventRecordExternal) != 0) capture_external_record(stream_named(stream));
    forward_call(CallId::cudaEventRecordWithFlags, event, stream, flags);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t name, cudaEvent_t event, unsigned flags) {
  return runtime_call([&] {
    const Stream stream = stream_named(name);
    Device& holder = device_of_handle(to_word(event));
    if ((flags & cudaEventWaitExternal) != 0) capture_external_wait(stream);
    if (&holder == &stream.device)
      return forward_call(CallId::cudaStreamWaitEvent, stream.name(), event, flags);
    if (is_capturing(stream) || holder.captures > 0) throw Unsupported("a graph that spans GPUs");
    holder.wait_for(Wait::event, to_word(event));  // one server cannot wait for another
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  return runtime_call([&] { begin_capture(stream_named(stream)); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  if (graph != nullptr) *graph = nullptr;
  return runtime_result(graph, [&] { return end_capture(stream_named(stream)); });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode own = cudaStreamCaptureModeGlobal;
  return runtime_call([&] { std::swap(own, target_of(mode)); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return runtime_result(executable, [&] { return instantiate_graph(to_word(graph), flags); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return runtime_call([&] { launch_graph(to_word(executable), stream_named(stream)); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtime_call([&] { destroy_graph(CallId::cudaGraphDestroy, to_word(graph)); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return runtime_call([&] { destroy_graph(CallId::cudaGraphExecDestroy, to_word(executable)); });
}
}

MULTIGRAIN_PER_THREAD(cudaStreamSynchronize, _ptsz, 1)
MULTIGRAIN_PER_THREAD(cudaStreamGetDevice, _ptsz, 2)
MULTIGRAIN_PER_THREAD(cudaEventRecordWithFlags, _ptsz, 3)
MULTIGRAIN_PER_THREAD(cudaStreamWaitEvent, _ptsz, 3)
MULTIGRAIN_PER_THREAD(cudaStreamBeginCapture, _ptsz, 2)
MULTIGRAIN_PER_THREAD(cudaStreamEndCapture, _ptsz, 2)
MULTIGRAIN_PER_THREAD(cudaGraphLaunch, _ptsz, 2)
