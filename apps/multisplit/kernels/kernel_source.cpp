#include "multisplit/kernels/kernel_source.hpp"

#include <fmt/format.h>

namespace multigrain::multisplit {

std::span<const app::KernelHeader> kernel_headers();

namespace {

/// Instructions and steps. More would take minutes to compile.
constexpr int longest_compiled = 6000;

std::string operand_text(int operand) {
  return operand >= 0 ? fmt::format("r{}", operand) : fmt::format("lane.uniform({})", ~operand);
}

std::string statement_for(const Instruction& step) {
  if (step.op == Transfer::load_species)
    return fmt::format("r{} = lane.fetch(state.row(j, k, {}));\n", step.result, step.a);
  if (step.op == Transfer::load_array)
    return fmt::format("r{} = lane.fetch(arrays[{}].row(j, k));\n", step.result, step.a);
  if (step.op == Transfer::store)
    return fmt::format("lane.store(output.row(j, k, {}), {});\n", step.b, operand_text(step.a));
  return fmt::format("r{} = operated<{}>({}, {}, {});\n", step.result, static_cast<int>(step.op),
                     operand_text(step.a), operand_text(step.b), operand_text(step.c));
}

/// The interpreter's registers become variables. The first `kept` results stay with the lane.
std::string program_text(Backend& backend, const Program& program, int kept) {
  std::string text;
  for (int n = 0; n < program.registers; ++n) text += fmt::format("double r{};\n", n);
  for (const Instruction& step : backend.download(program.code, program.length)) text += statement_for(step);
  const std::vector<int> results = backend.download(program.results, kept);
  for (int n = 0; n < kept; ++n) text += fmt::format("lane.results[{}] = {};\n", n, operand_text(results[n]));
  return text;
}

std::string solve_text(const std::vector<SolveStep>& steps, int species) {
  if (steps.empty()) return "";
  std::string text;
  for (int s = 0; s < species; ++s) text += fmt::format("double x{0} = lane.carried({0});\n", s);
  for (std::size_t n = 0; n < steps.size(); ++n)
    text +=
        fmt::format("x{0} = SolveStep{{{0}, {1}}}.applied(lane.fetch(entries + {2} * pitch), x{0}, x{1});\n",
                    steps[n].row, steps[n].column, n);
  for (int s = 0; s < species; ++s) text += fmt::format("lane.carry({0}, x{0});\n", s);
  return text;
}

template <class Some>
std::optional<CaseSource> source_of_sweep(Backend& backend, const Some& kernel, const char* type, int shared,
                                          int architecture) {
  const Program program = kernel.main_program();
  const int steps = std::is_same_v<Some, Factor> ? 0 : kernel.columns.factors.step_count;
  const int length = program.length + steps;
  if (length == 0 || length > longest_compiled) return std::nullopt;
  const int dense = dense_species(kernel), kept = dense > 0 ? program.result_count : 0;
  std::string text = fmt::format(
      "#include \"multisplit/kernels/gpu_tile.cuh\"\n"
      R"(namespace multigrain::multisplit {{
struct Laws {{
static constexpr bool is_compiled = true;
static constexpr int results = {};
template <class Lane>
static __forceinline__ void run(Lane& lane, const Array* arrays, int j, int k, const Array& state, const Array& output) {{
{}}}
template <class Lane>
static __forceinline__ void solve(const Lane& lane, const double* entries, int pitch) {{
{}}}
}};
extern "C" __global__ void __launch_bounds__(sweeping_threads / 2, 2)
{}(const __grid_constant__ {} kernel, const __grid_constant__ Launch launch) {{
__shared__ double space[{}];
run_tile<{}, Laws>(kernel, launch, space);
}}
}}
)",
      std::max(kept, 1), program_text(backend, program, kept),
      solve_text(backend.download(kernel.columns.factors.steps, steps), kernel.columns.transport.species),
      case_kernel_name, type, round_up(shared, 256), dense);
  return CaseSource{{std::move(text),
                     kernel_headers(),
                     {fmt::format("--gpu-architecture=sm_{}", architecture), "--fmad=false"}},
                    1.5 + 0.003 * length};
}

}  // namespace

std::optional<CaseSource> source_of_kernel(Backend& backend, const Kernel& kernel, int shared,
                                           int architecture) {
  if (const auto* factor = std::get_if<Factor>(&kernel))
    return source_of_sweep(backend, *factor, "Factor", shared, architecture);
  if (const auto* residual = std::get_if<Residual>(&kernel))
    return source_of_sweep(backend, *residual, "Residual", shared, architecture);
  return source_of_sweep(backend, std::get<KrylovStep>(kernel), "KrylovStep", shared, architecture);
}

}  // namespace multigrain::multisplit
