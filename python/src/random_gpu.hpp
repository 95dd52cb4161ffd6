#pragma once

#include <multigrain/core/gpu.hpp>

#include <span>

namespace multigrain::python {

enum class Variate { word, uniform, normal };

/// Queues on `stream` what the functions of <multigrain/rng/batch.hpp> do on the host, but leaves `engine`
/// where it is. T is std::uint32_t for words, else float or double.
template <class Engine, class T>
void fill_on_gpu(const Engine& engine, Variate variate, std::span<T> values, gpu::StreamHandle stream);

}  // namespace multigrain::python
