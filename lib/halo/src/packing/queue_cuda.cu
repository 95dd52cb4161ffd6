// One launch makes all the copies of a wave, whatever their number and shapes. Each block takes one tile: a
// few KiB of one copy, counted as if its runs lay end to end. Small halos are bound by the launch, and large
// ones by the memory sectors that short runs waste, or by the link when a buffer is pinned or a peer's.
#include <algorithm>
#include <cstdint>

#include "packing/queue.hpp"
#include "packing/tiling.hpp"

namespace multigrain::halo::detail {
namespace {

constexpr int fields_per_launch = 32;

/// A kernel parameter, so that rebinding a field needs no upload.
struct FieldAddresses {
  std::byte* of[fields_per_launch];
};

/// Count is 32 bits wide where that is enough, since 64-bit division is several times dearer.
/// `load(from, to)` gives the word to store.
template <class T, class Count, class Load>
__device__ void move_tile(const Copy& copy, const Tile& tile, const std::byte* from, std::byte* to,
                          const Load& load) {
  constexpr int step = tile_threads * sizeof(T);
  const auto run_bytes = static_cast<Count>(copy.run_bytes);
  const auto count0 = static_cast<Count>(copy.counts[0]);
  const auto count1 = static_cast<Count>(copy.counts[1]);
  for (int first = threadIdx.x * sizeof(T); first < tile.bytes; first += loads_in_flight * step) {
    T words[loads_in_flight];
    std::byte* targets[loads_in_flight];
#pragma unroll
    for (int n = 0; n < loads_in_flight; ++n) {
      targets[n] = nullptr;
      if (first + n * step >= tile.bytes) continue;
      const auto position = static_cast<Count>(tile.begin_bytes + first + n * step);
      const Count run = position / run_bytes;
      const Count row = run / count0;
      const Count k = row / count1;
      const auto offset = [&](const CopyEnd& end) {
        return position - run * run_bytes + (run - row * count0) * end.strides[0] +
               (row - k * count1) * end.strides[1] + k * end.strides[2];
      };
      targets[n] = to + offset(copy.to);
      words[n] =
          load(reinterpret_cast<const T*>(from + offset(copy.from)), reinterpret_cast<const T*>(targets[n]));
    }
#pragma unroll
    for (int n = 0; n < loads_in_flight; ++n)
      if (targets[n] != nullptr) *reinterpret_cast<T*>(targets[n]) = words[n];
  }
}

template <class T, class Count>
__device__ void copy_tile(const Copy& copy, const Tile& tile, const std::byte* from, std::byte* to) {
  move_tile<T, Count>(copy, tile, from, to, [](const T* source, const T*) { return *source; });
}

template <class T, class Count>
__device__ void combine_tile(const Copy& copy, const Tile& tile, const std::byte* from, std::byte* to) {
  T constant;
  memcpy(&constant, &copy.constant, sizeof constant);
  move_tile<T, Count>(copy, tile, from, to, [&](const T* source, const T* target) {
    return combined(copy.operation, copy.operation == Operation::set ? constant : *source,
                    reads_target(copy.operation) ? *target : constant);
  });
}

/// A job of plain copies gets a kernel without the arithmetic.
template <class Count, bool arithmetic>
__global__ void __launch_bounds__(tile_threads)
    copy_tiles(const Copy* __restrict__ copies, const Tile* __restrict__ tiles,
               const __grid_constant__ FieldAddresses fields) {
  const Tile tile = tiles[blockIdx.x];
  const Copy copy = copies[tile.copy];
  std::byte* field = fields.of[copy.field % fields_per_launch];
  const std::byte* from = copy.from.first(field);
  std::byte* to = copy.to.first(field);
  const Index bits = shape_bits(copy) | reinterpret_cast<Index>(from) | reinterpret_cast<Index>(to);
  if (arithmetic && copy.operation != Operation::copy)
    with_type_of(copy.word, [&](auto word) { combine_tile<decltype(word), Count>(copy, tile, from, to); });
  else if (bits % 16 == 0)
    copy_tile<uint4, Count>(copy, tile, from, to);
  else if (bits % 8 == 0)
    copy_tile<std::uint64_t, Count>(copy, tile, from, to);
  else if (bits % 4 == 0)
    copy_tile<std::uint32_t, Count>(copy, tile, from, to);
  else
    copy_tile<std::uint8_t, Count>(copy, tile, from, to);
}

using CopyKernel = void (*)(const Copy*, const Tile*, FieldAddresses);

/// From the fastest to the most general.
const CopyKernel copy_kernels[]{copy_tiles<std::uint32_t, false>, copy_tiles<std::uint32_t, true>,
                                copy_tiles<Index, true>};

template <class T>
Buffer<T> on_device(const std::vector<T>& values, gpu::StreamHandle stream) {
  Buffer<T> buffer(std::ssize(values), Memory::device);
  if (!values.empty()) gpu::copy(buffer.data(), values.data(), buffer.bytes(), stream);
  gpu::synchronize(stream);
  return buffer;
}

class CudaQueue final : public Queue {
 public:
  CudaQueue() {
    // Loading a kernel at its first launch can wait for the whole device, so load them now.
    cudaFuncAttributes attributes{};
    for (const CopyKernel kernel : copy_kernels) cudaFuncGetAttributes(&attributes, kernel);
    gpu::check_launch("loading the halo kernels");
  }

