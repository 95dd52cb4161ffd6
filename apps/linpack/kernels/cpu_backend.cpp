// The BLAS runs on one thread, and OpenMP's threads share the work out. So one of them can factor the next
// panel and move messages while the others update the matrix, with any BLAS.
#include <omp.h>

#include <cmath>
#include <exception>
#include <mutex>

#include "linpack/kernels/backend.hpp"
#include "linpack/kernels/blas.hpp"
#include "linpack/kernels/cpu_kernels.hpp"
#include "linpack/kernels/pivots.hpp"
#include "linpack/kernels/triangle.hpp"
#include "linpack/model/system.hpp"

namespace multigrain::linpack {
namespace {

/// The threads that an operation may use. Inside an overlap(), the others are busy.
int free_threads() { return omp_in_parallel() != 0 ? 1 : omp_get_max_threads(); }

/// Calls `body(begin, end)` for ranges of at most `longest` that cover [0, count), on the free threads.
void in_ranges(Index count, Index longest, const auto& body) {
  const int threads = count > longest ? free_threads() : 1;
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (threads > 1)
  for (Index begin = 0; begin < count; begin += longest) body(begin, std::min(begin + longest, count));
}

/// Deals a product out in tiles. The BLAS packs both factors anew for each tile, so the first are large and
/// about square. Later ones shrink, so that the threads end together.
class Tiles {
 public:
  Tiles(const Product& whole, int threads) : whole_(whole), threads_(threads) {
    const auto area = static_cast<double>(whole.c.rows * whole.c.columns);
    const auto side = static_cast<Index>(std::sqrt(area / threads));
    const Index bands = threads == 1 ? 1 : divide_up(whole.c.columns, std::max(side, least_rows));
    band_width_ = round_up(divide_up(whole.c.columns, bands), granule);
  }

  /// From any thread. Nothing when all is dealt.
  std::optional<Product> next(Index most_rows) {
    const std::lock_guard lock(mutex_);
    const auto& [c, a, b] = whole_;
    if (column_ >= c.columns) return std::nullopt;
    const Index width = std::min(band_width_, c.columns - column_);
    const Index remaining = ((c.columns - column_) * c.rows - width * row_) / width;
    const Index fair = threads_ == 1 ? remaining : round_up(2 * remaining / (3 * threads_), granule);
    Index end = row_ + std::max(std::min(fair, most_rows), least_rows);
    if (end + least_rows / 2 > c.rows) end = c.rows;
    const Product tile{c.rows_in(row_, end).columns_in(column_, column_ + width), a.rows_in(row_, end),
                       b.columns_in(column_, column_ + width)};
    row_ = end % c.rows;
    if (row_ == 0) column_ += width;
    return tile;
  }

 private:
  static constexpr Index granule = 48;  ///< A multiple of the register tiles of the usual kernels.
  static constexpr Index least_rows = 2 * granule;

  Product whole_;
  int threads_;
  Index band_width_ = 0;
  Index row_ = 0, column_ = 0;
  std::mutex mutex_;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const std::string& blas) : blas_(blas) {}

  [[nodiscard]] Memory memory() const override { return Memory::host; }
  [[nodiscard]] std::string library() const override { return blas_.name(); }
  [[nodiscard]] std::string speed_warning() const override { return blas_.speed_warning(); }

  void drain() override {}
  void copy(void* to, const void* from, Index bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);  // a rank without rows has no array
  }

  void reorder(const View& to, const View& from) override {
    in_ranges(from.lines(), 16, [&](Index begin, Index end) {
      for (Index i = 0; i < from.length(); ++i)
        for (Index line = begin; line < end; ++line) to.line(i)[line] = from.line(line)[i];
    });
  }

