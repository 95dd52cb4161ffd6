#include "common/record_output.hpp"

#include <multigrain/core/error.hpp>

#include <cstdio>

#include "common/output_file.hpp"
#include "common/power_trace.hpp"

namespace multigrain::app {

void put_on_standard_output(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw Error("cannot write to standard output");
}

void write_record(const Flags& flags, const meter::Record& record) {
  if (flags.json == "-")
    put_on_standard_output(to_json(record));
  else if (!flags.json.empty())
    write_file(flags.json, to_json(record));
  if (!flags.trace.empty())
    write_file(flags.trace, trace_csv(record.measurement.energy, record.measurement.time.solve_s));
}

}  // namespace multigrain::app
