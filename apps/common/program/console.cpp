#include "common/program/console.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/output/summary.hpp"
#include "common/process/signals.hpp"

namespace multigrain::app {
namespace {

constexpr const char* erase_line = "\r\033[K";

void put_on_standard_error(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

void Console::start_work(const Files& /*files*/) { catch_signals(); }

Outputs Console::open_outputs(Outputs::Text room) { return Outputs(room, stop_catching_signals); }

void Console::start_solve(const std::string& layout, const Placement& placement) {
  solving_ = {};
  if (speaks_ && !quiet_) put_on_standard_error(layout + describe(placement));
}

bool Console::interrupted() { return signalled(); }

void Console::progress(double fraction, const std::function<std::string()>& detail) {
  const double spent_s = solving_.seconds();
  if (quiet_ || spent_s < next_progress_s_) return;
  const std::string line = describe_progress(fraction, detail(), spent_s);
  line_open_ = isatty(STDERR_FILENO) != 0;
  put_on_standard_error(line_open_ ? erase_line + line : line + "\n");
  next_progress_s_ = spent_s + (line_open_ ? 0.5 : std::clamp(spent_s / 4, 2.0, 60.0));
}

void Console::warn(const std::string& text) {
  clear_progress();
  if (speaks_) warn_from_this_rank(text);
}

void Console::warn_from_this_rank(const std::string& text) {
  clear_progress();
  put_on_standard_error("warning: " + text + "\n");
}

void Console::clear_progress() {
  if (std::exchange(line_open_, false)) put_on_standard_error(erase_line);
}

}  // namespace multigrain::app
