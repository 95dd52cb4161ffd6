// The run record: one JSON format for every program, described in docs/comparing/run-record.md.
#pragma once

#include <multigrain/meter/meter.hpp>

#include <string>
#include <vector>

namespace multigrain::meter {

inline constexpr int record_format = 1;

struct Work {
  double amount = 0;  ///< Useful work only, over all ranks.
  std::string unit;
};

struct Record {
  std::string driver;
  Placement placement;
  std::vector<double> shares;  ///< Each rank's fraction of the work; empty for equal ones.
  double total_s = 0;          ///< With set-up and output.
  Measurement measurement;
  Work work;
  bool counts_traffic = true;  ///< False for a program whose messages nobody counted.
};

/// With an empty "config" and "results"; record_json.hpp lets a program fill them. Bytes that are not UTF-8
/// become U+FFFD.
std::string to_json(const Record& record);

}  // namespace multigrain::meter
