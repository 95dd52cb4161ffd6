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
  [[nodiscard]] bool is_row_index() const {
    return is_headed() && counts_rows() &&
           (heading_words(heading()).empty() || is_headed_steps() ||
            opens_with({"unnamed", "index", "row", "n", "no", "nr", "record", "id"}));
  }
  [[nodiscard]] bool is_headed_steps() const {
    return heads_times(heading()) && app::lower(heading()).find("step") <= 5;
  }
  /// Two rows at one time may be a jump, unless the heading says otherwise.
  [[nodiscard]] bool is_station() const {
    return is_constant() && (is_headed() ? opens_with({"id", "station", "stationid", "site", "siteid",
                                                       "gauge", "gage", "sensor", "location"})
                                         : table_.rows.size() > 2);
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
  [[nodiscard]] bool has_numeric_clocks() const {
    return has_hours_of_day() ||
           (names_times(heading()) && !units_in_heading(heading()) && has_compact_clocks());
  }

  [[nodiscard]] bool is_constant() const {
    return table_.rows.size() > 1 && longest_repeat() == table_.rows.size();
  }
  [[nodiscard]] bool never_falls() const { return all_steps(std::less_equal{}); }
  [[nodiscard]] bool advances() const { return never_falls() && !is_constant(); }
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

/// The first other column that has dates or clocks, or the heading and the order of times.
std::optional<std::size_t> rival_of(const app::CsvTable& table, std::size_t usual,
                                    std::optional<std::size_t> values) {
  // A table of many loads is searched once for each.
  constexpr std::size_t most_searched = 32;
  for (std::size_t index = 0; index < std::min(table.rows[0].cells.size(), most_searched); ++index) {
    const CsvColumn column(table, index);
    if (index != usual && index != values &&
        (column.has_dates() || (names_times(column.heading()) && column.advances())))
      return index;
  }
  return std::nullopt;
}

/// Whether a column that could be read as times is surely not meant to be, as its rival is.
bool gives_way(const app::CsvTable& table, std::size_t usual, std::size_t index, const TimeUnits& units) {
  const CsvColumn column(table, usual), rival(table, index);
  if (table.rows[0].cells.size() == 2) return rival.has_dates();
  if (rival.has_dates() && !units.dated) return false;
  return (column.is_constant() || column.is_row_index()) &&
         (index == usual + 1 || names_times(rival.heading()));
}

/// The usual column is the one headed "time", or else the first. Another is read only if that cannot be
/// right.
TimeColumn likeliest_times(const app::CsvTable& table, std::optional<std::size_t> values,
                           const TimeUnits& units) {
  // A remark may be prose that only looks like a header.
  const std::size_t usual = table.header_is_remark ? 0 : column_headed_time(table.header).value_or(0);
  const std::size_t width = table.rows[0].cells.size();
  const CsvColumn column(table, usual), next(table, usual + 1);
  const bool lacks_corner = table.header.size() > 1 && width == table.header.size() + 1 &&
                            (table.rows[0].labelled || CsvColumn(table, 0).counts_rows());
  if (lacks_corner && heads_times(column.heading()) && !column.has_dates() && next.rises())
    return guessed(table, usual, "but the header may lack a cell above the numbers of the rows");

  const bool steps_or_zone = column.is_headed_steps() || (heads_times(column.heading()) &&
                                                          app::lower(column.heading()).find("zone") <= 5);
  if (column.has_dates() || column.has_clocks() || (suggests_times(column.heading()) && !steps_or_zone))
    return {.column = usual};
  if (const auto rival = rival_of(table, usual, values)) {
    if (values == usual || !column.never_falls() || gives_way(table, usual, *rival, units))
      return {.column = *rival};
    return guessed(table, usual, fmt::format("but column {} may hold them", *rival + 1));
  }
  if (width > 2 && column.is_station() && values != usual + 1 && next.advances())
    return guessed(table, usual + 1, "since the one before it seems to name a station");
  if (width > 2 && column.is_row_index() && !steps_or_zone)
    return guessed(table, usual, "which may just number the rows");
  return {.column = usual};
}

enum class Pairing { none, doubtful, sure };

/// For times that were found in `date`.
Pairing pairing_of_date(const CsvColumn& date, const CsvColumn& clock, bool values_chosen) {
  if (!date.has_bare_dates() || !(clock.has_clocks() || clock.has_numeric_clocks())) return Pairing::none;
  // A date stands twice for a jump, but never three times.
  const std::size_t repeats = date.longest_repeat();
  if (repeats > 2) return Pairing::sure;
  if (!clock.has_clocks()) return Pairing::doubtful;
  if (clock.is_headed() && !names_times(clock.heading())) return Pairing::none;
  return repeats > 1 || !values_chosen ? Pairing::sure : Pairing::doubtful;
}

/// For times that were found in `clock`.
Pairing pairing_of_clock(const CsvColumn& date, const CsvColumn& clock, bool values_chosen,
                         const TimeUnits& units) {
  if (!date.has_bare_dates()) return Pairing::none;
  if (clock.has_clocks()) return Pairing::sure;
  if (!clock.has_numeric_clocks()) return Pairing::none;
  if (!clock.advances() || !values_chosen) return Pairing::sure;
  return units.dated ? Pairing::doubtful : Pairing::none;
}

std::vector<std::size_t> neighbours(std::size_t column) {
  if (column == 0) return {1};
  return {column + 1, column - 1};
}

/// Pairs a column of dates with one of clocks next to it, whichever of them was found.
TimeColumn with_date_and_clock(const app::CsvTable& table, TimeColumn found,
                               std::optional<std::size_t> values, const TimeUnits& units) {
  if (table.rows[0].cells.size() <= 2) return found;
  const bool dates = CsvColumn(table, found.column).has_dates();
  for (const std::size_t other : neighbours(found.column)) {
    if (other == values) continue;
    const std::size_t date = dates ? found.column : other, clock = dates ? other : found.column;
    const Pairing pairing = dates
                                ? pairing_of_date({table, date}, {table, clock}, values.has_value())
                                : pairing_of_clock({table, date}, {table, clock}, values.has_value(), units);
    if (pairing == Pairing::sure) return {.column = date, .clock = clock};
    if (pairing == Pairing::doubtful)
      found.warning = fmt::format(
          "{0}: the times are read from column {1} alone; set time_column = {1} if that is right, or "
          "time_column = [{2}, {3}] for a date and its clock",
          table.file, found.column + 1, date + 1, clock + 1);
  }
  return found;
}

/// A jump takes two rows, so a third tells of a station's number, or of a date whose clock is elsewhere.
TimeColumn checked_for_repeats(const app::CsvTable& table, TimeColumn times) {
  if (times.clock || !times.warning.empty() || table.rows[0].cells.size() <= 2) return times;
  const CsvColumn column(table, times.column);
  if (column.longest_repeat() > 2 || (column.is_constant() && !names_times(column.heading())))
    return guessed(table, times.column,
                   fmt::format("where {} rows on end have the same", column.longest_repeat()));
  return times;
}

}  // namespace

bool holds_labels(const app::CsvTable& table, std::size_t index) {
  const CsvColumn column(table, index);
  return column.is_station() || column.is_row_index();
}

TimeColumn find_time_column(const app::CsvTable& table, std::optional<std::size_t> values,
                            const TimeUnits& units) {
  return checked_for_repeats(
      table, with_date_and_clock(table, likeliest_times(table, values, units), values, units));
}

TimeColumn chosen_time_column(const app::CsvTable& table, std::size_t column) {
  const CsvColumn chosen(table, column);
  for (const std::size_t other : neighbours(column))
    if (chosen.has_clocks() && CsvColumn(table, other).has_bare_dates())
      return {.column = other, .clock = column};
  const TimeColumn times{.column = column};
  return chosen.longest_repeat() > 2 ? checked_for_repeats(table, times) : times;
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
