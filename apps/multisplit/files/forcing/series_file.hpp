// Series that a case file lists, or takes from a table.
#pragma once

#include <map>
#include <string>

#include "common/input/csv.hpp"
#include "common/input/entry.hpp"
#include "multisplit/files/units/units.hpp"
#include "multisplit/model/case.hpp"

namespace multigrain::multisplit {

/// The keys of a series.
inline const app::Words series_keys{
    "points", "file",       "column",    "time_column", "interpolation", "period",  "missing", "beyond",
    "units",  "time_units", "time_zone", "date_order",  "separator",     "decimal", "time",    "values"};

/// A series in its file's unit.
struct StatedSeries : Series {
  std::string units;  ///< May be empty.
  /// Otherwise, the rates that its file names in passing, which may or may not be that unit.
  app::Words mentioned_units;
};

/// The tables of one case, by path.
struct SeriesFiles {
  /// Each is read once, since a pipe gives its bytes only once.
  std::map<std::string, std::string> texts;
  /// Those of several columns, also by separator, so that each is parsed once however many series it holds.
  std::map<std::pair<std::string, std::optional<char>>, app::CsvTable> wide;
};

/// From an entry with `points`, with `time` and `values`, or with the `file` of a CSV table. Its times are
/// put on `timeline`.
StatedSeries read_series(const app::Entry& entry, Timeline& timeline, SeriesFiles& files);

}  // namespace multigrain::multisplit
