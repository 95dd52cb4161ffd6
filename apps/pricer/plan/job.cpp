#include "pricer/plan/job.hpp"

#include <multigrain/core/error.hpp>

#include <cstring>

namespace multigrain::pricer {

std::uint32_t TableBlock::add_bytes(const void* from, std::size_t bytes) {
  const std::size_t offset = this->bytes();
  if (offset + bytes > 1U << 30)
    throw InputError("its tables would take over 1 GiB; use fewer assets, dates, steps or Greeks");
  lines_.resize(lines_.size() + divide_up(bytes, sizeof(Line)));
  if (bytes > 0) std::memcpy(&lines_[offset / sizeof(Line)], from, bytes);
  return static_cast<std::uint32_t>(offset);
}

std::uint32_t TableBlock::add_doubles(const void* from, std::size_t bytes) {
  if (!single_ || bytes == 0) return add_bytes(from, bytes);
  std::vector<double> wide(bytes / sizeof(double));
  std::memcpy(wide.data(), from, bytes);
  const std::vector<float> narrow(wide.begin(), wide.end());
  return add_bytes(narrow.data(), bytes / 2);
}

}  // namespace multigrain::pricer
