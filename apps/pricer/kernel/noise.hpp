// The independent normals of a path. They depend on the seed and the path's number alone.
// Pseudo-random path p reads stream (seed, p): four words for each factor in turn, chunk after chunk.
// Random signs come from a distant part of Philox's stream, whatever the generator.
// Antithetic paths 2p and 2p + 1 both read stream p, with opposite signs.
#pragma once

#include <multigrain/rng/distributions.hpp>

#include "pricer/kernel/tensor_product.hpp"

namespace multigrain::pricer {

template <class T>
MULTIGRAIN_INLINE T uniform_of(const lanes::Word<T>& word) {
  return (lanes::from_unsigned<T>(word) + Scalar<T>(0.5)) * Scalar<T>(0x1p-32);
}

/// The value of the other path of each antithetic pair.
template <class T>
MULTIGRAIN_INLINE T of_partner(const T& x) {
#ifdef __CUDA_ARCH__
  return __shfl_xor_sync(~0U, x, 1);
#else
  if constexpr (lanes::is_bundle<T>) {
    return {of_partner(x.low), of_partner(x.high)};
  } else {
    return lanes::generate<T>([&](int i) { return lanes::lane(x, i ^ 1); });
  }
#endif
}

template <class T>
class PhiloxNoise {
 public:
  using Word = lanes::Word<T>;

  MULTIGRAIN_INLINE explicit PhiloxNoise(const Path<T>& path) : key_(path.plan.key) {
    const int halve = path.plan.moments.antithetic ? 1 : 0;
    const auto first = static_cast<std::uint32_t>(path.tile * tile_paths >> halve);
    const Word in_tile =
        lanes::generate<Word>([](int i) { return i; }) + static_cast<std::uint32_t>(path.lane);
    low_ = first + (in_tile >> halve);
    high_ = static_cast<std::uint32_t>(path.tile * tile_paths >> halve >> 32);
    side_ = in_tile & static_cast<std::uint32_t>(halve);
    sign_ = lanes::flip_sign(lanes::splat<T>(1), side_ << 31);
  }

  [[nodiscard]] MULTIGRAIN_INLINE rng::Block<Word> words(int block, std::uint32_t part = 0) const {
    return words_at(lanes::splat<Word>(block), part);
  }

  /// The normals of `block` and the next, for antithetic paths. Each of a pair draws one block for both.
  MULTIGRAIN_INLINE void share_normals(int block, Quad<T>& first, Quad<T>& second) const {
    const Quad<T> own = normals(words_at(side_ + static_cast<std::uint32_t>(block), 0));
    MULTIGRAIN_UNROLL
    for (int j = 0; j < 4; ++j) {
      const T other = -of_partner(own[j]);
      first[j] = select(side_ == 0U, own[j], other);
      second[j] = select(side_ == 0U, other, own[j]);
    }
  }

  [[nodiscard]] MULTIGRAIN_INLINE Quad<T> normals(const rng::Block<Word>& block) const {
    const auto early = rng::normal_pair<T>(block.word[0], block.word[1], sign_);
    const auto late = rng::normal_pair<T>(block.word[2], block.word[3], sign_);
    return {{early.first, early.second, late.first, late.second}};
  }

  /// 1 or -1 for each word, from one of its bits.
  [[nodiscard]] MULTIGRAIN_INLINE Quad<T> signs(const rng::Block<Word>& block, int bit) const {
    Quad<T> result;
    MULTIGRAIN_UNROLL
    for (int j = 0; j < 4; ++j) result[j] = lanes::flip_sign(sign_, block.word[j] << bit);
    return result;
  }

  /// Calls `use(i, normals)` for the blocks first + i x stride, where a vector's stride is 1. One block is a
  /// long chain of dependent operations. A CPU cannot see far enough ahead to overlap two, so there each
  /// stage runs over several blocks in turn, unless a Bundle does that already.
  template <int together, class Use>
  MULTIGRAIN_INLINE void for_each_block(int first, int stride, int count, Use use) const {
    if constexpr (lanes::is_scalar<T> || lanes::is_bundle<T>) {
      MULTIGRAIN_UNROLL_ON_GPU(together)
      for (int i = 0; i < count; ++i) use(i, normals(words(first + i * stride)));
    } else {
      Quad<T> batch[batch_blocks];
      for (int done = 0; done < count; done += batch_blocks) {
        const int size = count - done < batch_blocks ? count - done : batch_blocks;
        fill(first + done, size, batch);
        for (int i = 0; i < size; ++i) use(done + i, batch[i]);
      }
    }
  }

