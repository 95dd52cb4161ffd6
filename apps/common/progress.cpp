#include "common/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace multigrain::app {

Progress::~Progress() {
  if (line_open_) std::fputs("\r\033[K", stderr);
}

void Progress::update(double fraction, const std::string& detail) {
  if (!due()) return;
  const double spent_s = watch_.seconds();
  fraction = std::clamp(fraction, 0.0, 1.0);
  std::string line = fmt::format("{:3.0f}%  {}", std::floor(100 * fraction), detail);
  if (fraction > 0) line += ", about " + format_duration(std::ceil(spent_s * (1 / fraction - 1))) + " left";
  line_open_ = isatty(STDERR_FILENO) != 0;
  std::fputs((line_open_ ? "\r\033[K" + line : line + "\n").c_str(), stderr);
  next_s_ = spent_s + (line_open_ ? 0.5 : std::clamp(spent_s / 4, 2.0, 60.0));
}

std::string format_duration(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1e3);
  if (seconds < 100) return fmt::format("{:.3g} s", seconds);
  const double whole = std::round(seconds);
  if (whole < 3600) return fmt::format("{:.0f} min {:.0f} s", std::floor(whole / 60), std::fmod(whole, 60));
  return fmt::format("{:.0f} h {:.0f} min", std::floor(whole / 3600),
                     std::floor(std::fmod(whole, 3600) / 60));
}

}  // namespace multigrain::app
