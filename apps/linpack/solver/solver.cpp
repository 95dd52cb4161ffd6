#include "linpack/solver/solver.hpp"

#include <fmt/format.h>

#include <cmath>

#include "linpack/model/system.hpp"

namespace multigrain::linpack {
namespace {

/// Asks all ranks at each step whether to stop, and reads the answer some steps later. Ranks are up to a step
/// apart, which is what hides the panels, so a poll that waited would cost a panel's time.
class StopPoll {
 public:
  explicit StopPoll(Messages& messages)
      : messages_(messages), lag_(size_of(messages.comm()) > 1 ? most_lag : 1) {
    requests_.fill(MPI_REQUEST_NULL);
  }

  bool stops(Index step, bool wish) {
    const Index slot = step % lag_;
    messages_.wait({&requests_[slot], 1});
    if (wishes_[slot] != 0) return true;
    wishes_[slot] = wish ? 1 : 0;
    check_mpi(
        MPI_Iallreduce(MPI_IN_PLACE, &wishes_[slot], 1, MPI_INT, MPI_MAX, messages_.comm(), &requests_[slot]),
        "MPI_Iallreduce");
    return false;
  }
  void finish() { messages_.wait(requests_); }

 private:
  static constexpr int most_lag = 4;
  Messages& messages_;
  int lag_;
  std::array<int, most_lag> wishes_{};
  std::array<MPI_Request, most_lag> requests_{};  ///< MPI lets nobody cancel or free a collective's.
};

/// A NaN among the values gives a NaN.
double largest_magnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values)
    if (std::isnan(value) || std::abs(value) > largest) largest = std::abs(value);
  return largest;
}

}  // namespace

Solver::Solver(const Problem& problem, MPI_Comm comm, Backend& backend, Interchanges interchanges)
    : messages_(comm),
      context_{Layout(problem, rank_of(comm)), backend, messages_},
      matrix_(layout().rows * stride_for(layout().columns), backend.memory()),
      panels_{Panel(context_), Panel(context_)},
      interchange_(context_),
      x_(context_, layout().columns),
      block_(context_, layout().widest()),
      hides_interchange_(problem.grid.p > 1 && (interchanges == Interchanges::hidden ||
                                                on_all_ranks(comm, backend.memory() == Memory::device))) {
  backend.generate(layout(), matrix());
  std::fill_n(x_.host(), layout().columns, 0.0);
  const Axis& across = layout().across;
  if (across.owner(problem.n) == across.part) x_.host()[across.before(problem.n)] = -1;
  x_.upload(0, layout().columns);
  backend.drain();
}

app::MemoryNeed Solver::memory_need(const Layout& layout, Memory memory) {
  const auto bytes = [](Index words) { return static_cast<double>(words) * sizeof(double); };
  const bool several_rows = layout.down.parts > 1, several_columns = layout.across.parts > 1;
  const double panels = 2 * bytes(Panel::words(layout)), block_row = bytes(Interchange::words(layout));
  const double exchanged = several_rows ? 2 * block_row + 2 * bytes(layout.widest() * layout.widest()) : 0;
  const double vectors = bytes(layout.columns + 2 * layout.rows + 12 * layout.widest());
  const double own =
      bytes(layout.rows * stride_for(layout.columns)) + panels + block_row + exchanged + vectors;
  const double check = bytes(4 * layout.problem.n);
  if (memory != Memory::device) return {.host_bytes = own + check};
  return {.host_bytes = (several_columns ? panels : 0) + exchanged + vectors + check, .gpu_bytes = own};
}

View Solver::matrix() const {
  return {matrix_.data(), layout().rows, layout().columns, stride_for(layout().columns), Order::by_rows};
}

Product Solver::update_of(const Panel& panel, Index begin, Index end) const {
  return {matrix().rows_in(panel.step().below, layout().rows).columns_in(begin, end), panel.multipliers(),
          interchange_.upper(panel.step()).columns_in(begin, end)};
}

bool Solver::factor(app::Observer& observer) {
  panels_[0].begin(layout().step(0), matrix());
  take_up(panels_[0]);
  StopPoll poll(messages_);
  const Index steps = layout().steps();
  Index k = 0;
  for (; k + 1 < steps && !poll.stops(k, observer.interrupted()); ++k) {
    eliminate(panels_[k % 2], panels_[(k + 1) % 2], layout().step(k + 1));
    if (rank_of(messages_.comm()) == 0)
      observer.progress(1 - std::pow(1 - static_cast<double>(k + 1) / static_cast<double>(steps), 3), [&] {
        return fmt::format("column {} of {}", layout().step(k + 1).first, layout().problem.n);
      });
  }
  const Panel& last = panels_[k % 2];
  interchange_.apply(last, matrix(), last.step().right, ready_);
  poll.finish();
  for (Panel& panel : panels_) panel.broadcast().finish();
  context_.backend.drain();
  return k + 1 == steps;
}

/// Finds U for the columns that are up to date. With hidden interchanges, that leaves a third for later.
void Solver::take_up(Panel& panel) {
  const Index right = panel.step().right, end = layout().columns;
  const Index left_for_later = hides_interchange_ ? round_up((end - right) / 3, line_alignment) : 0;
  ready_ = std::clamp(right + left_for_later, ready_, end);
  panel.broadcast().wait_for_arrival();
  interchange_.plan(panel);
  interchange_.apply(panel, matrix(), ready_, end);
}

