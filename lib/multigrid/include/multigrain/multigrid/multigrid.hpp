// Solves div(eps grad u) = -f on a structured 2-D grid, by conjugate gradients with a multigrid
// preconditioner. The equation of a free node i is
//
//   sum over its links to nodes j of  weight(i, j) * (u[i] - u[j])  =  f[i]
//
//   halo::Grid grid{comm, {.cells = {nx, ny}}};  // a cell of the grid is a node here
//   multigrid::Solver solver{grid, {.east = {east.data()}, .north = {north.data()}, .fixed = {mask.data()}}};
//   const multigrid::Result result = solver.solve({u.data()}, {f.data()}, {.reduction = 1e-10});
//
// All results have the same bits for any ranks, blocks, threads, instruction set and device.
#pragma once

#include <multigrain/core/placement.hpp>
#include <multigrain/halo/exchange.hpp>

#include <cstdint>
#include <functional>
#include <memory>

namespace multigrain::multigrid {

/// One of the caller's arrays, with a value for each node of this rank's block, and x fastest. It needs no
/// halo. A solver on the GPU takes host or GPU memory. No call keeps the pointer.
template <class T>
struct Array {
  T* data = nullptr;  ///< The block's first node.
  Index pitch = 0;    ///< In elements, from one row to the next. 0 means the block's width.
};

/// The same, to be read. Without `data`, every node of the block has `value`.
template <class T>
struct Values {
  const T* data = nullptr;
  Index pitch = 0;
  T value = 0;
};

/// A symmetric 5-point operator. Weights are finite and not negative. No flux passes a link of weight 0 or
/// the grid's edge, and the weights of links that would leave the grid are not read.
struct Operator {
  Values<double> east{nullptr, 0, 1};   ///< The weight of the link from (x, y) to (x + 1, y).
  Values<double> north{nullptr, 0, 1};  ///< To (x, y + 1).
  /// Where it is not 0, a node keeps its value. So does one whose links all have weight 0.
  Values<std::uint8_t> fixed;
};

struct Options {
  Device device = Device::cpu;  ///< May differ by rank. The GPU is the current one.
  /// All work on the GPU is queued here, after the caller's own. It has ended when a call returns.
  gpu::StreamHandle stream = nullptr;
  halo::Variant variant = halo::Variant::persistent;
  halo::Transport transport = halo::Transport::staged;
  /// A level of at most this many nodes is solved directly; from 4 to 1024, and the same on all ranks. Fewer
  /// lose thin walls and channels, but make update() cheaper on a small grid.
  int direct_nodes = 300;
};

/// Of r = f - A u over the free nodes. It is computed from u in double precision in every iteration, never by
/// recurrence. Its own rounding error is added, so these are upper bounds for the u that is returned.
struct Residual {
  double largest = 0;  ///< Of |r|.
  double scaled = 0;   ///< The largest |r| / (the sum of the node's weights).
};

struct Progress {
  int iterations = 0;  ///< Of this call.
  Residual residual;
};

/// A solve ends when any one of the three tolerances is met. The same on all ranks.
struct Goal {
  double largest = 0;    ///< For Residual::largest.
  double scaled = 0;     ///< For Residual::scaled.
  double reduction = 0;  ///< For Residual::largest, as a fraction of the first guess's.
  int max_iterations = 500;
  /// Is called on every rank before each iteration. It returns false, on all ranks or none, to stop. It may
  /// call copy_solution() and copy_direction().
  std::function<bool(const Progress&)> proceed;
};

enum class Ending {
  converged,
  stopped,  ///< By Goal::proceed.
  stalled,  ///< The residual has stopped falling, as it does at the level of u's rounding.
  out_of_iterations
};

struct Result {
  Ending ending = Ending::converged;
  int iterations = 0;
  Residual residual;
  /// The largest |mean of f| that was taken from a floating piece: see Solver.
  double imbalance = 0;
};

struct Statistics {
  int levels = 0;
  Index floating_pieces = 0;
  Index bytes = 0;  ///< That this rank holds on its device. The first solve adds 12 for each node, and f 8.
  halo::Statistics halo;  ///< This rank's traffic, on all levels.
};

/// Is set up once, and solves any number of times. It holds copies of all that it needs.
///
/// A *floating piece* is a set of linked free nodes with no link to a fixed one. Its equations have a
/// solution only if f sums to 0 there, and then one for each added constant. So the solver takes the piece's
/// mean from f, and returns the solution whose mean over the piece is 0, but for rounding.
///
/// All calls but statistics() are collective over the grid's ranks, whose blocks may be empty. Bad input
/// throws the same InputError on every rank.
class Solver {
 public:
  /// The grid has two axes, neither periodic.
  Solver(const halo::Grid& grid, const Operator& a, const Options& options = {});
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  /// Takes other weights and fixed nodes. It keeps its memory and its plans of exchange where it can.
  void update(const Operator& a);

  /// `u` comes with the values of the fixed nodes and a first guess at the others, and leaves with the last
  /// iterate. Given the `direction` that was copied with that guess, it goes on with the bits of an unbroken
  /// solve, provided that no piece floats.
  Result solve(Array<double> u, Values<double> f, const Goal& goal, Values<float> direction = {});

  /// solve() in three steps, so that one array of the caller's can carry f, the direction and u in turn.
  /// resume() takes the f and the direction that the solver holds, which are 0 after update().
  void set_source(Values<double> f);
  void set_direction(Values<float> direction);
  Result resume(Array<double> u, const Goal& goal);

  /// The iterate and the last search direction, during Goal::proceed or after a solve: all that a checkpoint
  /// needs.
  void copy_solution(Array<double> u) const;
  void copy_direction(Array<float> direction) const;

  [[nodiscard]] Statistics statistics() const;

 private:
  class State;
  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace multigrain::multigrid
