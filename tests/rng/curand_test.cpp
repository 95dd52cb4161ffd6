// cuRAND's host generators need no GPU. They interleave their subsequences, which are our streams.
#include <curand.h>
#include <gtest/gtest.h>
#include <multigrain/rng/batch.hpp>

#include <memory>

namespace multigrain::rng {
namespace {

using Generator = std::unique_ptr<curandGenerator_st, decltype(&curandDestroyGenerator)>;

Generator host_generator(curandRngType_t type, std::uint64_t seed) {
  curandGenerator_t generator = nullptr;
  EXPECT_EQ(curandCreateGeneratorHost(&generator, type), CURAND_STATUS_SUCCESS);
  EXPECT_EQ(curandSetPseudoRandomGeneratorSeed(generator, seed), CURAND_STATUS_SUCCESS);
  EXPECT_EQ(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_LEGACY), CURAND_STATUS_SUCCESS);
  return {generator, curandDestroyGenerator};
}

TEST(Curand, PhiloxHasTheSameWords) {
  constexpr int streams = 65536;  // each gives four words in turn
  constexpr std::uint64_t seed = 0x0123456789abcdef;
  std::vector<std::uint32_t> words(8 * streams);
  ASSERT_EQ(
      curandGenerate(host_generator(CURAND_RNG_PSEUDO_PHILOX4_32_10, seed).get(), words.data(), words.size()),
      CURAND_STATUS_SUCCESS);
  for (int index = 0; index < streams; index += 37) {
    Philox engine(seed, index);
    for (int k = 0; k < 8; ++k) ASSERT_EQ(engine(), words[4 * (k / 4 * streams + index) + k % 4]) << index;
  }
}

TEST(Curand, Mrg32k3aHasTheSameDraws) {
  constexpr int streams = 4096;  // each gives one draw in turn, divided by the modulus
  std::vector<double> uniforms(8 * streams);
  ASSERT_EQ(curandGenerateUniformDouble(host_generator(CURAND_RNG_PSEUDO_MRG32K3A, 0).get(), uniforms.data(),
                                        uniforms.size()),
            CURAND_STATUS_SUCCESS);
  for (int index = 0; index < streams; index += 37) {
    Mrg32k3a engine(0, index);
    for (int k = 0; k < 8; ++k)
      ASSERT_EQ(engine(), std::llround(uniforms[k * streams + index] * mrg_modulus_1)) << index;
  }
}

TEST(Curand, SobolHasTheSameDirectionNumbers) {
  curandDirectionVectors32_t* directions = nullptr;
  ASSERT_EQ(curandGetDirectionVectors32(&directions, CURAND_DIRECTION_VECTORS_32_JOEKUO6),
            CURAND_STATUS_SUCCESS);
  const auto table = sobol_table(sobol_dimensions);
  for (int d = 0; d < sobol_dimensions; ++d)
    for (int k = 0; k < 32; ++k)  // the Gray code of 2^(k + 1) - 1 is 2^k
      ASSERT_EQ(table[d].coordinate((2U << k) - 1), directions[d][k]) << d;
}

}  // namespace
}  // namespace multigrain::rng
