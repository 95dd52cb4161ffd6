// The rows that a shaped kernel reads in one step, side by side in one record. One address then serves all
// assets, copies and trades, where each table would need its own. Steps whose rows are the same share a
// record, so that a long walk stays in the GPU's first cache.
#pragma once

#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace multigrain::pricer {

/// A record starts with an int, which is not 0 if a trade looks at that step.
class StepRecords {
 public:
  /// A row that is read only where a trade looks is left 0 elsewhere, so that more records are the same.
  enum class Read { always, where_watched };

  /// `watched` goes by step, and must outlive this.
  explicit StepRecords(std::span<const int> watched) : watched_(watched) {}

  /// The tables that follow are the next scenario's.
  void begin_scenario() { scenarios_.emplace_back(); }

  /// Returns the row's offset in a record, which is the same for that `name` in every scenario. `table` tells
  /// tables apart: one that the scenario has already keeps its offset. `row_at(step)` is called by bytes().
  template <class RowAt>
  std::uint32_t add(const std::string& name, std::uint32_t table, Read read, RowAt row_at) {
    using Row = decltype(row_at(0));
    const auto [column, is_new] = scenarios_.back().try_emplace(table);
    if (is_new)
      column->second = {offset_for(name, sizeof(Row), alignof(Row)), read, [row_at](int step, std::byte* to) {
                          const Row row = row_at(step);
                          std::memcpy(to, &row, sizeof row);
                        }};
    return column->second.offset;
  }

  [[nodiscard]] std::size_t record_bytes() const;
  /// The records of `together` steps, which is 1 or 4, lie in a row and are shared as a whole. First comes a
  /// std::uint32_t for each scenario and such run, up to a whole chunk, which says where it starts.
  [[nodiscard]] std::vector<std::byte> bytes(int together) const;

 private:
  struct Column {
    std::uint32_t offset = 0;
    Read read = Read::always;
    std::function<void(int step, std::byte* to)> write;
  };

  std::uint32_t offset_for(const std::string& name, std::size_t bytes, std::size_t alignment);

  std::span<const int> watched_;
  std::map<std::string, std::uint32_t> offsets_;
  std::size_t used_bytes_ = sizeof(int);
  std::vector<std::map<std::uint32_t, Column>> scenarios_;  ///< By table.
};

}  // namespace multigrain::pricer
