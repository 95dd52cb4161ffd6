// What the headings of a CSV table say about times.
#pragma once

#include "common/words.hpp"
#include "multisplit/model/calendar.hpp"

namespace multigrain::multisplit {

/// In lower case, parted at blanks and punctuation.
app::Words heading_words(std::string_view heading);

/// Whether it opens with "time".
bool heads_times(const std::string& heading);
/// The first that does.
std::optional<std::size_t> column_headed_time(const app::Words& headings);
/// Whether it has a word such as "date", "t" or "hours".
bool suggests_times(const std::string& heading);
/// Whether it has nothing but such words and units, unlike "run time" or "time to peak".
bool names_times(const std::string& heading);

/// Of a cell that holds nothing else, with or without brackets.
std::optional<TimeUnits> to_time_units(std::string_view cell);
/// As in "time (h)", "time_h" or "Time in hours". It may be a unit that a case cannot have, such as weeks.
std::optional<TimeUnits> units_in_heading(std::string_view heading);

}  // namespace multigrain::multisplit
