#include "remote/server/pending_work.hpp"

#include <cuda_runtime_api.h>
#include <sched.h>
#include <multigrain/core/stopwatch.hpp>

#include <algorithm>
#include <utility>

namespace multigrain::remote {
namespace {

/// Copies pass through blocks of pinned memory. When all are full, a copy holds up the requests behind it.
constexpr Word staging_block_bytes = 64 << 20;
constexpr std::size_t most_staging_blocks = 16;
/// Copies that free no room for so long are behind other work, and another block is added.
constexpr double staging_patience_s = 5e-3;
constexpr Word staging_alignment = 256;

}  // namespace

PendingWork::PendingWork(Reply reply) : reply_(std::move(reply)) { check(add_staging()); }

cudaError_t PendingWork::add_staging() {
  void* pinned = nullptr;
  if (const cudaError_t status = cudaMallocHost(&pinned, staging_block_bytes); status != cudaSuccess)
    return status;
  pinned_.emplace_back(pinned, cudaFreeHost);
  // The gap at its end keeps a block from merging with the next, so that no copy spans two.
  staging_.give(to_word(pinned), staging_block_bytes - staging_alignment);
  return cudaSuccess;
}

PendingWork::Marker PendingWork::mark(cudaStream_t stream) {
  if (spare_markers_.empty()) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    spare_markers_.emplace_back(event, cudaEventDestroy);
  }
  check(cudaEventRecord(spare_markers_.back().get(), stream));
  Marker marker = std::move(spare_markers_.back());
  spare_markers_.pop_back();
  return marker;
}

Word PendingWork::take_staging(Word bytes) {
  const Word padded = rounded_up(bytes, staging_alignment);
  bool may_grow = pinned_.size() < most_staging_blocks;
  for (const host::Stopwatch waited;; sched_yield()) {
    if (const Word staging = staging_.take(padded)) return staging;
    advance();
    if (const Word staging = staging_.take(padded)) return staging;
    // If the host has no more to pin, the copy waits.
    if (waited.seconds() > staging_patience_s && std::exchange(may_grow, false)) add_staging();
  }
}

void PendingWork::start(const Rows& rows, Word staging, cudaMemcpyKind kind, Stream stream, Word ticket) {
  const Word bytes = rows.width * rows.height;
  std::pair to{from_word<void*>(rows.address), rows.pitch}, from{from_word<void*>(staging), rows.width};
  if (kind == cudaMemcpyDeviceToHost) std::swap(to, from);
  try {
    check(rows.height == 1 ? cudaMemcpyAsync(to.first, from.first, bytes, kind, stream.real)
                           : cudaMemcpy2DAsync(to.first, to.second, from.first, from.second, rows.width,
                                               rows.height, kind, stream.real));
    Marker end = mark(stream.real);
    copies_[stream.handle].push_back({++serial_, ticket, staging, bytes, std::move(end)});
  } catch (const Failure&) {
    staging_.give(staging, rounded_up(bytes, staging_alignment));
    throw;
  }
}

void PendingWork::upload(const Rows& to, std::string_view bytes, Stream stream) {
  const Word staging = take_staging(bytes.size());
  bytes.copy(from_word<char*>(staging), bytes.size());
  start(to, staging, cudaMemcpyHostToDevice, stream, 0);
}

void PendingWork::download(const Rows& from, Stream stream, Word ticket) {
  start(from, take_staging(from.width * from.height), cudaMemcpyDeviceToHost, stream, ticket);
}

void PendingWork::wait_for_streams(std::span<const cudaStream_t> streams, Word ticket) {
  Waiter waiter{.ticket = ticket};
  for (cudaStream_t stream : streams) {
    // The query also refuses a stream that is being captured, which the marker would join.
    const cudaError_t status = cudaStreamQuery(stream);
    if (status == cudaErrorNotReady)
      waiter.markers.push_back(mark(stream));
    else
      check(status == cudaSuccess ? cudaStreamSynchronize(stream) : status);
  }
  waiters_.push_back(std::move(waiter));
}

void PendingWork::wait_for_device(std::span<const cudaStream_t> streams, Word ticket) {
  wait_for_streams(streams, ticket);
  std::vector<Marker>& markers = waiters_.back().markers;
  markers.insert(markers.end(), destroyed_streams_.begin(), destroyed_streams_.end());
}

void PendingWork::wait_for_event(cudaEvent_t event, Word ticket) {
  if (event == nullptr) throw Failure{cudaErrorInvalidResourceHandle};
  waiters_.push_back({.ticket = ticket, .event = event});
}

void PendingWork::forget_stream(cudaStream_t stream) {
  std::erase_if(destroyed_streams_,
                [](const Marker& end) { return cudaEventQuery(end.get()) != cudaErrorNotReady; });
  if (cudaStreamQuery(stream) == cudaErrorNotReady) destroyed_streams_.push_back(mark(stream));
}

void PendingWork::forget_event(cudaEvent_t event) {
  for (Waiter& waiter : waiters_)
    if (waiter.event == event) waiter.status = cudaErrorInvalidResourceHandle;
}

// Two downloads may write the same bytes of the client, on streams that an event orders. When a whole pass
// finds no more, all that had to come before those found have been found too.
void PendingWork::deliver() {
  std::vector<Copy> ended;
  for (std::size_t known = -1; known != ended.size();) {
    known = ended.size();
    for (auto& [stream, copies] : copies_)
      for (; !copies.empty(); copies.pop_front()) {
        copies.front().status = cudaEventQuery(copies.front().end.get());
        if (copies.front().status == cudaErrorNotReady) break;
        ended.push_back(std::move(copies.front()));
      }
    std::erase_if(copies_, [](const auto& entry) { return entry.second.empty(); });
  }
  std::ranges::sort(ended, {}, &Copy::serial);
  for (Copy& copy : ended) {
    if (copy.ticket != 0)
      reply_(copy.ticket, copy.status, {from_word<char*>(copy.staging), copy.status == 0 ? copy.bytes : 0});
    staging_.give(copy.staging, rounded_up(copy.bytes, staging_alignment));
    spare_markers_.push_back(std::move(copy.end));
  }
}

int PendingWork::status_of(Waiter& waiter) {
  // Synchronising with what has ended takes no time, and has the driver write what kernels have printed.
  const auto ended = [](cudaEvent_t event) {
    const cudaError_t status = cudaEventQuery(event);
    return status == cudaSuccess ? cudaEventSynchronize(event) : status;
  };
  if (waiter.event != nullptr) return ended(waiter.event);
  for (; !waiter.markers.empty(); waiter.markers.pop_back()) {
    if (const cudaError_t status = ended(waiter.markers.back().get()); status != cudaSuccess) return status;
    if (waiter.markers.back().use_count() == 1) spare_markers_.push_back(std::move(waiter.markers.back()));
  }
  return cudaSuccess;
}

bool PendingWork::advance() {
  for (Waiter& waiter : waiters_)
    if (waiter.status == cudaErrorNotReady) waiter.status = status_of(waiter);
  deliver();
  std::erase_if(waiters_, [&](const Waiter& waiter) {
    if (waiter.status == cudaErrorNotReady) return false;
    reply_(waiter.ticket, waiter.status, {});
    return true;
  });
  return !copies_.empty() || !waiters_.empty();
}

}  // namespace multigrain::remote