  void copy_rows(const Rows& to, const Rows& from, Index count) override {
    in_ranges(count, 8, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const Index target = to.numbers != nullptr ? to.numbers[i] : i;
        const Index source = from.numbers != nullptr ? from.numbers[i] : i;
        if (target != no_row && source != no_row)
          std::copy_n(from.of.line(source), from.of.columns, to.of.line(target));
      }
    });
  }

  void generate(const Layout& layout, const View& matrix) override {
    const std::vector<Index> columns = global_columns(layout);
    in_ranges(layout.rows, 64, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const Index row = layout.down.global(i);
        double* next = matrix.line(i);
        for (const Index column : columns) *next++ = system_entry(row, column);
        std::fill(next, matrix.line(i) + matrix.columns, 0.0);
      }
    });
  }

  void multiply_system(const Layout& layout, const double* x, double* products, double* magnitudes) override {
    const std::vector<Index> columns = global_columns(layout);
    in_ranges(layout.rows, 64, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const Index row = layout.down.global(i);
        double product = 0, magnitude = 0;
        for (std::size_t j = 0; j < columns.size(); ++j) {
          const double entry = system_entry(row, columns[j]);
          product += entry * x[j];
          magnitude += columns[j] < layout.problem.n ? std::abs(entry) : 0;
        }
        products[i] = product;
        magnitudes[i] = magnitude;
      }
    });
  }

  void subtract_product(const Product& product) override {
    if (product.c.empty()) return;
    const int threads = free_threads();
    Tiles tiles(product, threads);
#pragma omp parallel num_threads(threads) if (threads > 1)
    work_off(tiles);
  }

  void solve_lower(const View& lower, const View& sides) override {
    if (sides.empty()) return;
    if (!sides.by_rows()) return blas_.solve_lower(lower, sides);
    constexpr Index cached_columns = 288;
    const Index ranges = round_up(divide_up(sides.columns, cached_columns), free_threads());
    in_ranges(sides.columns, round_up(divide_up(sides.columns, ranges), 24), [&](Index begin, Index end) {
      constexpr Index few_rows = 8;
      with_isa([&](auto isa) {
        solve_by_halves(lower, sides.columns_in(begin, end), few_rows, blas_, CpuKernels<isa()>::substitute);
      });
    });
  }

  void negated_product(const View& matrix, const double* x, double* y) override {
    in_ranges(matrix.rows, 8, [&](Index begin, Index end) {
      blas_.negated_product(matrix.rows_in(begin, end), x, y + begin);
    });
  }

  void solve_upper(const View& upper, double* x) override { blas_.solve_upper(upper, x); }

  void overlap(const Product& product, const std::function<void()>& work, Transfer& transfer) override {
    if (product.c.empty()) return work();
    const int threads = free_threads();
    Tiles tiles(product, threads);
    std::exception_ptr failure;
#pragma omp parallel num_threads(threads) if (threads > 1)
    {
#pragma omp master
      try {
        work();
        constexpr Index rows_between_polls = 192;
        for (std::optional<Product> tile; transfer.advance() && (tile = tiles.next(rows_between_polls));)
          blas_.subtract_product(*tile);
      } catch (...) {
        failure = std::current_exception();
      }
      work_off(tiles);
    }
    if (failure) std::rethrow_exception(failure);
  }

  void offer_pivot(const View& panel, Index column, Index first_row, double* offer) override {
    offer[0] = no_row;
    if (first_row >= panel.rows) return;
    const Index row =
        first_row + with_isa([&](auto isa) {
          return CpuKernels<isa()>::largest(panel.at(first_row, column), panel.rows - first_row);
        });
    offer[0] = static_cast<double>(row);
    for (Index j = 0; j < panel.columns; ++j) offer[1 + j] = panel.line(j)[row];
  }

  void eliminate(const Strip& strip, Index column, const double* pivot_row, Index vacated) override {
    const View& panel = strip.panel;
    for (Index j = 0; j < panel.columns; ++j) {
      if (vacated != no_row) panel.line(j)[vacated] = panel.line(j)[column];
      panel.line(j)[column] = pivot_row[j];
    }
    with_isa([&](auto isa) {
      CpuKernels<isa()>::eliminate(panel.rows_in(column, panel.rows).columns_in(column, strip.end));
    });
  }

  void trace_pivots(const double* pivots, Index count, Index* sources, Index* displaced) override {
    in_ranges(count, 32, [&](Index begin, Index end) {
      for (auto i = static_cast<int>(begin); i < end; ++i)
        trace_row(i, pivots, static_cast<int>(count), sources, displaced);
    });
  }

 private:
  static std::vector<Index> global_columns(const Layout& layout) {
    std::vector<Index> columns(layout.across.before(layout.problem.n + 1));
    for (Index j = 0; j < std::ssize(columns); ++j) columns[j] = layout.across.global(j);
    return columns;
  }

  void work_off(Tiles& tiles) const {
    while (const std::optional<Product> tile = tiles.next(Problem::largest_n)) blas_.subtract_product(*tile);
  }

  Blas blas_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const std::string& blas) {
  return std::make_unique<CpuBackend>(blas);
}

}  // namespace multigrain::linpack
