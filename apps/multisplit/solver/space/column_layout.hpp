// Arrays on the host with a value for each column of a subdomain.
#pragma once

#include <numeric>

#include "multisplit/solver/space/subdomain.hpp"

namespace multigrain::multisplit {

/// A value for each column, or for its low face along one axis.
using Plane = std::vector<double>;

/// Where a Plane has a column. It holds the halo too, and at least one column beyond each side.
class ColumnLayout {
 public:
  explicit ColumnLayout(const Subdomain& domain) : domain_(&domain) {
    for (int axis = 0; axis < 2; ++axis) {
      const int margin = std::max(domain.halo_width(axis), 1);
      first_[axis] = domain.owned().begin[axis] - margin;
      size_[axis] = domain.owned().size(axis) + 2 * margin;
    }
  }

  [[nodiscard]] const Subdomain& domain() const { return *domain_; }
  [[nodiscard]] Plane plane(double value = 0) const { return Plane(Index{size_[0]} * size_[1], value); }
  [[nodiscard]] Index at(int i, int j) const { return (i - first_[0]) + Index{j - first_[1]} * size_[0]; }
  [[nodiscard]] Index stride(int axis) const { return axis == 0 ? 1 : size_[0]; }
  /// The global indices of the lowest cell of the column at a place.
  [[nodiscard]] CellIndex cell_at(Index place) const {
    return domain_->global(
        {first_[0] + static_cast<int>(place % size_[0]), first_[1] + static_cast<int>(place / size_[0]), 0});
  }
  /// The low and high faces of `cells` along an axis.
  [[nodiscard]] static Cells faces(Cells cells, int axis) {
    ++cells.end[axis];
    return cells;
  }
  /// Those of them that no other rank counts as its own.
  [[nodiscard]] Cells owned_faces(int axis) const {
    const halo::Grid& grid = domain_->grid();
    const bool is_last = grid.owned().end[axis] == grid.cells(axis) && !grid.periodic(axis);
    return is_last ? faces(domain_->owned(), axis) : domain_->owned();
  }
  /// Those of `cells` that lie on a side of the grid, which is 2 * axis, plus 1 for the high one.
  [[nodiscard]] Cells side_faces(const Cells& cells, int side) const {
    const int axis = side / 2;
    const Index face = (side % 2 == 0 ? 0 : domain_->grid().cells(axis)) - domain_->origin()[axis];
    return faces(cells, axis).holds(axis, face) ? cells.layer(axis, face) : Cells{};
  }

  /// Calls `visit(place)` for the columns of `cells`, in the order of memory.
  template <class Visit>
  void in_turn(const Cells& cells, Visit visit) const {
    for (int j = cells.begin[1]; j < cells.end[1]; ++j) along_row(cells, j, visit);
  }
  /// The same from several threads. All passes below share the rows alike, so that each thread finds its own
  /// in its cache.
  template <class Visit>
  void each(const Cells& cells, Visit visit) const {
    each_row(cells, [&](int j) { along_row(cells, j, visit); });
  }
  /// Of `value(place)` and 0. No value may be NaN.
  template <class Value>
  [[nodiscard]] double largest(const Cells& cells, Value value) const {
    std::vector<double> of_rows(cells.size(1) + 1);
    each_row(cells, [&](int j) {
      const Index first = at(cells.begin[0], j), end = first + cells.size(0);
      double most = 0;
#pragma omp simd reduction(max : most)
      for (Index place = first; place < end; ++place) most = larger<double>(value(place), most);
      of_rows[j - cells.begin[1]] = most;
    });
    return std::ranges::max(of_rows);
  }
  /// Of `value(place)`, with the same bits for any threads.
  template <class Value>
  [[nodiscard]] double sum(const Cells& cells, Value value) const {
    std::vector<double> of_rows(cells.size(1));
    each_row(cells, [&](int j) {
      const Index first = at(cells.begin[0], j), end = first + cells.size(0);
      double total = 0;
#pragma omp simd reduction(+ : total)
      for (Index place = first; place < end; ++place) total += value(place);
      of_rows[j - cells.begin[1]] = total;
    });
    return std::accumulate(of_rows.begin(), of_rows.end(), 0.0);
  }

  /// All the columns of a Plane.
  [[nodiscard]] Cells whole() const {
    return {{first_[0], first_[1], 0}, {first_[0] + size_[0], first_[1] + size_[1], 1}};
  }
  void copy(const Plane& from, Plane& to) const {
    to.resize(from.size());
    each_row(whole(), [&](int j) { std::copy_n(&from[at(first_[0], j)], size_[0], &to[at(first_[0], j)]); });
  }
  // From and to one component of an array on the host, over `cells`.
  void read(const Array& array, int component, const Cells& cells, Plane& plane) const {
    each_row(cells, [&](int j) {
      std::copy_n(array.row(j, 0, component) + cells.begin[0], cells.size(0), &plane[at(cells.begin[0], j)]);
    });
  }
  void write(const Plane& plane, const Cells& cells, const Array& array, int component) const {
    each_row(cells, [&](int j) {
      std::copy_n(&plane[at(cells.begin[0], j)], cells.size(0), array.row(j, 0, component) + cells.begin[0]);
    });
  }

 private:
  static constexpr Index fewest_columns_for_threads = 3000;

  template <class Visit>
  static void each_row(const Cells& cells, Visit visit) {
    // Even a team of one costs more than a small pass.
    if (Index{cells.size(0)} * cells.size(1) < fewest_columns_for_threads) {
      for (int j = cells.begin[1]; j < cells.end[1]; ++j) visit(j);
      return;
    }
#pragma omp parallel for schedule(static)
    for (int j = cells.begin[1]; j < cells.end[1]; ++j) visit(j);
  }

  template <class Visit>
  void along_row(const Cells& cells, int j, Visit& visit) const {
    for (Index place = at(cells.begin[0], j), end = place + cells.size(0); place < end; ++place) visit(place);
  }

  const Subdomain* domain_;
  std::array<int, 2> first_{}, size_{};
};

}  // namespace multigrain::multisplit
