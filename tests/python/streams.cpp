// Writes what a C++ program draws, as doubles, for test_rng.py: from seed 7, index 3 and position 6 of each
// generator, its words, then its uniforms and normals in double and in single precision.
#include <multigrain/rng/batch.hpp>

#include <cstdio>

namespace {
using namespace multigrain::rng;

template <class T, class Engine>
void write_draws(Engine engine, void (*fill)(Engine&, std::span<T>)) {
  std::vector<T> values(2502);
  engine.discard(6);
  fill(engine, values);
  for (const double value : values) std::fwrite(&value, sizeof value, 1, stdout);
}

template <class Engine>
void write_stream(const Engine& engine) {
  write_draws<std::uint32_t, Engine>(engine, fill_words);
  write_draws<double, Engine>(engine, fill_uniform);
  write_draws<double, Engine>(engine, fill_normal);
  write_draws<float, Engine>(engine, fill_uniform);
  write_draws<float, Engine>(engine, fill_normal);
}

}  // namespace

int main() {
  write_stream(Philox{7, 3});
  write_stream(Mrg32k3a{7, 3});
  write_stream(Sobol{sobol_table(3).data(), 3, 7, 3});
}
