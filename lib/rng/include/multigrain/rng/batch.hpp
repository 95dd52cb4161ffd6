// Arrays of variates on the host, with the widest SIMD instructions that the processor has.
#pragma once

#include <multigrain/rng/mrg32k3a.hpp>
#include <multigrain/rng/sobol.hpp>

#include <span>

namespace multigrain::rng {

// The engine's next words. Those of Mrg32k3a are spread over 32 bits by mrg_word.
void fill_words(Philox& engine, std::span<std::uint32_t> words);
void fill_words(Mrg32k3a& engine, std::span<std::uint32_t> words);
void fill_words(Sobol& engine, std::span<std::uint32_t> words);

// Engine is Philox, Mrg32k3a or Sobol; Real is float or double. A variate takes one word.

template <class Engine, class Real>
void fill_uniform(Engine& engine, std::span<Real> variates);

/// By normal_quantile for Sobol. Otherwise by normal_pair, so that an odd count takes one word more.
template <class Engine, class Real>
void fill_normal(Engine& engine, std::span<Real> variates);

}  // namespace multigrain::rng
