// All that a kernel knows: a few numbers, and tables in one block of bytes that may lie on the host or a GPU.
// Time is cut into steps, and steps go in chunks of four. A last chunk is padded with steps that do nothing.
#pragma once

#include <multigrain/rng/mrg32k3a.hpp>
#include <multigrain/rng/sobol.hpp>

#include <cstddef>

#include "pricer/kernel/script_code.hpp"
#include "pricer/payoff/choices.hpp"

namespace multigrain::pricer {

/// The paths of a tile are summed in a fixed order, and tiles are summed exactly. So a total does not depend
/// on who computed which tile.
inline constexpr int tile_paths = 32;
/// Independent scrambles of the Sobol points. Tile t belongs to scramble t % scrambles.
inline constexpr int scrambles = 32;
/// The lanes of a GPU that share a path, where they do.
inline constexpr int team_lanes = 4;
/// The rows and columns of a matrix are padded to a multiple of this.
inline constexpr int panel_rows = 8;

/// Single precision can count the rows of a table that paths look up.
inline constexpr int most_gathered_rows = 1 << 23;
/// A CPU can look up so many rows in its registers. It reads them in whole blocks, of at most this size.
inline constexpr int most_rows_in_registers = 128, most_block_rows = 32;

/// Adding this rounds a number to a whole one, which the lowest bits of the sum then hold.
constexpr double rounder(bool single) { return single ? 0x1p23 : 0x1p52; }

/// A value for each step of a chunk.
template <class T>
struct alignas(alignof(T) > 16 ? alignof(T) : 16) Quad {
  MULTIGRAIN_INLINE T& operator[](int step) { return of_step[step]; }
  MULTIGRAIN_INLINE const T& operator[](int step) const { return of_step[step]; }

  T of_step[4];
};

/// Where rows of one type start in the block. 0 stands for no table.
template <class Row>
struct Table {
  std::uint32_t offset = 0;
};

/// The same for rows that hold nothing but numbers in the run's precision.
template <template <class> class Row>
struct Reals {
  std::uint32_t offset = 0;
};

/// The same for a few rows that every step reads. A shaped kernel gets them as an argument, and so spends no
/// load or register on them.
template <template <class> class Row>
struct Constants {
  std::uint32_t offset = 0;
};

template <class R>
struct Number {
  R value;
};

/// A lognormal asset's part of the level is median x 2^(the sum of deviation x normal over the steps so far).
template <class R>
struct LognormalSteps {
  Quad<R> median, deviation;
};

/// A log price moves by drift + deviation x (a standard normal).
template <class R>
struct Diffusion {
  Quad<R> drift, deviation;
};

// The general kernel's assets.

/// What a dividend leaves of a price that it exceeds, over the spot.
inline constexpr double ruined_ratio = 1e-12;

template <class R>
struct AssetStart {
  R ratio, log_ratio;  ///< The path starts at the spot times `ratio`.
  R variance;
};

template <class R>
struct alignas(16) AssetStep {
  R drift;      ///< For Heston and local volatility, without the -variance / 2.
  R deviation;  ///< For those, the root of the step's length.
  R dividend;   ///< As a share of the spot.
  R quanto;     ///< For Heston and local volatility: more drift, for each deviation of the step's diffusion.
};

/// kernel/heston.hpp names the terms.
template <class R>
struct alignas(16) HestonStep {
  R mean_base, mean_slope, half_spread_base, half_spread_slope;
  R integral_base, integral_slope, lever, free_share;
  R drift_base, drift_slope;  ///< With AssetStep::drift.
  R rho, rho_complement;
  R per_least_variance, first_loadings;  ///< Find the loadings of an asset that is correlated with others.
  R exponent;                            ///< 0 if the drift holds the martingale correction.
  R nears_zero;  ///< 0 if no variance is so low that the step takes its exponential form.
};

/// A table of Heston's loadings has 2^bits rows for each octave of the variance.
inline constexpr int loading_octaves = 24, loading_bits = 3;

template <class R>
struct JumpStep {
  R expected, chance_of_none, chance_of_any, mean, stdev;
};

template <class R>
struct alignas(16) LocalVolAxis {
  /// origin + per_unit x the price is 0 in the middle of the first bucket, and 1 in that of the last.
  R origin, per_unit;
  R last_bucket, last_column;
};

template <class R>
struct alignas(2 * sizeof(R)) LocalVolStep {
  R first_cell;  ///< Of the table's time before the step's middle, plus rounder(),
  R fraction;    ///< and the share of the way to the next.
};

/// Prices are over the spot. A column is the interval between two of the table's spots. One more column at
/// each end is flat, and serves all prices beyond.
struct LocalVolPlan {
  int columns = 0;
  bool logarithmic = false;  ///< Whether the buckets are of equal width in the log price, or in the price.
  Constants<LocalVolAxis> axis;
  /// For each bucket, then for each column: a column to start from, and the next three spots. There is no
  /// such table where the buckets are the columns.
  Reals<Quad> search;
  /// By time and column: the volatility's intercept and slope, and their changes until the next time.
  Reals<Quad> cells;
  Reals<Number> transposed_cells;  ///< Time after time, if there are at most most_rows_in_registers columns.
  Reals<LocalVolStep> steps;
};

enum class Model { black_scholes, heston, local_vol };

struct AssetPlan {
  Model model = Model::black_scholes;
  int variance_factor = 0;
  int sign_factor = 0;  ///< Of a Heston asset that is correlated with others; else 0.
  int jump_factor = 0;  ///< The first of two.
  Reals<AssetStart> start;
  Reals<AssetStep> steps;
  Reals<HestonStep> heston;
  Reals<Quad> loadings;  ///< With a sign_factor, for the steps that near 0.
  LocalVolPlan local_vol;
  Reals<JumpStep> jumps;
};

// Trades.

template <class R>
struct Dates {
  Quad<R> weight, amount;
};

/// One step's part of Dates.
template <class R>
struct alignas(2 * sizeof(R)) Date {
  R weight, amount;
};

/// A control variate pays max(sign x (exp(X) - threshold), 0). X adds up the shocks and draws, weighted.
template <class R>
struct ControlTerms {
  R sign, threshold;
};

template <class R>
struct ControlWeights {
  Quad<R> shock, draw;
};

struct TradePlan {
  int product = 0;
  int last_step = 0;
  int slot = 0;  ///< Where its scratch starts: the final level, the control's X, then the product's State.
  int slots = 0;
  int continuous = 0;
  Constants<Number> terms;
  Reals<Dates> dates;
  Reals<ControlTerms> control;
  Reals<ControlWeights> control_weights;

