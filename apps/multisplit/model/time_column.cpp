#include "multisplit/model/time_column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "multisplit/model/time_headings.hpp"

namespace multigrain::multisplit {
namespace {

const std::string& cell_at(const app::Words& cells, std::size_t column) {
  static const std::string none;
  return column < cells.size() ? cells[column] : none;
}

/// What one column looks like.
class CsvColumn {
 public:
  CsvColumn(const app::CsvTable& table, std::size_t index) : table_(table), index_(index) {}

  [[nodiscard]] const std::string& heading() const { return cell_at(table_.header, index_); }
  [[nodiscard]] bool is_headed() const { return table_.header.size() > 1; }
  [[nodiscard]] bool is_headed_index() const {
    return is_headed() && (heading_words(heading()).empty() ||
                           opens_with({"unnamed", "index", "row", "n", "no", "nr", "record"}));
  }
  [[nodiscard]] bool is_headed_station() const {
    return is_headed() && !suggests_times(heading()) &&
           opens_with(
               {"id", "station", "stationid", "site", "siteid", "gauge", "gage", "sensor", "location"});
  }

  [[nodiscard]] bool has_dates() const { return to_date(first()).has_value(); }
  [[nodiscard]] bool has_bare_dates() const { return has_dates() && first().size() <= 10; }
  [[nodiscard]] bool has_clocks() const { return first().find(':') <= 2; }
  /// As 0630 or 063000.
  [[nodiscard]] bool has_compact_clocks() const {
    return all_cells([](const std::string& cell) {
      return (cell.size() == 4 || cell.size() == 6) &&
             cell.find_first_not_of("0123456789") == std::string::npos && to_date("2000-01-01 " + cell);
    });
  }
  [[nodiscard]] bool has_hours_of_day() const {
    return opens_with({"hour", "hr", "hh"}) && all_cells([&](const std::string& cell) {
             const auto hour = table_.to_number(cell);
             return hour && *hour >= 0 && *hour <= 24;
           });
  }
  [[nodiscard]] bool has_no_numbers() const {
    return all_cells([&](const std::string& cell) { return !table_.to_number(cell); });
  }

  [[nodiscard]] bool is_constant() const {
    return table_.rows.size() > 1 && longest_repeat() == table_.rows.size();
  }
  [[nodiscard]] bool never_falls() const { return all_steps(std::less_equal{}); }
  [[nodiscard]] bool rises() const { return all_steps(std::less{}); }
  [[nodiscard]] bool counts_rows() const {
    return (first() == "0" || first() == "1") &&
           all_steps([](double from, double to) { return to == from + 1; });
  }
  /// The most rows in a run that hold the same.
  [[nodiscard]] std::size_t longest_repeat() const {
    std::size_t longest = 1;
    for (std::size_t n = 1, run = 1; n < table_.rows.size(); ++n) {
      run = at(n) == at(n - 1) ? run + 1 : 1;
      longest = std::max(longest, run);
    }
    return longest;
  }

 private:
  [[nodiscard]] const std::string& at(std::size_t row) const {
    return cell_at(table_.rows[row].cells, index_);
  }
  [[nodiscard]] const std::string& first() const { return at(0); }
  [[nodiscard]] bool opens_with(const app::Words& openers) const {
    const app::Words words = heading_words(heading());
    return !words.empty() && std::count(openers.begin(), openers.end(), words[0]) > 0;
  }
  bool all_cells(const std::function<bool(const std::string&)>& holds) const {
    return std::all_of(table_.rows.begin(), table_.rows.end(),
                       [&](const app::CsvRow& row) { return holds(cell_at(row.cells, index_)); });
  }
  bool all_steps(const std::function<bool(double, double)>& holds) const {
    auto from = table_.to_number(first());
    for (std::size_t n = 1; from && n < table_.rows.size(); ++n) {
      const auto to = table_.to_number(at(n));
      from = to && holds(*from, *to) ? to : std::nullopt;
    }
    return from.has_value();
  }

