#include "linpack/solver/panel.hpp"

#include "linpack/kernels/pivots.hpp"

namespace multigrain::linpack {
namespace {

/// Where pivots are found one at a time. Wider strips pass over more memory, and narrower ones make thin
/// products.
constexpr Index stepwise_strip_width = 4;

Index offer_words(const Layout& layout) {
  return 1 + layout.widest() * (layout.down.parts > 1 ? layout.widest() : 1);
}

}  // namespace

Index Panel::words(const Layout& layout) {
  return round_up(layout.widest(), line_alignment) +
         layout.widest() * stride_for(layout.widest() + layout.rows);
}

Panel::Panel(const RankContext& context)
    : context_(context),
      store_(context, words(context.layout),
             context.layout.across.parts > 1 ? words(context.layout) : context.layout.widest()),
      offer_(context, offer_words(context.layout)),
      rival_(1 + context.layout.widest()),
      rounds_(pivot_rounds(context.layout)) {}

View Panel::values() const {
  return {store_.device() + step_.pivot_words(), step_.panel_rows, step_.width, stride_for(step_.panel_rows)};
}

void Panel::begin(const Step& step, const View& matrix) {
  broadcast_.finish();
  step_ = step;
  if (context_.layout.in_column_of(step)) factor(step, matrix, context_.layout.down.parts > 1);
  broadcast_.start(step);
}

void Panel::factor(const Step& step, const View& matrix, bool by_columns) {
  step_ = step;
  const View block_column = matrix.columns_in(step.left, step.right);
  load(block_column);
  whole_strip_width_ = by_columns ? 0 : context_.backend.whole_strip_width(step.panel_rows);
  factor_columns(0, step.width);
  if (whole_strip_width_ == 0) store_.upload(0, step.width);
  // Only U is needed again: b is eliminated along with A.
  if (context_.layout.in_row_of(step))
    context_.backend.reorder(block_column.rows_in(step.top, step.below), diagonal());
}

/// With a copy of the diagonal block on every rank, the search for pivots is all that needs messages.
void Panel::load(const View& block_column) {
  const auto& [layout, backend, messages] = context_;
  backend.reorder(multipliers(), block_column.rows_in(step_.below, layout.rows));
  View block = block_column.rows_in(step_.top, step_.below);
  if (layout.down.parts > 1) {
    const View packed{offer_.device(), step_.width, step_.width, step_.width, Order::by_rows};
    const Index count = step_.width * step_.width;
    Requests requests;
    if (layout.in_row_of(step_)) {
      backend.copy_rows({packed}, {block}, step_.width);
      offer_.download(0, count);
      for (int row = 1; row < layout.down.parts; ++row)
        messages.send(requests, layout.in_my_column(step_.owner_row + row), Tag::diagonal, offer_.host(),
                      count);
    } else {
      messages.receive(requests, layout.in_my_column(step_.owner_row), Tag::diagonal, offer_.host(), count);
    }
    messages.wait(requests);
    if (!layout.in_row_of(step_)) offer_.upload(0, count);
    block = packed;
  }
  backend.reorder(diagonal(), block);
}

/// Recursive LU (Toledo, 1997), which leaves all but the narrow strips to matrix products.
void Panel::factor_columns(Index begin, Index end) {
  const Index strip_width = whole_strip_width_ > 0 ? whole_strip_width_ : stepwise_strip_width;
  const View all = values();
  if (end - begin <= strip_width) {
    const Strip strip{all, begin, end};
    if (whole_strip_width_ > 0) return context_.backend.factor_strip(strip, pivots());
    for (Index column = begin; column < end; ++column) pivot_on(strip, column);
    return;
  }
  const Index middle = begin + round_up((end - begin) / 2, strip_width);
  const View left = all.columns_in(begin, middle), right = all.columns_in(middle, end);
  factor_columns(begin, middle);
  context_.backend.solve_lower(left.rows_in(begin, middle), right.rows_in(begin, middle));
  context_.backend.subtract_product(
      {right.rows_in(middle, all.rows), left.rows_in(middle, all.rows), right.rows_in(begin, middle)});
  factor_columns(middle, end);
}

void Panel::pivot_on(const Strip& strip, Index column) {
  const Axis& down = context_.layout.down;
  const Index width = step_.width;
  context_.backend.offer_pivot(strip.panel, column, context_.layout.in_row_of(step_) ? column : width,
                               offer_.device());
  offer_.download(0, 1 + width);
  double& number = *offer_.host();
  if (const auto row = static_cast<Index>(number); row >= width)
    number = static_cast<double>(down.global(step_.below + row - width) - step_.first);

  choose_best_offer(column);
  store_.host()[column] = number;
  const auto pivot = static_cast<Index>(number);
  const Index global = step_.first + pivot;
  const Index vacated = pivot < width                     ? pivot
                        : down.owner(global) == down.part ? width + down.before(global) - step_.below
                                                          : no_row;
  offer_.upload(1, width);
  context_.backend.eliminate(strip, column, offer_.device() + 1, vacated);
}

void Panel::choose_best_offer(Index column) {
  const auto candidate_in = [column](const double* offer) {
    const auto row = static_cast<int>(offer[0]);
    return row == no_row ? Candidate{} : Candidate{magnitude_of(offer[1 + column]), row};
  };
  double* own = offer_.host();
  const Index count = 1 + step_.width;
  for (const auto [to, from] : rounds_) {
    Requests requests;
    context_.messages.receive(requests, from, Tag::pivot, rival_.data(), count);
    context_.messages.send(requests, to, Tag::pivot, own, count);
    context_.messages.wait(requests);
    Candidate best = candidate_in(own);
    best.keep_better(candidate_in(rival_.data()));
    if (best.row != candidate_in(own).row) std::copy_n(rival_.data(), count, own);
  }
}

}  // namespace multigrain::linpack
