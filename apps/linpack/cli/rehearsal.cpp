#include "linpack/cli/rehearsal.hpp"

#include <cmath>
#include <map>

#include "common/run/rehearsal.hpp"
#include "linpack/solver/solver.hpp"

namespace multigrain::linpack {
namespace {

using halo::Transfers;

/// Seconds against an amount of work: straight between the samples, and in proportion beyond them.
class TimeCurve {
 public:
  void add(Index amount, double seconds) {
    if (amount > 0) samples_[static_cast<double>(amount)] = seconds;
  }
  double operator()(double amount) const {
    const auto above = samples_.upper_bound(amount), below = std::prev(above);
    if (above == samples_.end()) return amount > 0 ? below->second * amount / below->first : 0;
    return std::lerp(below->second, above->second, (amount - below->first) / (above->first - below->first));
  }

 private:
  std::map<double, double> samples_{{0, 0}};
};

struct StepCurves {
  TimeCurve panel, interchange, update;  ///< By rows, by columns, and by their product.
};

StepCurves time_steps(const Problem& job, Backend& backend, app::Observer& observer) {
  const Index width = std::min(job.n, job.nb);
  const auto side = static_cast<Index>(static_cast<double>(job.n) / std::sqrt(job.grid.ranks()));
  const Index steps = std::max<Index>(side / width, job.n > width ? 2 : 1);
  const Problem share{.n = steps * width, .nb = width};
  observer.check_memory(Solver::memory_need(Layout(share, 0), backend.memory()));
  Solver solver(share, MPI_COMM_SELF, backend);
  const bool by_columns = job.grid.p > 1;
  solver.time_step(0, by_columns);  // loads the kernels, and maps the buffers
  StepCurves curves;
  constexpr Index intervals = 4;
  for (Index sample = 0; sample <= intervals; ++sample) {
    const Index number = (steps - 1) * sample / intervals;
    const Step step = solver.layout().step(number);
    const StepTimes times = solver.time_step(number, by_columns);
    const Index columns = solver.layout().columns - step.right;
    curves.panel.add(step.panel_rows, times.panel_s);
    curves.interchange.add(columns, times.interchange_s);
    curves.update.add((share.n - step.below) * columns, times.update_s);
  }
  return curves;
}

/// The pieces of a long message are noted as one, as far as an int allows.
void note(std::vector<halo::Transfer>& list, int peer, Index words) {
  constexpr Index most_bytes = 1 << 30;
  for (Index bytes = words * Index{sizeof(double)}; bytes > 0; bytes -= most_bytes)
    list.push_back({peer, static_cast<int>(std::min(bytes, most_bytes))});
}

// Each of these gives one rank's messages in one part of a step, as the solver sends them.

Transfers down_the_column(const Layout& layout, const Step& step, Index words) {
  Transfers own;
  if (!layout.in_column_of(step)) return own;
  if (!layout.in_row_of(step)) note(own.receives, layout.in_my_column(step.owner_row), words);
  for (int row = 1; layout.in_row_of(step) && row < layout.down.parts; ++row)
    note(own.sends, layout.in_my_column(step.owner_row + row), words);
  return own;
}

Transfers diagonal_block(const Layout& layout, const Step& step) {
  return down_the_column(layout, step, step.width * step.width);
}

Transfers solved_block(const Layout& layout, const Step& step) {
  return down_the_column(layout, step, step.width);
}

Transfers pivot_searches(const Layout& layout, const Step& step, Index columns) {
  Transfers own;
  for (Index column = 0; layout.in_column_of(step) && column < columns; ++column)
    for (const auto [to, from] : pivot_rounds(layout)) {
      note(own.sends, to, 1 + step.width);
      note(own.receives, from, 1 + step.width);
    }
  return own;
}

Transfers panel_broadcast(const Layout& layout, const Step& step) {
  Transfers own;
  const BroadcastTree tree(layout, step);
  if (tree.parent) note(own.receives, *tree.parent, step.panel_words());
  for (const int child : tree.children) note(own.sends, child, step.panel_words());
  return own;
}

/// Each process row holds pivots in proportion to the rows that it has left.
Transfers row_interchange(const Layout& layout, const Step& step) {
  const Index n = layout.problem.n;
  const auto words_of = [&](int row) {
    const Axis down{layout.down.block, layout.down.parts, row};
    const Index left = n - step.first,
                pivots = (step.width * (down.before(n) - down.before(step.first)) + left / 2) / left;
    return pivots * (layout.columns - step.right);
  };
  Transfers own;
  for (int row = 0; row < layout.down.parts; ++row) {
    if (row == layout.down.part) continue;
    const int peer = layout.in_my_column(row);
    note(own.receives, peer, words_of(row));
    note(own.sends, peer, words_of(layout.down.part));
    if (layout.in_row_of(step)) note(own.sends, peer, words_of(row));
    if (row == step.owner_row) note(own.receives, peer, words_of(layout.down.part));
  }
  return own;
}

Transfers partial_sums(const Layout& layout, const Step& step) {
  Transfers own;
  if (!layout.in_row_of(step)) return own;
  if (!layout.in_column_of(step)) note(own.sends, layout.in_my_row(step.owner_column), step.width);
  for (int other = 1; layout.in_column_of(step) && other < layout.across.parts; ++other)
    note(own.receives, layout.in_my_row(step.owner_column + other), step.width);
  return own;
}

class JobPlayer {
 public:
  JobPlayer(const Problem& problem, StepCurves curves, bool on_gpu, app::Rehearsal& rehearsal)
      : problem_(problem), curves_(std::move(curves)), on_gpu_(on_gpu), rehearsal_(rehearsal) {}

