#include <multigrain/core/error.hpp>
#include <multigrain/rng/batch.hpp>

#include <algorithm>
#include <array>

#include "batch_kernels.hpp"

namespace multigrain::rng {
namespace {
using detail::batch_multiple;
using detail::BatchKernels;
using detail::Transform;

/// Words pass through a buffer that stays in the first-level cache.
template <class Engine, class Real>
void fill_transformed(Engine& engine, Transform kind, std::span<Real> variates) {
  std::array<std::uint32_t, 16 * batch_multiple> words;
  while (!variates.empty()) {
    const Index count = std::min(variates.size(), words.size());
    const Index drawn = kind == Transform::normal_pairs ? round_up(count, 2) : count;
    fill_words(engine, std::span(words).first(drawn));
    with_isa([&](auto isa) {
      const Index whole = count - count % batch_multiple;
      BatchKernels<isa()>::transform(kind, words.data(), variates.data(), whole);
      if (whole == count) return;
      std::array<Real, batch_multiple> last;
      std::fill(words.begin() + drawn, words.begin() + whole + batch_multiple, 0);
      BatchKernels<isa()>::transform(kind, words.data() + whole, last.data(), batch_multiple);
      std::copy_n(last.begin(), count - whole, variates.begin() + whole);
    });
    variates = variates.subspan(count);
  }
}
}  // namespace

void fill_words(Philox& engine, std::span<std::uint32_t> words) {
  for (; !words.empty() && engine.position() % 4 != 0; words = words.subspan(1)) words.front() = engine();
  const Index whole = words.size() - words.size() % batch_multiple;
  with_isa([&](auto isa) {
    BatchKernels<isa()>::philox_words(PhiloxKey{engine.seed()}, engine.index(), engine.position() / 4,
                                      words.data(), whole);
  });
  engine.discard(whole);
  for (auto& word : words.subspan(whole)) word = engine();
}

void fill_words(Mrg32k3a& engine, std::span<std::uint32_t> words) {
  Mrg32k3a local = engine;  // stays in registers, because the words cannot alias it
  for (auto& word : words) word = mrg_word(local());
  engine = local;
}

void fill_words(Sobol& engine, std::span<std::uint32_t> words) {
  if (engine.dimensions_ == 0) throw InputError("a Sobol engine needs at least 1 dimension");
  // A dimension at a time, so that its scramble is drawn once.
  const std::size_t stride = engine.dimensions_;
  for (std::size_t first = 0; first < std::min(stride, words.size()); ++first) {
    const std::uint32_t dimension = (engine.position_ + first) % stride;
    auto point = static_cast<std::uint32_t>((engine.position_ + first) / stride);
    const auto scramble = SobolScramble::of(engine.key_, engine.index_, dimension);
    for (std::size_t i = first; i < words.size(); i += stride, ++point)
      words[i] = dimension < sobol_dimensions ? scramble(engine.table_[dimension].reversed(point))
                                              : engine.coordinate(point, dimension);
  }
  engine.discard(words.size());
}

template <class Engine, class Real>
void fill_uniform(Engine& engine, std::span<Real> variates) {
  fill_transformed(engine, Transform::uniform, variates);
}

template <class Engine, class Real>
void fill_normal(Engine& engine, std::span<Real> variates) {
  fill_transformed(
      engine, std::is_same_v<Engine, Sobol> ? Transform::normal_quantile : Transform::normal_pairs, variates);
}

template void fill_uniform(Philox&, std::span<float>);
template void fill_uniform(Philox&, std::span<double>);
template void fill_uniform(Mrg32k3a&, std::span<float>);
template void fill_uniform(Mrg32k3a&, std::span<double>);
template void fill_uniform(Sobol&, std::span<float>);
template void fill_uniform(Sobol&, std::span<double>);
template void fill_normal(Philox&, std::span<float>);
template void fill_normal(Philox&, std::span<double>);
template void fill_normal(Mrg32k3a&, std::span<float>);
template void fill_normal(Mrg32k3a&, std::span<double>);
template void fill_normal(Sobol&, std::span<float>);
template void fill_normal(Sobol&, std::span<double>);

}  // namespace multigrain::rng
