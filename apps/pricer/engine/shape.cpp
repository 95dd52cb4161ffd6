#include "pricer/engine/shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "pricer/payoff/contract.hpp"

namespace multigrain::pricer {
namespace {

/// Statements that tell the compiler about `row`.
struct Facts {
  template <class Value>
  void value(const char* member, Value known) {
    statements.insert(fmt::format("row.{0} = decltype(row.{0})({1});", member, static_cast<int>(known)));
  }
  void is_zero(const char* member, bool zero) {
    statements.insert(
        fmt::format(fmt::runtime(zero ? "row.{} = 0;" : "__builtin_assume(row.{} != 0);"), member));
  }
  /// These two state that, if it holds.
  void zero_in_all(const char* name, const auto& rows, auto member) {
    if (std::ranges::count(rows, 0, member) == std::ssize(rows)) is_zero(name, true);
  }
  void zero_in_none(const char* name, const auto& rows, auto member) {
    if (std::ranges::count(rows, 0, member) == 0) is_zero(name, false);
  }

  std::set<std::string> statements;
};
#define MULTIGRAIN_KNOWN(member) facts.value(#member, row.member)
#define MULTIGRAIN_HAS(table) facts.is_zero(#table ".offset", row.table.offset == 0)

/// R is the job's precision.
template <class R>
class ShapeReader {
 public:
  explicit ShapeReader(const Job& job)
      : job_(job),
        shape_{.plan = with_coarse_walks(job.plan),
               .records = StepRecords(rows(job.plan.watched, job.plan.steps))} {}

  std::optional<Shape> read() && {
    shape_.plan.weights.offset = add_constants("weights", rows(plan_.weights, plan_.assets));
    shape_.plan.cholesky.offset = add_constants("cholesky", rows(plan_.cholesky, plan_.pitch * plan_.pitch));
    add_scenario(plan_.base);
    for (const Scenario& other : rows(plan_.scenarios, plan_.other_scenarios + plan_.coarse_walks))
      add_scenario(other);
    shape_.code *= 1 + plan_.coarse_walks;
    if (!scenarios_agree_ || shape_.code > most_shaped_code) return std::nullopt;
    return std::move(shape_);
  }

 private:
  template <class Row>
  [[nodiscard]] std::span<const Row> rows(Table<Row> table, int count) const {
    return {reinterpret_cast<const Row*>(job_.tables.data() + table.offset), static_cast<std::size_t>(count)};
  }
  template <template <class> class Row>
  [[nodiscard]] std::span<const Row<R>> rows(Reals<Row> table, int count) const {
    return rows(Table<Row<R>>{table.offset}, count);
  }
  template <template <class> class Row>
  [[nodiscard]] std::span<const Row<R>> rows(Constants<Row> table, int count) const {
    return rows(Table<Row<R>>{table.offset}, count);
  }

  /// Returns where the rows lie among the constants. All scenarios must have the same under one name.
  template <class Row>
  std::uint32_t add_constants(const std::string& name, std::span<const Row> table) {
    constexpr Index alignment = 16;
    std::vector<std::byte>& all = shape_.constants;
    const auto bytes = std::as_bytes(table);
    const auto [place, is_new] = constant_offsets_.try_emplace(name, all.size());
    if (is_new) all.insert(all.end(), bytes.begin(), bytes.end());
    all.resize(round_up(std::ssize(all), alignment));
    const auto stored = std::span(all).subspan(place->second);
    scenarios_agree_ = scenarios_agree_ && std::ranges::mismatch(bytes, stored).in1 == bytes.end();
    return place->second;
  }

  /// Every scenario has its own rows, but all run the same code.
  void agree(const char* type, int number, const Facts& facts) {
    const auto [stored, is_new] = shape_.facts[type].emplace(number, facts.statements);
    scenarios_agree_ = scenarios_agree_ && stored->second == facts.statements;
  }
  /// For what is only known if it holds in all rows.
  void offer(const char* type, int number, const Facts& facts) {
    const auto [stored, is_new] = shape_.facts[type].emplace(number, facts.statements);
    std::erase_if(stored->second, [&](const std::string& fact) { return !facts.statements.contains(fact); });
  }

  /// Moves a table that goes by step into the records. `member` is where the row of that `number` has it.
  template <class RowAt>
  void record(Facts& facts, const char* member, int number, std::uint32_t table, StepRecords::Read read,
              RowAt row_at) {
    facts.value(fmt::format("{}.offset", member).c_str(),
                shape_.records.add(fmt::format("{} {}", member, number), table, read, row_at));
  }
  template <template <class> class Row>
  void record(Facts& facts, const char* member, int number, Reals<Row> table,
              StepRecords::Read read = StepRecords::Read::always) {
    record(facts, member, number, table.offset, read,
           [all = rows(table, table.offset != 0 ? plan_.steps : 0)](int step) {
             return all.empty() ? Row<R>{} : all[step];
           });
  }
  /// For rows whose member `first` is a row of another table. It then counts from the start of all tables,
  /// which saves an address too.
  template <template <class> class Row>
  void record(Facts& facts, const char* member, int number, Reals<Row> table, R Row<R>::*first,
              Reals<Quad> other) {
    record(facts, member, number, table.offset, StepRecords::Read::always,
           [=, all = rows(table, plan_.steps)](int step) {
             Row<R> row = all[step];
             row.*first += static_cast<R>(other.offset) / sizeof(Quad<R>);
             return row;
           });
  }

