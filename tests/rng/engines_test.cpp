// Known answers: for Philox from Random123's kat_vectors; for MRG32k3a from exact integer arithmetic on the
// recurrence and jump matrices of L'Ecuyer, Simard, Chen and Kelton (2002).
#include <gmock/gmock.h>
#include <multigrain/rng/batch.hpp>

#include <memory>
#include <random>
#include <set>

namespace multigrain::rng {
namespace {
using testing::ElementsAre;
using testing::ElementsAreArray;

static_assert(std::uniform_random_bit_generator<Philox>);
static_assert(std::uniform_random_bit_generator<Mrg32k3a>);
static_assert(std::uniform_random_bit_generator<Sobol>);

template <class Engine>
std::vector<std::uint32_t> draws(Engine engine, int count) {
  std::vector<std::uint32_t> result(count);
  for (auto& draw : result) draw = engine();
  return result;
}

TEST(Philox, GivesThePublishedWords) {
  using Counter = Block<std::uint32_t>;
  EXPECT_THAT(philox(Counter{}, PhiloxKey{0}).word,
              ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(philox(Counter{{~0U, ~0U, ~0U, ~0U}}, PhiloxKey{~0ULL}).word,
              ElementsAre(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd));
  EXPECT_THAT(
      philox(Counter{{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}, PhiloxKey{0x299f31d0a4093822}).word,
      ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
  EXPECT_THAT(draws(Philox{}, 4), ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
}

TEST(Mrg32k3a, GivesThePublishedDraws) {
  EXPECT_THAT(draws(Mrg32k3a{}, 5), ElementsAre(545508589, 1368065410, 1327943761, 3546985096, 951893194));
  EXPECT_DOUBLE_EQ(Mrg32k3a{}.uniform(), 0.12701112204657714);
}

TEST(Mrg32k3a, IndexChoosesTheSubstreamAndSeedTheStream) {
  EXPECT_THAT(draws(Mrg32k3a{0, 1}, 3), ElementsAre(341016048, 2063042364, 3686465802));
  EXPECT_THAT(draws(Mrg32k3a{1, 0}, 3), ElementsAre(3262379099, 4201811714, 2942635747));
  Mrg32k3a jumped;
  jumped.jump_substreams(5);
  jumped.jump_streams(3);
  EXPECT_EQ(draws(jumped, 4), draws(Mrg32k3a{3, 5}, 4));
}

TEST(Mrg32k3a, JumpMatricesArePowersOfOneDraw) {
  MrgJump power = MrgJump::draw();
  for (int i = 0; i < 76; ++i) power = power.then(power);
  EXPECT_EQ(draws(Mrg32k3a{power({})}, 6), draws(Mrg32k3a{0, 1}, 6));
  for (int i = 76; i < 127; ++i) power = power.then(power);
  EXPECT_EQ(draws(Mrg32k3a{power({})}, 6), draws(Mrg32k3a{1, 0}, 6));
}

TEST(Mrg32k3a, TheTableReachesAnyStream) {
  const auto streams = std::make_unique<MrgStreams>(9);
  for (const std::uint64_t index : {0ULL, 255ULL, 256ULL, 65536ULL, 0x1234567ULL, (1ULL << 51) - 1})
    EXPECT_EQ(draws(Mrg32k3a{streams->start(index)}, 6), draws(Mrg32k3a{9, index}, 6)) << index;
}

TEST(Mrg32k3a, WordsSpanAll32Bits) {
  EXPECT_EQ(mrg_word(Mrg32k3a::min()), 0U);
  EXPECT_EQ(mrg_word(Mrg32k3a::max()), 0xffffffffU);
}

template <class Engine>
class Engines : public testing::Test {};
using PseudoRandom = testing::Types<Philox, Mrg32k3a>;
TYPED_TEST_SUITE(Engines, PseudoRandom);

TYPED_TEST(Engines, DiscardEqualsDrawing) {
  const auto all = draws(TypeParam{3, 4}, 1010);
  for (const int skipped : {0, 1, 2, 3, 4, 1001}) {
    TypeParam engine{3, 4};
    engine();
    engine.discard(skipped);
    EXPECT_THAT(draws(engine, 8), ElementsAreArray(all.data() + 1 + skipped, 8));
  }
}

// If streams overlapped at any offset, a pair of successive draws would stand in two of them.
TYPED_TEST(Engines, NeighbouringStreamsNeverOverlap) {
  std::set<std::uint64_t> pairs;
  for (const int seed : {0, 1}) {
    for (int index = 0; index < 32; ++index) {
      const auto stream = draws(TypeParam(seed, index), 257);
      for (int k = 0; k < 256; ++k) pairs.insert(std::uint64_t{stream[k]} << 32 | stream[k + 1]);
    }
  }
  EXPECT_EQ(pairs.size(), 2U * 32 * 256);
}

TEST(Philox, ABatchContinuesTheStreamFromAnyPosition) {
  for (const std::uint64_t position : {0ULL, 3ULL, (4ULL << 32) - 21}) {
    Philox engine{0x123456789, 0xabcdef012345};
    engine.discard(position);
    const auto expected = draws(engine, 304);
    std::vector<std::uint32_t> words(303);
    fill_words(engine, words);
    words.push_back(engine());
    EXPECT_EQ(words, expected);
  }
}

}  // namespace
}  // namespace multigrain::rng
