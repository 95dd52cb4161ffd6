// Solves the benchmark's system by LU with partial pivoting, on a grid of ranks.
#pragma once

#include <array>

#include "common/solver/observer.hpp"
#include "linpack/solver/interchange.hpp"

namespace multigrain::linpack {

/// What the parts of one step take on one rank, each by itself.
struct StepTimes {
  double panel_s = 0, interchange_s = 0, update_s = 0;
};

/// Between process rows, `hidden` interchanges rows in one part of the columns while the other is updated.
/// That pays where the update needs no core, so `automatic` chooses it if all ranks have GPUs.
enum class Interchanges { automatic, hidden };

/// All members but the accessors are collective. They return with the GPU drained.
class Solver {
 public:
  /// Allocates, and generates the system. `comm` has as many ranks as the problem's grid.
  Solver(const Problem& problem, MPI_Comm comm, Backend& backend,
         Interchanges interchanges = Interchanges::automatic);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  /// What a rank allocates whose back end works in `memory`.
  static app::MemoryNeed memory_need(const Layout& layout, Memory memory);

  /// Turns [A b] into [U y]. False if an observer asked to stop.
  bool factor(app::Observer& observer);
  /// Solves U x = y.
  void substitute();
  /// All of x, on every rank.
  std::vector<double> solution();
  /// Holds x against a system that is generated anew.
  Norms check();

  /// For a trial on one rank, in place of factor(). Panel::factor() explains `by_columns`.
  StepTimes time_step(Index number, bool by_columns);

  [[nodiscard]] const Layout& layout() const { return context_.layout; }
  /// This rank's part, in the back end's memory.
  [[nodiscard]] View matrix() const;
  [[nodiscard]] const meter::Activity& activity() { return messages_.activity(); }

 private:
  [[nodiscard]] Product update_of(const Panel& panel, Index begin, Index end) const;
  void take_up(Panel& panel);
  void eliminate(const Panel& panel, Panel& next, const Step& next_step);
  void substitute_block(const Step& step);

  Messages messages_;
  RankContext context_;
  Buffer<double> matrix_;
  std::array<Panel, 2> panels_;
  Interchange interchange_;
  Mirror<double> x_;      ///< By local column. At b's it holds −1, so that [A b] x is the residual.
  Mirror<double> block_;  ///< One block of x, or a partial sum for it.
  bool hides_interchange_;
  Index ready_ = 0;  ///< The local column from which on the present panel's U is known.
};

}  // namespace multigrain::linpack
