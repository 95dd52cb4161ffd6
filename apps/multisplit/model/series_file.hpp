#pragma once

#include <map>
#include <string>

#include "common/csv.hpp"
#include "multisplit/model/series.hpp"

namespace multigrain::multisplit {

/// Tables of several columns by path, so that each is parsed once however many series it holds.
struct SeriesFiles {
  std::map<std::string, app::CsvTable> wide;
};

/// The times and values in the `file`, `time_column` and `column` that `entry` names.
Series read_series_file(const app::Entry& entry, const TimeUnits& units, SeriesFiles& files);

}  // namespace multigrain::multisplit
