// The source is the constants of the plan, and one function fix(row, number) for each type of row, which
// overwrites the members that the shape knows. The kernels pass such rows through shaped().
#include "pricer/engine/shaped_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "pricer/engine/step_records.hpp"
#include "pricer/products/products.hpp"

namespace multigrain::pricer {

std::span<const app::KernelHeader> kernel_headers();

namespace {
// Code is counted in steps of a Heston asset, once all loops are unrolled. These limits and least_blocks()
// were measured on an H200.

/// Longer code takes minutes to compile.
constexpr double most_code = 64;
/// Beyond this, the four steps of a chunk share their code.
constexpr double most_code_for_chunks = 24;
/// Beyond this, the compiler does not unroll loops over assets and twins by itself.
constexpr double most_code_for_pragmas = 20;

/// That must fit on a multiprocessor, which sets the registers of a thread. Without a figure, the assembler
/// loads rows again and again to save registers that are there to be had. Twins' states are seldom touched.
int least_blocks(const Plan& plan, bool single) {
  if (plan.kernel == Kernel::twins) return plan.assets <= 4 ? 4 : 2;
  const int words = (plan.slots.values + 4 * plan.slots.quads) * (single ? 1 : 2);
  return words <= 64 ? 6 : words <= 160 ? 4 : words <= 300 ? 3 : 2;
}

/// Lets a price's other scenarios, which differ in their steps alone, follow the base, if the registers
/// allow.
Plan with_coarse_walks(Plan plan) {
  constexpr int most_values = 320;
  const int walks = 1 + plan.other_scenarios;
  if (plan.kernel != Kernel::general || walks == 1 || walks > 1 + most_coarse_walks ||
      walks * plan.slots.values > most_values)
    return plan;
  plan.coarse_walks = std::exchange(plan.other_scenarios, 0);
  plan.has_coarse = false;
  plan.slots.per_walk = std::exchange(plan.slots.values, walks * plan.slots.values);
  return plan;
}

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

/// The body of Plan.
std::string known_of_plan(const Plan& plan) {
  std::string text;
  const auto add = [&](const char* member, const std::string& values) {
    text += fmt::format(" static constexpr auto {0} = decltype(AnyPlan::{0}){{{1}}};", member, values);
  };
#define MULTIGRAIN_CONSTANT(member) add(#member, std::to_string(static_cast<int>(plan.member)))
  MULTIGRAIN_CONSTANT(kernel);
  MULTIGRAIN_CONSTANT(generator);
  MULTIGRAIN_CONSTANT(factors);
  MULTIGRAIN_CONSTANT(signs);
  MULTIGRAIN_CONSTANT(draw_factor);
  MULTIGRAIN_CONSTANT(always_watched);
  MULTIGRAIN_CONSTANT(continuous);
  MULTIGRAIN_CONSTANT(assets);
  MULTIGRAIN_CONSTANT(combination);
  MULTIGRAIN_CONSTANT(logarithmic);
  MULTIGRAIN_CONSTANT(pitch);
  MULTIGRAIN_CONSTANT(trades);
  MULTIGRAIN_CONSTANT(most_script_states);
  MULTIGRAIN_CONSTANT(most_instructions);
  MULTIGRAIN_CONSTANT(pairs_per_asset);
  MULTIGRAIN_CONSTANT(twins);
  MULTIGRAIN_CONSTANT(has_terms);
  MULTIGRAIN_CONSTANT(has_coarse);
  MULTIGRAIN_CONSTANT(coarse_walks);
  if (plan.other_scenarios == 0) MULTIGRAIN_CONSTANT(other_scenarios);
#undef MULTIGRAIN_CONSTANT
  add("moments", fmt::format("{}, {}", plan.moments.antithetic, plan.moments.controlled));
  add("slots", fmt::to_string(
                   fmt::join(std::bit_cast<std::array<int, sizeof(Slots) / sizeof(int)>>(plan.slots), ", ")));
  return text;
}

/// R is the job's precision.
template <class R>
class ShapeWriter {
 public:
  explicit ShapeWriter(const Job& job)
      : job_(job), plan_(with_coarse_walks(job.plan)), records_(rows(plan_.watched, plan_.steps)) {
    std::vector<Scenario> scenarios{plan_.base};
    for (const Scenario& other : rows(plan_.scenarios, plan_.other_scenarios + plan_.coarse_walks))
      scenarios.push_back(other);
    for (const Scenario& scenario : scenarios) add_scenario(scenario);
    code_ *= 1 + plan_.coarse_walks;
  }

