// Writes words to standard output until it is closed, one from each of several streams in turn, so that a
// test battery sees any dependence between neighbouring streams.
#include <multigrain/rng/batch.hpp>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {
using namespace multigrain::rng;

template <class Make>
void write_interleaved(std::size_t streams, Make make) {
  constexpr std::size_t length = 1024;
  std::vector<decltype(make(0))> engines;
  for (std::size_t index = 0; index < streams; ++index) engines.push_back(make(index));
  std::vector<std::uint32_t> one(length);
  std::vector<std::uint32_t> all(length * streams);
  do {
    for (std::size_t index = 0; index < streams; ++index) {
      fill_words(engines[index], one);
      for (std::size_t k = 0; k < length; ++k) all[k * streams + index] = one[k];
    }
  } while (std::fwrite(all.data(), sizeof all[0], all.size(), stdout) == all.size());
}
}  // namespace

int main(int argc, char** argv) {
  const std::string_view generator = argc == 4 ? argv[1] : "";
  const std::uint64_t streams = argc == 4 ? std::strtoull(argv[2], nullptr, 10) : 0;
  const std::uint64_t seed = argc == 4 ? std::strtoull(argv[3], nullptr, 10) : 0;
  const bool fits = streams >= 1 && streams <= 65536;
  if (fits && generator == "philox") {
    write_interleaved(streams, [&](std::size_t index) { return Philox{seed, index}; });
  } else if (fits && generator == "mrg32k3a") {
    write_interleaved(streams, [&](std::size_t index) { return Mrg32k3a{seed, index}; });
  } else if (fits && generator == "sobol") {
    const auto table = sobol_table(sobol_dimensions);
    write_interleaved(streams, [&](std::uint32_t index) {
      return Sobol{table.data(), sobol_dimensions, seed, index};
    });
  } else {
    std::fputs("usage: bench-rng-words philox|mrg32k3a|sobol STREAMS SEED, with 1 to 65536 streams\n",
               stderr);
    return 2;
  }
}
