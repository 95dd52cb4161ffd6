// Each thread skips ahead to its own run of consecutive values, so the result is that of one serial stream.
#include <multigrain/rng/distributions.hpp>
#include <multigrain/rng/mrg32k3a.hpp>
#include <multigrain/rng/sobol.hpp>

#include <type_traits>

#include "random_gpu.hpp"

namespace multigrain::python {
namespace {

/// Even, so that no pair of normals is split. A skip of Mrg32k3a costs as much as hundreds of draws.
template <class Engine>
constexpr Index run_length = std::is_same_v<Engine, rng::Mrg32k3a> ? 1024 : 4;

template <class Engine>
__device__ std::uint32_t next_word(Engine& engine) {
  return std::is_same_v<Engine, rng::Mrg32k3a> ? rng::mrg_word(engine()) : engine();
}

template <class Engine, class T>
__global__ void fill_runs(Engine engine, Variate variate, T* values, Index count) {
  const Index first = (Index{blockIdx.x} * blockDim.x + threadIdx.x) * run_length<Engine>;
  if (first >= count) return;
  const Index end = count - first < run_length<Engine> ? count : first + run_length<Engine>;
  engine.discard(first);
  for (Index i = first; i < end; ++i) {
    const std::uint32_t word = next_word(engine);
    if constexpr (std::is_integral_v<T>) {
      values[i] = word;
    } else if (variate == Variate::uniform) {
      values[i] = rng::uniform<T>(word);
    } else if constexpr (std::is_same_v<Engine, rng::Sobol>) {
      values[i] = rng::normal_quantile<T>(word);
    } else {
      const rng::Pair<T> pair = rng::normal_pair<T>(word, next_word(engine));
      values[i] = pair.first;
      if (++i < end) values[i] = pair.second;
    }
  }
}

}  // namespace

template <class Engine, class T>
void fill_on_gpu(const Engine& engine, Variate variate, std::span<T> values, gpu::StreamHandle stream) {
  constexpr int threads = 128;
  constexpr Index in_block = threads * run_length<Engine>;
  const Index count = std::ssize(values);
  const auto blocks = static_cast<unsigned>(round_up(count, in_block) / in_block);
  fill_runs<<<blocks, threads, 0, stream>>>(engine, variate, values.data(), count);
  gpu::check_launch("fill_runs");
}

template void fill_on_gpu(const rng::Philox&, Variate, std::span<std::uint32_t>, gpu::StreamHandle);
template void fill_on_gpu(const rng::Philox&, Variate, std::span<float>, gpu::StreamHandle);
template void fill_on_gpu(const rng::Philox&, Variate, std::span<double>, gpu::StreamHandle);
template void fill_on_gpu(const rng::Mrg32k3a&, Variate, std::span<std::uint32_t>, gpu::StreamHandle);
template void fill_on_gpu(const rng::Mrg32k3a&, Variate, std::span<float>, gpu::StreamHandle);
template void fill_on_gpu(const rng::Mrg32k3a&, Variate, std::span<double>, gpu::StreamHandle);
template void fill_on_gpu(const rng::Sobol&, Variate, std::span<std::uint32_t>, gpu::StreamHandle);
template void fill_on_gpu(const rng::Sobol&, Variate, std::span<float>, gpu::StreamHandle);
template void fill_on_gpu(const rng::Sobol&, Variate, std::span<double>, gpu::StreamHandle);

}  // namespace multigrain::python