  void add_scenario(const Scenario& row) {
    shape_.records.begin_scenario();
    const int pairs = row.twins.offset != 0 ? plan_.pairs_per_asset : 0;
    const int twins = row.twins.offset != 0 ? plan_.twins : 0;
    Facts of_all;
    if (plan_.continuous) record(of_all, "crossings", -1, row.crossings);
    if (plan_.has_coarse || plan_.coarse_walks != 0) record(of_all, "merged", 0, row.merged);
    if (twins != 0) of_all.is_zero("twins.offset", false);
    offer("Scenario", 0, of_all);
    const double most = std::exchange(shape_.code, plan_.assets * plan_.assets / 200.0);
    for (int i = 0; i < plan_.assets; ++i) {
      add_asset(rows(row.assets, plan_.assets)[i], i, i);
      for (int p = i * pairs; p < (i + 1) * pairs; ++p)
        add_pair(rows(row.pairs, p + 1)[p], p, rows(row.assets, plan_.assets)[i], i);
    }
    for (int t = 0; t < plan_.trades; ++t) add_trade(rows(row.trades, plan_.trades)[t], t);
    for (int t = 0; t < twins; ++t) add_twin(rows(row.twins, twins)[t], t);
    shape_.code = std::max(shape_.code, most);
  }

  /// Of asset i, or of a copy of it that has a number of its own.
  void add_asset(const AssetPlan& row, int i, int number) {
    Facts facts;
    MULTIGRAIN_KNOWN(model);
    MULTIGRAIN_KNOWN(variance_factor);
    MULTIGRAIN_KNOWN(sign_factor);
    MULTIGRAIN_KNOWN(jump_factor);
    record(facts, "steps", number, row.steps);
    if (row.jumps.offset != 0) {
      record(facts, "jumps", number, row.jumps);
    } else {
      MULTIGRAIN_HAS(jumps);
    }
    if (row.model == Model::heston) {
      record(facts, "heston", number, row.heston, &HestonStep<R>::first_loadings, row.loadings);
      facts.value("loadings.offset", 0);
    }
    if (row.model == Model::local_vol) {
      MULTIGRAIN_KNOWN(local_vol.logarithmic);
      MULTIGRAIN_HAS(local_vol.search);
      facts.value("local_vol.axis.offset",
                  add_constants(fmt::format("axis {}", number), rows(row.local_vol.axis, 1)));
      record(facts, "local_vol.steps", number, row.local_vol.steps, &LocalVolStep<R>::first_cell,
             row.local_vol.cells);
      facts.value("local_vol.cells.offset", 0);
    }
    agree("AssetPlan", number, facts);
    shape_.code += (row.model == Model::heston ? 1 : 0.3) + (row.jumps.offset != 0 ? 0.5 : 0);

    const auto steps = rows(row.steps, plan_.steps);
    Facts of_steps;
    of_steps.zero_in_all("dividend", steps, &AssetStep<R>::dividend);
    of_steps.zero_in_all("quanto", steps, &AssetStep<R>::quanto);
    of_steps.zero_in_none("deviation", steps, &AssetStep<R>::deviation);
    offer("AssetStep<shape::Real>", i, of_steps);
    if (row.model != Model::heston) return;

    std::vector<HestonStep<R>> taken;
    for (int step = 0; step < plan_.steps; ++step)
      if (steps[step].deviation != 0) taken.push_back(rows(row.heston, plan_.steps)[step]);
    Facts of_heston;
    of_heston.zero_in_all("exponent", taken, &HestonStep<R>::exponent);
    of_heston.zero_in_all("nears_zero", taken, &HestonStep<R>::nears_zero);
    if (!taken.empty()) of_heston.zero_in_none("nears_zero", taken, &HestonStep<R>::nears_zero);
    offer("HestonStep<shape::Real>", i, of_heston);
  }

  void add_pair(const PairPlan& row, int number, const AssetPlan& own, int asset) {
    Facts facts;
    MULTIGRAIN_KNOWN(copying);
    MULTIGRAIN_KNOWN(up_slot);
    MULTIGRAIN_KNOWN(down_slot);
    MULTIGRAIN_HAS(assets);
    if (row.copying == Copying::scaled)
      record(facts, "factors", number, row.factors, StepRecords::Read::where_watched);
    if (row.copying == Copying::linear) record(facts, "tangent", number, row.tangent);
    agree("PairPlan", number, facts);
    for (int side = 0; side < 2 && row.copying == Copying::walked; ++side) {
      if (row.assets.offset == 0) {
        add_asset(own, asset, asset);
      } else {
        add_asset(rows(row.assets, 2)[side], asset, plan_.assets + 2 * number + side);
      }
    }
  }