  [[nodiscard]] std::optional<ShapedSource> source(int architecture) const {
    if (!scenarios_agree_ || code_ > most_code || job_.tables.bytes() / sizeof(Quad<R>) >= most_gathered_rows)
      return std::nullopt;
    const int steps_together = 4 * code_ <= most_code_for_chunks ? 4 : 1;
    const bool is_long = code_ > most_code_for_pragmas;
    std::string text = fmt::format(
        "#define MULTIGRAIN_KNOWN_OF_PLAN{}\n"
        "#include \"pricer/kernel/plan.hpp\"\n#include \"pricer/payoff/product_list.hpp\"\n{}"
        "namespace multigrain::pricer {{\nusing Products = ProductList<{}>;\n"
        "namespace shape {{\nusing Real = {};\nconstexpr int steps_together = {}, least_blocks = {};\n"
        "constexpr bool is_long = {};\n}}\n",
        known_of_plan(plan_), product_includes_, fmt::join(product_structs_, ", "),
        sizeof(R) == 4 ? "float" : "double", steps_together, least_blocks(plan_, sizeof(R) == 4), is_long);
    for (const auto& [type, by_number] : facts_) {
      text += fmt::format("__forceinline__ void fix({}& row, int number) {{\n", type);
      for (const auto& [number, facts] : by_number)
        text += fmt::format("  if (number == {}) {{ {} }}\n", number, fmt::join(facts, " "));
      text += "}\n";
    }
    text += "}\n#include \"pricer/engine/shaped_entry.cuh\"\n";
    return ShapedSource{{std::move(text),
                         kernel_headers(),
                         {fmt::format("--gpu-architecture=sm_{}", architecture), "--fmad=false",
                          "--prec-div=false", "--ftz=true"}},
                        (0.8 + 0.12 * code_ + 0.003 * code_ * code_) * (is_long ? 2 : 1),
                        records_.bytes()};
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

  /// Every scenario has its own rows, but all run the same code.
  void agree(const char* type, int number, const Facts& facts) {
    const auto [stored, is_new] = facts_[type].emplace(number, facts.statements);
    scenarios_agree_ = scenarios_agree_ && stored->second == facts.statements;
  }
  /// For what is only known if it holds in all rows.
  void offer(const char* type, int number, const Facts& facts) {
    const auto [stored, is_new] = facts_[type].emplace(number, facts.statements);
    std::erase_if(stored->second, [&](const std::string& fact) { return !facts.statements.contains(fact); });
  }

  /// Moves a table that goes by step into the records. `member` is where the row of that `number` has it.
  template <class RowAt>
  void record(Facts& facts, const char* member, int number, std::uint32_t table, StepRecords::Read read,
              RowAt row_at) {
    facts.value(fmt::format("{}.offset", member).c_str(),
                records_.add(fmt::format("{} {}", member, number), table, read, row_at));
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
    records_.begin_scenario();
    const int pairs = row.twins.offset != 0 ? plan_.pairs_per_asset : 0;
    const int twins = row.twins.offset != 0 ? plan_.twins : 0;
    Facts of_all;
    if (plan_.continuous) record(of_all, "crossings", -1, row.crossings);
    if (plan_.has_coarse || plan_.coarse_walks != 0) record(of_all, "merged", 0, row.merged);
    if (twins != 0) of_all.is_zero("twins.offset", false);
    offer("Scenario", 0, of_all);
    const double most = std::exchange(code_, plan_.assets * plan_.assets / 200.0);
    for (int i = 0; i < plan_.assets; ++i) {
      add_asset(rows(row.assets, plan_.assets)[i], i, i);
      for (int p = i * pairs; p < (i + 1) * pairs; ++p)
        add_pair(rows(row.pairs, p + 1)[p], p, rows(row.assets, plan_.assets)[i], i);
    }
    for (int t = 0; t < plan_.trades; ++t) add_trade(rows(row.trades, plan_.trades)[t], t);
    for (int t = 0; t < twins; ++t) add_twin(rows(row.twins, twins)[t], t);
    code_ = std::max(code_, most);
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
      record(facts, "local_vol.steps", number, row.local_vol.steps, &LocalVolStep<R>::first_cell,
             row.local_vol.cells);
      facts.value("local_vol.cells.offset", 0);
    }
    agree("AssetPlan", number, facts);
    code_ += (row.model == Model::heston ? 1 : 0.3) + (row.jumps.offset != 0 ? 0.5 : 0);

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
           [chunks = rows(row.dates, plan_.chunks)](int step) {
             return Date<R>{chunks[step / 4].weight[step % 4], chunks[step / 4].amount[step % 4]};
           });
    facts.value("is_always_dated", is_always_dated(row));
    if (row.script.offset != 0) {
      record(facts, "script", number, row.script, StepRecords::Read::where_watched);
    } else {
      MULTIGRAIN_HAS(script);
    }
    if (row.last_step + 1 == plan_.steps) facts.value("last_step", std::numeric_limits<int>::max());
    // A twin runs the script of the only trade.
    const int first_instruction = (number < plan_.trades ? number : 0) * most_instructions_shaped;
    facts.value("first_instruction", first_instruction);
    facts.value("product", row.script.offset != 0 ? -1 : place_of_product(row.product));
    agree("TradePlan", number, facts);
    code_ += (row.continuous != 0 ? 0.5 : 0.1) + 0.1 * row.instructions;
    for (int k = 0; k < row.instructions && code_ <= most_code; ++k)
      add_instruction(rows(row.code, row.instructions)[k], first_instruction + k);
  }