  Reals<ScriptStep> script;  ///< By step, for a trade that runs a script in the place of a product's code.
  Constants<Instruction> code;
  int script_states = 0, instructions = 0;
  int number = 0, first_instruction = 0;  ///< Its own, and that of its code, for shaped().
};

/// As Crossing names them.
template <class R>
struct CrossingTerms {
  R growth, skew;
};

// Importance sampling; kernel/mixture.hpp gives the method.

/// What a tilt does to one asset in one step. With d for the deviation of the asset's diffusion, it adds
/// (price x d + fixed) x the correlations with that asset to the prices' normals, and variance x d to the
/// normal of the asset's own variance.
template <class R>
struct LegStep {
  R price, fixed, variance;
  JumpStep<R> jumps;
  /// The logarithm of the jumps' likelihood ratio is per_jump x their count + power x their sum - excess.
  R per_jump, power, excess;
};

struct LegPlan {
  int asset = 0;
  int tilt = 0;
  Reals<LegStep> steps;
};

template <class R>
struct TiltStep {
  R from, to;  ///< A path follows the tilt in this step if its choice lies between these.
  R chance;    ///< That a path follows it up to this step and no further.
};

struct TiltPlan {
  int first_leg = 0, end_leg = 0;
  Reals<TiltStep> steps;
};

/// The share of paths that follow no tilt. No weight exceeds its inverse.
inline constexpr double untilted_share = 0.5;

// Scenarios.

/// A coarse walk takes several steps of the plan as one, in the place of the last.
template <class R>
struct alignas(16) MergedStep {
  R share;  ///< Of this step's normals in those of the step that is taken.
  R taken;  ///< 1 or 0.
  /// The coarse bridge's mean is that of the fine ones, plus `lean` times the level's normal in each step.
  R draw_share, lean;
};

inline constexpr int most_coarse_walks = 3;

/// Term k adds Plan::term_weights[k] x the value of trade t to column Plan::term_columns[k] + t. But for the
/// base scenario's own, a value is taken less the base's, so that little cancels.
struct TermRange {
  [[nodiscard]] constexpr bool empty() const { return first == end; }