  const app::CsvTable& table_;
  std::size_t index_;
};

TimeColumn guessed(const app::CsvTable& table, std::size_t column, const std::string& doubt) {
  return {.column = column,
          .warning =
              fmt::format("{}: the times are read from column {}, {}; choose their column with 'time_column'",
                          table.file, column + 1, doubt)};
}

/// The first column after the first that has dates, or the heading and the order of times.
std::optional<std::size_t> rival_of_first(const app::CsvTable& table, std::optional<std::size_t> values) {
  // A table of many loads is searched once for each.
  constexpr std::size_t most_searched = 32;
  for (std::size_t index = 1; index < std::min(table.rows[0].cells.size(), most_searched); ++index) {
    const CsvColumn column(table, index);
    if (index != values && (column.has_dates() || (suggests_times(column.heading()) && column.never_falls() &&
                                                   !column.is_constant())))
      return index;
  }
  return std::nullopt;
}

TimeColumn first_or_rival(const app::CsvTable& table, std::size_t index, std::optional<std::size_t> values) {
  const CsvColumn first(table, 0), rival(table, index);
  if (values == 0 || holds_labels(table, 0) || first.is_constant() || first.has_no_numbers())
    return {.column = index};
  if (rival.has_dates() && table.rows[0].cells.size() == 2) return {.column = index};
  // T may be a temperature.
  const bool surely_times = rival.has_dates() || heading_words(rival.heading())[0] != "t";
  if (surely_times && (first.is_headed_index() || !first.never_falls())) return {.column = index};
  return guessed(table, 0, fmt::format("but column {} may hold them", index + 1));
}

/// For a table in which nothing is plainly times.
TimeColumn first_after_labels(const app::CsvTable& table, std::optional<std::size_t> values) {
  std::size_t width = table.rows[0].cells.size();
  while (!values && width > 2 && CsvColumn(table, width - 1).has_no_numbers()) --width;
  const auto is_free = [&](std::size_t index) { return index != values && index + (values ? 0 : 1) < width; };
  std::size_t index = 0;
  while (is_free(index + 1) && holds_labels(table, index)) ++index;
  const CsvColumn first(table, 0);
  if (first.counts_rows() && !first.is_headed_station() && width > 2) {
    const bool next_rises = is_free(1) && CsvColumn(table, std::max<std::size_t>(index, 1)).rises();
    if (first.is_headed_index() ? !next_rises : next_rises)
      return guessed(table, 0, "which may just number the rows");
  }
  return index == 0 ? TimeColumn{} : guessed(table, index, "since those before it seem to hold labels");
}

TimeColumn likeliest_times(const app::CsvTable& table, std::optional<std::size_t> values) {
  const CsvColumn first(table, 0);
  if (const auto headed = column_headed_time(table.header)) {
    const bool shifted = table.header.size() > 1 && table.rows[0].cells.size() == table.header.size() + 1 &&
                         first.counts_rows() && CsvColumn(table, *headed + 1).rises();
    return shifted ? guessed(table, *headed, "but the header may lack a cell above the numbers of the rows")
                   : TimeColumn{.column = *headed};
  }
  if (first.has_dates() || suggests_times(first.heading())) return {};
  const auto rival = rival_of_first(table, values);
  return rival ? first_or_rival(table, *rival, values) : first_after_labels(table, values);
}

bool are_date_and_clock(const CsvColumn& date, const CsvColumn& clock) {
  if (!date.has_bare_dates()) return false;
  const bool headed = suggests_times(clock.heading()), repeats = date.longest_repeat() > 1;
  if (clock.has_clocks()) return headed || repeats || !clock.is_headed();
  if (clock.has_hours_of_day()) return true;
  return headed && !units_in_heading(clock.heading()) && clock.has_compact_clocks();
}

/// Pairs a column of dates with one of clocks next to it, whichever of them was found.
void join_date_and_clock(const app::CsvTable& table, std::optional<std::size_t> values, TimeColumn& times) {
  const std::size_t found = times.column;
  for (const std::size_t other : {found + 1, found > 0 ? found - 1 : found + 1}) {
    for (const auto& [date, clock] : {std::pair{found, other}, {other, found}}) {
      if (other == values || !are_date_and_clock({table, date}, {table, clock})) continue;
      times = {.column = date, .clock = clock};
      return;
    }
  }
}

}  // namespace

bool holds_labels(const app::CsvTable& table, std::size_t index) {
  const CsvColumn column(table, index);
  if (column.is_headed_station() || (column.is_headed_index() && column.counts_rows())) return true;
  return index == 0 && !column.is_headed() && column.is_constant();
}

TimeColumn find_time_column(const app::CsvTable& table, std::optional<std::size_t> chosen,
                            std::optional<std::size_t> values) {
  TimeColumn times = chosen ? TimeColumn{.column = *chosen} : likeliest_times(table, values);
  join_date_and_clock(table, values, times);
  if (chosen || times.clock || !times.warning.empty() || table.rows[0].cells.size() <= 2) return times;
  // A jump takes two rows, so a third tells of a station's number, or of a date whose clock is elsewhere.
  const CsvColumn column(table, times.column);
  if (column.longest_repeat() > 2 || column.is_constant())
    return guessed(table, times.column,
                   fmt::format("where {} rows on end have the same", column.longest_repeat()));
  return times;
}

double TimeColumn::time_in(const app::CsvTable& table, const app::CsvRow& row, const TimeUnits& units) const {
  std::string cell = cell_at(row.cells, column);
  double hours = 0;
  if (clock) {
    const std::string& text = cell_at(row.cells, *clock);
    const bool compact = text.size() >= 4 && text.find_first_not_of("0123456789") == std::string::npos;
    if (compact || text.find(':') != std::string::npos)
      cell += " " + text;
    else
      hours = table.number(row, *clock);
  } else if (const auto number = table.to_number(cell)) {
    return *number;
  }
  if (const auto date = to_date(cell, units.zone_s)) {
    if (!units.dated)
      table.refuse(row, "dates need an origin; set time.units, as in \"seconds since 2024-06-01\"");
    return (seconds_between(units.origin, *date, Calendar::standard) + 3600 * hours) / units.unit_s;
  }
  if (clock || cell.find_first_of("/-.:", 1) < cell.find_last_of("/-.:") ||
      cell.find(':') != std::string::npos)
    table.refuse(row,
                 fmt::format("column {}: expected a number, or a date with the year first as in 2024-06-01 "
                             "13:30, not '{}'",
                             column + 1, app::printable(cell)));
  return table.number(row, column);
}

}  // namespace multigrain::multisplit
