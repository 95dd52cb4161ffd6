// The limits that all text inputs share. docs/drivers/input-limits.md lists them with those of each format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/input/entry.hpp"

namespace multigrain::app {

/// Of lists and tables within each other.
inline constexpr std::size_t deepest_structure = 64;
inline constexpr std::size_t most_values_in_a_file = 50'000'000;

[[noreturn]] inline void refuse_nesting(const std::string& file) {
  throw InputError(file + ": it is nested over " + std::to_string(deepest_structure) + " deep");
}

/// A value takes far more memory than its text, so this counts separators before anything is parsed.
inline void limit_values(std::string_view text, char separator, const std::string& file) {
  if (text.size() <= most_values_in_a_file) return;
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(separator, at)) != std::string_view::npos; ++at) {
    if (++count > most_values_in_a_file)
      throw InputError(file + ": it holds over " + std::to_string(most_values_in_a_file) +
                       " values; split it");
  }
}

/// Refuses the first of `entries` beyond `most`.
inline std::vector<Entry> at_most(std::size_t most, std::vector<Entry> entries) {
  if (entries.size() > most) entries[most].refuse("a file has at most " + std::to_string(most) + " of these");
  return entries;
}

}  // namespace multigrain::app
