// The source is the constants of the plan, and one function fix(row, number) for each type of row, which
// states the shape's facts.
#include "pricer/engine/shaped_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "pricer/engine/shape.hpp"
#include "pricer/products/products.hpp"

namespace multigrain::pricer {

std::span<const app::KernelHeader> kernel_headers();

namespace {
// These limits of Shape::code, and least_blocks(), were measured on an H200.

/// Beyond this, the branches between the steps of a chunk cost too little to compile them twice.
constexpr double most_code_for_whole_chunks = 2;
/// Beyond this, the four steps of a chunk share their code.
constexpr double most_code_for_chunks = 24;
/// Beyond this, the compiler does not unroll loops over assets and twins by itself.
constexpr double most_code_for_pragmas = 20;

/// A chunk's normals are drawn and correlated in registers up to this size, and beyond it in loops.
constexpr std::size_t most_bytes_of_normals = 800;

/// That must fit on a multiprocessor, which sets the registers of a thread. Without a figure, the assembler
/// loads rows again and again to save registers that are there to be had. The states of twins and of coarse
/// walks are seldom touched.
int least_blocks(const Shape& shape, bool single) {
  const Plan& plan = shape.plan;
  if (plan.kernel == Kernel::twins) return plan.assets <= 4 ? 4 : 2;
  const int words = (plan.slots.values + 4 * plan.slots.quads) * (single ? 1 : 2);
  // A limit tempts it to get a short step by on 32 registers. Without one, a script in double takes over 100.
  if (words <= 32 && shape.code < 1.05 && (single || plan.most_instructions == 0)) return 1;
  if (plan.coarse_walks != 0 && words <= 320) return words <= 64 ? 6 : words <= 160 ? 5 : 4;
  if (single && words <= 56) return 7;
  return words <= 64 ? 6 : words <= 160 ? 4 : words <= 300 ? 3 : 2;
}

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
  add("weights", std::to_string(plan.weights.offset));
  add("cholesky", std::to_string(plan.cholesky.offset));
  add("moments", fmt::format("{}, {}", plan.moments.antithetic, plan.moments.controlled));
  add("slots", fmt::to_string(
                   fmt::join(std::bit_cast<std::array<int, sizeof(Slots) / sizeof(int)>>(plan.slots), ", ")));
  return text;
}

std::string fix_functions(const Shape& shape) {
  std::string text;
  for (const auto& [type, by_number] : shape.facts) {
    text += fmt::format("__forceinline__ void fix({}& row, int number) {{\n", type);
    for (const auto& [number, facts] : by_number)
      text += fmt::format("  if (number == {}) {{ {} }}\n", number, fmt::join(facts, " "));
    text += "}\n";
  }
  return text;
}
}  // namespace

std::optional<ShapedSource> shaped_source(const Job& job, int architecture) {
  if (job.plan.kernel != Kernel::general && job.plan.kernel != Kernel::twins) return std::nullopt;
  // The kernel counts the rows that paths look up from the start of all tables.
  const bool single = job.tables.single();
  const std::size_t quad_bytes = single ? sizeof(Quad<float>) : sizeof(Quad<double>);
  if (job.tables.bytes() / quad_bytes >= most_gathered_rows) return std::nullopt;
  const std::optional<Shape> shape = shape_of(job);
  if (!shape) return std::nullopt;

  std::string includes;
  std::vector<const char*> products;
  for (const int product : shape->products) {
    includes += fmt::format("#include \"{}\"\n", product_sources[product].header);
    products.push_back(product_sources[product].type);
  }
  const double code = shape->code;
  const int steps_together = 4 * code <= most_code_for_chunks ? 4 : 1;
  const bool is_long = code > most_code_for_pragmas;
  const bool unrolls_factors = shape->plan.slots.quads * quad_bytes <= most_bytes_of_normals;
  std::string text = fmt::format(
      R"(#define MULTIGRAIN_KNOWN_OF_PLAN{}
#define MULTIGRAIN_OVER_FACTORS _Pragma("unroll{}")
#include "pricer/kernel/plan.hpp"
#include "pricer/payoff/product_list.hpp"
{}namespace multigrain::pricer {{
using Products = ProductList<{}>;
namespace shape {{
using Real = {};
constexpr int steps_together = {}, least_blocks = {}, constant_bytes = {}, record_bytes = {};
constexpr bool has_whole_chunks = {}, unrolls_factors = {}, is_long = {};
}}
{}}}
#include "pricer/engine/shaped_entry.cuh"
)",
      known_of_plan(shape->plan), unrolls_factors ? "" : " 1", includes, fmt::join(products, ", "),
      single ? "float" : "double", steps_together, least_blocks(*shape, single), shape->constants.size(),
      shape->records.record_bytes(), code <= most_code_for_whole_chunks, unrolls_factors, is_long,
      fix_functions(*shape));

  std::vector<std::byte> own_tables = shape->constants;
  const std::vector<std::byte> records = shape->records.bytes(steps_together);
  own_tables.insert(own_tables.end(), records.begin(), records.end());
  return ShapedSource{{std::move(text),
                       kernel_headers(),
                       {fmt::format("--gpu-architecture=sm_{}", architecture), "--fmad=false",
                        "--prec-div=false", "--ftz=true"}},
                      (0.8 + 0.12 * code + 0.003 * code * code) * (is_long ? 2 : 1),
                      std::move(own_tables)};
}

}  // namespace multigrain::pricer