/// One step, with look-ahead: the next panel's columns are updated first, and that panel is factored and sent
/// while the other columns are updated.
void Solver::eliminate(const Panel& panel, Panel& next, const Step& next_step) {
  Backend& backend = context_.backend;
  const Index begin = panel.step().right, after_next = next_step.right, split = std::max(ready_, after_next);
  const auto look_ahead = [&] {
    interchange_.apply(panel, matrix(), begin, ready_);
    backend.subtract_product(update_of(panel, begin, after_next));
  };
  if (!hides_interchange_) look_ahead();  // with all threads
  backend.overlap(
      update_of(panel, split, layout().columns),
      [&] {
        if (hides_interchange_) look_ahead();
        next.begin(next_step, matrix());
      },
      next.broadcast());
  backend.overlap(
      update_of(panel, after_next, split), [&] { take_up(next); }, next.broadcast());
}

void Solver::substitute() {
  for (Index k = layout().steps() - 1; k >= 0; --k) substitute_block(layout().step(k));
  context_.backend.drain();
}

/// The block's process row sums its products with the known part of x onto the diagonal block's rank, which
/// solves for the block of x and hands it down its process column.
void Solver::substitute_block(const Step& step) {
  const auto& [layout, backend, messages] = context_;
  const Index width = step.width;
  const int diagonal_rank = layout.rank_at(step.owner_row, step.owner_column);
  const View block_row = matrix().rows_in(step.top, step.below);
  Requests requests;
  if (layout.in_row_of(step)) {
    if (step.right < layout.columns) {
      backend.negated_product(block_row.columns_in(step.right, layout.columns), x_.device() + step.right,
                              block_.device());
      if (layout.across.parts > 1) block_.download(0, width);
    } else {
      std::fill_n(block_.host(), width, 0.0);
    }
    if (!layout.in_column_of(step))
      messages.send(requests, diagonal_rank, Tag::solution, block_.host(), width);
  }
  if (!layout.in_column_of(step)) return messages.wait(requests);

  if (layout.in_row_of(step)) {
    std::vector<double> sums((layout.across.parts - 1) * width);
    for (int other = 1; other < layout.across.parts; ++other)
      messages.receive(requests, layout.in_my_row(step.owner_column + other), Tag::solution,
                       &sums[(other - 1) * width], width);
    messages.wait(requests);
    for (Index i = 0; i < std::ssize(sums); ++i) block_.host()[i % width] += sums[i];
    if (!sums.empty()) block_.upload(0, width);
    backend.solve_upper(block_row.columns_in(step.left, step.right), block_.device());
    if (layout.down.parts > 1) block_.download(0, width);
    for (int other = 1; other < layout.down.parts; ++other)
      messages.send(requests, layout.in_my_column(step.owner_row + other), Tag::solution, block_.host(),
                    width);
    messages.wait(requests);
  } else {
    messages.receive(requests, diagonal_rank, Tag::solution, block_.host(), width);
    messages.wait(requests);
    block_.upload(0, width);
  }
  backend.copy(x_.device() + step.left, block_.device(), width * Index{sizeof(double)});
}

std::vector<double> Solver::solution() {
  const Axis& across = layout().across;
  std::vector<double> x(layout().problem.n);
  x_.download(0, layout().columns);
  if (layout().down.part == 0)
    for (Index j = 0; j < across.before(layout().problem.n); ++j) x[across.global(j)] = x_.host()[j];
  global_sum(messages_.comm(), x);
  return x;
}

Norms Solver::check() {
  const Index n = layout().problem.n, rows = layout().rows;
  Mirror<double> sums(context_, 2 * rows);
  context_.backend.multiply_system(layout(), x_.device(), sums.device(), sums.device() + rows);
  sums.download(0, 2 * rows);
  std::vector<double> residuals(n), magnitudes(n), b(n);
  for (Index i = 0; i < rows; ++i) {
    residuals[layout().down.global(i)] = sums.host()[i];
    magnitudes[layout().down.global(i)] = sums.host()[rows + i];
  }
  global_sum(messages_.comm(), residuals);
  global_sum(messages_.comm(), magnitudes);
  for (Index i = 0; i < n; ++i) b[i] = system_entry(i, n);
  return {.residual = largest_magnitude(residuals),
          .a = largest_magnitude(magnitudes),
          .x = largest_magnitude(solution()),
          .b = largest_magnitude(b)};
}

StepTimes Solver::time_step(Index number, bool by_columns) {
  const Step step = layout().step(number);
  Panel& panel = panels_[0];
  const auto timed = [&](const auto& work) {
    const host::Stopwatch watch;
    work();
    context_.backend.drain();
    return watch.seconds();
  };
  return {.panel_s = timed([&] { panel.factor(step, matrix(), by_columns); }),
          .interchange_s = timed([&] {
            interchange_.plan(panel);
            interchange_.apply(panel, matrix(), step.right, layout().columns);
          }),
          .update_s = timed(
              [&] { context_.backend.subtract_product(update_of(panel, step.right, layout().columns)); })};
}

}  // namespace multigrain::linpack