  int first = 0, end = 0;
};

/// How the copies of an asset follow from an input that is moved up and down.
enum class Copying {
  walked,  ///< They take steps of their own.
  scaled,  ///< They are the asset times a factor that no path changes.
  linear,  ///< They are the asset, plus and minus its derivative. For a local volatility.
};

/// Derivatives of an AssetStep, of the volatilities and of LocalVolStep::fraction, times the size of the
/// move.
template <class R>
struct alignas(16) TangentStep {
  R drift, deviation, vol, fraction;
  R quanto, unused[3] = {};
};

template <class R>
struct alignas(2 * sizeof(R)) ScaleStep {
  R up, down;
};

struct PairPlan {
  Copying copying = Copying::walked;
  int up_slot = 0, down_slot = 0;
  Reals<AssetStart> starts;
  Table<AssetPlan> assets;  ///< None if they take the steps of the asset itself.
  Reals<ScaleStep> factors;
  Reals<TangentStep> tangent;
};

/// A trade that sees moved copies of the assets. kernel/twins.hpp gives the method.
struct TwinPlan {
  int asset = -1;     ///< The one that is replaced, or -1 for all.
  int copy_slot = 0;  ///< Of its copy, or of the first of theirs.
  int slot = 0;       ///< In a continuous plan: the level at the last step, and its coordinate.
  Table<TradePlan> trade;
  Reals<CrossingTerms> crossings;
  TermRange terms;
};

/// The market and the trades: as they are, with one input moved, or on coarser steps.
struct Scenario {
  Table<AssetPlan> assets;
  Table<TradePlan> trades;
  Reals<CrossingTerms> crossings;  ///< By step.
  int is_coarse = 0;
  Reals<MergedStep> merged;  ///< By step, in a coarse walk.
  Table<TiltPlan> tilts;
  Table<LegPlan> legs;
  TermRange terms;
  Table<PairPlan> pairs;  ///< By asset. A scenario has these two tables whole, or not at all.
  Table<TwinPlan> twins;  ///< Those of one asset stand together.
};

// Greeks.

/// Derivatives of a chunk's Diffusion. For likelihood ratios they are divided by the deviation.
template <class R>
struct Tangents {
  Diffusion<R> vega, theta;
  Quad<R> rho;  ///< For pathwise derivatives, that of the log price itself.
};

template <class R>
struct SpotRisk {
  R bump;               ///< Relative, for gamma.
  R inverse_deviation;  ///< Of the first step.
  R precision;          ///< The diagonal of the inverse correlation.
};

template <class R>
struct DiscountRisk {
  R rho, theta;  ///< Derivatives of the logarithm of the discount factor.
  R mean_value;  ///< Of the settled payoff, roughly.
};

// Sobol points.

/// Splits the normal of a span of steps into those of its halves, with one more coordinate.
struct alignas(8) BridgeSplit {
  int rank;  ///< Coarse splits have low ranks, and so the best dimensions.
  int slot;  ///< Where the second half waits.
};

template <class R>
struct alignas(2 * sizeof(R)) BridgeShares {
  R first, second;  ///< The roots of the halves' shares of the span.
};

/// Takes the span that starts at this step from `slot`, and splits off second halves until the step is left.
struct BridgeStep {
  int slot, first_split, end_split;
};

struct SobolPlan {
  int dimensions = 0;  ///< That the tables hold.
  int reserved = 0;    ///< The first dimensions, which drive no factor.
  int slots = 0;       ///< For each factor.
  Table<rng::SobolDimension> points;
  Table<rng::SobolScramble> keys;  ///< By scramble, then dimension.
  Table<BridgeStep> steps;
  Table<BridgeSplit> splits;
  Reals<BridgeShares> shares;
};

enum class Kernel {
  one_asset,   ///< One trade on one lognormal asset, with Philox: all in registers.
  lognormal,   ///< Trades with discrete dates on lognormal assets.
  general,     ///< Any model and schedule.
  weighted,    ///< The same with importance sampling, in double precision alone.
  twins,       ///< One trade's Greeks, where `general` would price it.
  adjoint,     ///< Its derivatives by the nodes of local volatilities, in double precision alone.
  pathwise,    ///< One trade's Greeks, where `lognormal` would price it.
  likelihood,  ///< The same by likelihood ratios.
};

constexpr bool is_general(Kernel kernel) {
  return kernel == Kernel::general || kernel == Kernel::weighted || kernel == Kernel::twins;
}

/// Where things lie in a path's scratch. Each name is the first of a run of slots, most of them one per
/// asset.
struct Slots {
  int quads = 0;  ///< A Quad of normals for each factor comes first.
  int values = 0;
  int log_ratio = 0;
  int bridge = 0;
  int temporaries = 0;                 ///< That all scripts share.
  int base = 0, sums = 0;              ///< Each trade's value and control in the base scenario; each column.
  int merged = 0, pending_jumps = 0;   ///< What a coarse walk has gathered: by factor, and by asset.
  int deviation = 0, log_density = 0;  ///< For importance sampling: by asset, and by tilt.
  int delta = 0, vega = 0;             ///< Scores of likelihood ratios.
  int per_walk = 0;  ///< With coarse walks, each has this many values again, after the base's.
  /// A kernel keeps this many values for each asset, from `log_ratio` to the end.
  int per_asset = 1;
};

/// Slots::per_asset for the pathwise kernel.
constexpr int pathwise_slots(GreekSet greeks, int state_size) {
  return greeks.only(Greek::delta) ? 1 + state_size : 3 + 4 * state_size;
}

/// Which sums are kept for each column of results, in the order of for_each_moment.
struct Moments {
  bool antithetic = false;
  bool controlled = false;

