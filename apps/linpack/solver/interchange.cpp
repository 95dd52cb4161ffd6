#include "linpack/solver/interchange.hpp"

#include <numeric>

#include "linpack/kernels/pivots.hpp"

namespace multigrain::linpack {

Interchange::Interchange(const RankContext& context)
    : context_(context),
      upper_(context, words(context.layout), 0),
      numbers_(context, offset(lists)),
      pivot_rows_(context, context.layout.down.parts > 1 ? words(context.layout) : 0),
      displaced_rows_(context, context.layout.down.parts > 1 ? words(context.layout) : 0) {}

View Interchange::upper(const Step& step) const {
  return {upper_.device(), step.width, context_.layout.columns, stride_for(context_.layout.columns),
          Order::by_rows};
}

void Interchange::plan(const Panel& panel) {
  Index* numbers = numbers_.device();
  context_.backend.trace_pivots(panel.pivots(), panel.step().width, numbers + offset(sources),
                                numbers + offset(displaced));
  if (context_.layout.down.parts > 1) sort_by_owner(panel.step());
}

void Interchange::sort_by_owner(const Step& step) {
  const Axis& down = context_.layout.down;
  numbers_.download(0, offset(local_sources));
  const auto list = [this, numbers = numbers_.host()](List which) { return numbers + offset(which); };
  starts_.assign(down.parts + 1, 0);
  for (Index i = 0; i < step.width; ++i) ++starts_[down.owner(step.first + list(sources)[i]) + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());

  std::vector<Index> next = starts_;
  for (Index i = 0; i < step.width; ++i) {
    const Index source = step.first + list(sources)[i], slot = next[down.owner(source)]++;
    const bool leaves_gap = list(displaced)[i] != no_row;
    list(local_sources)[slot] = down.before(source);
    list(local_displaced)[slot] = leaves_gap ? step.top + list(displaced)[i] : no_row;
    list(gaps)[slot] = leaves_gap ? down.before(source) : no_row;
    list(places_in_upper)[slot] = i;
  }
  numbers_.upload(offset(local_sources), offset(lists) - offset(local_sources));
}

void Interchange::apply(const Panel& panel, const View& matrix, Index begin, Index end) {
  if (begin >= end) return;
  const auto& [layout, backend, messages] = context_;
  const Step& step = panel.step();
  const View columns = matrix.columns_in(begin, end), block_row = upper(step).columns_in(begin, end);
  const View remaining = columns.rows_in(step.top, layout.rows);
  if (layout.down.parts > 1) {
    exchange(step, columns, block_row);
  } else {
    backend.copy_rows({block_row}, {remaining, on_device(sources)}, step.width);
    backend.copy_rows({remaining, on_device(sources)}, {remaining, on_device(displaced)}, step.width);
  }
  backend.solve_lower(panel.diagonal(), block_row);
  if (layout.in_row_of(step)) backend.copy_rows({remaining}, {block_row}, step.width);
}

void Interchange::exchange(const Step& step, const View& columns, const View& upper) {
  const auto& [layout, backend, messages] = context_;
  const Index length = columns.columns, first = starts_[layout.down.part],
              end = starts_[layout.down.part + 1];
  const Index own_start = first * length, own_words = (end - first) * length, all_words = step.width * length;
  const View gathered{pivot_rows_.device(), step.width, length, length, Order::by_rows};
  const View scattered{displaced_rows_.device(), step.width, length, length, Order::by_rows};
  const bool has_diagonal = layout.in_row_of(step);

  backend.copy_rows({gathered.rows_in(first, end)}, {columns, on_device(local_sources) + first}, end - first);
  pivot_rows_.download(own_start, own_words);
  if (has_diagonal) {
    backend.copy_rows({scattered}, {columns, on_device(local_displaced)}, step.width);
    displaced_rows_.download(0, all_words);
  }

  Requests requests;
  for (int distance = 1; distance < layout.down.parts; ++distance) {
    const int row = (layout.down.part + distance) % layout.down.parts, peer = layout.in_my_column(row);
    const Index start = starts_[row] * length, count = starts_[row + 1] * length - start;
    messages.receive(requests, peer, Tag::rows, pivot_rows_.host() + start, count);
    messages.send(requests, peer, Tag::rows, pivot_rows_.host() + own_start, own_words);
    if (has_diagonal) messages.send(requests, peer, Tag::rows, displaced_rows_.host() + start, count);
    if (row == step.owner_row)
      messages.receive(requests, peer, Tag::rows, displaced_rows_.host() + own_start, own_words);
  }
  messages.wait(requests);

  pivot_rows_.upload(0, own_start);
  pivot_rows_.upload(own_start + own_words, all_words - own_start - own_words);
  if (!has_diagonal) displaced_rows_.upload(own_start, own_words);
  backend.copy_rows({columns, on_device(gaps) + first}, {scattered.rows_in(first, end)}, end - first);
  backend.copy_rows({upper, on_device(places_in_upper)}, {gathered}, step.width);
}

}  // namespace multigrain::linpack
