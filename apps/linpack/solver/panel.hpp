// A block column: its factorisation in one process column, and its broadcast to the others.
#pragma once

#include "linpack/solver/broadcast.hpp"

namespace multigrain::linpack {

/// It is stored by columns, apart from the matrix.
class Panel {
 public:
  explicit Panel(const RankContext& context);
  Panel(const Panel&) = delete;
  Panel& operator=(const Panel&) = delete;

  /// The room that any step's panel takes.
  static Index words(const Layout& layout);

  /// Collective. Makes this the panel of `step`: its process column takes it from the matrix, factors it and
  /// starts to send it, and the others start to receive it.
  void begin(const Step& step, const View& matrix);
  [[nodiscard]] Broadcast& broadcast() { return broadcast_; }

  /// The local part of begin(), for a trial. With `by_columns`, each pivot passes through the host, as it
  /// does between process rows.
  void factor(const Step& step, const View& matrix, bool by_columns);

  [[nodiscard]] const Step& step() const { return step_; }
  /// For each column, its pivot's row, counted from the diagonal block's first.
  [[nodiscard]] double* pivots() const { return store_.device(); }
  /// L and U of the diagonal block.
  [[nodiscard]] View diagonal() const { return values().rows_in(0, step_.width); }
  /// L for this rank's rows below it.
  [[nodiscard]] View multipliers() const { return values().rows_in(step_.width, step_.panel_rows); }

 private:
  [[nodiscard]] View values() const;
  void load(const View& matrix);
  void factor_columns(Index begin, Index end);
  void pivot_on(const Strip& strip, Index column);
  void choose_best_offer(Index column);

  const RankContext& context_;
  Step step_;
  Mirror<double> store_;
  Index whole_strip_width_ = 0;

  Mirror<double> offer_;  ///< A row's number, and the row. At first, the diagonal block on its way.
  std::vector<double> rival_;
  std::vector<PivotRound> rounds_;
  Broadcast broadcast_{context_, store_};
};

}  // namespace multigrain::linpack
