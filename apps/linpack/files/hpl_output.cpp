#include "linpack/files/hpl_output.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/text/amounts.hpp"

namespace multigrain::linpack {
namespace {

std::string rule_of(char mark) { return std::string(80, mark) + "\n"; }

/// The distinct values of `key` in the order of their first use, each as `show` gives it.
std::string listed(std::span<const Problem> problems, const auto& key, const auto& show) {
  std::vector<decltype(key(problems[0]))> seen;
  std::string text;
  for (const Problem& problem : problems) {
    if (std::ranges::count(seen, key(problem)) > 0) continue;
    seen.push_back(key(problem));
    text += fmt::format("{:8} ", show(problem));
  }
  return text;
}

std::string clock_line(const char* which, std::time_t time) {
  return fmt::format("HPL_pdgesv() {:10} {:%a %b %e %H:%M:%S %Y}\n\n", which, fmt::localtime(time));
}

std::string efficiency_line(const Run& run) {
  const std::optional<double> efficiency = run.gflops_per_watt();
  if (!efficiency) return "GFLOP/s per watt: unavailable\n";
  std::vector<std::string> parts;
  for (const meter::Part& total : run.energy.totals())
    parts.push_back(fmt::format("{} {}", name(total.kind), name(total.origin)));
  return fmt::format("GFLOP/s per watt: {:.4g}, at {}W ({})\n", *efficiency,
                     app::with_prefix(run.result.gflops() / *efficiency), fmt::join(parts, ", "));
}

}  // namespace

std::optional<double> Run::gflops_per_watt() const {
  const double joules = energy.joules().value_or(0);
  return joules > 0 ? std::optional(1e-9 * result.problem.operations() / joules) : std::nullopt;
}

std::string hpl_heading(std::span<const Problem> problems, double threshold) {
  const auto n = [](const Problem& problem) { return problem.n; };
  const auto nb = [](const Problem& problem) { return problem.nb; };
  const auto grid = [](const Problem& problem) { return std::pair(problem.grid.p, problem.grid.q); };
  return fmt::format(
      "{0}mg-linpack {1}: LU with partial pivoting, in double precision\n{0}\n"
      "N      :{2}\nNB     :{3}\nPMAP   : {4}-major process mapping\nP      :{5}\nQ      :{6}\n\n{7}\n\n",
      rule_of('='), version, listed(problems, n, n), listed(problems, nb, nb),
      problems[0].mapping == Mapping::row_major ? "Row" : "Column",
      listed(problems, grid, [](const Problem& problem) { return problem.grid.p; }),
      listed(problems, grid, [](const Problem& problem) { return problem.grid.q; }),
      threshold > 0 ? fmt::format("A scaled residual must be below {}, with eps = 2^-53.", threshold)
                    : "Solutions are not checked, since the threshold is not above 0.");
}

std::string hpl_result(const Run& run, double threshold) {
  const auto& [problem, solve_s, norms] = run.result;
  std::string text = rule_of('=');
  text += fmt::format("{:8}{:>12} {:>5} {:>5} {:>5} {:>18} {:>22}\n", "T/V", "N", "NB", "P", "Q", "Time",
                      "Gflops");
  text += rule_of('-');
  // Scripts match the variant's code by its shape. Only the mapping's letter varies here.
  text += fmt::format("W{}10R2R8{:12} {:5} {:5} {:5} {:18.2f} {:22.4e}\n",
                      problem.mapping == Mapping::row_major ? 'R' : 'C', problem.n, problem.nb,
                      problem.grid.p, problem.grid.q, solve_s, run.result.gflops());
  text += clock_line("start time", run.started) + clock_line("end time", run.ended) + efficiency_line(run);
  if (!norms) return text;
  return text + rule_of('-') +
         fmt::format("||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= {:16.8e} ...... {}\n",
                     norms->scaled_residual(problem.n), run.result.passes(threshold) ? "PASSED" : "FAILED");
}

std::string hpl_summary(std::span<const Run> runs, Index planned, double threshold) {
  const Index done = std::ssize(runs);
  const Index passed =
      std::ranges::count_if(runs, [&](const Run& run) { return run.result.passes(threshold); });
  std::string text = rule_of('=') + fmt::format("\nFinished {:6} tests with the following results:\n", done);
  const auto add = [&](Index count, const char* what) {
    text += fmt::format("{:15} tests {}\n", count, what);
  };
  if (threshold > 0) {
    add(passed, "completed and passed residual checks,");
    add(done - passed, "completed and failed residual checks,");
  } else {
    add(done, "completed without checking,");
  }
  if (done < planned) add(planned - done, "left out, since the run was stopped,");
  add(0, "skipped because of illegal input values.");
  return text + rule_of('-') + (done < planned ? "" : "\nEnd of Tests.\n") + rule_of('=');
}

}  // namespace multigrain::linpack