  /// A uniform variate. Those of an antithetic pair add up to 1.
  [[nodiscard]] MULTIGRAIN_INLINE T uniform(const Word& word) const {
    return Scalar<T>(0.5) + sign_ * (uniform_of<T>(word) - Scalar<T>(0.5));
  }

  [[nodiscard]] MULTIGRAIN_INLINE std::uint64_t stream(int lane) const {
    return std::uint64_t{high_} << 32 | lanes::lane(low_, lane);
  }

 private:
  static constexpr int batch_blocks = 16;

  [[nodiscard]] MULTIGRAIN_INLINE rng::Block<Word> words_at(const Word& block, std::uint32_t part) const {
    return rng::philox(rng::Block<Word>{{block, lanes::splat<Word>(part), low_, lanes::splat<Word>(high_)}},
                       key_);
  }

  MULTIGRAIN_SHARED_STAGE void fill(int first, int count, Quad<T>* batch) const {
    rng::Block<Word> blocks[batch_blocks];
    for (int i = 0; i < count; ++i) blocks[i] = words(first + i);
    for (int i = 0; i < count; ++i) batch[i] = normals(blocks[i]);
  }

  const rng::PhiloxKey& key_;
  Word low_;
  std::uint32_t high_;
  Word side_;  ///< 1 for the second path of an antithetic pair, else 0.
  T sign_;
};

/// For the lanes of V, which start `skipped` lanes after the path's.
template <class T, class V = T>
MULTIGRAIN_INLINE lanes::Word<V> sobol_word(const Path<T>& path, int dimension,
                                            int skipped = 0) requires(lanes::width<V> <= tile_paths) {
  using Word = lanes::Word<V>;
  const Plan& plan = path.plan;
  const int lane = lanes::is_scalar<T> ? path.lane : (path.lane + skipped) % tile_paths;
  const Index tile = lanes::is_scalar<T> ? path.tile : path.tile + (path.lane + skipped) / tile_paths;
  const auto scramble = static_cast<std::uint32_t>(tile % scrambles);
  const auto point = static_cast<std::uint32_t>(tile / scrambles * tile_paths + lane);
  if (dimension >= plan.sobol.dimensions) {
    const Word points = lanes::generate<Word>([&](int i) { return point + i; });
    return rng::sobol_padding(plan.key, scramble, points, dimension);
  }
  const rng::SobolScramble key = path.read(plan.sobol.keys, scramble * plan.sobol.dimensions + dimension);
  return key(path.rows(plan.sobol.points)[dimension].template reversed<Word>(point));
}

/// Each tile has its own scramble.
template <class T, class V = T>
MULTIGRAIN_INLINE lanes::Word<V> sobol_word(const Path<T>& path, int dimension,
                                            int skipped = 0) requires(lanes::width<V> > tile_paths) {
  using Half = decltype(V::low);
  return {sobol_word<T, Half>(path, dimension, skipped),
          sobol_word<T, Half>(path, dimension, skipped + lanes::width<Half>)};
}

/// Sobol points drive each factor through a Brownian bridge, so that the first dimensions decide the path's
/// broad shape. The bridge is built depth first, which needs one slot for each level of halving.
template <class T>
MULTIGRAIN_INLINE void draw_sobol(const Path<T>& path, int chunk) {
  const Plan& plan = path.plan;
  MULTIGRAIN_ROLLED
  for (int j = 0; j < 4; ++j) {
    const BridgeStep step = path.read(plan.sobol.steps, 4 * chunk + j);
    MULTIGRAIN_ROLLED
    for (int factor = 0; factor < plan.factors; ++factor) {
      const int waiting = plan.slots.bridge + factor * plan.sobol.slots;
      T span = step.slot < 0 ? T{} : path.indexed_value(waiting + step.slot);
      MULTIGRAIN_ROLLED
      for (int s = step.first_split; s < step.end_split; ++s) {
        const BridgeSplit split = path.read(plan.sobol.splits, s);
        const auto shares = path.read(plan.sobol.shares, s);
        const T fresh = rng::normal_quantile<T>(
            sobol_word(path, plan.sobol.reserved + split.rank * plan.factors + factor));
        path.indexed_value(waiting + split.slot) = shares.second * span - shares.first * fresh;
        span = shares.first * span + shares.second * fresh;
      }
      path.of_step(factor, j) = span;
    }
  }
}

/// Any generator. Chunks must be drawn in order.
template <class T>
class Noise {
 public:
  MULTIGRAIN_INLINE explicit Noise(const Path<T>& path) : path_(path), philox_(path) {
    if (path.plan.generator != Generator::mrg32k3a) return;
    MULTIGRAIN_ROLLED
    for (int i = 0; i < lanes::width<T>; ++i)
      mrg_[i] = path.rows(path.plan.streams)->start(philox_.stream(i));
  }