  std::unique_ptr<Job> prepare(const DeviceWork& work) override {
    return std::make_unique<CudaJob>(*this, work);
  }
  void follow(gpu::StreamHandle stream) override {
    handover_.record(stream);
    handover_.enqueue_wait(stream_.get());
  }
  void precede(gpu::StreamHandle stream) override {
    handover_.record(stream_.get());
    handover_.enqueue_wait(stream);
  }
  double busy_s() override {
    for (CudaJob* job : jobs_) job->done();
    return busy_s_;
  }

 private:
  class CudaJob final : public Job {
   public:
    CudaJob(CudaQueue& queue, const DeviceWork& work) : queue_(queue), work_(work) {
      const Tiling tiling(work.copies, fields_per_launch);
      launches_ = tiling.launches;
      int generality = 0;
      for (const Copy& copy : work.copies)
        generality = std::max(generality, copy.bytes() > UINT32_MAX           ? 2
                                          : copy.operation != Operation::copy ? 1
                                                                              : 0);
      kernel_ = copy_kernels[generality];
      copies_ = on_device(work.copies, queue_.stream_.get());
      tiles_ = on_device(tiling.tiles, queue_.stream_.get());
      queue_.jobs_.push_back(this);
    }
    ~CudaJob() override {
      if (running_) cudaEventSynchronize(end_.get());
      std::erase(queue_.jobs_, this);
    }

    void launch(Addresses fields) override {
      done();
      const gpu::StreamHandle stream = queue_.stream_.get();
      begin_.record(stream);
      for (const BulkCopy& up : work_.uploads) gpu::copy(up.to, up.from, up.bytes, stream);
      for (const Launch& launch : launches_) {
        const Addresses rest = fields.subspan(launch.first_field);
        FieldAddresses addresses{};
        std::copy_n(rest.begin(), std::min<std::size_t>(rest.size(), fields_per_launch), addresses.of);
        kernel_<<<launch.tiles, tile_threads, 0, stream>>>(copies_.data(), tiles_.data() + launch.first_tile,
                                                           addresses);
        gpu::check_launch("the halo copy kernel");
      }
      for (const BulkCopy& down : work_.downloads) gpu::copy(down.to, down.from, down.bytes, stream);
      end_.record(stream);
      running_ = true;
    }
    bool done() override {
      if (running_ && end_.done()) {
        queue_.busy_s_ += end_.seconds_since(begin_);
        running_ = false;
      }
      return !running_;
    }
    void wait() override {
      if (running_) end_.synchronize();
    }

   private:
    CudaQueue& queue_;
    DeviceWork work_;
    Buffer<Copy> copies_;
    Buffer<Tile> tiles_;
    std::vector<Launch> launches_;
    CopyKernel kernel_ = nullptr;
    gpu::Event begin_{gpu::Timing::on};
    gpu::Event end_{gpu::Timing::on};
    bool running_ = false;
  };

  gpu::Stream stream_{gpu::Priority::high};
  gpu::Event handover_;
  std::vector<CudaJob*> jobs_;
  double busy_s_ = 0;
};

}  // namespace

std::unique_ptr<Queue> cuda_queue() { return std::make_unique<CudaQueue>(); }

}  // namespace multigrain::halo::detail