  void play() {
    const Index steps = Layout(problem_, 0).steps();
    for (Index k = 0; k < steps; ++k) {
      eliminate(k);
      rehearsal_.progress(static_cast<double>(k + 1) / static_cast<double>(steps),
                          [] { return "noting messages"; });
    }
    for (Index k = steps - 1; k >= 0; --k) {
      rehearsal_.finish(start(k, partial_sums));
      rehearsal_.finish(start(k, solved_block));
    }
  }

 private:
  int start(Index k, const auto& transfers_of, halo::Variant variant = halo::Variant::async) {
    int exchange = 0;
    rehearsal_.off_the_clock([&] {
      std::vector<Transfers> by_rank;
      for (int rank = 0; rank < rehearsal_.ranks(); ++rank) {
        const Layout layout(problem_, rank);
        by_rank.push_back(transfers_of(layout, layout.step(k)));
      }
      exchange = rehearsal_.add_exchange(variant, std::move(by_rank));
    });
    rehearsal_.start(exchange);
    return exchange;
  }

  /// In groups of columns, since a trace's cost grows with its steps and with the length of its lists.
  void search_pivots(Index k, Index width) {
    const auto start_group = [&](Index columns) {
      return start(
          k, [&](const Layout& layout, const Step& step) { return pivot_searches(layout, step, columns); },
          halo::Variant::sync);
    };
    const Index group = std::min<Index>(width, 32);
    const int exchange = start_group(group);
    for (Index done = group; done + group <= width; done += group) rehearsal_.start(exchange);
    if (width % group > 0) start_group(width % group);
  }

  /// Panel k is factored and sent during the update with panel k − 1.
  void eliminate(Index k) {
    const Step step = Layout(problem_, 0).step(k);
    const auto [p, q] = problem_.grid;
    const auto left = static_cast<double>(problem_.n - step.first), width = static_cast<double>(step.width);
    const double panel_s = curves_.panel(width + (left - width) / p) * width /
                           static_cast<double>(std::min(problem_.n, problem_.nb));
    const double update_s = k > 0 ? curves_.update(left / p * left / q) : 0;
    if (p > 1) {
      rehearsal_.finish(start(k, diagonal_block));
      search_pivots(k, step.width);
    }
    // The process columns take turns with the panels, and all wait for one that outlasts the update.
    rehearsal_.add_modelled(std::max(panel_s / q, panel_s - update_s));
    const int broadcast = start(k, panel_broadcast);
    const std::optional<int> hidden = on_gpu_ ? std::optional(start(k, row_interchange)) : std::nullopt;
    rehearsal_.add_modelled(update_s);
    rehearsal_.finish(broadcast);
    rehearsal_.finish(hidden ? *hidden : start(k, row_interchange));
    rehearsal_.add_modelled(curves_.interchange((left - width) / q));
  }

  Problem problem_;
  StepCurves curves_;
  bool on_gpu_;
  app::Rehearsal& rehearsal_;
};

}  // namespace

app::Rehearsed rehearse_problem(const Problem& problem, Backend& backend, app::Rehearsal& rehearsal) {
  JobPlayer player(problem, time_steps(problem, backend, rehearsal), backend.memory() == Memory::device,
                   rehearsal);
  rehearsal.begin();
  player.play();
  app::Rehearsed rehearsed{
      problem.in_words(),
      {"every rank has the mean share of each step, and a broadcast reaches all ranks of a row at once"}};
  if (problem.grid.p > 1) rehearsed.assumptions.emplace_back("the pivots are spread evenly over the rows");
  return rehearsed;
}

}  // namespace multigrain::linpack