  [[nodiscard]] constexpr int count() const { return 2 + (antithetic ? 1 : 0) + (controlled ? 3 : 0); }
};

/// `paired` and `control` are means over an antithetic pair, or the path's own values if there are no pairs.
template <class T, class Take>
MULTIGRAIN_INLINE void for_each_moment(Moments moments, const T& value, const T& paired, const T& control,
                                       Take take) {
  take(value);
  take(value * value);
  if (moments.antithetic) take(paired * paired);
  if (!moments.controlled) return;
  take(control);
  take(control * control);
  take(paired * control);
}

struct AdjointPlan;

struct AnyPlan {
  const std::byte* tables = nullptr;
  Kernel kernel = Kernel::general;
  int columns = 0;
  Moments moments;
  Slots slots;

  Generator generator = Generator::philox;
  rng::PhiloxKey key{0};
  Table<rng::MrgStreams> streams;
  SobolPlan sobol;

  int steps = 0;
  int chunks = 0;
  int factors = 0;      ///< Independent normals per step. The first `assets` drive the prices.
  int signs = 0;        ///< Random signs per step. Their Quads follow those of the normals.
  int draw_factor = 0;  ///< For Crossing::draw; 0 if no trade reads it.
  Table<int> watched;   ///< By step: not 0 if a trade looks at the level.
  bool always_watched = false;
  bool continuous = false;

  int assets = 0;
  Combination combination = Combination::basket;
  bool logarithmic = true;
  Constants<Number> weights;  ///< Each asset's part of the level today; negated for best_of.
  int pitch = 0;              ///< Between the columns of the matrices.
  Constants<Number> cholesky;
  const void* team_matrix = nullptr;  ///< The same for tensor cores, which a GPU's engine sets.
  Reals<LognormalSteps> lognormal;    ///< By chunk, then asset; as are the next table, and `tangents`.
  Reals<Number> level_loadings;       ///< Of the correlated normals in a standard one that moves the level.
  Reals<Quad> loadings;               ///< Of the correlated normals in the controls' shock.

  int trades = 0;
  int most_script_states = 0, most_instructions = 0;  ///< Of any of them.
  Scenario base;

  bool has_terms = false;   ///< Or else the columns are the values of the base's trades.
  bool has_coarse = false;  ///< Among the other scenarios.
  int other_scenarios = 0;
  int coarse_walks = 0;       ///< Other scenarios that follow the base step by step.
  Table<Scenario> scenarios;  ///< Those beside the base.
  int pairs_per_asset = 0, twins = 0;
  Table<int> term_columns;
  Reals<Number> term_weights;

  int tilts = 0;
  int legs = 0;
  Reals<Number> correlation;
  double ceiling = 0;  ///< Above this log ratio an asset stops diffusing, so that no level overflows.

  GreekSet greeks;
  Reals<Tangents> tangents;
  Reals<SpotRisk> spot_risk;
  Reals<DiscountRisk> discount_risk;
  Reals<Number> inverse_cholesky;  ///< Transposed.
  Table<AdjointPlan> adjoints;     ///< By scenario.
};

#ifdef MULTIGRAIN_KERNEL_ONLY
/// Constants hide the members that the job's shape knows, as engine/shaped_source.hpp explains.
struct Plan : AnyPlan {
  MULTIGRAIN_KNOWN_OF_PLAN
};
#else
using Plan = AnyPlan;
#endif

/// Tiles from `begin` up to `end`, in a run of `paths` paths. Only the run's last tiles can be part empty.
struct TileRange {
  Index begin = 0;
  Index end = 0;
  Index paths = 0;
};

/// Whether a path counts, in a run of `paths` paths.
MULTIGRAIN_INLINE bool is_counted(const Plan& plan, Index tile, int lane, Index paths) {
  if (plan.generator == Generator::sobol) return tile / scrambles * tile_paths + lane < paths / scrambles;
  return tile * tile_paths + lane < paths;
}

}  // namespace multigrain::pricer
