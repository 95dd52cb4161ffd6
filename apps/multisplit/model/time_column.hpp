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

/// `chosen` and `values` are the columns that the case gives for the times and for the values.
TimeColumn find_time_column(const app::CsvTable& table, std::optional<std::size_t> chosen,
                            std::optional<std::size_t> values);

/// Whether a column numbers the rows or names their station.
bool holds_labels(const app::CsvTable& table, std::size_t column);

}  // namespace multigrain::multisplit