  /// One uniform variate for the whole path, to be drawn before the first chunk.
  MULTIGRAIN_INLINE T choice() {
    constexpr int unused_block = 0x7FFFFFFF;
    if (path_.plan.generator == Generator::sobol) return uniform_of<T>(sobol_word(path_, 0));
    return philox_.uniform(path_.plan.generator == Generator::philox ? philox_.words(unused_block).word[0]
                                                                     : mrg_words().word[0]);
  }

  /// Fills the scratch's first Quads, one for each factor.
  MULTIGRAIN_SHARED_STAGE void draw(int chunk) {
    const int factors = path_.plan.factors;
    if (path_.plan.generator == Generator::sobol) return draw_sobol(path_, chunk);
#ifdef MULTIGRAIN_WARP_SCRATCH
    // A team fills whole blocks of the matrix, where zeros meet the normals that are left over.
    if (path_.team() > 1)
      return philox_.template for_each_block<2>(chunk * factors + path_.member(), team_lanes,
                                                path_.plan.pitch / panel_rows * 2,
                                                [&](int own, Quad<T> normals) {
                                                  MULTIGRAIN_UNROLL
                                                  for (T& normal : normals.of_step)
                                                    normal = as_operand(normal);
                                                  path_.set_quad(own, normals);
                                                });
#endif
    if constexpr (shares_draws) {
      if (path_.plan.generator == Generator::philox && path_.plan.moments.antithetic)
        return draw_shared(chunk);
    }
    if (path_.plan.generator == Generator::philox)
      return philox_.template for_each_block<2>(
          chunk * factors, 1, factors,
          [&](int factor, const Quad<T>& normals) { path_.set_quad(factor, normals); });
    MULTIGRAIN_ROLLED
    for (int factor = 0; factor < factors; ++factor) path_.set_quad(factor, philox_.normals(mrg_words()));
  }

  /// Fills the Quads that follow them. A block of random bits serves as many whole chunks as it can.
  MULTIGRAIN_SHARED_STAGE void draw_signs(int chunk) {
    const Plan& plan = path_.plan;
    MULTIGRAIN_OVER_FACTORS
    for (int k = 0; k < plan.signs; ++k) {
      if (k % 32 == 0 && used_bits_ + plan.signs > 32) {
        sign_bits_ = philox_.words(chunk, 1 + k / 32);
        used_bits_ = 0;
      }
      path_.set_quad(plan.factors + k, philox_.signs(sign_bits_, used_bits_++));
    }
  }

 private:
  /// Whether antithetic paths draw by turns. The kernels for any shape of a GPU have no registers for that.
  static constexpr bool shares_draws = is_shaped || lanes::is_bundle<T>;

  MULTIGRAIN_SHARED_STAGE void draw_shared(int chunk) {
    const int factors = path_.plan.factors;
    MULTIGRAIN_OVER_FACTORS
    for (int factor = 0; factor < factors; ++factor) {
      const int block = chunk * factors + factor;
      Quad<T>& normals = static_cast<Quad<T>*>(path_.quads)[factor];
      if (block % 2 == 0) {
        philox_.share_normals(block, normals, odd_block_);
      } else {
        normals = odd_block_;
      }
    }
  }

  MULTIGRAIN_INLINE rng::Block<lanes::Word<T>> mrg_words() {
    Array<Scalar<lanes::Word<T>>, lanes::width<T>> words[4];
    MULTIGRAIN_ROLLED
    for (int i = 0; i < lanes::width<T>; ++i) {
      MULTIGRAIN_UNROLL
      for (auto& word : words) word.at[i] = rng::mrg_word(rng::mrg_step(mrg_[i]));
    }
    return lanes::reinterpret<rng::Block<lanes::Word<T>>>(words);
  }

  const Path<T>& path_;
  PhiloxNoise<T> philox_;
  rng::MrgState mrg_[lanes::width<T>];
  rng::Block<lanes::Word<T>> sign_bits_{};
  Quad<T> odd_block_;   ///< Which draw_shared() has drawn ahead.
  int used_bits_ = 32;  ///< Of each of its words.
};

}  // namespace multigrain::pricer
