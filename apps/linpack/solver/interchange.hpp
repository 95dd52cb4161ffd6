// Applies a panel's row swaps to the columns on its right, and gives each rank their block row of U.
#pragma once

#include "linpack/solver/panel.hpp"

namespace multigrain::linpack {

/// The swaps are not done one by one. Their net effect is two copies: the pivot rows are gathered on every
/// rank of the process column, and the rows that they displace from the diagonal block fill the gaps.
class Interchange {
 public:
  explicit Interchange(const RankContext& context);

  /// Of a block row, or of a buffer for the rows that travel.
  static Index words(const Layout& layout) { return layout.widest() * stride_for(layout.columns); }

  /// Takes up the pivots of a panel that has arrived.
  void plan(const Panel& panel);
  /// Collective over the process column. For the local columns [begin, end), swaps the rows and solves for U.
  void apply(const Panel& panel, const View& matrix, Index begin, Index end);
  /// That U, by local column.
  [[nodiscard]] View upper(const Step& step) const;

 private:
  /// Lists of row numbers. With several process rows, the last four are sorted by the pivot row's owner.
  enum List { sources, displaced, local_sources, local_displaced, gaps, places_in_upper, lists };

  [[nodiscard]] Index offset(List list) const { return list * context_.layout.widest(); }
  [[nodiscard]] const Index* on_device(List list) const { return numbers_.device() + offset(list); }
  void sort_by_owner(const Step& step);
  void exchange(const Step& step, const View& columns, const View& upper);

  const RankContext& context_;
  Mirror<double> upper_;
  Mirror<Index> numbers_;
  Mirror<double> pivot_rows_, displaced_rows_;
  std::vector<Index> starts_;  ///< Of each process row's part of the sorted lists, and their end.
};

}  // namespace multigrain::linpack
