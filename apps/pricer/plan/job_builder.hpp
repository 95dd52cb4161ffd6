// Turns a group of trades into a Job.
#pragma once

#include "pricer/plan/grid.hpp"
#include "pricer/plan/job.hpp"

namespace multigrain::pricer {

struct Sampling {
  Generator generator = Generator::philox;
  std::uint64_t seed = 0;
  bool reduce_variance = true;
  bool single_precision = false;

  [[nodiscard]] bool antithetic() const { return reduce_variance && generator != Generator::sobol; }
};

/// A column for each trade's price.
Job price_job(const Group& group, const Grid& grid, const Sampling& sampling);

/// False if no asset diffuses or jumps on the grid.
bool is_random(const Setting& setting, const Grid& grid);

/// From the grid's today.
double discount_factor(const Curve& rate, const Grid& grid, double maturity);

/// The trade's weights and amounts, by chunk.
std::vector<Dates<double>> dates_of(const Trade& trade, const Curve& rate, const Grid& grid);

/// The parts that jobs for prices and for Greeks have in common.
class JobBuilder {
 public:
  /// Plans the random numbers and the underlying. The arguments must outlive the builder.
  JobBuilder(const Group& group, const Grid& grid, const Sampling& sampling, Kernel kernel);

  [[nodiscard]] Plan& plan() { return job_.plan; }
  [[nodiscard]] TableBlock& tables() { return job_.tables; }

  /// Returns the first of `count` new slots of scratch.
  int claim(int count);
  Reals<Number> add_matrix(const Matrix& matrix);
  /// For the general kernel: asset i of a market, which may be a moved copy of the group's.
  AssetPlan add_asset(const Market& market, int i, const Grid& grid);
  std::vector<AssetPlan> add_assets(const Market& market, const Grid& grid);
  Reals<CrossingTerms> add_crossings(const Curve& rate, const Grid& grid);
  /// Claims its scratch too.
  TradePlan add_trade(const Trade& trade, const std::vector<Dates<double>>& dates);

  Job finish(const std::vector<TradePlan>& trades, std::vector<Column> columns) &&;

 private:
  void plan_factors();
  void plan_generator(const Sampling& sampling);
  void plan_underlying();

  const Group& group_;
  const Grid& grid_;
  Job job_;
  std::vector<int> first_own_factor_;  ///< By asset.
  std::vector<int> watched_;
};

/// How many values the State of a product holds.
int state_size_of(int product);

}  // namespace multigrain::pricer
