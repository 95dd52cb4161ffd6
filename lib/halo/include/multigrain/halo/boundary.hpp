// What an exchange writes into the halo beyond a non-periodic edge of the grid.
//
//   .boundary = Fill::zero_gradient()                                      on every side
//   .boundary = {Fill::mirror({1}), Fill::mirror({2})}                     by axis
//   .boundary = {{Fill::value(1), Fill::zero_gradient()}, Fill::mirror()}  by side
#pragma once

#include <multigrain/halo/box.hpp>
#include <multigrain/halo/number.hpp>

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

namespace multigrain::halo {

/// Evenly spaced cells, in global indices.
struct CellRow {
  Triple first{};
  Triple step{};
  Index count = 1;

  constexpr Triple operator[](Index n) const {
    return {first[0] + n * step[0], first[1] + n * step[1], first[2] + n * step[2]};
  }
};

/// The rule for one side. `Fill{}` leaves the cells alone.
///
/// A cell's numbers are counted from 0: those of its element, for one component after another. A value is
/// one number for all of them, an array with one for each, or an element. Numbers are converted to the
/// field's.
struct Fill {
  enum class Kind { none, value, zero_gradient, mirror, function };

  template <class T>
  static Fill value(const T& constant) {
    Fill fill = function([constant](Index, Index, Index) { return constant; });
    fill.kind = Kind::value;
    return fill;
  }
  static Fill value(std::initializer_list<double> numbers) { return value(std::vector<double>(numbers)); }
  static Fill value(const std::vector<double>& numbers) {
    const auto give = [numbers](const CellRow& row, void* results) {
      for (Index n = 0; n < row.count; ++n)
        std::copy(numbers.begin(), numbers.end(), static_cast<double*>(results) + n * numbers.size());
    };
    return {Kind::value, {}, false, Number::float64, numbers.size() * sizeof(double), give};
  }

  /// Repeats the last value inside the grid.
  static Fill zero_gradient() { return {Kind::zero_gradient}; }

  /// Reflects the values in the edge, and changes the sign of the `flipped` numbers. On a staggered axis the
  /// value on the edge itself is an owned one, and stays as it is.
  static Fill mirror(std::vector<int> flipped = {}) { return {Kind::mirror, std::move(flipped)}; }
  /// A mirror that flips all numbers.
  static Fill odd_mirror() { return {Kind::mirror, {}, true}; }

  /// `at(i, j, k)`, `at(i, j)` or `at(i)` gives the value of the cell with these global indices. The thread
  /// that starts an exchange calls it anew, on the host, so it may depend on the time.
  template <class Function>
  static Fill function(Function at) {
    using Result = decltype(call(at, Triple{}));
    static_assert(std::is_trivially_copyable_v<Result>, "a fill gives a number, a std::array or an element");
    const auto give = [at](CellRow row, void* results) mutable {
      for (Index n = 0; n < row.count; ++n) {
        const Result given = call(at, row[n]);
        std::memcpy(static_cast<std::byte*>(results) + n * sizeof given, &given, sizeof given);
      }
    };
    return {Kind::function, {}, false, number_of<Result>, sizeof(Result), give};
  }

  Kind kind = Kind::none;
  std::vector<int> flipped{};
  bool flips_all = false;
  /// For a value or a function: `evaluate` writes `result_bytes` of such numbers for each cell.
  Number result_number = Number::unknown;
  std::size_t result_bytes = 0;
  std::function<void(const CellRow& row, void* results)> evaluate{};

 private:
  template <class Function>
  static auto call(Function& at, const Triple& cell) {
    if constexpr (std::is_invocable_v<Function&, Index, Index, Index>)
      return at(cell[0], cell[1], cell[2]);
    else if constexpr (std::is_invocable_v<Function&, Index, Index>)
      return at(cell[0], cell[1]);
    else
      return at(cell[0]);
  }
};

/// The fills before and after the grid, on one axis.
struct Fills {
  Fill low;
  Fill high;

  Fills() = default;
  Fills(const Fill& both) : low(both), high(both) {}
  Fills(Fill before, Fill after) : low(std::move(before)), high(std::move(after)) {}
};

/// The fills of all sides. Those of a periodic axis, and of one that the grid lacks, are ignored.
///
/// Corners are as if x were filled first, then y and then z, each over the others' halos. A cell beyond a
/// side that has no fill is left alone.
class Boundary {
 public:
  Boundary() = default;
  Boundary(const Fill& all) : sides_(6, all) {}
  Boundary(const Fills& x, const Fills& y = {}, const Fills& z = {})
      : sides_{x.low, x.high, y.low, y.high, z.low, z.high} {}

  /// `side` is 0 before the grid, and 1 after it.
  [[nodiscard]] const Fill& operator()(int axis, int side) const {
    static const Fill none;
    return sides_.empty() ? none : sides_[2 * axis + side];
  }

 private:
  std::vector<Fill> sides_;  ///< Empty by default, so that options without fills can be constexpr.
};

}  // namespace multigrain::halo
