#include <multigrain/core/buffer.hpp>
#include <multigrain/rng/batch.hpp>

#include "exact.hpp"
#include "support/gpu.hpp"

namespace multigrain::rng {
namespace {

template <class Real>
struct Variates {
  Pair<Real> pair;
  Real quantile;
};

struct Drawn {
  std::uint32_t philox[2];
  std::uint32_t mrg;
  std::uint32_t sobol;
  Variates<float> single;
  Variates<double> double_;
};

constexpr int streams = 1 << 14;
constexpr int dimensions = 50;

/// The first four streams are replaced by the extreme words.
__global__ void draw(const SobolDimension* table, Drawn* all) {
  const std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  Philox engine{11, index};
  const std::uint32_t a = index < 4 ? 0 - index % 2 : engine();
  const std::uint32_t b = index < 4 ? 0 - index / 2 : engine();
  all[index] = {{a, b},
                Mrg32k3a{11, index}(),
                Sobol{table, dimensions, 11, 2}.coordinate(index, index % dimensions),
                {normal_pair<float>(a, b), normal_quantile<float>(a)},
                {normal_pair<double>(a, b), normal_quantile<double>(a)}};
}

template <class Real>
void expect_accurate(const Variates<Real>& variates, const std::uint32_t (&words)[2]) {
  const auto pair = exact::normal_pair(words[0], words[1]);
  EXPECT_NEAR(variates.pair.first, pair.first, exact::pair_tolerance<Real>(pair));
  EXPECT_NEAR(variates.pair.second, pair.second, exact::pair_tolerance<Real>(pair));
  EXPECT_LT(exact::quantile_error(words[0], variates.quantile), exact::quantile_tolerance<Real>);
}

TEST(RandomGpu, DrawsTheHostsBitsAndAccurateNormals) {
  MULTIGRAIN_NEED_GPU();
  const auto table = sobol_table(dimensions);
  const Buffer<SobolDimension> device_table(dimensions, Memory::device);
  const Buffer<Drawn> drawn(streams, Memory::pinned);
  gpu::copy(device_table.data(), table.data(), device_table.bytes(), nullptr);
  draw<<<streams / 128, 128>>>(device_table.data(), drawn.data());
  gpu::check_launch("draw");
  gpu::synchronize(nullptr);

  const Sobol sobol{table.data(), dimensions, 11, 2};
  for (int index = 0; index < streams && !HasFailure(); ++index) {
    Philox engine(11, index);
    for (const std::uint32_t word : drawn[index].philox) EXPECT_TRUE(index < 4 || word == engine());
    EXPECT_EQ(drawn[index].mrg, Mrg32k3a(11, index)());
    EXPECT_EQ(drawn[index].sobol, sobol.coordinate(index, index % dimensions));
    expect_accurate(drawn[index].single, drawn[index].philox);
    expect_accurate(drawn[index].double_, drawn[index].philox);
  }
}

}  // namespace
}  // namespace multigrain::rng
