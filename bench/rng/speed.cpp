// Variates per second on one core, into an array that stays in cache, beside the standard library's.
#include <multigrain/core/simd.hpp>
#include <multigrain/rng/batch.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>

namespace {
using namespace multigrain::rng;

/// In millions a second: the best of five trials.
template <class Value, class Fill>
double rate(Fill fill) {
  constexpr int repeats = 1000;
  std::vector<Value> values(4096);
  double best = 0;
  for (int trial = 0; trial < 5; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) {
      fill(std::span(values));
      asm volatile("" : : "r"(values.data()) : "memory");
    }
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    best = std::max(best, repeats * values.size() / time.count());
  }
  return best;
}

template <class Words, class Normals>
void report(const char* name, Words words, Normals normals) {
  std::printf("%-14s %8.0f %8.0f %8.0f\n", name, rate<std::uint32_t>(words), rate<float>(normals),
              rate<double>(normals));
}

template <class Engine>
void report(const char* name, Engine engine) {
  report(
      name, [&](auto words) { fill_words(engine, words); },
      [&](auto normals) { fill_normal(engine, normals); });
}
}  // namespace

int main() {
  std::printf("M/s, %-9s %8s %8s %8s\n", name(multigrain::best_isa()).data(), "words", "single", "double");
  report("philox", Philox{});
  report("mrg32k3a", Mrg32k3a{});
  const auto table = sobol_table(256);
  report("sobol", Sobol{table.data(), 256});

  std::mt19937 twister;
  report(
      "std::mt19937", [&](auto words) { std::generate(words.begin(), words.end(), std::ref(twister)); },
      [&]<class Real>(std::span<Real> normals) {
        std::normal_distribution<Real> normal;
        for (Real& z : normals) z = normal(twister);
      });
}
