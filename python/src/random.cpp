// Fills a contiguous array from a place in a stream. Python keeps the place, so a stream is a plain value
// there.
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/error.hpp>
#include <multigrain/rng/batch.hpp>

#include <map>

#include "array.hpp"
#include "random_gpu.hpp"
#include "unlocked.hpp"

namespace multigrain::python {
namespace {

template <class T, class Engine>
void fill_as(Engine engine, Variate variate, const Array& array, [[maybe_unused]] gpu::StreamHandle stream) {
  const std::span values(static_cast<T*>(array.memory.data()), array.memory.size());
  const Unlocked unlocked;
  if (array.on_gpu()) {
    if constexpr (gpu::built) fill_on_gpu(engine, variate, values, stream);
  } else if constexpr (std::is_integral_v<T>) {
    rng::fill_words(engine, values);
  } else if (variate == Variate::uniform) {
    rng::fill_uniform(engine, values);
  } else {
    rng::fill_normal(engine, values);
  }
}

template <class Engine>
void fill_from(Engine engine, std::uint64_t position, Variate variate, const Array& array,
               std::uintptr_t stream) {
  if (array.memory.size() == 0) return;
  if (array.memory.device_type() == nb::device::cuda::value && array.memory.device_id() != gpu::current())
    throw InputError("the array is on GPU " + std::to_string(array.memory.device_id()) +
                     ", which is not current; draw inside `with array.device:`");
  engine.discard(position);
  const nb::dlpack::dtype type = array.memory.dtype();
  if (variate == Variate::word && type == nb::dtype<std::uint32_t>())
    fill_as<std::uint32_t>(engine, variate, array, stream_at(stream));
  else if (variate != Variate::word && type == nb::dtype<float>())
    fill_as<float>(engine, variate, array, stream_at(stream));
  else if (variate != Variate::word && type == nb::dtype<double>())
    fill_as<double>(engine, variate, array, stream_at(stream));
  else
    throw InputError(variate == Variate::word ? "random words need an array of uint32"
                                              : "random variates need an array of float32 or float64");
}

template <class Engine>
void fill_stream(std::uint64_t seed, std::uint64_t index, std::uint64_t position, Variate variate,
                 const Array& array, std::uintptr_t stream) {
  fill_from(Engine{seed, index}, position, variate, array, stream);
}

/// All dimensions, in memory that the array's device can read. The GIL guards the copies.
const rng::SobolDimension* sobol_table_for(const Array& array) {
  static const std::vector<rng::SobolDimension> table = rng::sobol_table(rng::sobol_dimensions);
  if (!array.on_gpu()) return table.data();
  static std::map<int, Buffer<rng::SobolDimension>> copies;
  if (!copies.contains(gpu::current())) {
    Buffer<rng::SobolDimension> copy(std::ssize(table), Memory::device);
    const gpu::Stream stream;
    gpu::copy(copy.data(), table.data(), std::span(table).size_bytes(), stream.get());
    gpu::synchronize(stream.get());
    copies.emplace(gpu::current(), std::move(copy));
  }
  return copies.at(gpu::current()).data();
}

void fill_sobol(std::uint32_t dimensions, std::uint64_t seed, std::uint32_t index, std::uint64_t position,
                Variate variate, const Array& array, std::uintptr_t stream) {
  fill_from(rng::Sobol{sobol_table_for(array), dimensions, seed, index}, position, variate, array, stream);
}

}  // namespace

void bind_random(nb::module_& module) {
  using namespace nb::literals;
  nb::enum_<Variate>(module, "Variate")
      .value("word", Variate::word)
      .value("uniform", Variate::uniform)
      .value("normal", Variate::normal);
  module.def("fill_philox", &fill_stream<rng::Philox>, "seed"_a, "index"_a, "position"_a, "variate"_a,
             "array"_a, "stream"_a);
  module.def("fill_mrg32k3a", &fill_stream<rng::Mrg32k3a>, "seed"_a, "index"_a, "position"_a, "variate"_a,
             "array"_a, "stream"_a);
  module.def("fill_sobol", &fill_sobol, "dimensions"_a, "seed"_a, "index"_a, "position"_a, "variate"_a,
             "array"_a, "stream"_a);
}

}  // namespace multigrain::python