  void add_twin(const TwinPlan& row, int number) {
    Facts facts;
    MULTIGRAIN_KNOWN(asset);
    MULTIGRAIN_KNOWN(copy_slot);
    MULTIGRAIN_KNOWN(slot);
    if (plan_.continuous) record(facts, "crossings", number, row.crossings);
    agree("TwinPlan", number, facts);
    add_trade(rows(row.trade, 1)[0], plan_.trades + number);
  }

  void add_trade(const TradePlan& row, int number) {
    Facts facts;
    MULTIGRAIN_KNOWN(slot);
    MULTIGRAIN_KNOWN(continuous);
    MULTIGRAIN_KNOWN(script_states);
    MULTIGRAIN_KNOWN(instructions);
    record(facts, "dates", number, row.dates.offset, StepRecords::Read::where_watched,
           [chunks = rows(row.dates, plan_.chunks)](int step) { return date_in(chunks, step); });
    facts.value("number", number);
    offer("Date<shape::Real>", number, facts_of_dates(row));
    if (row.script.offset != 0) {
      record(facts, "script", number, row.script, StepRecords::Read::where_watched);
      offer("ScriptStep<shape::Real>", number, facts_of_script(row));
    } else {
      MULTIGRAIN_HAS(script);
    }
    if (row.last_step + 1 == plan_.steps) facts.value("last_step", std::numeric_limits<int>::max());
    // A twin has the terms and the script of the only trade.
    const int original = number < plan_.trades ? number : 0;
    const int terms = row.script.offset != 0 ? 1 + row.script_states : std::ssize(PackedTerms{}.values);
    facts.value("terms.offset", add_constants(fmt::format("terms {}", original), rows(row.terms, terms)));
    facts.value("code.offset",
                add_constants(fmt::format("code {}", original), rows(row.code, row.instructions)));
    const int first_instruction = original * most_instructions_shaped;
    facts.value("first_instruction", first_instruction);
    facts.value("product", row.script.offset != 0 ? -1 : place_of_product(row.product));
    agree("TradePlan", number, facts);
    shape_.code += (row.continuous != 0 ? 0.5 : 0.1) + 0.1 * row.instructions;
    for (int k = 0; k < row.instructions && shape_.code <= most_shaped_code; ++k)
      add_instruction(rows(row.code, row.instructions)[k], first_instruction + k);
  }

  [[nodiscard]] Facts facts_of_dates(const TradePlan& trade) const {
    const auto chunks = rows(trade.dates, plan_.chunks);
    std::vector<Date<R>> seen;
    for (int step = 0; step < plan_.steps; ++step)
      if (rows(plan_.watched, plan_.steps)[step] != 0) seen.push_back(date_in(chunks, step));
    Facts facts;
    facts.zero_in_none("weight", seen, &Date<R>::weight);
    facts.zero_in_all("amount", seen, &Date<R>::amount);
    return facts;
  }

  /// For the steps that only watch a barrier, which in most scripts all set the same register.
  [[nodiscard]] Facts facts_of_script(const TradePlan& trade) const {
    std::set<int> targets;
    for (const ScriptStep<R>& step : rows(trade.script, plan_.steps))
      if (step.target >= 0 && !(std::isnan(step.lower) && std::isnan(step.upper)))
        targets.insert(step.target);
    Facts facts;
    if (targets.size() == 1) facts.value("target", *targets.begin());
    return facts;
  }

  static Date<R> date_in(std::span<const Dates<R>> chunks, int step) {
    return {chunks[step / 4].weight[step % 4], chunks[step / 4].amount[step % 4]};
  }

  void add_instruction(const Instruction<R>& row, int number) {
    Facts facts;
    MULTIGRAIN_KNOWN(opcode);
    MULTIGRAIN_KNOWN(is_last);
    MULTIGRAIN_KNOWN(to);
    for (int k = 0; k < 4; ++k) facts.statements.insert(fmt::format("row.from[{}] = {};", k, row.from[k]));
    if (row.opcode == Opcode::price) facts.statements.insert(fmt::format("row.shift[1] = {};", row.shift[1]));
    agree("Instruction<shape::Real>", number, facts);
  }

  /// Among those of this job.
  int place_of_product(int product) {
    std::vector<int>& products = shape_.products;
    if (std::ranges::count(products, product) == 0) products.push_back(product);
    return static_cast<int>(std::ranges::find(products, product) - products.begin());
  }

  static constexpr int most_instructions_shaped = 10 * most_shaped_code;

  const Job& job_;
  Shape shape_;
  const Plan& plan_ = shape_.plan;
  std::map<std::string, std::uint32_t> constant_offsets_;  ///< By name.
  bool scenarios_agree_ = true;
};

#undef MULTIGRAIN_KNOWN
#undef MULTIGRAIN_HAS
}  // namespace

std::optional<Shape> shape_of(const Job& job) {
  return job.tables.single() ? ShapeReader<float>(job).read() : ShapeReader<double>(job).read();
}

}  // namespace multigrain::pricer
