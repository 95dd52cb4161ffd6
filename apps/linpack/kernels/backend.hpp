// The operations of the factorisation, on one device.
#pragma once

#include <multigrain/core/buffer.hpp>

#include <functional>
#include <memory>
#include <string>

#include "linpack/kernels/view.hpp"
#include "linpack/model/layout.hpp"

namespace multigrain::linpack {

/// Some rows of a matrix that is stored by rows.
struct Rows {
  View of;
  const Index* numbers = nullptr;  ///< By default 0, 1, 2, ...
};

/// The columns [begin, end) of a panel, whose earlier columns are factored and applied to these.
struct Strip {
  View panel;
  Index begin = 0, end = 0;
};

/// Messages that move while a product is computed.
class Transfer {
 public:
  virtual ~Transfer() = default;
  /// Waits only for ranks that are ready. False once all have been delivered.
  virtual bool advance() = 0;
  virtual void finish() = 0;
};

/// Pointers are to the back end's memory. Operations take effect in the order of their calls, but a GPU only
/// queues them. A view may be empty.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual Memory memory() const = 0;
  /// Where the products come from.
  [[nodiscard]] virtual std::string library() const = 0;
  /// What slows that library down, and the cure. Empty if nothing is known.
  [[nodiscard]] virtual std::string speed_warning() const { return ""; }

  /// Waits for all that was queued, other than the product of an overlap() that is under way.
  virtual void drain() = 0;
  /// Either side may be the host's memory.
  virtual void copy(void* to, const void* from, Index bytes) = 0;
  /// Between views of opposite order.
  virtual void reorder(const View& to, const View& from) = 0;
  /// Passes over a pair in which a number is no_row. No row may be both read and written.
  virtual void copy_rows(const Rows& to, const Rows& from, Index count) = 0;

  /// Writes the rank's part of [A b], by rows.
  virtual void generate(const Layout& layout, const View& matrix) = 0;
  /// For each local row, over the local columns: [A b] x into `products`, and Σ |a| into `magnitudes`.
  virtual void multiply_system(const Layout& layout, const double* x, double* products,
                               double* magnitudes) = 0;

  virtual void subtract_product(const Product& product) = 0;
  /// sides ← L⁻¹ sides, where L has a unit diagonal and is stored by columns.
  virtual void solve_lower(const View& lower, const View& sides) = 0;
  /// y ← −matrix x, for a matrix that is stored by rows and not empty.
  virtual void negated_product(const View& matrix, const double* x, double* y) = 0;
  /// x ← U⁻¹ x, where U is stored by rows.
  virtual void solve_upper(const View& upper, double* x) = 0;

  /// Subtracts the product while the calling thread does `work`, which must not touch what the product writes
  /// nor write what it reads, and while `transfer` moves. Later operations come after both.
  virtual void overlap(const Product& product, const std::function<void()>& work, Transfer& transfer) = 0;

  /// Finds the largest entry of a panel's column from `first_row` on. Writes its row's number, or no_row, and
  /// then that whole row, into `offer`.
  virtual void offer_pivot(const View& panel, Index column, Index first_row, double* offer) = 0;
  /// Moves row `column` to `vacated`, unless that is no_row, and puts `pivot_row` in its place. Then
  /// eliminates that column below it, within the strip.
  virtual void eliminate(const Strip& strip, Index column, const double* pivot_row, Index vacated) = 0;
  /// The widest strip that factor_strip() takes from a panel of so many rows; 0 if it takes none.
  [[nodiscard]] virtual Index whole_strip_width(Index /*rows*/) const { return 0; }
  /// The last two operations for each column, where the panel is on one rank. Notes the pivots' rows.
  virtual void factor_strip(const Strip& /*strip*/, double* /*pivots*/) {}
  /// trace_row() for each row.
  virtual void trace_pivots(const double* pivots, Index count, Index* sources, Index* displaced) = 0;
};

/// `blas` names a shared library; if it is empty, OpenBLAS or else the system's BLAS is taken. Throws Error
/// if the library cannot be loaded.
std::unique_ptr<Backend> make_cpu_backend(const std::string& blas = "");
/// On the current GPU, in a build with CUDA. Throws likewise for cuBLAS.
std::unique_ptr<Backend> make_gpu_backend();

}  // namespace multigrain::linpack