  [[nodiscard]] bool is_always_dated(const TradePlan& trade) const {
    const auto dates = rows(trade.dates, plan_.chunks);
    for (int step = 0; const int watched : rows(plan_.watched, plan_.steps)) {
      if (watched != 0 && dates[step / 4].weight[step % 4] == 0) return false;
      ++step;
    }
    return true;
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
    const auto known = std::ranges::find(product_structs_, product_sources[product].type);
    if (known != product_structs_.end()) return static_cast<int>(known - product_structs_.begin());
    product_structs_.emplace_back(product_sources[product].type);
    product_includes_ += fmt::format("#include \"{}\"\n", product_sources[product].header);
    return static_cast<int>(product_structs_.size()) - 1;
  }

  static constexpr int most_instructions_shaped = 10 * static_cast<int>(most_code);

  const Job& job_;
  Plan plan_;
  StepRecords records_;
  std::map<std::string, std::map<int, std::set<std::string>>> facts_;  ///< By type, then number.
  bool scenarios_agree_ = true;
  double code_ = 0;  ///< Of one step.
  std::vector<std::string> product_structs_;
  std::string product_includes_;
};

#undef MULTIGRAIN_KNOWN
#undef MULTIGRAIN_HAS
}  // namespace

std::optional<ShapedSource> shaped_source(const Job& job, int architecture) {
  if (job.plan.kernel != Kernel::general && job.plan.kernel != Kernel::twins) return std::nullopt;
  return job.tables.single() ? ShapeWriter<float>(job).source(architecture)
                             : ShapeWriter<double>(job).source(architecture);
}

}  // namespace multigrain::pricer
