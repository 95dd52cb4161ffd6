// A simulation that is ready for any engine: a plan, its tables, and what its columns of sums mean.
#pragma once

#include <multigrain/core/error.hpp>

#include <cstring>
#include <utility>
#include <vector>

#include "pricer/kernel/plan.hpp"

namespace multigrain::pricer {

/// The block of bytes behind a plan. Numbers go in as doubles, and are stored in the run's precision. Adding
/// throws InputError beyond 1 GiB.
class TableBlock {
 public:
  explicit TableBlock(bool single) : single_(single) {}

  template <class Row>
  Table<Row> add(const Row* rows, std::size_t count) {
    return {add_bytes(rows, count * sizeof(Row))};
  }
  template <class Row>
  Table<Row> add(const std::vector<Row>& rows) {
    return add(rows.data(), rows.size());
  }
  template <template <class> class Row>
  Reals<Row> add_reals(const std::vector<Row<double>>& rows) {
    static_assert(sizeof(Row<double>) == 2 * sizeof(Row<float>));
    return {add_doubles(rows.data(), rows.size() * sizeof(Row<double>))};
  }
  Reals<Number> add_numbers(const std::vector<double>& numbers) {
    return {add_doubles(numbers.data(), numbers.size() * sizeof(double))};
  }
  template <template <class> class Row>
  Constants<Row> add_constants(const std::vector<Row<double>>& rows) {
    return {add_reals(rows).offset};
  }
  Constants<Number> add_constants(const std::vector<double>& numbers) {
    return {add_numbers(numbers).offset};
  }

  [[nodiscard]] bool single() const { return single_; }
  [[nodiscard]] const std::byte* data() const { return lines_.front().bytes; }
  [[nodiscard]] std::size_t bytes() const { return lines_.size() * sizeof(Line); }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::uint32_t add_bytes(const void* from, std::size_t bytes) {
    const std::size_t offset = this->bytes();
    if (offset + bytes > 1U << 30)
      throw InputError("its tables would take over 1 GiB; use fewer assets, dates, steps or Greeks");
    lines_.resize(lines_.size() + divide_up(bytes, sizeof(Line)));
    if (bytes > 0) std::memcpy(&lines_[offset / sizeof(Line)], from, bytes);
    return static_cast<std::uint32_t>(offset);
  }
  std::uint32_t add_doubles(const void* from, std::size_t bytes) {
    if (!single_ || bytes == 0) return add_bytes(from, bytes);
    std::vector<double> wide(bytes / sizeof(double));
    std::memcpy(wide.data(), from, bytes);
    const std::vector<float> narrow(wide.begin(), wide.end());
    return add_bytes(narrow.data(), bytes / 2);
  }

  bool single_;
  std::vector<Line> lines_ = std::vector<Line>(1);  // so that no table is at offset 0
};

struct Column {
  double scale = 1;  ///< From the column's mean to money.
  double control_mean = 0;
  double level_deviation = 1;  ///< Relative. The smaller it is, the more the rounding of a level counts.
  double cancelled = 0;  ///< The size of the terms that cancel in a difference, whose rounding stays in it.
  double bump = 0;  ///< Of a finite difference, as a fraction of the distance over which the price bends.
  Greek greek = Greek::delta;
  int asset = 0;  ///< In the underlying.
  /// Whether it is read beside all the others of its job, so that no steps are bought for noise below theirs.
  bool pooled = false;
};

struct Job {
  Plan plan;  ///< Its `tables` are for an engine to set.
  TableBlock tables;
  std::vector<Column> columns;
  double asset_steps_per_path = 0;
};

/// Lets a price's other scenarios, which differ in their steps alone, follow the base, if their scratch is
/// small. Only for a kernel that has CoarseWalks.
inline Plan with_coarse_walks(Plan plan) {
  constexpr int most_values = 320;
  const int walks = 1 + plan.other_scenarios;
  if (plan.kernel != Kernel::general || !plan.has_coarse || walks > 1 + most_coarse_walks ||
      walks * plan.slots.values > most_values)
    return plan;
  plan.coarse_walks = std::exchange(plan.other_scenarios, 0);
  plan.has_coarse = false;
  plan.slots.per_walk = std::exchange(plan.slots.values, walks * plan.slots.values);
  return plan;
}

}  // namespace multigrain::pricer
