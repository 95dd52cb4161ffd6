#include "multisplit/model/switches.hpp"

#include <fmt/format.h>

#include <numbers>
#include <utility>

#include "multisplit/model/discretisation.hpp"
#include "multisplit/model/sampler.hpp"

namespace multigrain::multisplit {
namespace {

constexpr std::size_t most_switches = 2'000'000;
constexpr int most_intervals = 8'000'000;

void check_switch_count(const std::vector<double>& times) {
  if (times.size() > most_switches)
    throw InputError(fmt::format("the forcing switches more than {} times; shorten the run", most_switches));
}

/// Both are sorted. A time that many loads share counts once.
void merge_switches(std::vector<double>& times, const std::vector<double>& more) {
  const auto middle = times.insert(times.end(), more.begin(), more.end());
  std::inplace_merge(times.begin(), middle, times.end());
  times.erase(std::unique(times.begin(), times.end()), times.end());
  check_switch_count(times);
}

/// The times at which the two sides of a comparison come closest, wherever the rising `looks` show them
/// approach and part again. A short pulse lies around such a time.
std::vector<double> closest_approaches(const Case& problem, Expr comparison,
                                       const std::vector<double>& looks) {
  const auto sides = comparison.node().operands;
  const std::array<Expr, 2> roots{{{comparison.graph, sides[0]}, {comparison.graph, sides[1]}}};
  TimeTape tape(problem, roots);
  const auto gap = [&](double time) {
    const auto values = tape.at(time);
    return values[0] - values[1];
  };
  std::vector<double> approaches;
  double before = gap(looks[0]), here = gap(looks[1]);
  for (std::size_t n = 2; n < looks.size(); ++n) {
    const double after = gap(looks[n]), sign = here < 0 ? -1 : 1;
    if (sign * here < sign * before && sign * here <= sign * after) {
      double low = looks[n - 2], high = looks[n];
      for (int cut = 0; cut < 50; ++cut) {
        const double left = std::lerp(low, high, 0.4), right = std::lerp(low, high, 0.6);
        if (sign * gap(left) < sign * gap(right))
          high = right;
        else
          low = left;
      }
      approaches.push_back((low + high) / 2);
    }
    before = std::exchange(here, after);
  }
  return approaches;
}

/// The times at which `branch`, an expression with whole values, changes. It is looked at after each of the
/// intervals, and beside each of the known `times`, since a pulse may hide behind an inner switch.
std::vector<double> changes_of(const Case& problem, Expr branch, int intervals,
                               const std::vector<double>& times) {
  const double duration = problem.end - problem.start;
  std::vector<double> looks, changes;
  for (int n = 0; n <= intervals; ++n) looks.push_back(problem.start + duration * n / intervals);
  if (branch.node().op == Op::less) {
    const std::vector<double> approaches = closest_approaches(problem, branch, looks);
    looks.insert(looks.end(), approaches.begin(), approaches.end());
  }
  for (const double time : times) {
    if (time > problem.start && time < problem.end)
      looks.insert(looks.end(), {time - clearance(time), time + clearance(time)});
  }
  std::sort(looks.begin() + intervals + 1, looks.end());
  std::inplace_merge(looks.begin(), looks.begin() + intervals + 1, looks.end());

  TimeTape tape(problem, {&branch, 1});
  const auto value = [&](double time) { return std::isnan(tape.at(time)[0]) ? 0.0 : tape.at(time)[0]; };
  double low = problem.start + clearance(duration);
  double held = value(low);
  for (const double look : looks) {
    while (look > low && value(look) != held) {
      double high = look;
      for (double middle = (low + high) / 2; low < middle && middle < high; middle = (low + high) / 2)
        (value(middle) == held ? low : high) = middle;
      changes.push_back(high);
      check_switch_count(changes);
      low = high;
      held = value(low);
    }
    low = std::max(low, look);
  }
  return changes;
}

/// Adds the changes of `branch`, from ever shorter intervals until those show no more of them.
void add_changes(const Case& problem, Expr branch, std::vector<double>& times) {
  int intervals =
      static_cast<int>(std::clamp(4 * (problem.end - problem.start) / problem.max_step, 4096.0, 1e6));
  std::vector<double> changes = changes_of(problem, branch, intervals, times);
  while (intervals < most_intervals) {
    // With a whole ratio, both samplings could see the same alias of a periodic switch.
    intervals = std::min(static_cast<int>(intervals * std::numbers::e), most_intervals);
    std::vector<double> finer = changes_of(problem, branch, intervals, times);
    if (finer.size() <= changes.size()) break;
    changes = std::move(finer);
  }
  merge_switches(times, changes);
}

std::vector<double> candidate_times(const Case& problem, std::span<const Expr> uniforms) {
  Graph& graph = *problem.graph;
  std::vector<double> times = problem.switches;
  for (const int id : graph.schedule(uniforms)) {
    const Node node = graph[id];
    if (node.op == Op::series) {
      std::vector<double> corners =
          problem.series[node.subject].corners(problem.start, problem.end, most_switches);
      std::sort(corners.begin(),
                corners.end());  // rounding can swap one period's last and the next one's first
      merge_switches(times, corners);
    }
    if (node.op == Op::field_weight) merge_switches(times, problem.fields[node.subject].times());
    if (node.op == Op::less || node.op == Op::floor) add_changes(problem, {&graph, id}, times);
    if (node.op == Op::minimum || node.op == Op::maximum)
      add_changes(problem, call(Op::less, {&graph, node.operands[0]}, {&graph, node.operands[1]}), times);
  }
  return times;
}

}  // namespace

std::vector<Switch> find_switches(const Case& problem, std::span<const Expr> roots) {
  std::vector<Expr> uniforms;
  for (const int id : problem.graph->schedule(roots, is_uniform)) {
    if ((*problem.graph)[id].varies == with_time) uniforms.push_back({problem.graph.get(), id});
  }
  const std::vector<double> times = candidate_times(problem, uniforms);

  // A field's weight falls back to 0 at each frame, but the field does not jump.
  std::erase_if(uniforms, [](Expr uniform) { return uniform.node().op == Op::field_weight; });
  TimeTape tape(problem, uniforms);
  std::vector<Switch> switches;
  double previous = problem.start;
  for (std::size_t n = 0; n < times.size(); ++n) {
    const double time = times[n];
    const double margin = clearance(time);
    if (time - previous < 4 * margin || problem.end - time < 4 * margin) continue;
    // A jump shows as a change across the switch that does not shrink with the distance from it.
    const auto change_across = [&](double distance) {
      const auto before = tape.at(time - distance);
      std::vector<double> change(before.begin(), before.end());
      const auto after = tape.at(time + distance);
      for (std::size_t u = 0; u < change.size(); ++u) {
        const double rounding = 1e-12 * std::abs(after[u]);
        change[u] = std::abs(after[u] - change[u]) > rounding ? std::abs(after[u] - change[u]) : 0;
      }
      return change;
    };
    const auto near = change_across(margin), far = change_across(100 * margin);
    bool jumps = std::binary_search(problem.switches.begin(), problem.switches.end(), time);
    for (std::size_t u = 0; u < near.size(); ++u) jumps = jumps || near[u] > 0.5 * far[u];
    switches.push_back({previous = time, jumps});
  }
  switches.push_back({problem.end, false});
  return switches;
}

}  // namespace multigrain::multisplit
