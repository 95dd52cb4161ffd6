// How a series is found in a table: its header, then its columns, then its times. docs/drivers/inputs.md
// gives the rules.
#pragma once

#include "common/input/csv.hpp"
#include "common/input/entry.hpp"
#include "multisplit/files/units/units.hpp"

namespace multigrain::multisplit {

/// What the rows above the data say of the columns.
struct SeriesHeader {
  app::CsvRow headings;            ///< Empty if there are none.
  app::CsvRow units;               ///< The row below them, if there is one.
  std::vector<app::CsvRow> notes;  ///< Titles, remarks and footnotes. Those of an RDB table are left out.
  app::Words types;                ///< Of a USGS table in RDB format, such as 14n for numbers.

  /// The unit of a column's values: in the row of units, in brackets, or as in flow_m3_s. May be empty.
  [[nodiscard]] std::string unit_of(std::size_t column) const;
};

/// The rates, such as kg/d and cfs, among the words of a text.
app::Words rates_in(const std::string& text);
/// Parted by spaces and punctuation.
app::Words words_of(const std::string& text);

/// `named` are the headings that the case asks for. Throws InputError.
SeriesHeader find_series_header(const app::CsvTable& table, const app::Words& named);

/// Without the unit in brackets.
std::string heading_name(const std::string& heading);
/// "time", "Date (UTC)", "t" or "hours", but not "timestep" or "time zone".
bool heads_times(const std::string& heading);
/// "tz_cd" or "time zone".
bool heads_zones(const std::string& heading);
/// The heading and its endings, as "h" in "time_h" and "UTC" in "Date Time, UTC", from the longest.
app::Words heading_endings(const std::string& heading);
/// What its last brackets hold.
std::string in_brackets(const std::string& heading);

struct SeriesColumns {
  std::size_t time = 0;
  std::optional<std::size_t> clock;  ///< Holds the time of day, if `time` holds bare dates.
  std::optional<std::size_t> zone;
  std::size_t values = 0;
};

/// The headings that the keys `column` and `time_column` name.
app::Words named_headings(const app::Entry& source);

/// By those keys, or without them where the table leaves no doubt. Throws InputError.
SeriesColumns find_series_columns(const app::CsvTable& table, const SeriesHeader& header,
                                  const app::Entry& source);

/// In any order of day, month and year.
bool is_date(const std::string& cell);

/// The time of each of `rows` on the case's axis, by what the table states and by the keys `time_units`,
/// `time_zone` and `date_order` of `source`. Throws InputError.
std::vector<double> read_series_times(const app::CsvTable& table, const std::vector<const app::CsvRow*>& rows,
                                      const SeriesHeader& header, const SeriesColumns& columns,
                                      const app::Entry& source, Timeline& timeline);

/// The numbers in a column of those rows, with the `decimal` of `source` or the table's own mark.
std::vector<double> read_series_numbers(const app::CsvTable& table,
                                        const std::vector<const app::CsvRow*>& rows, std::size_t column,
                                        const app::Entry& source);

}  // namespace multigrain::multisplit
