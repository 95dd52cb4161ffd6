// Where a CSV table keeps its times. docs/inputs.md gives the rules.
#pragma once

#include "common/csv.hpp"
#include "multisplit/model/calendar.hpp"

namespace multigrain::multisplit {

struct TimeColumn {
  std::size_t column = 0;
  std::optional<std::size_t> clock;  ///< Holds the time of day, if `column` holds bare dates.
  std::string warning;               ///< If the choice is a guess.

  [[nodiscard]] bool uses(std::size_t other) const { return other == column || other == clock; }
  /// Throws InputError.
  [[nodiscard]] double time_in(const app::CsvTable& table, const app::CsvRow& row,
                               const TimeUnits& units) const;
};

/// `values` is the column that the case gives for the values.
TimeColumn find_time_column(const app::CsvTable& table, std::optional<std::size_t> values,
                            const TimeUnits& units);
/// For the one column that the case gives for the times. It is read alone, unless it holds clocks like 06:30.
TimeColumn chosen_time_column(const app::CsvTable& table, std::size_t column);

/// Whether a column numbers the rows or names their station.
bool holds_labels(const app::CsvTable& table, std::size_t column);

}  // namespace multigrain::multisplit
